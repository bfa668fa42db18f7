"""Edits JSON by splicing its text, so that every other byte stays as it was."""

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
    parent = _top(text)
    for depth, key in enumerate(path, start=1):
        if (member := parent.by_key.get(key)) is None:
            return _append(text, parent, depth, key, _nested(path[depth:], value))
        if depth < len(path):
            parent = _object_at(text, member.value_start)
    member = parent.by_key[path[-1]]
    return text[: member.value_start] + json.dumps(value, ensure_ascii=False) + text[member.end :]


def without(text: str, path: Sequence[Key], *, keeping: int) -> str:
    """The parents that this leaves empty go too, but for the first `keeping` of `path`."""
    parents = [_top(text)]
    for key in path[:-1]:
        parents.append(_object_at(text, parents[-1].by_key[key].value_start))
    while len(parents) > keeping + 1 and len(parents[-1].members) == 1:
        parents.pop()
    return _without(text, parents[-1], path[len(parents) - 1])


def _nested(path: Sequence[Key], value: object) -> object:
    for key in reversed(path):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _top(text: str) -> _Object:
    if as_strict_json(text) != text:
        raise ValueError("it has comments or trailing commas, which an edit could lose")
    return _object_at(text, text.index("{"))


def _object_at(text: str, start: int) -> _Object:
    """`text` is known to be valid."""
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
    if parent.members:
        last = parent.members[-1]
        lead = text[len(text[: last.start].rstrip()) : last.start]
    else:
        is_one_line = depth > 1 and "\n" not in text.strip()
        lead = "" if is_one_line else newline + unit * depth
    if "\n" in lead:
        lead = newline + lead.rpartition("\n")[2]
        body = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", lead)
    else:
        body = json.dumps(value, ensure_ascii=False)
    member = f'{lead}"{key}": {body}' if isinstance(key, str) else lead + body
    if parent.members:
        return f"{text[: last.end]},{member}{text[last.end :]}"
    return text[: parent.start + 1] + member + lead.removesuffix(unit) + text[parent.close :]


def _without(text: str, parent: _Object, key: Key) -> str:
    member, members = parent.by_key[key], parent.members
    if len(members) == 1:
        return text[: parent.start + 1] + text[parent.close :]
    if index := members.index(member):
        return text[: members[index - 1].end] + text[member.end :]
    return text[: member.start] + text[members[1].start :]
