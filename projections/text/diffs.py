"""Finds a diff that was pasted with no fence. Its lines are a file's words, not the sender's."""

import itertools
import re

_HEADER = re.compile(r"@@ .*@@|diff --git ")
# A terminal shows a line's number before its sign.
_CHANGE = re.compile(r"\s*(?:\d+ +)?(?P<sign>[+-])")
_CONTEXT = re.compile(r"\s|\d+ |\\")
_ITEM = re.compile(r"\s*\+ [\w`*]")


def diff_lines(message: str) -> set[int]:
    """Their numbers, from 0."""
    found: set[int] = set()
    for fits, run in itertools.groupby(enumerate(message.split("\n")), lambda row: _fits(row[1])):
        if fits and _is_diff(list((rows := dict(run)).values())):
            found |= rows.keys()
    return found


def _fits(line: str) -> bool:
    return bool(line.strip("\r")) and any(one.match(line) for one in (_HEADER, _CHANGE, _CONTEXT))


def _is_diff(lines: list[str]) -> bool:
    """A list has the same signs, but keeps to one, with a space and a word after it."""
    changes = [change for line in lines if (change := _CHANGE.match(line))]
    added = [change.string for change in changes if change["sign"] == "+"]
    is_list = len(added) in (0, len(changes)) and all(map(_ITEM.match, added))
    return not is_list or any(map(_HEADER.match, lines))
