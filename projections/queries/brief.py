"""What to know on starting work on a branch."""

import collections
import itertools
import math
from collections.abc import Iterable

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Group, Hit, Results
from loregraph.events.support.dates import DAY_MS
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.observed import TurnSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.rows import Transcript
from loregraph.projections.chats.titles import asking_turns
from loregraph.projections.queries.chats.conversation import FEWEST_REQUEST_CHARS
from loregraph.projections.queries.chats.hits import session_hit
from loregraph.projections.queries.chats.unfinished import Ending, unfinished_chats
from loregraph.projections.queries.code.hits import commit_hit
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.hits import entities_about, entity_hit
from loregraph.projections.queries.lessons.all_lessons import all_lessons
from loregraph.projections.queries.lessons.deleted_tests import DeletedTests
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.rules import standing_rules
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.queries.results import in_turns
from loregraph.projections.search.documents import is_ours
from loregraph.projections.text.requests import request_in
from loregraph.projections.view import View

LEFT_OUT = "Left out"
"""How the note begins that counts the rules and unfinished work which found no room."""
_RECENT_MS = 14 * DAY_MS
_HALF_LIFE_MS = 90 * DAY_MS
# Unless someone wrote it down, an older fix in the same file is seldom to the point.
_OLDEST_DRAWN_MS = 365 * DAY_MS
_RECENT_COMMITS = 10
_MOST_COMMITS = 200
_SWEEP_FILES = 40
_MOST_ENTITIES_RANKED, _MOST_ENTITIES_SHOWN = 2000, 200
_ALWAYS_TOLD = 9
"""The significance from which an entity matters on every branch."""
_CHATS_CHECKED = 5
_COUNTED_AS = {
    "rule": ("rule", " (`loregraph list --kind rule`)"),
    "entity": ("convention", " (`loregraph list --type Convention`)"),
    "open": ("unfinished item", ""),
}


class WorkingCopy(msgspec.Struct, frozen=True):
    """What the world must say of the asker's checkout."""

    default_tips: list[str]
    edited: frozenset[str]


class _Work(msgspec.Struct, frozen=True):
    branch: str | None
    is_apart: bool
    """The branch has commits that the default one lacks."""
    commits: list[str]
    """Newest first."""
    files: dict[str, float]
    """How much each one is being worked on, from 0 to 1."""
    chats: list[Transcript]
    now_ms: int
    """The latest activity. Ages count from it, so that a resting project keeps its brief."""


def brief(
    view: View, log: LogReader, working_copy: WorkingCopy, ending: Ending, limit: int
) -> Results:
    lessons = all_lessons(view)
    work, edited = _work(view, working_copy, lessons), working_copy.edited
    near = entities_about(view, set(work.files))
    rules = standing_rules(view, limit, near)
    failures = _open(work, lessons, DeletedTests(view, edited))
    latest = work.chats[:_CHATS_CHECKED] if view.is_now else []
    undone = list(unfinished_chats(view, log, latest, edited, ending))
    told = {lesson.id for lesson in lessons} | {hit.id for hit in (*rules, *undone)}
    told |= {f"entity:{own.key}" for one in told if (own := adopter(view, one))}
    chats = [chat for chat in work.chats if f"session:{chat.session_id}" not in told]
    commits = [_commit(view, sha) for sha in work.commits]
    lately = [commits[::2], commits[1::2], [_chat(view, log, chat) for chat in chats[:limit]]]
    parts: dict[Group, list[Hit]] = {
        "rule": rules,
        "open": _current(view, in_turns([failures, undone], len(failures) + len(undone)), None),
        "work": _uncommitted(edited) + in_turns(lately, limit + 1),
        "lesson": _current(view, _taught(work, lessons), limit + 1),
        "knowledge": _current(
            view, (hit for hit in _knowledge(view, work, near) if hit.id not in told), limit + 1
        ),
    }
    return _fitted(parts, limit)


def _current(view: View, hits: Iterable[Hit], most: int | None) -> list[Hit]:
    successors = Successors(view)
    return list(itertools.islice((hit for hit in hits if not successors.of(hit.id)), most))


