"""What the classifiers see of an exchange, beside its words: what ran, and what was edited."""

import math
from collections.abc import Iterable, Mapping, Sequence

from loregraph.daemon.analysers.lessons.exchanges import Exchange, Spoken
from loregraph.daemon.analysers.lessons.steps import FileEdit, Interrupted, Ran, Said, Step
from loregraph.projections.learned.classifier import Chances

Clues = dict[str, float]
Rated = Mapping[Spoken, Chances]

_RAREST = 0.005


def odds(chance: float) -> float:
    """On the scale at which a logistic regression can add it to others."""
    bounded = _RAREST if chance < _RAREST else min(chance, 1 - _RAREST)
    return math.log(bounded / (1 - bounded)) / 2


def as_odds(prefix: str, chances: Chances) -> Clues:
    return {f"{prefix}:{label}": odds(chance) for label, chance in chances.items()}


def highest(rated: Iterable[Chances]) -> Chances:
    best: Chances = {}
    for chances in rated:
        for label, chance in chances.items():
            if chance >= best.get(label, 0):
                best[label] = chance
    return best


def size(name: str, count: int) -> Clues:
    """Each doubling is a feature of its own."""
    return {f"{name}:{min(count, 255).bit_length()}": 1.0}


def shared(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / (min(len(ours), len(theirs)) + 2)


def of_place(exchange: Exchange, spoken: Spoken, among: Sequence[Spoken]) -> Clues:
    """Where a sentence stands among those of its speaker, and among the agent's deeds."""
    number, steps = among.index(spoken), exchange.steps
    clues = {
        f"form:{spoken.sentence.form}": 1.0,
        "asks": float(spoken.text[-1] in "?？"),
        "introduces": float(spoken.text[-1] in ":："),
        "names code": float("`" in spoken.text),
        "error pasted": float(bool(exchange.errors)),
        "edited": float(bool(exchange.edits)),
        **size("length", len(spoken.text.encode()) // 8),
        **size("before it", number),
        **size("after it", len(among) - number - 1),
        **size("sentences", len(among)),
    }
    if spoken.step < 0:
        return clues | {"is a document": float(exchange.is_document)}
    before, after = steps[: spoken.step], steps[spoken.step + 1 :]
    return clues | {
        "on the subject": shared(spoken.topic, exchange.topic),
        "opens": float(number == 0 or among[number - 1].step != spoken.step),
        "closing account": float(spoken.step == among[-1].step),
        "edits before": float(FileEdit in map(type, before)),
        "edits after": float(FileEdit in map(type, after)),
        f"follows:{_deed(before[-1:])}": 1.0,
        f"precedes:{_deed(after[:1])}": 1.0,
    }


def of_neighbours(spoken: Spoken, among: Sequence[Spoken], alone: Rated) -> Clues:
    number, clues = among.index(spoken), as_odds("own", alone[spoken])
    for name, other in (("last", number - 1), ("next", number + 1)):
        if 0 <= other < len(among):
            clues |= {f"{name}:{label}": 2 * p for label, p in alone[among[other]].items()}
    return clues


def of_rivals(spoken: Spoken, rivals: Rated) -> Clues:
    """A fix is told after its cause, and in some of the same words."""
    clues, order = {}, list(rivals)
    for label in ("cause", "fix"):
        if others := [one for one in order if one is not spoken and label in rivals[one]]:
            rival = max(others, key=lambda one: rivals[one][label])
            is_later = order.index(rival) < order.index(spoken)
            clues[f"like the {label}"] = 2 * shared(spoken.topic, rival.topic)
            clues[f"after the {label}"] = rivals[rival][label] * is_later
    return clues


def of_exchange(exchange: Exchange, before: Exchange | None) -> Clues:
    steps = exchange.steps
    failures = sum(isinstance(step, Ran) and bool(step.run.errors) for step in steps)
    clues = {
        "error pasted": float(bool(exchange.errors)),
        "is a document": float(exchange.is_document),
        "asks": float(exchange.said.text.rstrip()[-1:] in "?？"),
        "interrupted": float(any(isinstance(step, Interrupted) for step in steps)),
        **size("typed", len(exchange.said.text.encode()) // 8),
        **size("told", len(exchange.told)),
        **size("files", len(exchange.written)),
        **size("failures", failures),
        "edits code": float(any(edit.changes_code for edit in exchange.edits)),
    }
    if before is None:
        return clues | {"first": 1.0}
    is_same = bool(exchange.signatures & before.signatures)
    return clues | {
        "same error": 2.0 * is_same,
        "other error": float(bool(exchange.errors and before.errors) and not is_same),
        "error before": float(bool(before.errors)),
        "same subject": 2 * shared(exchange.topic, before.topic),
        "same answer": 2 * shared(exchange.answer_topic, before.answer_topic),
        "edits before": float(bool(before.edits)),
    }


def _deed(steps: Sequence[Step]) -> str:
    match steps:
        case [Ran(run=run)]:
            return "failure" if run.errors else "run"
        case [FileEdit()]:
            return "edit"
        case [Said()]:
            return "words"
    return "nothing"
