"""Words a drawn lesson as a solution, if it reads well on its own."""

import re
from collections.abc import Iterator

from loregraph.daemon.analysers.history.naming import name_of
from loregraph.daemon.analysers.lessons.messages import is_chatty, is_request
from loregraph.daemon.analysers.lessons.wording import shown_error, split_problem
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.text.sentences import leans_back, split_sentences
from loregraph.projections.text.words import topic_of

_FEWEST_TOPIC_WORDS = 4
_FEWEST_NAME_WORDS = 3
_FEWEST_SHARED_WORDS = 2
_PREAMBLE = re.compile(
    r"^(?:the )?(?:\w+ )?(?:problem|cause|issue|bug|fix)(?: is that| was that| is to|:) ", re.I
)
_NO_NAME = re.compile(
    r"^(?:[^\w-]|\d|(?:and|not|because|in|if|when|now|got|the (?:same|current|fix))\b)"
    r"|\blines? \d"
    r"|[…→]| = |[0-9a-f]{8}|\b(?:root cause|issue|problem|feedback|comment|test\w*|lint\w*|it)\b",
    re.I,
)
_FAULT = re.compile(
    r"n['’]t\b|\b(?:not|no|never|cannot|but|only|too|twice|wrong\w*|missing|undefined|fail\w*"
    r"|crash\w*|hangs?|blocks|leaks?|ignor\w+|overflows?|early|stale|slow|race|empty|broken|dies"
    r"|times out|silently|instead of|refused|denied|invalid|\w*(?:error|exception))\b",
    re.I,
)
_REMEDY = re.compile(
    r"(?:use|make|move|remove|replace|switch|skip|check|pass|set|drop|treat|keep|append|change"
    r"|guard|escape|retry|pin|wait|catch|sort|wrap|\w+i[sz]e) ",
    re.I,
)
_OF_THE_TALK = re.compile(
    r"\blines? \d|#\d|^\W*\d|^[\"_]|\b(?:feedback|debug log\w*|you|your|the comment)\b", re.I
)
# A test that the agent's own edit broke a minute ago teaches nobody.
_OWN_SLIP = re.compile(r"“(?:\S*(?:_test|\.test|\.spec)\.\w+:\d|--- FAIL)")
_THROWAWAY = re.compile(r"(?:spike|scratch|throwaway)\w*[./]", re.I)
_COSMETIC = re.compile(r"\b(?:pads|padding|misaligned|line up|indentation is|typo)\b", re.I)
_LEAD_IN = re.compile(r"(?<=“)[\w' ]{,80}\b(?:fail|crash|die|break)\w* with:? (?=\S+ \S)", re.I)
_PLEA = re.compile(r"[,.;] (?:please|(?:can|could) you|fix (?:it|this|that))\b[^”]*", re.I)
_ASIDE = re.compile(r" \((?:observation|item|issue|line|step)s? [^)]*\)")


def solution_of(lesson: LessonDrawn) -> tuple[str, str, str] | None:
    """Its name, the problem and the fix."""
    told, cause = (_ASIDE.sub("", part) for part in split_problem(lesson))
    sentences = split_sentences(told)
    errors = [error for error in map(shown_error, lesson.errors[:1]) if error in sentences]
    errors = [_PLEA.sub("", _LEAD_IN.sub("", error)) for error in errors]
    stated = [] if errors else list(filter(_stands_alone, sentences))
    problem = " ".join([*errors, *stated[:3], cause]).strip()
    fix = " ".join(s for s in split_sentences(lesson.fix) if not _OF_THE_TALK.search(s))
    wrong, done = topic_of(problem), topic_of(fix)
    if (
        min(len(wrong), len(done)) < _FEWEST_TOPIC_WORDS
        or len(wrong & done) < (1 if errors and cause else _FEWEST_SHARED_WORDS)
        or not lesson.fix.startswith(fix[:20])
        or not _FAULT.search(problem)
        or _OWN_SLIP.search(problem)
        or _COSMETIC.search(problem)
        or _THROWAWAY.search(lesson.basis)
    ):
        return None
    title = _PLEA.sub("", _ASIDE.sub("", lesson.title))
    for name in _names(title, [*stated, *split_sentences(cause)], fix):
        words = topic_of(name)
        is_talk = is_chatty(name) or leans_back(name) or _NO_NAME.search(name)
        is_apt = words & done or name in problem or (errors and name in told)
        if not is_talk and is_apt and len(words) >= _FEWEST_NAME_WORDS:
            return name, problem, fix
    return None


def _stands_alone(sentence: str) -> bool:
    is_talk = is_chatty(sentence) or is_request(sentence) or _OF_THE_TALK.search(sentence)
    return not is_talk and len(topic_of(sentence)) >= _FEWEST_NAME_WORDS


def _names(title: str, problem: list[str], fix: str) -> Iterator[str]:
    """What is wrong, or else what was done. A sentence cut short may tell neither."""
    for sentence in (title, *problem):
        if _FAULT.search(name := name_of(_PREAMBLE.sub("", sentence))):
            yield name
    if _REMEDY.match(name := name_of(_PREAMBLE.sub("", split_sentences(fix)[0]))):
        yield re.split(r", (?:and|then) ", name)[0]
