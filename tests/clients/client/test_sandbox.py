import json
import os
import subprocess

import pytest

from loregraph.clients import LoregraphError
from loregraph.clients.client.sandbox import check_socket
from support.repos import LOREGRAPH


def test_in_codexs_sandbox_a_command_says_why_it_cannot_work(repo, lore, real_agent):
    codex = real_agent("codex")
    codex.home.mkdir(exist_ok=True)

    def failure():
        sandbox = ["unshare", "--net", "--map-root-user", codex.program, "sandbox"]
        done = subprocess.run(
            [*sandbox, "-c", "sandbox_mode=workspace-write", "--", LOREGRAPH, "status", "--json"],
            cwd=repo,
            env={
                "HOME": str(codex.home),
                "PATH": os.defpath,
                "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            },
            capture_output=True,
        )
        assert done.returncode == 1 and done.stdout, done.stderr
        error = json.loads(done.stdout)["error"]
        assert error["code"] == "forbidden" and "MCP tools" in error["message"]
        return error["message"]

    repo.commit("Begin")
    assert ".git is read-only" in failure()
    lore.status()
    assert "may not connect" in failure()


def test_a_socket_that_stays_out_of_sight_is_not_called_a_stuck_daemon(lore):
    endpoint = lore.status().daemon.endpoint
    assert check_socket(endpoint, must_exist=True)
    assert not check_socket(f"{endpoint}.hidden", must_exist=False)
    with pytest.raises(LoregraphError, match="is not here"):
        check_socket(f"{endpoint}.hidden", must_exist=True)
