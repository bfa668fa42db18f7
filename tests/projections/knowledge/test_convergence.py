"""Three replicas with skewed clocks, and changes that come late, twice and out of order."""

import contextlib
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from loregraph.events.support.errors import LoregraphError
from loregraph.projections.knowledge.authoring import Addition
from support.replicas import Replica

SKEWS_MS = (0, 86_400_000, -3)
replicas = st.integers(0, 2)
names = st.sampled_from(["Cache", "cache", "Queue"])
texts = st.sampled_from(["is fast", "IS  fast", "leaks"])
ticks = st.integers(0, 2)
additions = st.builds(
    Addition,
    name=names,
    type=st.sampled_from([None, "Decision", "Lesson"]),
    observations=st.lists(texts, max_size=2),
)


def model(edits):
    """The rules, said as plainly as they can be."""
    newest = {}
    for edit in edits:
        for write in edit.writes:
            stamp = (edit.rank, edit.ms, edit.origin, write.hash)
            register = (edit.key, write.field, write.key)
            if register not in newest or stamp > newest[register][0]:
                newest[register] = (stamp, write.value)

    def value(key, field):
        return newest.get((key, field, ""), (None, None))[1]

    def survives(key, stamp):
        reset = newest.get((key, "reset", ""))
        return value(key, "alive") is not False and (reset is None or stamp[1] >= reset[0][1])

    def live(key, field):
        return [
            (stamp, slot, said)
            for (owner, name, slot), (stamp, said) in newest.items()
            if (owner, name) == (key, field) and said is not None and survives(key, stamp)
        ]

    keys = {key for key, _, _ in newest}
    entities = {
        key: (
            [said for _, _, said in live(key, "type")] or ["Note"],
            sorted(said for _, _, said in live(key, "observation")),
        )
        for key in keys
        if value(key, "alive")
    }
    relations = {
        (key, target)
        for key in keys
        for stamp, slot, _ in live(key, "relation")
        if survives(target := slot.split("\t")[1], stamp)
    }
    return entities, relations


def content_of(export):
    document = json.loads(export)
    entities = {
        entity["name"].lower(): ([entity["entityType"]], sorted(entity["observations"]))
        for entity in document["entities"]
    }
    return entities, {(r["from"].lower(), r["to"].lower()) for r in document["relations"]}


class Team(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.replicas = [Replica(origin) for origin in "abc"]
        self.now_ms = 1_700_000_000_000
        self.edits, self.files, self.exports = [], [], []

    def do(self, who, tick, *command):
        self.now_ms += tick
        edits, file = self.replicas[who].do(self.now_ms + SKEWS_MS[who], *command)
        self.edits += edits
        self.files.append(file)
        return self.replicas[who]

    @rule(who=replicas, tick=ticks, given=additions)
    def add(self, who, tick, given):
        seen = self.replicas[who].state.knowledge.merged().entity(given.name.lower())
        shown = self.do(who, tick, "add", given).show(given.name)
        said = {" ".join(text.lower().split()) for text in given.observations}
        has = {" ".join(text.lower().split()) for text in shown.observations}
        assert shown.type == (given.type or shown.type)
        assert has == said if seen.alive is False else has >= said

    @rule(who=replicas, tick=ticks, name=names)
    def forget(self, who, tick, name):
        if self.replicas[who].has(name):
            assert not self.do(who, tick, "forget", name).has(name)

    @rule(who=replicas, tick=ticks, name=names)
    def forget_an_observation(self, who, tick, name):
        if self.replicas[who].has(name) and (said := self.replicas[who].show(name).observations):
            shown = self.do(who, tick, "forget_parts", name, said[:1], []).show(name)
            assert shown.observations == said[1:]

    @rule(who=replicas, tick=ticks, start=names, end=names)
    def relate(self, who, tick, start, end):
        if self.replicas[who].has(start) and self.replicas[who].has(end):
            assert self.do(who, tick, "relate", start, "uses", end).show(start).relations

    @rule(who=replicas)
    def export(self, who):
        self.exports.append(self.replicas[who].export())

    @precondition(lambda self: self.files)
    @rule(who=replicas, data=st.data())
    def deliver(self, who, data):
        for file in data.draw(st.lists(st.sampled_from(self.files + self.exports), max_size=4)):
            self.replicas[who].receive(file)

    def teardown(self):
        for replica, step in zip(self.replicas, (1, -1, 1), strict=True):
            for file in self.files[::step]:
                replica.receive(file)
        [export] = {replica.export() for replica in self.replicas}
        [digest] = {replica.state.digests().shared for replica in self.replicas}
        assert content_of(export) == model(self.edits)
        newcomer = Replica()
        newcomer.receive(export)
        assert (newcomer.export(), newcomer.state.digests().shared) == (export, digest)


TestTeam = Team.TestCase
TestTeam.settings = settings(max_examples=90, stateful_step_count=30)

shared_commands = st.one_of(
    st.tuples(st.just("add"), additions),
    st.tuples(st.just("relate"), names, st.just("uses"), names),
    st.tuples(st.just("forget"), names),
)
all_names = names | st.just("Secret")
private_additions = st.builds(
    Addition,
    name=all_names,
    type=st.just("Confidential"),
    observations=st.lists(texts | st.just("confidential"), max_size=2),
    private=st.just(True),
)
private_commands = st.one_of(
    st.tuples(st.just("add"), private_additions),
    st.tuples(st.just("add"), st.builds(Addition, name=st.just("Secret"), private=st.just(True))),
    st.tuples(st.just("relate"), names, st.just("uses"), st.just("Secret")),
    st.tuples(st.just("forget"), st.just("Secret")),
    st.tuples(st.just("forget_parts"), all_names, st.just(["confidential"]), st.just([])),
)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.lists(private_commands, max_size=2), shared_commands), max_size=8))
def test_private_events_change_no_exported_byte(steps):
    plain, secretive = Replica(), Replica()
    for replica in (plain, secretive):
        for name in ("Cache", "Queue"):
            replica.do(1000, "add", Addition(name=name))
    for private, shared in steps:
        for command in private:
            before = secretive.export()
            with contextlib.suppress(LoregraphError):
                assert secretive.do(5000, *command)[0] == []
            assert secretive.export() == before
        # A change to an entity that is only private is not a shared command.
        subjects = [getattr(shared[1], "name", shared[1]), *shared[3:]]
        if all(plain.has(name) == secretive.has(name) for name in subjects):
            with contextlib.suppress(LoregraphError):
                assert secretive.do(1000, *shared)[1] == plain.do(1000, *shared)[1]
        assert secretive.export() == plain.export()
        assert secretive.state.digests().shared == plain.state.digests().shared
