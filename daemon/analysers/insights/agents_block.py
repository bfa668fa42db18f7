"""Our marked block of an AGENTS.md."""

import re
from collections.abc import Iterator

from loregraph.daemon.analysers.insights.text import plain
from loregraph.events.support.marked_block import BEGIN, END
from loregraph.events.support.wording import flat
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.guidance import Guidance, Statement
from loregraph.projections.text.fences import code_span
from loregraph.projections.text.sentences import finished, split_sentences
from loregraph.projections.text.shortening import cut, gist

_WORD_WITH_MARKUP = re.compile(r"`[^`]+`|([^\s`]*[*_@<\\](?:[^\s`]*[^\s`,;:.])?)")
_TITLE_CHARS, _WORDS_CHARS, _MOST_PLACES = 120, 240, 2
_OPENING = [
    "<!-- `loregraph export --format agents` rewrites this block. Edit outside it. -->",
    "",
    "## Project memory",
    "",
    "If you have loregraph's tools, or the `loregraph` command, ask it:",
    "",
    "- when a command fails, or you wonder what was decided: `recall` with the error or question;",
    "- before you remove or rewrite code that looks odd: `why` with its `PATH:LINE`;",
    "- to keep a decision or a hard-won fix: `remember` (`loregraph add`).",
]


def block_of(guidance: Guidance, limit: int) -> list[str]:
    """Its lines. Only they can be a marker, as all other text stands behind a bullet."""
    lines = [BEGIN, *_OPENING]
    commands = [f"- {hit.purpose}: {code_span(_inert(hit.title))}" for hit in guidance.commands]
    for heading, items in {
        "Rules": list(_listed(guidance.rules, limit, "--kind rule --kind entity")),
        "Decisions": list(_listed(guidance.decisions, limit, "--type Decision")),
        "Commands": commands,
    }.items():
        lines += ["", f"### {heading}", "", *items] * bool(items)
    return [*lines, "", END]


def _listed(statements: list[Statement], limit: int, options: str) -> Iterator[str]:
    for title, words, about in statements[:limit]:
        told = _first_sentences(words)
        is_repeated = key_of(told).startswith(key_of(title.partition(" (")[0].rstrip("…")))
        parts = [_text(part) for part in ("" if is_repeated else cut(title, _TITLE_CHARS), told)]
        places = ", ".join(code_span(_inert(place)) for place in about[:_MOST_PLACES])
        yield f"- {': '.join(filter(None, parts))}{f' ({places})' * bool(places)}"
    if statements[limit:]:
        yield from ("", f"There are more: `loregraph list {options}`.")


def _first_sentences(words: list[str]) -> str:
    first, *rest = [one for said in words for one in split_sentences(flat(said))] or [""]
    told = gist(first, _WORDS_CHARS)
    for sentence in rest if told == first else ():
        if len(told) + len(sentence) > _WORDS_CHARS:
            break
        told = f"{finished(told)} {sentence}"
    return told


def _text(words: str) -> str:
    """Outside a code span, Claude Code and Gemini CLI also take @PATH as a file to read in."""
    return plain(_WORD_WITH_MARKUP.sub(lambda m: code_span(m[1]) if m[1] else m[0], _inert(words)))


def _inert(words: str) -> str:
    """On one line, and with no comment, which some agents cut out before they read."""
    visible = flat("".join(char if char.isprintable() else " " for char in words))
    return visible.replace("<!--", "<! --").replace("-->", "-- >")
