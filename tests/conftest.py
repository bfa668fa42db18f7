import contextlib
import gc
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import psutil
import pytest

from loregraph.clients import Client
from loregraph.clients.client import launcher
from loregraph.daemon.services.embedding.model import ModelFolder
from support.fork_server import ForkServer, fork_workers
from support.nats_servers import NatsServer
from support.real_agents.agents import can_enclose, installed
from support.repos import LOREGRAPH, Repo
from support.teams import Team

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# As in the daemon: the default would scan all that the tests have imported, again and again.
gc.set_threshold(50_000, 20, 100)

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Any other might lead an agent's store to a real folder.
KEPT_VARIABLES = (
    *("PATH", "PYTHON", "PYTEST", "COV", "LOREGRAPH_TEST", "CI", "LANG", "LC_", "TERM", "TMPDIR"),
    *("USER", "LOGNAME", "LD_", "JAVA_", "XDG_RUNTIME_DIR", "HF_", "SSL_", "HTTP", "NO_PROXY"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)


def pytest_configure():
    """Thousands of small repositories cost less in memory than on a disk."""
    memory = "/dev/shm"
    has_room = os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 4 << 30
    if has_room and not os.statvfs(memory).f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", memory)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Neither the developer's git config, their settings nor their agents' chats reach a test."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n"
        '[maintenance]\nauto = false\n[protocol "file"]\nallow = always\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if not name.upper().startswith(KEPT_VARIABLES)]:
            patch.delenv(name)
        patch.setenv("HOME", str(home))
        patch.setenv("LOREGRAPH_TEST_HOME", str(home))  # The benchmarks need make none.
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        # Hundreds of daemons start, and each would compile the package again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def forked_daemons(own_home):
    """Those that a client in this process has started and that may still run, with their roots."""
    # Two, so that teammates' daemons order their sets differently, as real ones do.
    servers, started = [ForkServer(), ForkServer()], {}
    turns = itertools.cycle(servers)
    fork_workers()

    def popen(command, **options):
        if "--detached" not in command:
            return subprocess.Popen(command, **options)
        daemon = next(turns).popen(command, **options)
        with contextlib.suppress(psutil.NoSuchProcess):
            started[psutil.Process(daemon.pid)] = command
        return daemon

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            launcher, "subprocess", SimpleNamespace(**vars(subprocess) | {"Popen": popen})
        )
        yield started
    end_daemons(started, "/")
    for server in servers:
        server.close()


@pytest.fixture
def cold_start(monkeypatch):
    """Daemons start as they do for a user: a new interpreter, and a child of this process."""
    monkeypatch.setattr(launcher, "subprocess", subprocess)


@pytest.fixture
def tmp_path(tmp_path, forked_daemons):
    """As pytest's, and ends the daemons that the test started under it."""
    yield tmp_path.resolve()
    cold = {p: p.info["cmdline"] or [] for p in psutil.process_iter(["cmdline"])}
    for commands in (forked_daemons, cold):
        end_daemons(commands, f"{tmp_path.resolve()}/")


def end_daemons(commands, folder):
    for process, command in list(commands.items()):
        if "loregraph.daemon" in command and folder in " ".join(command):
            del commands[process]
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGCONT)
                process.terminate()


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def lore(repo):
    """A client of `repo`. Its first call starts a real daemon."""
    with Client(repo, timeout=60) as client:
        yield client


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def personal_settings(tmp_path, monkeypatch):
    path = tmp_path / "config" / "loregraph" / "config.toml"
    path.parent.mkdir(parents=True)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return path


@pytest.fixture
def home(tmp_path, monkeypatch, personal_settings):
    """An empty one, for the agents' own chats."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home" / ".claude").mkdir(parents=True)
    (tmp_path / "home" / ".codex").mkdir()
    return tmp_path / "home"


def lacking(what):
    """Skip for want of something that CI always has."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture
def shared():
    return SHARED if SHARED.is_dir() else lacking("the sample data in ../shared")


def downloaded(name, folder):
    """A real model, kept between runs in the project's own cache."""
    folder = Path(__file__).resolve().parents[1] / ".pytest_cache" / folder
    script = "import pathlib, sys; from loregraph.daemon.services.embedding import model as m; "
    script += f"sys.exit(m.download(m.ModelFolder(pathlib.Path(sys.argv[1]), True, m.{name})))"
    if ModelFolder(folder).graph is None:
        online = {**os.environ, "HF_HUB_OFFLINE": "0"}
        if subprocess.run([sys.executable, "-c", script, folder], env=online).returncode:
            lacking(f"the model {name} from huggingface.co")
    return folder


@pytest.fixture(scope="session")
def downloaded_model():
    downloaded("RERANKER", "model/reranker")
    return downloaded("ENGLISH", "model")


@pytest.fixture(scope="session")
def multilingual_model():
    return downloaded("MULTILINGUAL", "multilingual")


@pytest.fixture
def with_model(downloaded_model, personal_settings):
    personal_settings.write_text(f'model_folder = "{downloaded_model}"\n')


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or lacking("Chromium")


@pytest.fixture
def viewer(lore):
    with contextlib.closing(lore.view(port=0)) as serving:
        yield serving


@pytest.fixture
def systemd_analyze():
    return shutil.which("systemd-analyze") or lacking("systemd-analyze")


@pytest.fixture
def plantuml():
    return shutil.which("plantuml") or lacking("plantuml")


@pytest.fixture
def nats_server():
    return shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin") or lacking(
        "nats-server"
    )


@pytest.fixture
def real_agent(tmp_path):
    """Gives the agent of a name. All share the scratch home that the fixture `home` has."""

    def find(name, home=tmp_path / "home"):
        if not os.environ.get("LOREGRAPH_TEST_AGENTS"):
            lacking("the coding agents, in the npm prefix $LOREGRAPH_TEST_AGENTS")
        if not can_enclose():
            lacking("`unshare --net`, to keep an agent off the network")
        return installed(name, home) or pytest.fail(f"$LOREGRAPH_TEST_AGENTS lacks {name}")

    return find


@pytest.fixture
def recent_git(monkeypatch):
    if folder := os.environ.get("LOREGRAPH_TEST_GIT_BIN"):
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.split()[2]
    if tuple(map(int, version.split(".")[:2])) < (2, 45):
        lacking("git 2.45 or newer, on PATH or in the folder $LOREGRAPH_TEST_GIT_BIN")


@pytest.fixture
def start_nats(nats_server, tmp_path):
    with contextlib.ExitStack() as stack:

        def start(config=""):
            server = NatsServer(nats_server, tmp_path / "nats", config)
            stack.callback(server.kill)
            return server.start()

        yield start


@pytest.fixture
def nats(start_nats, personal_settings):
    return start_nats()


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts `org serve`, and returns it when all its repositories answer."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with contextlib.ExitStack() as stack:

        def start(*repositories):
            command = [LOREGRAPH, "org", "serve", "--json", *repositories]
            server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(server.terminate)
            assert len(json.loads(server.stdout.readline())["served"]) == len(repositories)
            return server

        yield start
