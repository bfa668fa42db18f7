"""Which of many repositories are read for `recall --org`."""

import json

from msgspec.structs import replace

from loregraph.daemon.org.asking import Asker
from loregraph.daemon.org.shortlist import SOUNDING, Promise, Sounding, shortlist
from loregraph.daemon.org.sounding import Sounder
from loregraph.daemon.settings import OrgSettings
from loregraph.events.replies import Found
from loregraph.events.requests.search import Recall
from loregraph.events.support.errors import bad_request
from loregraph.events.wire import frames
from support.watching import running_daemon

MANY = {f"r{n}": Promise(False, n, 1 - n / 20, "english") for n in range(20)}


def test_the_exact_and_the_nearest_by_each_measure_are_read():
    assert shortlist(MANY, 10) == ["r0", "r19", "r1"]
    assert len(shortlist(MANY, 40)) == 12
    assert "other" in shortlist(MANY | {"other": Promise(False, 0, 0.01, "multilingual")}, 10)
    exact = {f"e{n}": Promise(True, 0, 0, "english") for n in range(7)}
    assert set(shortlist(MANY | exact, 10)) == set(exact)


def test_one_that_cannot_tell_is_read_and_one_that_is_silent_is_named(nats, monkeypatch):
    asker, read = Asker(OrgSettings((nats.url,))), []

    async def served():
        return [*MANY, "old", "silent"]

    async def reply(where, question):
        name = next(name for name in await served() if f".{name}." in where)
        if name == "silent":
            raise TimeoutError
        if json.loads(question)["op"] == SOUNDING:
            return frames.encode_reply(MANY.get(name) or bad_request("No such op."), msgpack=False)
        read.append(name)
        return frames.encode_reply(Found(results=[]), msgpack=False)

    monkeypatch.setattr(asker, "_served", served)
    monkeypatch.setattr(asker, "_first_reply", reply)
    try:
        found = asker.ask(Recall(text="Why?"), "own", lambda: Found(results=[]), bytes)
        assert sorted(read) == ["old", "r0", "r1", "r19"]
        assert set(found.repositories) == {*MANY, "old", "own"}
        assert [one.repository for one in found.unanswered] == ["silent"]
        read.clear()
        asker.ask(Recall(text="Why?", branch="main"), "own", lambda: Found(results=[]), bytes)
        assert len(read) == len(MANY) + 1
    finally:
        asker.bus.close()


def test_a_repository_promises_more_for_what_it_knows(with_model, repo):
    repo.commit("Throttle sign-in attempts so that passwords cannot be guessed")
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        daemon.embedder.worker.run_to_end()
        texts = (
            "limit brute force login tries",
            "quarterly tax forms",
            "passwords cannot be guessed",
        )
        sounder = daemon.parts.get(Sounder)
        soundings = [Sounding.of(Recall(text=text), daemon.embedder.signed) for text in texts]
        assert [Sounding.sent_in(frames.decode_request(s.frame())) for s in soundings] == soundings
        near, far, exact = map(sounder.promise, soundings)
        assert near.by_meaning > far.by_meaning + 0.2 and not (near.is_exact or near.by_words)
        assert exact.is_exact and exact.by_words
        odd = [['throttle" OR (', "\0", "*", ""], ["throt*"]]
        phrasing = replace(soundings[0].phrasings[0], terms=odd, phrases=odd[:1])
        assert sounder.promise(Sounding([phrasing])).by_words
        daemon.embedder.rest()
        assert sounder.promise(soundings[0]) is None
