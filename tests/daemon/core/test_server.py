from loregraph.daemon.core.server import Server
from loregraph.events.support.paths import find_project
from loregraph.events.wire.sockets import socket_stem


def test_a_stop_that_comes_during_a_heartbeat_is_obeyed(repo):
    server, beats = Server(socket_stem(find_project(repo.root).store)), []

    def is_needed():
        server.stop()
        beats.append(True)
        return len(beats) == 1

    try:
        server.serve(lambda request: request, lambda: {"position": 0}, is_needed)
    finally:
        server.close()
    assert len(beats) == 1
