"""Chooses in a topic the sentences that answer: the cause, fix, reason or command itself."""

import itertools
import math
from collections.abc import Callable, Sequence

import msgspec

from loregraph.projections.learned.classifier import Chances
from loregraph.projections.learned.language import is_foreign
from loregraph.projections.queries.recall.overlap import Held
from loregraph.projections.queries.recall.reading import Message
from loregraph.projections.queries.recall.topics import Asked, Topic
from loregraph.projections.text.prose import Sentence
from loregraph.projections.text.shortening import cut

PASSAGE_CHARS = 850
ROLES = ("cause", "fix", "reason", "decision")
_NO_ROLES, _ANY_ROLE = dict.fromkeys(ROLES, 0.0), dict.fromkeys(ROLES, 0.05)
_SENTENCE_CHARS = 420
_LANGUAGE_CHARS = 200
# Of the likeliest sentence's chance. The hit tells what was asked anyway.
_SHARE_OF_LIKELIEST, _SHARE_OF_PERSON = 0.06, 0.3
_LIKEST_CHARS = 500
_GAP = " … "
_SPEAKERS = ("Agent: ", "User: ")
_FADING, _FADING_BY_MESSAGE = 0.8, 0.6


class Line(msgspec.Struct, eq=False):
    """A sentence, as an answer to the question."""

    number: int
    message: Message
    sentence: Sentence
    held: Held
    text: str
    """As it is shown."""
    cosine: float
    roles: Chances
    features: dict[str, float] = {}
    chance: float = 0.0
    """That it answers, if its topic does."""


def lines_of(
    topic: Topic, messages: Sequence[Message], roles_of: Callable[[Sentence], Chances]
) -> list[Line]:
    overlap = topic.asked.overlap
    lines: list[Line] = []
    last = next((m for m in reversed(messages) if m.sentences and not m.by_person), None)
    # The classifier of roles knows only English.
    openings = [message.sentences[0].text for message in messages if message.sentences]
    is_other = is_foreign(" ".join(openings)[:_LANGUAGE_CHARS])
    earlier = 0.0
    for message in messages:
        held = [message.held and overlap.held_by(sentence.text) for sentence in message.sentences]
        whole = overlap.share(message.held)
        size = math.log(len(held) + 1) / 2
        common = {"message's words": whole, "words before message": earlier}
        if message.by_person:
            common |= {"person": 1.0, "person, size": size}
        else:
            common |= {"size": size, "last message": message is last}
        for at, sentence in enumerate(message.sentences):
            features = common | {
                "words": overlap.share(held[at]),
                "words around": overlap.share(*held[max(at - 1, 0) : at + 2]),
                "error": overlap.error_share(sentence.text),
                "depth": math.log(at + 1) / 2,
                "first": at == 0,
                "final": at == len(held) - 1,
                "length": math.log(min(len(sentence.text), _SENTENCE_CHARS) / 80),
                "introduces": sentence.text[-1] == ":",
                "asks": sentence.text[-1] == "?",
                f"form {sentence.form}": 1.0,
            }
            own = (held[at], cut(sentence.text, _SENTENCE_CHARS), message.cosines[at])
            roles = (
                _ANY_ROLE if is_other else roles_of(sentence) if _may_tell(sentence) else _NO_ROLES
            )
            lines.append(Line(len(lines), message, sentence, *own, roles, features))
        earlier = max(
            earlier * (_FADING_BY_MESSAGE if held else 1), 0 if message.by_person else whole
        )
    _add_surroundings(lines, topic.asked)
    return lines


def _may_tell(sentence: Sentence) -> bool:
    """Finding the roles takes most of the time, and a few words have none."""
    fewest_words = 10 if sentence.text[-1] == ":" else 5
    return sentence.form != "heading" and sentence.text.count(" ") + 1 >= fewest_words


