"""How many labelled episodes are found as lessons, and how often with the right outcome.

Usage: python benchmarks/episodes.py REPOSITORY [SET.json] [--draw 30 --seed 1]

An episode is found if a lesson tells its fix within the episode's lines. Of several, the one whose
own stretch of chat is most like the episode's is judged. --draw prints random lessons to label.
"""

import argparse
import json
import random
from pathlib import Path

from harness import transcripts_of
from msgspec.structs import replace

from loregraph.clients import Client
from loregraph.events.log.reader import LogReader
from loregraph.events.support.paths import find_project
from loregraph.projections.audit import advance
from loregraph.projections.chats.rows import transcript_key
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.state import State
from loregraph.projections.view import View

DEFAULT_SET = Path(__file__).resolve().parents[2] / "shared" / "evals" / "recall.json"


def view_of(source: Path, labels: dict) -> View:
    """What a daemon makes of the set's transcripts."""
    with transcripts_of(source, labels) as repository:
        Client(repository, timeout=600).init()
        with LogReader(find_project(repository).store.log) as log:
            return View(advance(State(), log))


def lessons_in(view: View, path: str) -> list[Lesson]:
    """A chat that was saved twice is cited once, so look at it with the other copies left out."""
    key, whole = transcript_key("", path), view.state.lessons
    holdings = {
        name: [holding for holding in held if holding.transcript == key]
        for name, held in whole.holdings.items()
    }
    return drawn(View(replace(view.state, lessons=replace(whole, holdings=holdings))), "lesson")


def likeness(lesson: Lesson, episode: dict) -> float:
    """Of the lines in either stretch, the share that is in both; 0 if the fix is told elsewhere."""
    first, last = episode["lines"]
    told = lesson.evidence[0]
    if told.lines[0] > last or told.lines[1] < first:
        return 0
    lines = [line for cited in lesson.evidence for line in cited.lines or ()]
    both = min(last, max(lines)) - max(first, min(lines)) + 1
    return both / (max(last, *lines) - min(first, *lines) + 1)


def measure(view: View, episodes: list[dict]) -> None:
    print("| Episode | Label | Lesson | Basis |\n|---|---|---|---|")
    found = right = 0
    for episode in episodes:
        lessons = lessons_in(view, episode["transcript"])
        best = max(lessons, key=lambda lesson: likeness(lesson, episode), default=None)
        if best is None or not likeness(best, episode):
            print(f"| {episode['id']} | {episode['outcome']} | not found | |")
            continue
        found, right = found + 1, right + (best.outcome == episode["outcome"])
        print(f"| {episode['id']} | {episode['outcome']} | {best.outcome} | {best.basis} |")
    print(f"\n{len(drawn(view, 'lesson'))} lessons in all")
    print(f"Found: {found} of {len(episodes)} ({found / len(episodes):.0%}; target 70%)")
    print(f"Right outcome: {right} of {found} ({right / max(found, 1):.0%}; target 80%)")


def draw(lessons: list[Lesson], count: int, seed: int) -> None:
    lessons = sorted(lessons, key=lambda lesson: lesson.id)
    for number, lesson in enumerate(random.Random(seed).sample(lessons, min(count, len(lessons)))):
        told = lesson.evidence[0]
        print(f"\n{number + 1}. {lesson.title}\n   {told.path}:{told.lines[0]}")
        print(f"   Problem: {lesson.problem}\n   Fix: {lesson.fix}")
        print(f"   Outcome: {lesson.outcome}. {lesson.basis}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("set", type=Path, nargs="?", default=DEFAULT_SET)
    parser.add_argument("--draw", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    labels = json.loads(given.set.read_text())
    seen = view_of(given.repository.resolve(), labels)
    measure(seen, labels["episodes"])
    draw(drawn(seen, "lesson"), given.draw, given.seed)
