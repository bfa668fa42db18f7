"""What recurs among the lessons. One chat, commit or record is one occasion, however long."""

import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from loregraph.events.replies import Group, Hit, Results
from loregraph.events.support.dates import DAY_MS, iso
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import first_few
from loregraph.events.types.values import Evidence
from loregraph.projections.queries.lessons.all_lessons import all_lessons
from loregraph.projections.queries.lessons.lesson import Lesson, success_rate
from loregraph.projections.queries.results import grouped_results
from loregraph.projections.support.digest import hash_of
from loregraph.projections.text.shortening import shorten
from loregraph.projections.text.words import ALIKE, are_alike, word_set
from loregraph.projections.view import View

Cluster = list[Lesson]
"""Oldest first."""

_FEWEST_WORDS = 3
# A word that this many lessons share tells none of them apart, and would cost the square of it.
_COMMON = 200
_FEWEST_IN_A_FILE = 3
_FEWEST_IN_RHYTHM = 4
_RHYTHM_SLACK = 0.2


def patterns(view: View, limit: int) -> Results:
    lessons = all_lessons(view)
    failures = _failures(lessons)
    told = [{lesson.id for lesson in cluster} for cluster in failures]
    solutions = [
        cluster
        for cluster in _alike(lessons, lambda lesson: lesson.template or lesson.fix)
        if any(lesson.outcome == "fixed" for lesson in cluster)
        if not any({lesson.id for lesson in cluster} <= ids for ids in told)
    ]
    kinds = [
        map(_failure, failures),
        map(_solution, solutions),
        _contexts(view, lessons),
        itertools.chain(_sequences(failures), _rhythms(failures)),
    ]
    ranked = [sorted(kind, key=lambda hit: (-hit.score, hit.id)) for kind in kinds]
    return grouped_results(ranked, limit)


def _once_each(lessons: list[Lesson]) -> Cluster:
    """Of each occasion, its last word. A chat and its commit, or a revert and its own, are one."""
    seen: set[str] = set()
    kept = []
    for lesson in reversed(lessons):
        marks = {lesson.session or lesson.id, *filter(None, (e.commit for e in lesson.evidence))}
        if not marks & seen:
            kept.append(lesson)
        seen |= marks
    return kept[::-1]


def _failures(lessons: list[Lesson]) -> list[Cluster]:
    """By their most telling error or, where there is none, by the problem's words."""
    by_error = grouped_by(lessons, lambda lesson: lesson.signatures[:1])
    wordy = by_error.pop((), [])
    clusters = [cluster for cluster in map(_once_each, by_error.values()) if cluster[1:]]
    return clusters + _alike(wordy, lambda lesson: lesson.problem)


def _alike(lessons: list[Lesson], text_of: Callable[[Lesson], str]) -> list[Cluster]:
    """Each lesson joins the first one that it resembles, so that likeness does not chain."""
    words = [word_set(text_of(lesson), fewest_chars=3) for lesson in lessons]
    clusters: dict[int, list[Lesson]] = {}
    firsts: dict[str, list[int]] = defaultdict(list)
    for number, (lesson, own) in enumerate(zip(lessons, words, strict=True)):
        if len(own) < _FEWEST_WORDS:
            continue
        near = Counter(first for w in own if len(firsts[w]) < _COMMON for first in firsts[w])
        close = sorted(first for first, shared in near.items() if 2 * shared >= ALIKE * len(own))
        home = next((first for first in close if are_alike(own, words[first])), number)
        clusters.setdefault(home, []).append(lesson)
        for word in own if home == number else ():
            firsts[word].append(number)
    return [cluster for cluster in map(_once_each, clusters.values()) if cluster[1:]]


def _best(cluster: Cluster) -> Lesson:
    """The newest whose fix is the most to be trusted."""

    def trust(one: Lesson) -> tuple[bool, ...]:
        return one.outcome == "fixed", not one.stale, one.outcome != "failed", bool(one.fix)

    return max(reversed(cluster), key=trust)


def _name(cluster: Cluster) -> str:
    best = _best(cluster)
    return shorten(best.error.strip().partition("\n")[0] or best.title, 140)


def _pattern(group: Group, name: str, title: str, said: str, cluster: Cluster) -> Hit:
    evidence = [item for lesson in reversed(cluster) for item in _cited(lesson)]
    times = [lesson.time_ms for lesson in cluster if lesson.time_ms]
    return Hit(
        f"pattern:{group}:{hash_of(name) % 16**12:012x}",
        "lesson",
        title,
        said,
        len(cluster),
        list(dict.fromkeys(evidence)),
        time=iso(max(times)) if times else None,
        success_rate=success_rate(cluster),
        count=len(cluster),
        group=group,
        private=any(lesson.private for lesson in cluster),
    )


def _cited(lesson: Lesson) -> list[Evidence]:
    return [item for item in lesson.evidence if not item.author][:1] or list(lesson.evidence[:1])


