"""Find and tidy the prose that belongs to a definition or to a file."""

import inspect
import re

from tree_sitter import Node

MAX_DOC_CHARS = 1000
_MAX_RAW_BYTES = 4 * MAX_DOC_CHARS
_MAX_HEADER_BLOCKS = 4
_MARKS = re.compile(r"^[ \t]*(?:/\*+!?|//+!?|#+:?|\*+(?!/)|=begin|=end) ?|\*/[ \t]*$", re.MULTILINE)
_TAGS = re.compile(r"</?(?:summary|remarks|para)>")
_QUOTES = re.compile(r"[a-zA-Z]{0,2}(\"\"\"|'''|\"|')")
_LICENCE = re.compile(r"copyright|licen[sc]ed? (?:under|to)|spdx-|@license|rights reserved", re.I)
_DIRECTIVE = re.compile(
    r"#!|(?:#|//|/\*)\s*(?:-\*-|(?:en)?coding[:=]|frozen_string_literal|go:|\+build|eslint|@ts-"
    r"|shellcheck|type:|noqa|ruff:|mypy:|pylint:|pyright:|vim:|rubocop:|typed:)"
)


def docstring(source: bytes, node: Node) -> str:
    start, end = node.byte_range
    text = source[start : min(end, start + _MAX_RAW_BYTES)].decode(errors="ignore")
    if opening := _QUOTES.match(text):
        text = text[opening.end() :].removesuffix(opening[1])
    return inspect.cleandoc(text).strip()[:MAX_DOC_CHARS]


class Comments:
    """The comments and attributes that stand on lines of their own, in runs without a gap."""

    def __init__(self, source: bytes, comments: list[Node], attributes: list[Node]) -> None:
        self._runs: list[_Run] = []
        marked = [(node, False) for node in comments] + [(node, True) for node in attributes]
        for node, is_attribute in sorted(marked, key=lambda pair: pair[0].start_byte):
            (start, end), (row, column) = node.byte_range, node.start_point
            if column > 200 or source[start - column : start].strip():
                continue
            text = source[start : min(end, start + _MAX_RAW_BYTES)].decode(errors="ignore")
            if not self._runs or self._runs[-1].last_row != row - 1:
                self._runs.append(_Run(start))
            run = self._runs[-1]
            run.last_row = node.end_point[0] - (source[end - 1 : end] == b"\n")
            run.end = end
            if is_attribute:
                run.attribute_row = min(run.attribute_row, row)
            elif not _DIRECTIVE.match(text):
                run.texts.append(text.rstrip())
        self._source = source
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


class _Run:
    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.last_row = 0
        self.attribute_row = 1 << 30
        self.texts: list[str] = []
        self.taken = False

    def prose(self) -> str:
        text = "\n".join(self.texts)[:_MAX_RAW_BYTES]
        if _LICENCE.search(text):
            return ""
        return _TAGS.sub("", _MARKS.sub("", text)).strip()[:MAX_DOC_CHARS]
