"""Read the cells of a Jupyter notebook, and never their outputs.

A line's number is that of the .ipynb file, so that it means the same to git and to an editor.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from loregraph.daemon.analysers.code.languages import LANGUAGES
from loregraph.events.types.code_facts import FileFacts

_SOURCE_KEY = re.compile(rb'"source"\s*:\s*')
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
# IPython runs the rest of such a line, or of the cell, as Python.
_RUNS_PYTHON = re.compile(r"%%?(?:time|timeit|prun)\b(?:\s+-[nrpsl]\s*\S+|\s+-\w+)*\s*")
_PYTHON_CELL = re.compile(r"%%(?:time|timeit|prun|capture|debug|python3?)\b")
_MAGIC = re.compile(r"(\s*(?:[\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)?)(%[A-Za-z%].*|!(?!=).*)")
_HELP = re.compile(r"\s*(?:\?\??[\w.%*]+|[\w.%*]+\?\??)\s*")
# IPython takes these for magics even with no mark.
_UNMARKED = re.compile(r"(?:pip|conda|cd|ls|cat|mkdir) +[\w./~-]")


class _Cell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw = msgspec.Raw(b"[]")


class _Document(msgspec.Struct):
    cells: list[msgspec.Raw]
    metadata: dict[str, Any] = {}


class Line(NamedTuple):
    number: int
    text: str
    code: str
    """What is left of it for the parser."""


class Notebook(NamedTuple):
    language: str | None
    """None for a kernel whose language is not parsed."""
    lines: list[Line]
    length: int
    """Of the file, in lines."""

    @property
    def code(self) -> str:
        return "".join(f"{line.code}\n" for line in self.lines)

    @property
    def text(self) -> str:
        """The cells' text, each line where the file has it, and all else blank."""
        rows: list[list[str]] = [[] for _ in range(self.length)]
        for line in self.lines:
            rows[line.number - 1].append(line.text)
        return "".join(" ".join(row) + "\n" for row in rows)

    def placed(self, facts: FileFacts) -> FileFacts:
        """The facts of `code`, with the file's line numbers."""

        def at(line: int) -> int:
            return self.lines[min(line, len(self.lines)) - 1].number

        return replace(
            facts,
            symbols=tuple(
                replace(s, first_line=at(s.first_line), last_line=at(s.last_line))
                for s in facts.symbols
            ),
            references=tuple(replace(each, line=at(each.line)) for each in facts.references),
            untraced=tuple((name, at(line)) for name, line in facts.untraced),
        )


def read_notebook(text: str) -> Notebook:
    """Raises ValueError if it is none."""
    raw = text.encode(errors="replace")
    try:
        document = msgspec.json.decode(raw, type=_Document)
        language = _language(document.metadata)
        lines: list[Line] = []
        position, number = 0, 1
        for stored in map(bytes, document.cells):
            start = raw.index(stored, position)
            number += raw.count(b"\n", position, start)
            cell = msgspec.json.decode(stored, type=_Cell)
            written = list(_source_lines(stored, bytes(cell.source), number))
            texts = [line for _, line in written]
            if cell.cell_type != "code":
                code = [""] * len(texts)
            else:
                code = list(_without_magics(texts)) if language == "python" else texts
            lines += (Line(*line, kept) for line, kept in zip(written, code, strict=True))
            position, number = start + len(stored), number + stored.count(b"\n")
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return Notebook(language, lines, text.removesuffix("\n").count("\n") + 1)


def _language(metadata: dict[str, Any]) -> str | None:
    for table, key in (("language_info", "name"), ("kernelspec", "language")):
        if isinstance(found := metadata.get(table), dict) and found.get(key):
            name = str(found[key]).lower()
            return "python" if "python" in name else name if name in LANGUAGES else None
    return "python"


def _source_lines(cell: bytes, source: bytes, number: int) -> Iterator[tuple[int, str]]:
    """The source is one string or a list of them, which need not end where its lines do."""
    starts = (key.end() for key in _SOURCE_KEY.finditer(cell))
    number += cell.count(b"\n", 0, next((at for at in starts if cell.startswith(source, at)), 0))
    position, begun, pending = 0, number, ""
    for string in _STRING.finditer(source):
        number += source.count(b"\n", position, string.start())
        position, begun = string.end(), begun if pending else number
        *whole, pending = (pending + msgspec.json.decode(string[0])).split("\n")
        for line in whole:
            yield begun, line.removesuffix("\r")
            begun = number
    if pending:
        yield begun, pending


def _without_magics(lines: list[str]) -> Iterator[str]:
    first = next((line.lstrip() for line in lines if line.strip()), "")
    is_foreign = first.startswith("%%") and not _PYTHON_CELL.match(first)
    is_continued = False
    for line in lines:
        magic = _MAGIC.fullmatch(line)
        if is_foreign or is_continued or _HELP.fullmatch(line) or _UNMARKED.match(line):
            yield ""
        elif magic:
            timed = _RUNS_PYTHON.match(magic[2])
            yield magic[1] + ((magic[2][timed.end() :] if timed else "").rstrip("\\") or "None")
        else:
            yield line
        is_continued = bool(magic or is_continued) and line.endswith("\\")
