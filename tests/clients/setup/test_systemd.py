import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.repos import Repo

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="is about systemd")
TEMPLATE = Path(__file__).resolve().parents[3] / "systemd" / "loregraph@.service"


@pytest.fixture
def systemctl_calls(tmp_path, monkeypatch, personal_settings):
    """A test must not touch the developer's own user manager."""
    script = Repo(tmp_path).write("bin/systemctl", f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "calls"


def complaints(systemd_analyze, unit, tmp_path):
    env = {**os.environ, "XDG_RUNTIME_DIR": str(tmp_path)}
    command = [systemd_analyze, "--user", "verify", unit]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    return done.returncode, [line for line in done.stderr.splitlines() if "loregraph" in line]


def test_systemd_accepts_the_template(systemd_analyze, tmp_path):
    assert complaints(systemd_analyze, TEMPLATE, tmp_path) == (0, [])


def test_install_writes_a_unit_that_systemd_accepts(systemd_analyze, systemctl_calls, tmp_path):
    repo = Repo.create(tmp_path / 'my "odd" 100% $repo')
    unit = Path(repo.json("daemon", "install")["unit"])
    assert complaints(systemd_analyze, unit, tmp_path) == (0, [])
    assert 'my \\"odd\\" 100%% $$repo"' in unit.read_text()
    assert {"Type=notify", "Restart=on-failure"} <= set(unit.read_text().splitlines())
    repo.json("daemon", "uninstall")
    assert not unit.exists()
    assert systemctl_calls.read_text().splitlines() == [
        *("--user daemon-reload", f"--user enable --now {unit.name}"),
        *(f"--user disable --now {unit.name}", "--user daemon-reload"),
    ]


def test_the_units_command_takes_over_and_notifies_when_ready(repo, lore, systemctl_calls):
    unit = Path(repo.json("daemon", "install")["unit"]).read_text()
    command = shlex.split(unit.partition("ExecStart=")[2].partition("\n")[0])
    lore.status()
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
    ):
        manager.bind(f"{folder}/notify")
        manager.settimeout(30)
        service = subprocess.Popen(command, env={**os.environ, "NOTIFY_SOCKET": f"{folder}/notify"})
        assert manager.recv(100) == b"READY=1"
        assert lore.daemon("status").pid == service.pid
        assert repo.json("daemon", "run", status=1)["error"]["code"] == "already_running"
        service.terminate()
        assert (manager.recv(100), service.wait()) == (b"STOPPING=1", 0)
