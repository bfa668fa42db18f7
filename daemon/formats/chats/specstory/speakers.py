"""The dialects of transcript, and what a speaker's heading says in each."""

import re
from contextlib import suppress
from functools import lru_cache

import msgspec

from loregraph.daemon.formats.chats.specstory.timestamps import split_time
from loregraph.events.support.dates import to_ms

# A file keeps to the dialect of its first heading, so `## User` in a SpecStory chat is only text.
HEADINGS = {
    "specstory": r"_\*\*(?:(?:User|Agent|Assistant)(?: ?[-(][^\n]{0,200})?)?\*\*_[ \t]*+$",
    "prompt-sets": r"### (?:User|Assistant)(?: \*?\([^\n]{0,200}\)\*?)?[ \t]*+$",
    "work-session": r"\*\*(?:User Message|User Request|Assistant Response):\*\*[^\n]*+",
    "exchanges": r"\*\*(?:User|Assistant):\*\*[^\n]*+",
    "plain": r"## (?:User|Assistant)(?: \*?\([^\n]{0,200}\)\*?)?[ \t]*+$",
}
MAX_HEADING_CHARS = 256

_USUAL = re.compile(
    r"_\*\*(?:(User)|Agent)( - sidechain)? \((?:([\w.<>-]+) )?([\d-]{10} [\d:]{8}Z)\)\*\*_",
    re.ASCII,
)
_LABEL = re.compile(r"\*\*[A-Za-z ]+:\*\* ?")
_LABEL_TIME = re.compile(r" *[*_]?\([^()]{6,60}\)[*_]? *| *\d[^ ]{7,30}(?: [\d:.]{4,12}Z?)? *$")
_DETAILS = re.compile(r"\(([^\n]*)\)")


class Speaker(msgspec.Struct, frozen=True, gc=False):
    is_user: bool
    chars: int | None = None
    """How much of the line is heading, where the message can begin on the same line."""
    time_ms: int | None = None
    sidechain: bool = False
    model: str | None = None


def dialect_of(line: str) -> str:
    return next(name for name, heading in HEADINGS.items() if re.match(heading, line))


def speaker_at(text: str, start: int, end: int) -> Speaker:
    """Read the heading that is the line `text[start:end]`."""
    return _speaker(text[start : min(end, start + MAX_HEADING_CHARS)])


@lru_cache(maxsize=64)
def _speaker(line: str) -> Speaker:
    # Nearly every heading has this one shape, and reading it directly is several times faster.
    if usual := _USUAL.fullmatch(line):
        user, side, name, written = usual.groups()
        with suppress(ValueError):
            return Speaker(bool(user), None, to_ms(written), bool(side), None if user else name)
    is_user = line.lstrip("_*# ").startswith("User")
    if label := _LABEL.match(line):
        if stamp := _LABEL_TIME.match(line, label.end()):
            rest, time_ms = split_time(stamp[0].replace("_(", "("))
            if not rest.strip(" *_()"):
                return Speaker(is_user, stamp.end(), time_ms)
        return Speaker(is_user, label.end())
    sidechain = "sidechain" in line
    details = _DETAILS.search(line.replace("(sidechain)", "").replace("- sidechain", ""))
    if details is None:
        return Speaker(is_user, sidechain=sidechain)
    rest, time_ms = split_time(details[1])
    model = None if is_user else rest.strip(" ,()") or None
    return Speaker(is_user, None, time_ms, sidechain, model)
