"""Reads JSON that may hold conflict markers or be torn, keeping each record that is whole.

The libraries' partial parsers will not do: they keep half a record, and lose all that follow it.
"""

import json
import re
from typing import Any

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, encoding_fault
from loregraph.events.wire.frames import check_nesting

_MARKER = re.compile(r"^(<{7}|\|{7}|={7}|>{7})(?: .*)?$", re.MULTILINE)
_NOT_SEPARATOR = re.compile(r"[^\s,]")
_COLON = re.compile(r"\s*:\s*")
_MOST_FAULTS = 20
# Finding an error's line reads all the text above it.
_MOST_ERRORS = 100
_LENIENT_OBJECT_DEPTH = 2
# NaN and Infinity, which Python writes, are read as null.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class JsonFile(msgspec.Struct):
    documents: list[Any] = []
    """One, or one for each side of a conflict."""
    faults: list[str] = []
    """What was lost, each with its line."""
    conflict_line: int | None = None

    def whole(self) -> Any:
        """The document, where a part would tell another story. Raises ValueError if damaged."""
        if self.faults:
            raise ValueError(self.faults[0])
        if self.conflict_line:
            raise ValueError(f"line {self.conflict_line}: conflict markers")
        return self.documents[0]


def read_json(raw: bytes) -> JsonFile:
    fault = encoding_fault(raw)
    return JsonFile(faults=[fault]) if fault else parse_json(decode_text(raw))


def parse_json(text: str) -> JsonFile:
    found = JsonFile()
    try:
        try:
            found.documents = [msgspec.json.decode(text)]
        except msgspec.DecodeError:
            _read_damaged(text, found)
        for document in found.documents:
            check_nesting(document)
    except (RecursionError, LoregraphError):
        return JsonFile(faults=[f"it is nested more than {limits.JSON_NESTING} deep"])
    found.faults = list(dict.fromkeys(found.faults))
    return found


def _read_damaged(text: str, found: JsonFile) -> None:
    if marker := _MARKER.search(text):
        found.conflict_line = text.count("\n", 0, marker.start()) + 1
    for side in _sides(text) if marker else [text]:
        reader = _LenientReader(side)
        found.documents.append(reader.read())
        found.faults += reader.faults
        # Taking one side of a conflict leaves commas out of place, which loses nothing.
        if not marker and not reader.faults:
            found.faults += reader.errors[:1]
    try:
        msgspec.json.encode([] if found.faults else found.documents)
    except UnicodeEncodeError:
        found.faults.append("it has half of a character, an escape such as \\ud83d on its own")


def _sides(text: str) -> tuple[str, str]:
    """Ours and theirs, with blank lines for the rest, so that line numbers stay true."""
    ours, theirs = [], []
    section = ">"
    for line in text.split("\n"):
        if _MARKER.fullmatch(line):
            section, line = line[0], ""
        ours.append(line if section in "><" else "")
        theirs.append(line if section in ">=" else "")
    return "\n".join(ours), "\n".join(theirs)


class _LenientReader:
    """Lenient about the outer objects and lists, and strict about each record in a list."""

    def __init__(self, text: str) -> None:
        self.faults: list[str] = []
        self.errors: list[str] = []
        self._text = text
        self._at = 0

    def read(self) -> Any:
        if not self._peek():
            self.faults.append("it is empty")
            return None
        if wrapper := {"`": "a code fence", "/": "a comment"}.get(self._peek()):
            self._give_up(f"it begins with {wrapper}, which is not JSON")
            return None
        value = self._value(depth=0)
        if self._peek():
            self._give_up("there is more after the end")
        return value

    def _peek(self) -> str:
        found = _NOT_SEPARATOR.search(self._text, self._at)
        self._at = found.start() if found else len(self._text)
        return self._text[self._at : self._at + 1]

    def _strict(self) -> tuple[Any, str | None]:
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except ValueError as error:
            cause = f"line {getattr(error, 'lineno', '?')}: {getattr(error, 'msg', error)}"
            self.errors.append(cause)
            return None, cause
        return value, None

    def _value(self, depth: int) -> Any:
        value, cause = self._strict()
        if cause is None:
            return value
        opener = self._peek()
        if opener == "[":
            return self._records()
        if opener == "{" and depth < _LENIENT_OBJECT_DEPTH:
            return self._members(depth)
        self.faults.append(cause)
        self._at = len(self._text)
        return None

    def _members(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        self._at += 1
        while self._peek() == '"' and len(self.errors) < _MOST_ERRORS:
            name, cause = self._strict()
            if cause or not (colon := _COLON.match(self._text, self._at)):
                break
            self._at = colon.end()
            members[name] = self._value(depth + 1)
        self._close("}")
        return members

    def _records(self) -> list[Any]:
        records = []
        self._at += 1
        while self._peek() not in ("]", "") and len(self.faults) < _MOST_FAULTS:
            record, cause = self._strict()
            if cause is None:
                records.append(record)
            else:
                self.faults.append(cause)
                self._skip_record()
        self._close("]")
        return records

    def _skip_record(self) -> None:
        """Go to the next record with this one's indent, or to the end of their list."""
        indent = self._text[self._text.rfind("\n", 0, self._at) + 1 : self._at]
        following = None
        if indent.isspace():
            pattern = f"\\n(?={indent}\\{{|[ \\t]{{0,{len(indent) - 1}}}\\])"
            following = re.compile(pattern).search(self._text, self._at)
        self._at = following.end() if following else len(self._text)

    def _close(self, closer: str) -> None:
        if self._peek() == closer:
            self._at += 1
        elif self._peek() or not self.faults:
            self._give_up(f"expected {closer}")

    def _give_up(self, cause: str) -> None:
        line = self._text.count("\n", 0, min(self._at, len(self._text.rstrip()))) + 1
        self.faults.append(f"line {line}: {cause}")
        self._at = len(self._text)
