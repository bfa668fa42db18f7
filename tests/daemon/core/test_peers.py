from loregraph.daemon.core.peers import Message, Peers
from loregraph.events.support import limits


class Line:
    """Stands in for the socket and the handlers."""

    def __init__(self):
        self.started, self.sent, self.deaf = [], [], set()
        self.peers = Peers(self.started.append, self.send)

    def send(self, reply):
        if has_room := reply.route[0] not in self.deaf:
            self.sent.append(reply)
        return has_room

    def ask(self, who, frame=b"?"):
        self.peers.take(Message([who], frame))
        self.peers.advance()

    def work(self):
        self.peers.advance()
        while self.started:
            request = self.started.pop(0)
            self.peers.finish(request, request.frame)
            self.peers.advance()


def test_a_client_that_does_not_read_holds_up_only_itself_and_loses_nothing():
    line = Line()
    line.deaf.add(b"slow")
    frames = [b"%d" % number for number in range(200)]
    for frame in frames:
        line.ask(b"slow", frame)
    line.ask(b"other")
    assert line.started[-1].route == [b"other"]
    assert len(line.started) < 10
    line.work()
    assert line.sent == [Message([b"other"], b"?")]
    line.deaf.clear()
    line.work()
    assert [reply.frame for reply in line.sent[1:]] == frames
    assert not (line.peers.is_working or line.peers.is_held_up)


def test_the_largest_requests_run_two_at_a_time_and_leave_room_for_small_ones():
    line, largest = Line(), bytes(limits.REQUEST_BYTES)
    for who in (b"a", b"b", b"c"):
        line.ask(who, largest)
    line.ask(b"d")
    assert [request.route for request in line.started] == [[b"a"], [b"b"], [b"d"]]
    (refusal,) = line.sent
    assert (refusal.route, b'"busy"' in refusal.frame) == ([b"c"], True)


def test_one_clients_large_requests_leave_room_for_anothers_small_one():
    line = Line()
    for size in (limits.REQUEST_BYTES, limits.REQUEST_BYTES, limits.REQUEST_BYTES // 2):
        line.ask(b"a", bytes(size - 10))
    line.ask(b"b", bytes(100))
    assert [request.route for request in line.started] == [[b"a"]] * 3 + [[b"b"]]
