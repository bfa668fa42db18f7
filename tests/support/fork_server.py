"""Forks real daemons from a process that has done their imports, which are most of a start's cost.

Each is a process of its own, with the environment that the client gave it. A test of starting
itself asks for the fixture `cold_start`, and the command line always starts them cold.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

_MESSAGE_BYTES = 1 << 17
_LIBRARIES = ("git", "igraph", "numpy", "pathspec", "sqlite_utils", "watchdog.observers")
# Their libraries are large, or read the environment as they load.
_SELDOM_USED = (".encoder", ".transport")


class ForkServer:
    def __init__(self):
        self._socket, theirs = socket.socketpair()
        script = f"import runpy; runpy.run_path({__file__!r})['serve']()"
        with theirs:
            self._process = subprocess.Popen([sys.executable, "-P", "-c", script], stdin=theirs)

    def popen(self, command, *, stderr, env, **_):
        """As the launcher calls `subprocess.Popen`."""
        ours, theirs = socket.socketpair()
        order = json.dumps([command[command.index("loregraph.daemon") + 1 :], env]).encode()
        with theirs:
            socket.send_fds(self._socket, [order], [theirs.fileno(), stderr.fileno()])
        return Forked(ours)

    def close(self):
        self._socket.close()
        self._process.wait()


class Forked:
    def __init__(self, connection):
        with connection:
            self._lines = connection.makefile()
        self.pid, self.returncode = int(self._lines.readline()), None

    def wait(self):
        with self._lines:
            self.returncode = int(self._lines.readline())


def fork_workers():
    """Have this process's pools fork their workers, too, from one that has done the imports."""
    importlib.import_module("loregraph.daemon.core.pool").START_METHOD = "forkserver"
    forkserver.set_forkserver_preload(["support.warm_worker"])
    # Without the inherited path, workers would run the installed code in place of this checkout's.
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.getenv("PYTHONPATH")]))
    # The daemons share one tracker, which would tell of all their semaphores at the end.
    quiet = "ignore:resource_tracker:UserWarning"
    with mock.patch.dict(os.environ, PYTHONPATH=path, PYTHONWARNINGS=quiet):
        forkserver.ensure_running()


def load_classifiers():
    module = importlib.import_module("loregraph.projections.learned.classifier")
    for weights in Path(module.__file__).with_name("weights").glob("*.json"):
        module.classifier(weights.stem)


def serve():
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "GIT_PYTHON_REFRESH": "quiet"}
    daemon = importlib.import_module("loregraph.daemon")
    modules = (
        module.name for module in pkgutil.walk_packages(daemon.__path__, "loregraph.daemon.")
    )
    for name in (*_LIBRARIES, *(name for name in modules if not name.endswith(_SELDOM_USED))):
        importlib.import_module(name)
    load_classifiers()
    fork_workers()
    # The daemons share it, though it is no child of theirs.
    forkserver._forkserver.ensure_running = lambda: None
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    clients = socket.socket(fileno=0)
    while (received := socket.recv_fds(clients, _MESSAGE_BYTES, 2))[0]:
        if not os.fork():
            _attend(*json.loads(received[0]), *received[1])
        for descriptor in received[1]:
            os.close(descriptor)


def _attend(arguments, environment, reply, stderr):
    """Start one daemon, and tell its pid and then its exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    null = os.open(os.devnull, os.O_RDWR)
    for source, target in ((null, 0), (null, 1), (stderr, 2)):
        os.dup2(source, target)
    if pid := os.fork():
        os.write(reply, b"%d\n" % pid)
        os.write(reply, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    for descriptor in (reply, stderr, null):
        os.close(descriptor)
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    os._exit(importlib.import_module("loregraph.daemon.__main__").main(arguments))
