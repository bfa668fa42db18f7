import re

import pytest
from markdown_it import MarkdownIt

from loregraph.daemon.analysers.insights.text import most_significant, plain
from loregraph.events.types.findings import Finding
from loregraph.events.types.values import Evidence
from support.histories import SOCKETS

AWKWARD = [
    'say "hi"',
    "a\n!include other.txt",
    '%getenv("HOME")',
    "<img:logo.png> <b>bold</b>",
    "**b** //i// __u__ --s-- ~~w~~",
    "a\\nb\\",
    "[[page]] [a](page) ![a](logo.png)",
    "&#60;b> <U+0041>",
    "@enduml",
    "# heading",
    "a\n```plantuml\nb\n```",
    "1. _first_ 日本語",
]


def finding(name, **fields):
    given = {"observations": (SOCKETS,), "evidence": (Evidence(path="a.py"),), **fields}
    return Finding(id=name, name=name, type="Decision", confidence=0.8, time_ms=0, **given)


@pytest.mark.parametrize("text", [*AWKWARD, "see pkg/__init__.py, and max_size"])
def test_text_stays_text_in_markdown(text):
    _, inline, _ = MarkdownIt().enable("strikethrough").parse(plain(text))
    assert {child.type for child in inline.children} <= {"text", "code_inline"}
    shown = "".join(child.content for child in inline.children)
    assert re.findall(r"[^`\s]+", shown) == re.findall(r"[^`\s]+", text)


def test_only_what_has_something_to_say_gets_a_document_and_the_shared_first():
    bare = "Ann committed 0123abcd, which changed the gateway, ledger, feed, tax and mail modules."
    findings = [
        finding("private", significance=10, private=True),
        finding("slight", significance=4),
        finding("repeat", significance=9, is_repeat=True),
        finding("terse", observations=("It is faster.",)),
        finding("bare", observations=(bare, SOCKETS[:60]), evidence=(Evidence(commit="0123abcd"),)),
        finding("decision"),
    ]
    for most in (1, 5):
        found = most_significant(findings, least=5, most=most)
        assert [each.id for each in found] == ["decision", "private"][:most]