def _with_fix(hit: Hit, cluster: Cluster) -> Hit:
    best = _best(cluster)
    failed = [text for lesson in reversed(cluster) for text in lesson.failed_attempts]
    failed += [lesson.fix for lesson in reversed(cluster) if lesson.outcome == "failed"]
    hit.failed_attempts = [text for text in dict.fromkeys(failed) if text and text != best.fix]
    hit.problem, hit.fix, hit.outcome = best.problem, best.fix, best.outcome
    hit.basis, hit.stale, hit.template = best.basis or None, best.stale, _template(cluster, best)
    hit.related = [hit.snippet]
    return hit


def _template(cluster: Cluster, best: Lesson) -> str | None:
    """An author's own advice, or else the fix that worked and where it went."""
    advised = [one.template for one in cluster if one.template and one.outcome != "failed"]
    if advised or best.outcome != "fixed" or not best.fix:
        return advised[-1] if advised else None
    where = f", in {first_few(best.files, 3)}" if best.files else ""
    return f"On “{_name(cluster)}”{where}: {best.fix}"


def _span(cluster: Cluster) -> str:
    days = sorted({iso(lesson.time_ms)[:10] for lesson in cluster if lesson.time_ms})
    return f", from {days[0]} to {days[-1]}" if days[1:] else f", on {days[0]}" if days else ""


def _failure(cluster: Cluster) -> Hit:
    said = f"Met {len(cluster)} times{_span(cluster)}."
    if returns := sum(lesson.outcome == "fixed" for lesson in cluster[:-1]):
        said += f" It came back after {'a fix' if returns == 1 else f'{returns} fixes'}."
    if minutes := [one.minutes for one in cluster if one.minutes and one.outcome == "fixed"]:
        said += f" A fix takes about {math.ceil(statistics.median(minutes))} min."
    return _with_fix(_pattern("failure", cluster[0].id, _name(cluster), said, cluster), cluster)


def _solution(cluster: Cluster) -> Hit:
    best = _best(cluster)
    problems = list(dict.fromkeys(f"“{shorten(one.title, 60)}”" for one in reversed(cluster)))
    said = f"Used {len(cluster)} times{_span(cluster)}, for {first_few(problems)}."
    title = shorten(best.template or best.fix, 100)
    return _with_fix(_pattern("solution", cluster[0].id, title, said, cluster), cluster)


def _contexts(view: View, lessons: list[Lesson]) -> Iterator[Hit]:
    """Files that need fixing again and again. Tests and change logs only go along with a fix."""
    by_file: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        for path in lesson.files:
            by_file[path].append(lesson)
    told: set[tuple[str, ...]] = set()
    for path, found in sorted(by_file.items()):
        cluster = _once_each(found)
        ids = tuple(lesson.id for lesson in cluster)
        if len(cluster) < _FEWEST_IN_A_FILE or ids in told or not view.shows_file(path):
            continue
        if view.code.role(path) not in ("tests", "docs"):
            told.add(ids)
            latest = "; ".join(f"“{shorten(one.title, 70)}”" for one in cluster[:-3:-1])
            said = f"{len(cluster)} problems led here{_span(cluster)}. The latest: {latest}"
            hit = _pattern("context", path, path, said, cluster)
            hit.kind, hit.path = "file", path
            yield hit


def _sequences(failures: list[Cluster]) -> Iterator[Hit]:
    """One failure that follows another within a chat, in most of the chats that have the first."""
    by_chat: dict[str, list[tuple[int, Lesson]]] = defaultdict(list)
    for number, cluster in enumerate(failures):
        for lesson in cluster:
            if lesson.session and lesson.time_ms:
                by_chat[lesson.session].append((number, lesson))
    followers: dict[tuple[int, int], Cluster] = defaultdict(list)
    for met in by_chat.values():
        for (first, earlier), (second, later) in itertools.permutations(met, 2):
            if (earlier.time_ms or 0) < (later.time_ms or 0):
                followers[first, second].append(later)
    for (first, second), found in followers.items():
        if found[1:] and 2 * len(found) > len(failures[first]):
            title = f"“{_name(failures[second])}” follows “{_name(failures[first])}”"
            said = f"In {len(found)} of the {len(failures[first])} chats that met the first."
            yield _pattern("temporal", title, title, said, found)


def _rhythms(failures: list[Cluster]) -> Iterator[Hit]:
    """A failure that comes at even intervals, as an expiring token's or a weekly job's does."""
    for cluster in failures:
        days = sorted({lesson.time_ms // DAY_MS for lesson in cluster if lesson.time_ms})
        if len(days) < _FEWEST_IN_RHYTHM:
            continue
        gaps = [later - earlier for earlier, later in itertools.pairwise(days)]
        usual = statistics.median_low(gaps)
        if all(abs(gap - usual) <= _RHYTHM_SLACK * usual for gap in gaps):
            title = f"“{_name(cluster)}” comes every {'day' if usual == 1 else f'{usual} days'}"
            said = f"Met on {len(days)} days{_span(cluster)}."
            yield _pattern("temporal", cluster[0].id, title, said, cluster)
