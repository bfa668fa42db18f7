"""Edits JSON by splicing its text, so that every other byte, and every comment, stays."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from loregraph.events.support.jsonc import as_strict_json

Key = str | int

_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)


class _Member(NamedTuple):
    key: Key
    start: int
    value_start: int
    end: int


class _Object(NamedTuple):
    """Or an array, whose keys are its indexes."""

    start: int
    members: list[_Member]
    close: int

    @property
    def by_key(self) -> dict[Key, _Member]:
        # Of a repeated key, parsers keep the last too.
        return {member.key: member for member in self.members}


def with_value(text: str, path: Sequence[Key], value: object) -> str:
    """Sets the member at `path`, and makes its parents. A number past an array's end appends."""
    if not text.strip():
        return json.dumps(_nested(path, value), indent=2, ensure_ascii=False) + "\n"
    bare = as_strict_json(text)
    parent = _object_at(bare, bare.index("{"))
    for depth, key in enumerate(path, start=1):
        if (member := parent.by_key.get(key)) is None:
            return _append(text, parent, depth, key, _nested(path[depth:], value))
        if depth < len(path):
            parent = _object_at(bare, member.value_start)
    member = parent.by_key[path[-1]]
    return text[: member.value_start] + json.dumps(value, ensure_ascii=False) + text[member.end :]


def without(text: str, path: Sequence[Key]) -> str:
    """The parents that this leaves empty go too."""
    bare = as_strict_json(text)
    parent = _object_at(bare, bare.index("{"))
    for key in path[:-1]:
        parent = _object_at(bare, parent.by_key[key].value_start)
    member = parent.by_key[path[-1]]
    before, after = text[: member.start].rstrip(), text[member.end :]
    if (comma := _comma_in(text[member.end : parent.close])) is not None:
        after = after[:comma] + after[comma + 1 :]
    elif index := parent.members.index(member):
        end = parent.members[index - 1].end
        comma = end + (_comma_in(before[end:]) or 0)
        before = before[:comma] + before[comma + 1 :]
    # What follows must not join a comment's line.
    if "//" in before.rpartition("\n")[2] and after.partition("\n")[0].strip():
        before += text[len(text[: member.start].rstrip()) : member.start]
    if len(before) > parent.start + 1 or after.lstrip()[0] not in "}]":
        return before + after
    return without(text, path[:-1]) if path[1:] else before + after.lstrip()


def _comma_in(gap: str) -> int | None:
    """Where the first one is that no comment holds."""
    return at if (at := as_strict_json(f"{gap}\n0").find(",")) >= 0 else None


def _nested(path: Sequence[Key], value: object) -> object:
    for key in reversed(path):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _object_at(text: str, start: int) -> _Object:
    """`text` is known to be valid, and has no comments."""
    decoder = json.JSONDecoder()
    members: list[_Member] = []
    at = _past_gap(text, start + 1)
    while text[at] not in "}]":
        key, key_end = decoder.raw_decode(text, at) if text[start] == "{" else (len(members), at)
        value_start = _past_gap(text, key_end)
        end = decoder.raw_decode(text, value_start)[1]
        members.append(_Member(key, at, value_start, end))
        at = _past_gap(text, end)
    return _Object(start, members, at)


def _past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _append(text: str, parent: _Object, depth: int, key: Key, value: object) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := _INDENT.search(text)) else "  "
    last = parent.members[-1] if parent.members else None
    end = last.end if last else parent.start + 1
    # Comments stay with what they follow, and so does a trailing comma.
    remarks = text[end : parent.close].rstrip()
    if last:
        lead = text[len(text[: last.start].rstrip()) : last.start]
    else:
        is_one_line = depth > 1 and "\n" not in text.strip()
        lead = "" if is_one_line else newline + unit * depth
    if "\n" in lead or "//" in remarks:
        lead = newline + lead.rpartition("\n")[2]
        body = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", lead)
    else:
        body = json.dumps(value, ensure_ascii=False)
    member = remarks + (f'{lead}"{key}": {body}' if isinstance(key, str) else lead + body)
    if not last:
        return text[:end] + member + lead.removesuffix(unit) + text[parent.close :]
    member = f",{member}" if _comma_in(remarks) is None else f"{member},"
    return text[:end] + member + text[end + len(remarks) :]
