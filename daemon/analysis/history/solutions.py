"""Words a drawn lesson as a solution, if it was checked and reads well on its own."""

import re

from loregraph.daemon.analysis.history.phrases import name_of
from loregraph.daemon.sources.lessons import prose
from loregraph.daemon.sources.lessons.messages import is_chatty, is_request
from loregraph.events.lessons import LessonDrawn

_FEWEST_TOPIC_WORDS = 4
_PREAMBLE = re.compile(
    r"^(?:the )?(?:\w+ )?(?:problem|cause|issue|bug)(?: is that| was that|:) ", re.I
)
_NO_NAME = re.compile(
    r"^(?:[\W\d]|(?:not|because|in|if|when|now|the (?:same|current|fix))\b)|\blines? \d|[…→]| = "
    r"|\b(?:root cause|issue|problem|feedback|comment|test\w*|lint\w*)\b",
    re.I,
)
_OF_THE_TALK = re.compile(r"\blines? \d|#\d|^\W*\(?\d|\b(?:feedback|debug log\w*|you|your)\b", re.I)


def solution_of(lesson: LessonDrawn) -> tuple[str, str, str] | None:
    """Its name, the problem and the fix."""
    told, _, cause = lesson.problem.partition("Cause: ")
    stated = [s for s in prose.sentences(told) if not (is_chatty(s) or is_request(s))]
    errors = [s for s in prose.sentences(told) if s.startswith("The error was “") and "”" in s]
    problem = " ".join([*(errors or stated)[:2], cause]).strip()
    fix = " ".join(s for s in prose.sentences(lesson.fix) if not _OF_THE_TALK.search(s))
    if min(len(prose.topic(problem)), len(prose.topic(fix))) < _FEWEST_TOPIC_WORDS:
        return None
    if not lesson.fix.startswith(fix[:20]):
        return None
    for title in (lesson.title, *prose.sentences(cause)[:1]):
        name = name_of(_PREAMBLE.sub("", title))
        is_talk = is_chatty(name) or prose.leans_back(name) or _NO_NAME.search(name)
        if not is_talk and len(prose.topic(name)) >= _FEWEST_TOPIC_WORDS - 1:
            return name, problem, fix
    return None
