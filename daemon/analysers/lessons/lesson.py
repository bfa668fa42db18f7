"""What the analysers of chats and of commits share. It is quick to import, and they are not."""

import hashlib
import re
from collections.abc import Sequence

import msgspec

from loregraph.events.types.lessons import LessonDrawn

# Raise this when the analyser would draw other lessons: everything is then studied again.
ANALYSER = 6
LEAST_BODY_CHARS = 40
"""A commit that says less below its subject tells no lesson."""
MOST_FILES = 20

_DOCUMENT = re.compile(r"\.(?:md|mdx|rst|txt)$", re.I)
_CI_FILE = re.compile(r"\.github[/\\]|\.gitlab-ci|\.circleci|Jenkinsfile|azure-pipelines|\.travis")


class PlacedLesson(msgspec.Struct, frozen=True):
    """With the indexes of its first and last turns, if a chat taught it."""

    lesson: LessonDrawn
    first: int = 0
    last: int = 0


class Candidate(msgspec.Struct, frozen=True):
    placed: PlacedLesson
    clues: dict[str, float]
    """What tells whether a maintainer would keep it."""
    least_worth: float = 0.5
    """The chance of that, below which it is dropped."""


def lesson_name(origin: str) -> str:
    return hashlib.sha256(origin.encode()).hexdigest()[:16]


def code_among(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if not _DOCUMENT.search(path)]


def is_ci_only(written: Sequence[str]) -> bool:
    code = code_among(written)
    return bool(code) and all(map(_CI_FILE.search, code))
