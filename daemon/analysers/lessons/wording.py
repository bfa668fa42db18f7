"""Words a lesson's title, problem and fix from the sentences that were picked."""

import re
from collections.abc import Sequence

from loregraph.daemon.analysers.lessons.episodes import StudiedExchange
from loregraph.daemon.analysers.lessons.explanations import SURE_CAUSE, Account, crux, is_brief
from loregraph.daemon.analysers.lessons.messages import is_chatty, is_request, without_chatter
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.text.sentences import finished, leans_back, plain
from loregraph.projections.text.shortening import cut, gist
from loregraph.projections.text.words import topic_of

_TITLE_CHARS = 140
PROBLEM_CHARS = 400
_THIN_FIX_CHARS = 160
_NAMED_FILES = 3
_TELLING_WORDS = 4
_CHATTY = 2
_CAUSE_LABEL = "Cause: "
_BARE_FAILURE = re.compile(r"--- FAIL|FAIL(?:ED)? \S+$")
_COMPARISON = re.compile(r", (?:want|got|expected) ")
_PLACE = re.compile(r"^\S+\.\w{1,5}:\d+(?::\d+)?: +")


def failure(error: str, cause: Account) -> tuple[str, str]:
    """A title and the problem, for a run that failed. A test's name or values make no title."""
    is_bare = _BARE_FAILURE.match(error) or _COMPARISON.search(error)
    title = gist(crux(cause), _TITLE_CHARS).rstrip(".") if is_bare else _error_title(error)
    return title, f"{shown_error(error)} {_CAUSE_LABEL}{cause.text}"


def problem_of(opening: StudiedExchange, cause: Account | None, fix: Account) -> tuple[str, str]:
    """A title, and the problem in full."""
    message = opening.message
    about = topic_of(f"{cause.text if cause else ''} {fix.text}")
    words = [finished(without_chatter(sentence)) for sentence in message.words]
    index = message.complaint
    if cause and cause.is_named and not message.errors and not opening.topic & about:
        index = None
    if index is None and not message.errors:
        nearness = [len(topic_of(sentence) & about) for sentence in words]
        index = nearness.index(max(nearness)) if words and max(nearness) >= 2 else None
    said = _stated(words, index, about) if index is not None else ""
    if not (message.errors or cause) and len(topic_of(said)) < 2:
        # What was pasted may be an error of a kind that we do not know.
        lines = opening.said.text[:PROBLEM_CHARS].split("\n")
        said = " ".join(plain(line) for line in lines if line.strip() and "```" not in line)
    why = (_CAUSE_LABEL if said or message.errors else "") + cause.text if cause else ""
    problem = " ".join(filter(None, (said, *map(shown_error, message.errors[:1]), why)))
    if message.errors:
        return _error_title(message.errors[0]), problem
    titles = [words[index]] if index is not None and message.strength else []
    if titles and _flaws(titles[0]) >= _CHATTY:
        titles += [s for s in words if not _flaws(s) and len(topic_of(s) & about) > _CHATTY][:1]
    if cause and (cause.is_named or cause.score >= SURE_CAUSE or not titles):
        titles.insert(0 if titles and is_chatty(titles[0]) else 1, crux(cause))
    gists = [gist(text, _TITLE_CHARS) for text in titles or [problem] if text]
    title, changed = min(gists, key=_flaws, default=""), gist(fix.text, _TITLE_CHARS)
    if cause and cause.is_named and _flaws(title) >= _CHATTY:
        title = gist(crux(cause), _TITLE_CHARS)
    elif not title or (
        _flaws(title) >= _CHATTY and not _flaws(changed) and not is_brief(opening.words)
    ):
        title = changed
    return cut(title, _TITLE_CHARS).rstrip(".:"), problem


def split_problem(lesson: LessonDrawn) -> tuple[str, str]:
    """What went wrong, and the cause. The stored event has one field for the two."""
    told, _, cause = lesson.problem.partition(_CAUSE_LABEL)
    return told, cause


def _flaws(title: str) -> int:
    is_talk = is_chatty(title) or leans_back(title) or is_request(title)
    return _CHATTY * is_talk + (len(topic_of(title)) < _TELLING_WORDS) + title.endswith("…")


def _error_title(error: str) -> str:
    return cut(_PLACE.sub("", plain(error)), _TITLE_CHARS).rstrip(".:")


def _stated(words: list[str], complaint: int, about: set[str]) -> str:
    """The complaint, with as much of what the person said on the matter around it as fits."""
    kept, room = [complaint], PROBLEM_CHARS - len(words[complaint])
    for index in (complaint - 1, complaint + 1, complaint - 2, complaint + 2, complaint + 3):
        sentence = words[index] if 0 <= index < len(words) else ""
        is_apt = topic_of(sentence) & about or (sentence and abs(index - complaint) == 1)
        if is_apt and len(sentence) < room and not is_request(sentence):
            kept.append(index)
            room -= len(sentence)
    return cut(" ".join(words[index] for index in sorted(kept)), PROBLEM_CHARS + 10)


def with_files(fix: Account, written: Sequence[str]) -> str:
    """Prose that is thin, or not worded as a change, is told where the change was made."""
    names = list(dict.fromkeys(re.split(r"[/\\]", path)[-1] for path in written))[:_NAMED_FILES]
    is_full = fix.score and (len(fix.text) >= _THIN_FIX_CHARS or "`" in fix.text)
    if not names or is_full or any(name in fix.text for name in names):
        return fix.text
    return f"{fix.text} Edited: {', '.join(names)}."


def shown_error(error: str) -> str:
    return f"The error was “{cut(plain(error), PROBLEM_CHARS).rstrip('.:')}”."