def _add_surroundings(lines: list[Line], asked: Asked) -> None:
    shares = [line.features["words"] for line in lines]
    most, nearest = max(shares, default=0) or 1, max((line.cosine for line in lines), default=0)
    telling = [max(line.roles[role] for role in ROLES) for line in lines]
    faded, coming = _faded(shares), _faded(shares[::-1])[::-1]
    kind, count = asked.question.kind, math.log(len(lines) + 1) / 2
    for n, line in enumerate(lines):
        found = line.features
        found["words√"], found["of most words"] = shares[n] ** 0.5, shares[n] / most
        found["words before"], found["words after"] = faded[n] / most, coming[n] / most
        found["near"] = 4 * (line.cosine - asked.faintest)
        found["of nearest"] = 4 * (line.cosine - nearest)
        found["sentences"], found["to the end"] = count, math.log(len(lines) - n) / 2
        found["told before"] = telling[n - 1] if n else 0.0
        found["told after"] = telling[n + 1] if n + 1 < len(lines) else 0.0
        found["told"], found["few words"] = math.log(telling[n] + 1e-3) / 2, not telling[n]
        found["told, words"] = telling[n] ** 0.5 * shares[n] / most
        found[f"{kind}: {line.sentence.form}"] = 1.0
        found[f"{kind}: words"] = shares[n] / most
        found[f"{kind}: person"] = line.message.by_person
        for role in ROLES:
            found[role] = found[f"{kind}: {role}"] = line.roles[role] ** 0.5


def _faded(shares: list[float]) -> list[float]:
    """For each, the most that those before it had, the more so the nearer."""
    return [*itertools.accumulate(shares, lambda a, b: max(a * _FADING, b), initial=0.0)][:-1]


def best_of(lines: Sequence[Line]) -> list[Line]:
    """The likeliest that fit, in their order."""
    chosen: dict[str, Line] = {}
    room = PASSAGE_CHARS - len("".join(_SPEAKERS)) + len(_GAP)
    most = max((line.chance for line in lines), default=0)
    for line in sorted(lines, key=lambda line: -line.chance / math.sqrt(len(line.text) + 20)):
        size = len(line.text) + len(_GAP)
        floor = most * (_SHARE_OF_PERSON if line.message.by_person else _SHARE_OF_LIKELIEST)
        if line.chance >= floor and size <= room and line.text not in chosen:
            chosen[line.text] = line
            room -= size
    return sorted(chosen.values(), key=lambda line: line.number)


def likest(lines: Sequence[Line]) -> str:
    """The sentences around that which is most like the question, and more of those after it."""

    def likeness(line: Line) -> float:
        return line.features["words around"] + line.features["words"] / 2 + 2 * line.cosine

    if (best := max(lines, key=likeness, default=None)) is None:
        return ""
    near = sorted(
        lines, key=lambda line: max(line.number - best.number, 2 * (best.number - line.number))
    )
    starts = itertools.accumulate((len(line.text) for line in near), initial=0)
    kept = [line for line, start in zip(near, starts, strict=False) if start < _LIKEST_CHARS]
    return cut(
        " ".join(line.text for line in sorted(kept, key=lambda line: line.number)),
        _LIKEST_CHARS + 120,
    )


def joined(lines: Sequence[Line]) -> str:
    """What is left out between two sentences is marked, and so is who speaks, if both do."""
    turns = [list(run) for _, run in itertools.groupby(lines, lambda one: one.message.by_person)]
    named = (_SPEAKERS[run[0].message.by_person] * (len(turns) > 1) + _run(run) for run in turns)
    return _GAP.join(named)


def _run(lines: list[Line]) -> str:
    parts = [lines[0].text]
    for before, line in itertools.pairwise(lines):
        is_next = line.number == before.number + 1 and line.message is before.message
        runs_on = before.sentence.line != line.sentence.line and before.text[-1] not in ".:!?。"
        parts += [_GAP if not is_next else " · " if runs_on else " ", line.text]
    return "".join(parts)
