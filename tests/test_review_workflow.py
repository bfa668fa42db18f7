"""The commit hook, and the steps of `docs/review.yml` with a `gh` that only takes notes."""

import os
import re
import subprocess
from pathlib import Path

import yaml

from loregraph.clients import Client
from support.repos import LOREGRAPH

ROOT = Path(__file__).parent.parent
WORKFLOW = ROOT / "docs" / "review.yml"
BROKEN = "def total(settings):\n    currency = settings['ledger_currency']\n    return currency\n"
MENDED = BROKEN.replace("['ledger_currency']", ".get('ledger_currency', 'EUR')")
ANSWER = 'printf %s "$EARLIER"\nexit "${FAILS:-0}"\n'


def test_it_publishes_the_review_of_a_pull_request(repo, home, tmp_path):
    repo.commit("Add billing", {"billing.py": BROKEN})
    fix = repo.commit("Fix the crash for tenants with no currency", {"billing.py": MENDED})
    repo.git("switch", "-c", "topic")
    repo.commit("Tidy", {"billing.py": BROKEN})
    clone = repo.clone(tmp_path / "runner")
    clone.git("switch", "--detach", "origin/main")
    clone.git("merge", "--no-ff", "--no-edit", "origin/topic")

    (tools := tmp_path / "bin").mkdir()
    calls, summary = tmp_path / "calls", tmp_path / "summary"
    for name in ("gh", "pipx"):
        (tools / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"{calls}"\n{ANSWER}')
        (tools / name).chmod(0o755)
    (tools / "loregraph").symlink_to(LOREGRAPH)
    runner = {
        **{
            name: os.environ[name]
            for name in ("PYTHONPATH", "XDG_RUNTIME_DIR")
            if name in os.environ
        },
        "HOME": str(home),
        "PATH": f"{tools}:{os.environ['PATH']}",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_REPOSITORY": "shop/shop",
    }
    context = {
        "vars.LOREGRAPH_SOURCE": "./loregraph",
        "github.base_ref": "main",
        "github.token": "token",
        "github.event.number": "7",
        "github.event.pull_request.head.repo.full_name": "true",
    }
    steps = {
        s.get("name"): s for s in yaml.safe_load(WORKFLOW.read_text())["jobs"]["review"]["steps"]
    }

    def run(name, **others):
        """An expression's value is looked up by its first word."""
        own = {
            key: re.sub(r"\$\{\{ (\S+).*\}\}", lambda found: context[found[1]], value)
            for key, value in steps[name]["env"].items()
        }
        command = ["bash", "-e", "-c", steps[name]["run"]]
        return subprocess.run(command, cwd=clone.root, env=runner | own | others).returncode

    assert run("Install loregraph", SOURCE="") != 0
    assert [run(name) for name in steps if name] == [0, 0, 0]
    assert "Risk: high" in summary.read_text()
    assert fix[:10] in summary.read_text()
    assert not Client(clone).daemon().running
    assert run("Publish", EARLIER="41\n42") == 0
    installed, _, posted, _, edited = calls.read_text().splitlines()
    comment = tmp_path / "comment.md"
    assert installed == "pipx install ./loregraph"
    assert posted.endswith(f"POST repos/shop/shop/issues/7/comments -F body=@{comment}")
    assert edited.endswith(f"PATCH repos/shop/shop/issues/comments/41 -F body=@{comment}")
    mark, text = comment.read_text().split("\n\n", 1)
    assert (mark, text * 2) == ("<!-- loregraph review -->", summary.read_text())

    assert run("Publish", MAY_COMMENT="false", FAILS="1") == 0
    assert run("Review", BASE="nowhere") != 0
    assert run("Publish", FAILS="1") == 0


def test_the_commit_hook_is_not_misled_by_an_untracked_copy(repo, home, lore):
    repo.commit("Add billing", {"billing.py": BROKEN})
    repo.commit("Fix the crash for tenants with no currency", {"billing.py": MENDED})
    repo.write("billing.py", BROKEN)
    repo.write("backup.py", MENDED)
    assert [hit.path for hit in lore.review(tracked=True).changed] == ["billing.py"]
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    done = repo.cli(*hook["entry"].split()[1:], *hook["args"])
    assert (done.returncode, "takes back" in done.stdout) == (1, True)
