import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from loregraph.clients import Client
from loregraph.daemon.services.embedding.model import ENGLISH
from loregraph.daemon.services.llm.providers import _KNOWN
from loregraph.events.wire.environment import VARIABLES
from support.llm import Http, LlmServer
from support.repos import LOREGRAPH, Repo
from support.watching import stored_bytes, wait_until

DECISION = "Use integer cents\n\nWe chose integers instead of floats, because totals drifted."


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch, personal_settings):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in VARIABLES:
        if name.upper().endswith(("_PROXY", "_KEY", "_ENDPOINT")):
            monkeypatch.delenv(name, raising=False)


@pytest.fixture
def strip(monkeypatch):
    def stripped():
        for name in VARIABLES:
            monkeypatch.delenv(name, raising=False)

    return stripped


def kill_daemon(lore):
    psutil.Process(lore.daemon("status").pid).kill()
    wait_until(lambda: not lore.daemon("status").running)


def test_a_service_has_the_users_settings_and_borrows_their_key(
    repo, lore, tmp_path, personal_settings, monkeypatch
):
    repo.commit("Begin")
    with LlmServer(Http(401)) as server:
        personal_settings.write_text(server.settings().replace('api_key = "loopback-key"', ""))
        monkeypatch.setenv("LOREGRAPH_LLM_API_KEY", "plover")
        monkeypatch.setenv("ALL_PROXY", "http://me:heron@127.0.0.1:1")
        lore.init()
        bare = {name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ}
        command = [LOREGRAPH, "-C", repo, "daemon", "run", "--replace"]
        with subprocess.Popen(command, env=bare | {"PATH": str(tmp_path)}) as service:
            try:
                wait_until(lambda: lore.daemon("status").pid == service.pid)
                server.requests.clear()
                repo.commit(DECISION, {"cents.py": "def to_cents(price):\n    return price\n"})
                assert lore.update().stats.commits_analyzed == 1
                assert "HF_HUB_OFFLINE" in lore.status().model.message
            finally:
                service.terminate()
    assert server.requests[0].headers["authorization"] == "Bearer plover"
    assert b"plover" not in stored_bytes(repo.store)
    assert b"heron" not in stored_bytes(repo.store)


def test_init_restarts_a_daemon_that_has_other_folders(repo, lore, tmp_path, monkeypatch):
    Repo(tmp_path).write("elsewhere/loregraph/config.toml", "embeddings = false")
    pid = lore.status().daemon.pid
    lore.init()
    assert lore.status().daemon.pid == pid
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "elsewhere"))
    lore.init()
    assert lore.status().model.state == "off"


def test_a_variable_is_remembered_until_the_user_stops_the_daemon(lore, personal_settings, strip):
    personal_settings.write_text("embeddings = false")
    lore.init()
    kill_daemon(lore)
    strip()
    assert lore.status().model.state == "off"
    lore.daemon("stop")
    assert lore.status().model.state == "absent"


def test_a_copied_or_damaged_record_is_not_heeded(repo, lore, tmp_path, personal_settings, strip):
    personal_settings.write_text("embeddings = false")
    lore.init()
    lore.daemon("stop")
    copy = shutil.copytree(repo.root, tmp_path / "copy")
    (repo.store / "environment.json").write_text(json.dumps({"variables": 1}))
    strip()
    with Client(copy) as other:
        assert [client.status().model.state for client in (lore, other)] == ["absent"] * 2


def test_every_variable_that_the_daemon_reads_is_handed_over(pytestconfig):
    reading = re.compile(r"""(?:environ\.get\(|chosen_folder\(|_variable = )["'](\w+)""")
    files = (pytestconfig.rootpath / "daemon").rglob("*.py")
    read = {name for file in files for name in reading.findall(file.read_text())}
    read |= {provider.key_variable for provider in _KNOWN}
    # PlantUML's Java may be given passwords there, and runs without them.
    assert read - set(VARIABLES) == {"JAVA_TOOL_OPTIONS"}


def test_models_come_from_hf_endpoint(repo, lore, monkeypatch, downloaded_model, cold_start):
    asked = []

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            start = f"/hub/{ENGLISH.repository}/resolve/{ENGLISH.revision}/"
            if not self.path.startswith(start):
                return self.send_error(404)
            content = Path(downloaded_model, self.path.removeprefix(start)).read_bytes()
            self.send_response(200)
            self.send_header("content-length", str(len(content)))
            self.send_header("etag", f'"{len(content)}"')
            self.send_header("x-repo-commit", ENGLISH.revision)
            self.end_headers()
            return self.wfile.write(content * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    monkeypatch.delenv("HF_HUB_OFFLINE")
    repo.commit(DECISION)
    # The daemon is running already, as when a download has just failed.
    lore.status()
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{mirror.server_port}/hub"
        monkeypatch.setenv("HF_ENDPOINT", f"http://me:heron@{address}/")
        assert f"from http://{address}:" in lore.update().notes[0]
        wait_until(lambda: f"from http://{address} failed" in lore.status().model.message)
        mirror.shutdown()
    assert lore.status().model.state == "ready"
    assert any("ms-marco" in path for path in asked)
    assert b"heron" not in stored_bytes(repo.store)
