"""Turns a command into edits, given what its author sees. The clock is an argument."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from loregraph.events.support.errors import LoregraphError
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited, Write
from loregraph.events.types.registers import key_of, write
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.knowledge.merge import Entity, Stamped
from loregraph.projections.knowledge.merged_entities import MergedEntities


def no_entity(name: str, hint: str = "") -> LoregraphError:
    advice = hint or "`loregraph search --kind entity` finds one by its words."
    return LoregraphError("not_found", f"There is no entity named {name!r}. {advice}")


class Addition(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that an `add` gives; None leaves one as it is."""

    name: str
    type: str | None = None
    significance: int | None = None
    tags: Sequence[str] | None = None
    about: Sequence[str] | None = None
    anchors: dict[str, Any] | None = None
    observations: Sequence[str] = ()
    retracted: Sequence[str] = ()
    """Observations to take back, unless they are given again."""
    reworded: Sequence[tuple[str, str]] = ()
    """Each an observation, and the one that takes its place in their order."""
    extras: dict[str, Any] = {}
    evidence: Sequence[dict[str, Any]] = ()
    supersedes: Sequence[str] = ()
    """The names of the entities that it replaces."""
    private: bool = False


class Author:
    def __init__(
        self,
        knowledge: Knowledge,
        name: str,
        origin: str,
        now_ms: int,
        may_publish: Callable[[dict[str, Any]], bool] = lambda _: True,
    ) -> None:
        """`may_publish` says whether teammates can see an item of evidence."""
        self._whole = knowledge.merged()
        self._shared, self._is_private = self._whole.shared, self._whole.is_private_entity
        self._name, self._origin, self._now_ms = name, origin, now_ms
        self._may_publish = may_publish

    def amend(self, parts: Sequence[Addition]) -> list[EntityEdited]:
        """The parts of one change to one entity. A later one overrules an earlier."""
        edits: list[EntityEdited] = []
        for part in parts:
            edits += self.add(part, after_ms=max((edit.ms for edit in edits), default=0))
        return edits

    def add(self, given: Addition, after_ms: int = 0) -> list[EntityEdited]:
        key = key_of(given.name)
        private = given.private or self._is_private(key)
        fields = {
            registers.TYPE: given.type,
            registers.SIGNIFICANCE: given.significance,
            registers.TAGS: None if given.tags is None else list(dict.fromkeys(given.tags)),
            registers.ABOUT: None if given.about is None else list(dict.fromkeys(given.about)),
            registers.ANCHOR: given.anchors,
        }
        writes = [write(field, value) for field, value in fields.items() if value is not None]
        writes += numbered_writes(registers.OBSERVATION, given.observations)
        writes += numbered_writes(registers.EVIDENCE, given.evidence)
        writes += [registers.write_extra(name, value) for name, value in given.extras.items()]
        merged = self._whole if private else self._shared
        entity = merged.entity(key)
        for former in given.supersedes:
            names = (
                entity.name if entity.alive else given.name,
                merged.entity(key_of(former)).name,
            )
            writes.append(_relation(names[0], registers.SUPERSEDES, names[1]))
        gone = {found.write.slot for text in given.retracted if (found := entity.observation(text))}
        gone -= {item.slot for item in writes}
        writes += [write(field, None, key=slot_key) for field, slot_key in gone]
        return self._revive(
            key, given.name, writes, private=private, after_ms=after_ms, reworded=given.reworded
        )

    def confirm(self, name: str, anchors: dict[str, Any] | None) -> list[EntityEdited]:
        """Always private. It restates nothing that a teammate may have changed meanwhile.

        What analysis found is restated, as it would otherwise go with its finding. That is
        stamped as of then, so it keeps its date, and yields to whatever people say of it.
        """
        entity = self._existing(name)
        writes = [write(registers.CONFIRMED, entity.wording)]
        writes += [write(registers.ANCHOR, anchors)] if anchors else []
        edits = self._edits(entity.key, writes, private=True, after_ms=entity.newest_ms + 1)
        if entity.is_derived:
            content = enumerate(self._whole.content(entity.key))
            kept = [msgspec.structs.replace(found.write, order=n) for n, found in content]
            (copy,) = self._edits(entity.key, [*kept, write(registers.ALIVE, True)], private=True)
            edits.insert(0, msgspec.structs.replace(copy, ms=entity.changed_ms + 1))
        return edits

    def relate(self, source: str, kind: str, target: str) -> list[EntityEdited]:
        start, end = self._existing(source), self._existing(target)
        former = start.shown.get((registers.RELATION, registers.relation_key(kind, target)))
        private = self._is_private(start.key) or self._is_private(end.key)
        if former and self._whole.admits(former):
            private = private or self._whole.is_private(former)
        merged = self._whole if private else self._shared
        tie = _relation(merged.entity(start.key).name, kind, merged.entity(end.key).name)
        return self._edits(start.key, [tie], private=private)

    def rename(self, name: str, new_name: str) -> list[EntityEdited]:
        """All of it moves, with the relations to it, and what was private stays so."""
        old, key = self._existing(name).key, key_of(new_name)

        def moved(item: Write, end: str, order: int = 0) -> Write:
            if item.field == registers.RELATION:
                return write(item.field, item.value | {end: new_name}, order=order)
            return msgspec.structs.replace(item, order=order)

        edits: list[EntityEdited] = []
        for merged, private in ((self._shared, False), (self._whole, True)):
            retracted = self._retracted_privately(old) if private else []
            is_needed = not private or retracted or self._whole.private_slots(old)
            if merged.entity(old).alive and is_needed:
                content = [f.write for f in merged.content(old) if f.write.field != registers.NAME]
                writes = [moved(item, "from", order) for order, item in enumerate(content)]
                writes += retracted
                after_ms = max((edit.ms for edit in edits), default=0)
                edits += self._revive(key, new_name, writes, private=private, after_ms=after_ms)
        after_ms = edits[-1].ms
        for found in self._whole.incoming(old):
            private = self._whole.is_private(found)
            edits += self._edits(found.edit.key, [moved(found.write, "to")], private, after_ms)
        return [*edits, *self.forget(name)]

    def forget(self, name: str) -> list[EntityEdited]:
        key = self._existing(name).key
        return self._edits(key, [write(registers.ALIVE, False)], private=self._is_private(key))

    def forget_parts(
        self, name: str, observations: Sequence[str], relations: Sequence[tuple[str, str]]
    ) -> list[EntityEdited]:
        entity = self._existing(name)
        slots = []
        for text in observations:
            if (found := entity.observation(text)) is None:
                message = f"{entity.name!r} has no such observation; `loregraph show` lists them."
                raise LoregraphError("not_found", message)
            slots.append(found.write.slot)
        for kind, target in relations:
            slots.append((registers.RELATION, registers.relation_key(kind, target)))
            if slots[-1] not in entity.shown:
                message = f"{entity.name!r} has no relation {kind!r} to {target!r}."
                raise LoregraphError("not_found", message)
        emptied = [write(field, None, key=key) for field, key in dict.fromkeys(slots)]
        public = self._shared.entity(entity.key).shown
        return self._edits(entity.key, emptied, withheld=lambda item: item.slot not in public)

    def share(self, name: str) -> list[EntityEdited]:
        """Its present values anew, but for private evidence and relations with private ends."""
        entity = self._existing(name)
        key = entity.key

        def is_news(found: Stamped) -> bool:
            ends = {found.edit.key, _target(found.write) or key} - {key}
            return found.edit.private and not any(map(self._is_private, ends))

        anew = not self._shared.entity(key).alive
        content = [
            found.write
            for found in self._whole.content(key)
            if found.write.field != registers.NAME and not self._is_withheld(found.write)
            if is_news(found) or (anew and not found.edit.private)
        ]
        writes = [msgspec.structs.replace(item, order=n) for n, item in enumerate(content)]
        writes += self._retracted_privately(key)
        ours, theirs = entity.sequence, self._shared.entity(key).sequence
        if not anew and ours != sorted(ours, key=lambda one: one not in theirs):
            writes.append(write(registers.SEQUENCE, ours))
        edits = self._revive(key, entity.name, writes, private=False) if anew or writes else []
        after_ms = max((edit.ms for edit in edits if not edit.private), default=0)
        for found in self._whole.incoming(key):
            if found.edit.key != key and is_news(found):
                edits += self._edits(found.edit.key, [found.write], after_ms=after_ms)
        return edits

    def _retracted_privately(self, key: str) -> list[Write]:
        """The writes that hide observations which teammates still have."""
        winners, theirs = self._whole.entity(key).winners, self._shared.entity(key)
        ours = (winners[found.write.slot].write for found in theirs.each(registers.OBSERVATION))
        return [item for item in ours if item.value is None]

    def _revive(
        self,
        key: str,
        name: str,
        writes: list[Write],
        *,
        private: bool,
        after_ms: int = 0,
        reworded: Sequence[tuple[str, str]] = (),
    ) -> list[EntityEdited]:
        said = {item.key for item in writes if item.value is not None}

        def opening(merged: MergedEntities) -> list[Write]:
            seen = merged.entity(key)
            # An existing spelling stays, as the name was given only to say which entity.
            first = [write(registers.NAME, seen.name if seen.alive else name)]
            first.append(write(registers.ALIVE, True))
            # Not even the hash of a private wording may be in the team's sequence.
            first += _sequence(seen, reworded, said if merged is self._shared else None)
            return [*first, write(registers.RESET, True)] if seen.alive is False else first

        return self._edits(key, writes, private, after_ms, opening, self._is_withheld)

    def _edits(
        self,
        key: str,
        writes: list[Write],
        private: bool = False,
        after_ms: int = 0,
        opening: Callable[[MergedEntities], list[Write]] = lambda _: [],
        withheld: Callable[[Write], bool] = lambda _: False,
    ) -> list[EntityEdited]:
        """A shared edit, made as if nothing private existed, so that not even its stamp tells.

        Where that is not enough to overrule what is private, a private twin follows.
        """
        twin = self._edit(self._whole, key, [*opening(self._whole), *writes], after_ms)
        public = [*opening(self._shared), *(item for item in writes if not withheld(item))]
        if private or not public:
            return [msgspec.structs.replace(twin, private=True)]
        shared = self._edit(self._shared, key, public, after_ms)
        if shared == twin:
            return [shared]
        twin_ms = max(twin.ms, shared.ms + 1)
        return [shared, msgspec.structs.replace(twin, private=True, ms=twin_ms)]

    def _edit(
        self, merged: MergedEntities, key: str, writes: list[Write], after_ms: int
    ) -> EntityEdited:
        """Stamped after all that it must beat, whatever the clocks say."""
        seen = [after_ms, merged.entity(key).newest_ms]
        seen += [merged.entity(end).reset_ms for item in writes if (end := _target(item))]
        if any(item.field == registers.RESET for item in writes):
            seen.append(merged.newest_incoming_ms(key))
        ms = max(self._now_ms, max(seen) + 1)
        return EntityEdited(
            key, AUTHORED_RANK, ms, self._origin, self._name, registers.in_order(writes)
        )

    def _existing(self, name: str) -> Entity:
        if not (entity := self._whole.entity(key_of(name))).alive:
            raise no_entity(name)
        return entity

    def _is_withheld(self, item: Write) -> bool:
        return item.field == registers.EVIDENCE and not self._may_publish(item.value)


def numbered_writes(field: str, values: Iterable[object]) -> list[Write]:
    """For a field with many values. Of equal ones, the last stays."""
    writes = (write(field, value, order=order) for order, value in enumerate(values))
    return list({item.key: item for item in writes}.values())


def _sequence(
    entity: Entity, reworded: Sequence[tuple[str, str]], only: set[str] | None
) -> list[Write]:
    """The write that puts each new wording where the old one stood, if any has a place to take."""
    heirs = {
        former.write.key: heir
        for old, new in reworded
        if (former := entity.observation(old))
        for heir in [registers.slot_key(registers.OBSERVATION, new)]
        if only is None or heir in only
    }
    keys = list(dict.fromkeys(heirs.get(key, key) for key in entity.sequence))
    return [write(registers.SEQUENCE, keys)] if heirs else []


def _relation(source: str, kind: str, target: str) -> Write:
    return write(registers.RELATION, {"from": source, "to": target, "relationType": kind})


def _target(item: Write) -> str | None:
    return registers.relation_target(item.key) if item.field == registers.RELATION else None
