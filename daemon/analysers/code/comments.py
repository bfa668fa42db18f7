"""Find and tidy the prose that belongs to a definition or to a file."""

import inspect
import re
from dataclasses import dataclass, field

from tree_sitter import Node

from loregraph.daemon.analysers.code.chains import NodeReader

_MAX_DOC_CHARS = 1000
_MAX_RAW_BYTES = 4 * _MAX_DOC_CHARS
_MAX_HEADER_BLOCKS = 4
_MARKS = re.compile(r"^[ \t]*(?:/\*+!?|//+!?|#+:?|\*+(?!/)|=begin|=end) ?|\*/[ \t]*$", re.MULTILINE)
_TAGS = re.compile(r"</?(?:summary|remarks|para)>")
_QUOTES = re.compile(r"[a-zA-Z]{0,2}(\"\"\"|'''|\"|')")
_LICENCE = (
    *("copyright", "spdx-", "@license", "rights reserved"),
    *(f"licen{end} {to}" for end in ("se", "sed", "ce", "ced") for to in ("under", "to")),
)
_DIRECTIVE = re.compile(
    r"#!|(?:#|//|/\*)\s*(?:-\*-|(?:en)?coding[:=]|frozen_string_literal|go:|\+build|eslint|@ts-"
    r"|shellcheck|type:|noqa|ruff:|mypy:|pylint:|pyright:|vim:|rubocop:|typed:)"
)


def docstring(reader: NodeReader, node: Node) -> str:
    text = reader.text(node, _MAX_RAW_BYTES)
    if opening := _QUOTES.match(text):
        text = text[opening.end() :].removesuffix(opening[1])
    return inspect.cleandoc(text).strip()[:_MAX_DOC_CHARS]


class Comments:
    """The comments and attributes that stand on lines of their own, in runs without a gap."""

    def __init__(self, reader: NodeReader, comments: list[Node], attributes: list[Node]) -> None:
        source = self._source = reader.source
        self._runs: list[_Run] = []
        marked = [(node, False) for node in comments] + [(node, True) for node in attributes]
        for node, is_attribute in sorted(marked, key=lambda pair: pair[0].start_byte):
            (start, end), (row, column) = node.byte_range, node.start_point
            if column > 200 or source[start - column : start].strip():
                continue
            if not self._runs or self._runs[-1].last_row != row - 1:
                self._runs.append(_Run(start))
            run = self._runs[-1]
            run.last_row = node.end_point[0] - (source[end - 1 : end] == b"\n")
            run.end = end
            if is_attribute:
                run.attribute_row = min(run.attribute_row, row)
            elif not _DIRECTIVE.match(text := reader.text(node, _MAX_RAW_BYTES)):
                run.texts.append(text.rstrip())
        self._above = {run.last_row + 1: run for run in self._runs}

    def take_above(self, row: int) -> tuple[int, str]:
        """Return the row on which the definition at `row` starts, with attributes, and its doc."""
        run = self._above.pop(row, None)
        if run is None:
            return row, ""
        run.taken = True
        return min(row, run.attribute_row), run.prose()

    def header(self, package_row: int) -> str:
        """Return the file's own comment. Call this after the definitions have taken theirs."""
        if (run := self._above.get(package_row)) and (prose := run.prose()):
            return prose
        end = 0
        for run in self._runs[:_MAX_HEADER_BLOCKS]:
            if run.taken or self._source[end : run.start].strip() not in (b"", b"<?php"):
                break
            if prose := run.prose():
                return prose
            end = run.end
        return ""


@dataclass(slots=True)
class _Run:
    start: int
    end: int = 0
    last_row: int = 0
    attribute_row: int = 1 << 30
    texts: list[str] = field(default_factory=list)
    taken: bool = False

    def prose(self) -> str:
        text = "\n".join(self.texts)[:_MAX_RAW_BYTES]
        lowered = text.lower()
        if any(words in lowered for words in _LICENCE):
            return ""
        return _TAGS.sub("", _MARKS.sub("", text)).strip()[:_MAX_DOC_CHARS]
