"""What an entity's observations tell under labels such as "Problem:" and "Fix:"."""

from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from msgspec.structs import replace

from loregraph.events.types import registers
from loregraph.events.types.values import Outcome
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.lessons.session import Story, texts

OUTCOMES: dict[str, Outcome] = {name: name for name in get_args(Outcome)}
_LABELS = {
    **{label: label for label in ("problem", "error", "fix", "failed", "outcome", "next time")},
    "title": "title",
    "solution": "fix",
    "last tried": "fix",
    "tried": "failed",
    "rule": "fix",
    "reason": "problem",
}


def split_label(observation: str) -> tuple[str, str]:
    """Its label, which is empty if it has none, and its words."""
    label, _, rest = observation.partition(":")
    known = _LABELS.get(label.strip().lower(), "") if rest.strip() else ""
    return known, rest.strip() if known else observation


def by_label(observations: Iterable[str]) -> defaultdict[str, list[str]]:
    said = defaultdict(list)
    for label, words in map(split_label, observations):
        said[label].append(words)
    return said


def observations_in(entity: Entity) -> list[str]:
    return [found.text for found in entity.each(registers.OBSERVATION)]


def last_said(entity: Entity, label: str) -> str:
    """Two teammates may each have corrected it, and then the later one holds."""
    said = sorted(entity.each(registers.OBSERVATION), key=lambda found: found.edit.ms)
    return next(reversed(by_label(found.text for found in said)[label]), "")


def verdict_of(said: str) -> tuple[Outcome | None, str]:
    """Of "fixed. The tests pass.", the outcome and what shows it."""
    word, _, basis = said.partition(".")
    outcome = OUTCOMES.get(word.strip().lower())
    is_known = outcome in ("fixed", "failed")
    return outcome, (basis.strip() or "Its author says so." * is_known) if outcome else ""


def added_story(entity: Entity) -> Story:
    """An observation with no label is the advice."""
    said = by_label(observations_in(entity))
    fixes = texts([said["fix"], entity.extra("solution")])
    outcome, basis = verdict_of(last_said(entity, "outcome"))
    return Story(
        problems=texts([said["problem"], entity.extra("problem")]) or [entity.name],
        errors=texts(said["error"]),
        fix=" ".join(fixes or texts(said[""])),
        failed_attempts=texts(said["failed"]),
        insights=texts(said[""]) if fixes else [],
        templates=texts(said["next time"]),
        files=texts([place.partition(":")[0] for place in entity.about]),
        outcome=outcome or "unknown",
        basis=basis,
        branch=None,
        minutes=None,
    )


def corrected_story(recorded: Story, entity: Entity) -> Story:
    """A session's record is kept as it came, so what somebody has put right since overrules it."""
    slots = (registers.slot_key(registers.OBSERVATION, text) for text in recorded.observations())
    written = (entity.winners.get((registers.OBSERVATION, key)) for key in slots)
    story = recorded
    if any(found and found.write.value is None for found in written):
        said = by_label(observations_in(entity))
        story = replace(
            story,
            problems=said["problem"],
            errors=said["error"],
            fix="; ".join(said["fix"]),
            failed_attempts=said["failed"],
            insights=[text.removeprefix("Learnt: ") for text in said[""]],
            templates=said["next time"],
        )
    outcome, basis = verdict_of(last_said(entity, "outcome"))
    return replace(story, outcome=outcome, basis=basis) if outcome else story
