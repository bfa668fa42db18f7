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

from loregraph.clients import Client
from loregraph.events.log import LogReader
from loregraph.events.paths import find_project
from loregraph.projections.audit import advance
from loregraph.projections.lessons.learnt import learnt_lessons
from loregraph.projections.lessons.lesson import Lesson
from loregraph.projections.state import State
from loregraph.projections.view import View

DEFAULT_SET = Path(__file__).resolve().parents[2] / "shared" / "evals" / "recall.json"


def lessons_of(source: Path, labels: dict) -> list[Lesson]:
    """What a daemon draws from the set's transcripts."""
    with transcripts_of(source, labels) as repository:
        Client(repository, timeout=600).init()
        with LogReader(find_project(repository).store.log) as log:
            return list(learnt_lessons(View(advance(State(), log))))


def likeness(lesson: Lesson, episode: dict) -> float:
    """Of the lines in either stretch, the share that is in both; 0 if the fix is told elsewhere."""
    first, last = episode["lines"]
    told = lesson.evidence[0]
    if told.path != episode["transcript"] or told.lines[0] > last or told.lines[1] < first:
        return 0
    lines = [line for cited in lesson.evidence for line in cited.lines or ()]
    both = min(last, max(lines)) - max(first, min(lines)) + 1
    return both / (max(last, *lines) - min(first, *lines) + 1)


def measure(lessons: list[Lesson], episodes: list[dict]) -> None:
    print("| Episode | Label | Lesson | Basis |\n|---|---|---|---|")
    found = right = 0
    for episode in episodes:
        best = max(lessons, key=lambda lesson: likeness(lesson, episode), default=None)
        if best is None or not likeness(best, episode):
            print(f"| {episode['id']} | {episode['outcome']} | not found | |")
            continue
        found, right = found + 1, right + (best.outcome == episode["outcome"])
        print(f"| {episode['id']} | {episode['outcome']} | {best.outcome} | {best.basis} |")
    print(f"\n{len(lessons)} lessons in all")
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
    labelled = json.loads(given.set.read_text())
    drawn = lessons_of(given.repository.resolve(), labelled)
    measure(drawn, labelled["episodes"])
    draw(drawn, given.draw, given.seed)
