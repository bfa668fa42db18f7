"""How the project is set up, built, tested, linted, run and released."""

import functools
import math
import posixpath
import typing
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import msgspec

from loregraph.events.replies import Hit, Purpose
from loregraph.events.support.dates import DAY_MS, iso_or_none
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import counted
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.rows import Transcript
from loregraph.projections.lessons.fold import Holding
from loregraph.projections.queries.results import in_turns
from loregraph.projections.support.periods import counted_at
from loregraph.projections.text.commands import ANY_PATH, Usage, usage_of
from loregraph.projections.view import View

PURPOSES: tuple[Purpose, ...] = typing.get_args(Purpose)
_HALF_LIFE_MS = 90 * DAY_MS
_MOST_CITED = 3
_SLIGHT = 0.15
"""Beside the best command of its purpose, one with this share of its weight is not listed."""
_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "Makefile", "pom.xml")
_SAYS = {"ci": "CI runs it", "task": "{} declares it", "implied": "{} implies it"}


class Declared(msgspec.Struct, frozen=True):
    """A command that a file of the repository names."""

    usage: Usage
    folder: str
    how: Literal["ci", "task", "implied"]
    weight: float
    """One recent chat in which a command passed weighs 1."""
    evidence: Evidence


class _Run(msgspec.Struct, frozen=True):
    """The last of one command in one transcript."""

    usage: Usage
    folder: str
    name: str
    passed: bool
    time_ms: int
    chat: Transcript
    evidence: Evidence


def working_commands(view: View, declared: Iterable[Declared] = ()) -> list[Hit]:
    """One for each task, the best first."""
    runs = list(_runs(view))
    now_ms = max((run.time_ms for run in runs), default=0)
    alike = grouped_by(sorted(runs, key=_lateness), lambda run: (run.folder, run.usage.text))
    passing = [run for same in alike.values() if same[-1].passed for run in same if run.passed]
    signs: list[_Run | Declared] = [*passing, *declared]
    tasks = grouped_by(signs, lambda sign: (sign.folder, sign.usage.task))
    hits = [_hit(view, same, now_ms) for same in tasks.values()]
    hits.sort(key=lambda hit: (-hit.score, hit.title))
    best = {hit.purpose: hit.score for hit in reversed(hits)}
    return [hit for hit in hits if hit.score >= min(_SLIGHT * best[hit.purpose], 1.5)]


def of_each_purpose(hits: list[Hit], limit: int) -> list[Hit]:
    """The best of each purpose, then the next best; listed in the order of the work."""
    chosen = in_turns(list(grouped_by(hits, lambda hit: hit.purpose).values()), limit)
    return [hit for purpose in PURPOSES for hit in chosen if hit.purpose == purpose]


def _lateness(run: _Run) -> tuple[int, bool, str]:
    return run.time_ms, run.passed, run.chat.key


def _hit(view: View, signs: list[_Run | Declared], now_ms: int) -> Hit:
    """Of a task's spellings, the one that weighs most."""

    def weight(some: list[_Run | Declared]) -> float:
        ages = {run.chat.session_id: now_ms - run.time_ms for run in some if isinstance(run, _Run)}
        files = {one.how: one.weight for one in some if isinstance(one, Declared)}
        return sum(files.values()) + sum(math.pow(0.5, ms / _HALF_LIFE_MS) for ms in ages.values())

    spellings = grouped_by(signs, lambda sign: sign.usage.text)
    text = max(spellings, key=lambda t: (weight(spellings[t]) / (1 + 2 * (ANY_PATH in t)), -len(t)))
    same = spellings[text]
    chats = {run.chat.session_id: run for run in same if isinstance(run, _Run)}
    runs = sorted(chats.values(), key=_lateness, reverse=True)
    named = [one for one in same if isinstance(one, Declared)]
    files = {how: one.evidence for how in _SAYS for one in reversed(named) if one.how == how}
    if len(files) > 1 or runs:
        files.pop("implied", None)
    why = [_SAYS[how].format(where.path) for how, where in files.items()]
    why += [f"it passed in {counted(len(runs), 'chat')}"] if runs else []
    evidence = [*files.values(), *(run.evidence for run in runs[:_MOST_CITED])]
    command = f"cd {same[0].folder} && {text}" if same[0].folder else text
    return Hit(
        f"command:{runs[0].name}" if runs else f"declared:{command}",
        "command",
        command,
        "; ".join(why),
        round(weight(signs), 3),
        evidence,
        path=evidence[0].path,
        lines=evidence[0].lines,
        time=iso_or_none(runs[0].time_ms or None) if runs else None,
        purpose=same[0].usage.purpose,
        count=len(runs) or None,
        private=not files and all(view.is_private(run.chat) for run in runs),
    )


def _runs(view: View) -> Iterator[_Run]:
    lessons, folder_of = view.state.lessons, functools.cache(functools.partial(_folder, view))
    for name in sorted(name for name, kind in lessons.kinds.items() if kind == "command"):
        is_retired = name in lessons.retired and counted_at((lessons.retired[name],), view.at)
        if is_retired or not (holdings := lessons.holdings.get(name)):
            continue
        drawn = lessons.revisions[holdings[0].revision].event
        if not (usage := usage_of(drawn.fix.split())):
            continue
        usage = msgspec.structs.replace(usage, text=drawn.fix)
        held = sorted(holdings, key=lambda holding: -holding.first)
        for some in grouped_by(held, lambda holding: holding.transcript).values():
            counting = (one for one in some if counted_at(one.periods, view.at))
            runs = (_run(view, usage, one, folder_of) for one in counting)
            yield from filter(None, [next(filter(None, runs), None)])


def _run(
    view: View, usage: Usage, holding: Holding, folder_of: Callable[[str, str], str]
) -> _Run | None:
    drawn = view.state.lessons.revisions[holding.revision].event
    cited, chat = drawn.cited[0], view.state.sessions.transcripts[holding.transcript]
    turn = view.state.sessions.turns.get(cited.turn)
    for place in turn.places if turn and not view.is_strangers(chat) else ():
        if (place.transcript, place.index) == (chat.key, holding.first) and view.has_place(place):
            evidence = Evidence(path=chat.path, lines=chat.cite(place, cited.first, cited.last))
            folder = folder_of(posixpath.dirname(chat.path), next(iter(drawn.written), ""))
            time_ms = place.time_ms or chat.started_ms or 0
            return _Run(
                usage, folder, drawn.hash, drawn.outcome == "fixed", time_ms, chat, evidence
            )
    return None


def _folder(view: View, chats_folder: str, spelled: str) -> str:
    """From the root. A manifest shows which part of a machine's own path that is."""
    manifests = (posixpath.join(spelled, name) for name in _MANIFESTS)
    found = (view.resolver.resolve(path, f"{chats_folder}/") for path in manifests)
    if folders := [posixpath.dirname(path) for path in found if path]:
        return max(folders, key=len)
    return "" if spelled.startswith("/") or spelled == "." else spelled
