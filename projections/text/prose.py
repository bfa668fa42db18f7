"""Reads a message as its sentences, each with the form that Markdown gives it."""

import itertools
from collections.abc import Iterator
from typing import Literal

import msgspec

from loregraph.projections.text.fences import in_fence
from loregraph.projections.text.sentences import plain, split_sentences

Form = Literal["text", "item", "heading", "row", "quote", "code"]

_LINE_CHARS = 2000
_MOST_CODE_LINES = 6
_MOST_CODE_CHARS = 300
_MOST_LEAD_CHARS = 60
_FEWEST_WRAPPED_CHARS = 45
_FORMS: dict[str, Form] = {"#": "heading", "|": "row", ">": "quote"}


class Sentence(msgspec.Struct, frozen=True, gc=False):
    line: int
    """Counted from the message's first."""
    text: str
    form: Form = "text"
    lead: str = ""
    """The heading or short introduction that it stands under, such as "Root cause"."""


def sentences_in(message: str, *, is_wrapped: bool = False) -> Iterator[Sentence]:
    """A few lines of code are one sentence, and more are none. A commit's lines are wrapped."""
    lines, lead = message.split("\n"), ""
    marked = zip(itertools.count(), lines, in_fence(map(str.lstrip, lines)))
    for is_code, run in itertools.groupby(marked, lambda row: row[2]):
        rows = [(number, line) for number, line, _ in run]
        if is_code:
            yield from _code(rows, lead)
            continue
        for number, line in _unwrapped(rows) if is_wrapped else rows:
            if not line or not any(map(str.isalpha, words := plain(line[:_LINE_CHARS]))):
                continue
            form = _form(line.strip())
            is_lead = form == "heading" or (words.endswith(":") and len(words) <= _MOST_LEAD_CHARS)
            for part in [words.strip("| ")] if form == "row" else split_sentences(words):
                yield Sentence(number, part, form, lead)
            lead = words if is_lead else lead


def _form(line: str) -> Form:
    if line.startswith("**") and line.rstrip(":").endswith("**") and line.count("**") == 2:
        return "heading" if len(line) <= _MOST_LEAD_CHARS else "text"
    mark = line.partition(" ")[0]
    is_item = mark in ("-", "*", "•") or (mark[:-1].isdigit() and mark[-1] in ".)")
    return "item" if is_item else _FORMS.get(line[:1], "text")


def _code(rows: list[tuple[int, str]], lead: str) -> Iterator[Sentence]:
    code = [line.strip() for _, line in rows if line.strip() and "```" not in line]
    if code and len(code) <= _MOST_CODE_LINES and sum(map(len, code)) <= _MOST_CODE_CHARS:
        yield Sentence(rows[0][0] + 1, " ".join(" ".join(code).split()), "code", lead)


def _unwrapped(rows: list[tuple[int, str]]) -> list[tuple[int, str]]:
    joined: list[tuple[int, str]] = []
    before = ""
    for number, line in rows:
        if len(before) >= _FEWEST_WRAPPED_CHARS and line.strip() and _form(line.strip()) == "text":
            joined[-1] = (joined[-1][0], f"{joined[-1][1]} {line.strip()}")
        else:
            joined.append((number, line))
        before = line
    return joined