def _fitted(parts: dict[Group, list[Hit]], limit: int) -> Results:
    """Rules get half of the room, and what the others leave. Those take turns."""
    rules, opened, work, *others = parts.values()
    room = limit - min(len(rules), math.ceil(limit / 2))
    # Unfinished work goes first, up to half of the rest. Recent work has two turns to one.
    first = opened[: math.ceil(room / 2)]
    turns = [work[::2], work[1::2], *others, opened[len(first) :]]
    rest = first + in_turns(turns, room - len(first))
    chosen = set(map(id, [*rules[: limit - len(rest)], *rest]))
    found = Results(results=[], truncated=sum(map(len, parts.values())) > len(chosen))
    for group, hits in parts.items():
        for hit in hits:
            if id(hit) in chosen:
                found.results.append(hit)
                hit.group, hit.score = group, round(1 / len(found.results), 3)
    left = collections.Counter(
        _COUNTED_AS.get(hit.kind if group == "rule" else group, _COUNTED_AS["rule"])
        for group in ("rule", "open")
        for hit in parts[group]
        if id(hit) not in chosen
    )
    counts = [f"{counted(number, noun)}{where}" for (noun, where), number in left.items()]
    found.notes = [f"{LEFT_OUT}: {', '.join(counts)}."] if counts else []
    return found


def _work(view: View, working_copy: WorkingCopy, lessons: list[Lesson]) -> _Work:
    history, checkout = view.state.history, view.checked_out
    reached = history.ancestors(checkout.head if view.is_now else view.code.head)
    own = reached.difference(*map(history.ancestors, working_copy.default_tips))
    is_apart = bool(own and working_copy.default_tips)
    shas, most = (own, _MOST_COMMITS) if is_apart else (reached, _RECENT_COMMITS)
    times = {sha: history.commits[sha].time_ms for sha in _newest(view, shas, most)}
    latest_ms = max(times.values(), default=0)
    commits = [sha for sha, ms in times.items() if is_apart or latest_ms - ms <= _RECENT_MS]
    files: dict[str, float] = {}
    for rank, sha in reversed(list(enumerate(commits))):
        if len(paths := _paths(view, sha)) <= _SWEEP_FILES:
            files.update(dict.fromkeys(paths, 0.8 if is_apart else 0.8 / (1 + rank / 3)))
    files.update(dict.fromkeys(working_copy.edited, 1.0))
    chats = _chats(view)
    now_ms = max([latest_ms, *(ms for ms, _ in chats), *(one.time_ms or 0 for one in lessons)])
    linked = {
        view.chat_of(place).session_id
        for sha in commits
        for row in view.state.links.to_commit(sha, view.at)
        for place in view.places(row.link.turn)
    }
    # On a branch of its own, a chat that led to no commit of it belongs only if it came since.
    since_ms = max(now_ms - _RECENT_MS, min(times.values(), default=0) if is_apart else 0)
    ours = [
        chat
        for ms, chat in chats
        if chat.session_id in linked or (ms >= since_ms and chat.checkout == view.checkout)
    ]
    branch = checkout.branch if view.is_now else None
    return _Work(branch, is_apart, commits, files, ours, now_ms)


def _newest(view: View, shas: Iterable[str], most: int) -> list[str]:
    commits = view.state.history.commits
    plain = [sha for sha in shas if len(commits[sha].parents) < 2]
    # Within one second, only the graph tells the order.
    newest = sorted(plain, key=lambda sha: (-commits[sha].time_ms, sha))[: most + _MOST_COMMITS]
    child = {commits[sha].parents[0]: sha for sha in newest if commits[sha].parents}

    def depth(sha: str) -> int:
        steps = 0
        while sha in child:
            sha, steps = child[sha], steps + 1
        return steps

    return sorted(newest, key=lambda sha: (-commits[sha].time_ms, depth(sha)))[:most]


def _paths(view: View, sha: str) -> list[str]:
    changes = view.state.history.commits[sha].changes
    return [change.path for change in changes if not is_ours(change.path)]


def _chats(view: View) -> list[tuple[int, Transcript]]:
    """Each session once, with the time of its last turn, the latest first."""
    sessions = view.state.sessions
    found: dict[str, tuple[tuple[bool, int], int, Transcript]] = {}
    for key in sessions.transcripts:
        if (chat := view.transcript(key)) is None or view.is_strangers(chat):
            continue
        last = sessions.place_of(chat, len(chat.turns) - 1) if view.is_now and chat.turns else None
        time_ms = (last and last.time_ms) or chat.started_ms
        rank = (chat.checkout == view.checkout, len(chat.turns))
        if time_ms and (chat.session_id not in found or rank > found[chat.session_id][0]):
            found[chat.session_id] = (rank, time_ms, chat)
    return sorted(((ms, chat) for _, ms, chat in found.values()), key=lambda pair: -pair[0])


def _uncommitted(edited: frozenset[str]) -> list[Hit]:
    if not (paths := sorted(edited)):
        return []
    evidence = [Evidence(path=path) for path in paths[:_RECENT_COMMITS]]
    return [Hit("uncommitted", "file", "Uncommitted changes", first_few(paths, 5), 0, evidence)]


