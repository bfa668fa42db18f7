import json
from types import SimpleNamespace

import msgspec
import pytest
import zmq

from loregraph.clients import Client, LoregraphError
from loregraph.daemon.core.parts import needs
from loregraph.daemon.handlers.dispatch import handler_of
from loregraph.events.requests.catalog import REQUESTS
from support.repos import Repo


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("wire"))
    repo.commit("sign the session cookie")
    with Client(repo) as lore:
        lore.update()
        yield lore.status().daemon
        lore.daemon("stop")


def exchange(daemon, *frames, kind=zmq.REQ):
    with zmq.Context.instance().socket(kind) as socket:
        socket.rcvtimeo, socket.linger = 20_000, 0
        socket.connect(daemon.endpoint)
        socket.send_multipart(frames)
        return socket.recv()


@pytest.mark.parametrize("kind", [zmq.REQ, zmq.DEALER])
@pytest.mark.parametrize("codec", [msgspec.json, msgspec.msgpack])
def test_a_plain_socket_is_answered_in_its_own_encoding(daemon, codec, kind):
    request = codec.encode({"v": 1, "op": "search", "args": {"query": "cookie"}})
    reply = codec.decode(exchange(daemon, request, kind=kind))
    assert reply["ok"] is True
    assert reply["result"].keys() >= {"results", "freshness", "pending", "position", "truncated"}
    hit = reply["result"]["results"][0]
    assert hit.keys() >= {"id", "kind", "title", "snippet", "score", "evidence", "commit"}


BAD_REQUESTS = {
    "empty": ([b""], "bad_request"),
    "noise": ([b"\xff\x00\xfe"], "bad_request"),
    "list": ([b"[]"], "bad_request"),
    "two frames": ([b'{"v":1,', b'"op":"status"}'], "bad_request"),
    "version": ([b'{"v":2,"op":"status"}'], "unsupported_version"),
    "op": ([b'{"v":1,"op":"nope"}'], "unknown_op"),
    "no query": ([b'{"v":1,"op":"search"}'], "bad_request"),
    "limit": ([b'{"v":1,"op":"search","args":{"query":"a","limit":-1}}'], "bad_request"),
    "typo": ([b'{"v":1,"op":"search","args":{"query":"a","limt":1}}'], "bad_request"),
    "cwd": ([b'{"v":1,"op":"status","cwd":"/"}'], "no_repository"),
    "job": ([b'{"v":1,"op":"job","args":{"job":"x"}}'], "no_job"),
    "deep": ([b'{"v":1,"op":"log","args":{"a":%b}}' % (b"[" * 101 + b"]" * 101)], "too_large"),
    "deeper": ([b'{"v":1,"op":"log","args":{"a":%b}}' % (b"[" * 1_000_000)], "too_large"),
    "many": ([b'{"v":1,"op":"log","args":{"type":[%b""]}}' % (b'"",' * 100_000)], "too_large"),
    "long filter": (
        [b'{"v":1,"op":"entities","args":{"text":"%b"}}' % (b"a" * 2**21)],
        "too_large",
    ),
    "huge": ([b" " * (16 * 2**20 + 1)], "too_large"),
}


@pytest.mark.parametrize("name", BAD_REQUESTS)
def test_a_bad_request_gets_an_error_and_the_daemon_goes_on(daemon, name):
    frames, code = BAD_REQUESTS[name]
    reply = json.loads(exchange(daemon, *frames))
    assert (reply["ok"], reply["error"]["code"]) == (False, code)
    assert json.loads(exchange(daemon, b'{"v":1,"op":"status"}'))["ok"]


def test_the_position_is_announced_even_when_nothing_happens(daemon):
    position = json.loads(exchange(daemon, b'{"v":1,"op":"status"}'))["result"]["position"]
    with zmq.Context.instance().socket(zmq.SUB) as socket:
        socket.rcvtimeo = 20_000
        socket.subscribe(b"")
        socket.connect(daemon.announce)
        assert socket.recv_json() == {"position": position}


@pytest.fixture(scope="module")
def long_history(tmp_path_factory):
    """With the reply of its `init`, and what that reported on the way."""
    repo, reports = Repo.create(tmp_path_factory.mktemp("long")), []
    repo.add_history(8000)
    with Client(repo, on_progress=reports.append, timeout=60) as lore:
        yield SimpleNamespace(repo=repo, lore=lore, init=lore.init(), reports=reports)
        lore.daemon("stop")


def test_a_subscriber_catches_up_and_follows_with_no_gap_across_a_restart(long_history):
    repo, lore = long_history.repo, long_history.lore
    newest = lore.update().position
    events = lore.subscribe(since=0, timeout=30)
    assert [next(events).position for _ in range(newest)] == list(range(1, newest + 1))
    repo.json("daemon", "stop")
    sha = repo.commit("while it was down")
    event = next(events)
    assert (event.position, event.body["sha"]) == (newest + 1, sha)


def test_a_subscription_can_time_out(lore):
    with pytest.raises(LoregraphError, match="No event came"):
        next(lore.subscribe(since=lore.update().position, timeout=0.1))


def test_long_work_reports_its_progress(long_history):
    assert long_history.init.stats.commits_analyzed == 8000
    assert any(0 < made.done < 8100 for report in long_history.reports for made in report.values())


def test_a_limit_on_the_log_is_kept_across_pages(long_history):
    repo, lore = long_history.repo, long_history.lore
    lore.update()
    for limit in (2000, 2001, 4001):
        found = lore.log(limit=limit)
        assert [event.position for event in found.events] == list(range(1, limit + 1))
        assert (found.next, found.truncated) == (limit, True)
    assert len(repo.json("log", "--limit", "2001")["events"]) == 2001
    assert len(repo.cli("log", "--limit", "2001").stdout.splitlines()) == 2001 + 1
    for limit, expected in ((2001, 2001), (2**63, lore.status().position)):
        request = json.dumps({"v": 1, "op": "log", "args": {"limit": limit}}).encode()
        page = json.loads(exchange(lore.status().daemon, request))["result"]
        assert len(page["events"]) == expected


def test_every_request_has_a_handler():
    assert [op for op, kind in REQUESTS.items() if needs(handler_of(kind))[0] is not kind] == []