def _chat(view: View, log: LogReader, chat: Transcript) -> Hit:
    """With its first request, at more length than a title has."""
    hit, turns = session_hit(view, chat), view.state.sessions.turns
    said = asking_turns([turns[turn_id] for turn_id in chat.turns])
    asked = (
        turn.position
        for turn in said
        if len(turn.request) >= FEWEST_REQUEST_CHARS and any(map(view.has_place, turn.places))
    )
    if (at := next(asked, None)) and isinstance(event := log.event_at(at), TurnSeen):
        hit.snippet = request_in(event.text, 200)
    return hit


def _commit(view: View, sha: str) -> Hit:
    hit = commit_hit(view, sha)
    hit.snippet = first_few(_paths(view, sha), 3)
    return hit


def _overlap(work: _Work, lesson: Lesson) -> float:
    """A lesson about many files says little of each."""
    return sum(work.files.get(path, 0) for path in lesson.files) / math.sqrt(len(lesson.files) or 1)


def _is_of_branch(work: _Work, lesson: Lesson) -> bool:
    return work.branch is not None and lesson.branch == work.branch


def _open(work: _Work, lessons: list[Lesson], deleted: DeletedTests) -> list[Hit]:
    """Failures that were left unfixed, and that no later lesson fixed. A revert is a decision."""
    chats = {chat.session_id for chat in work.chats}
    settled: set[str] = set()
    hits = []
    for lesson in reversed(lessons):
        marks = {*lesson.signatures[:1]} or {lesson.problem}
        is_unfixed = lesson.outcome == "failed" or (lesson.outcome == "unknown" and not lesson.fix)
        is_recent = work.now_ms - (lesson.time_ms or work.now_ms) <= _RECENT_MS
        is_near = lesson.session in chats or _overlap(work, lesson) > 0
        is_anywhere = not work.is_apart and lesson.branch is None
        is_of_branch = _is_of_branch(work, lesson) and (work.is_apart or is_recent)
        is_ours = is_of_branch or (is_recent and (is_near or is_anywhere))
        is_open = is_unfixed and is_ours and not lesson.is_reverted and not marks & settled
        if is_open and not deleted.hold(lesson):
            hits.append(lesson.hit())
            settled |= marks
        elif lesson.outcome == "fixed":
            settled |= {*marks, *lesson.signatures}
    return sorted(hits, key=lambda hit: hit.stale)


def _taught(work: _Work, lessons: list[Lesson]) -> list[Hit]:
    """Fixes that worked in the files at hand. The branch's own commits are told as work."""
    shown, scored = set(work.commits), []
    for lesson in lessons:
        relevance = _overlap(work, lesson) + (work.is_apart and _is_of_branch(work, lesson))
        is_told = bool(lesson.evidence) and lesson.evidence[0].commit in shown
        age_ms = work.now_ms - (lesson.time_ms or 0)
        is_old = age_ms > _OLDEST_DRAWN_MS and not lesson.id.startswith("entity:")
        if relevance and lesson.fix and lesson.outcome == "fixed" and not (is_told or is_old):
            age = math.pow(0.5, age_ms / _HALF_LIFE_MS)
            weight = (1 + bool(lesson.failed_attempts)) / (1 + lesson.stale)
            scored.append((relevance * weight * (0.2 + age), lesson))
    # One long chat is not to fill the list.
    best: dict[str, Lesson] = {}
    for _, lesson in sorted(scored, key=lambda pair: -pair[0]):
        best.setdefault(lesson.session or lesson.id, lesson)
    return [lesson.hit() for lesson in best.values()]


def _knowledge(view: View, work: _Work, near: list[str]) -> list[Hit]:
    """About the files at hand; or about no code, and either recent or of the first importance."""
    ranked = {}
    latest = list(view.state.knowledge.entities)[-_MOST_ENTITIES_RANKED:]
    for entity in view.knowledge.living(dict.fromkeys([*near, *latest])):
        key, significance = entity.key, entity.significance or 5
        is_notable = significance >= _ALWAYS_TOLD or work.now_ms - entity.newest_ms <= _RECENT_MS
        if key in near or (is_notable and not entity.about):
            ranked[key] = (entity.is_derived, key not in near, -significance, -entity.newest_ms)
    best = sorted(ranked, key=lambda key: (ranked[key], key))[:_MOST_ENTITIES_SHOWN]
    hits = [entity_hit(view, view.knowledge.entity(key)) for key in best]
    return sorted(hits, key=lambda hit: hit.stale)
