import re

import pytest
from markdown_it import MarkdownIt

from loregraph.daemon.analysers.insights.text import InsightText, Summary, most_significant, plain
from loregraph.events.types.findings import Finding
from loregraph.events.types.values import Evidence
from loregraph.projections.state import State
from loregraph.projections.view import View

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
    given = {"observations": ("It is so.",), "evidence": (Evidence(path="a.py"),), **fields}
    return Finding(id=name, name=name, type="Decision", confidence=0.8, time_ms=0, **given)


@pytest.mark.parametrize("text", [*AWKWARD, "see pkg/__init__.py, and max_size"])
def test_text_stays_text_in_markdown(text):
    _, inline, _ = MarkdownIt().enable("strikethrough").parse(plain(text))
    assert {child.type for child in inline.children} <= {"text", "code_inline"}
    shown = "".join(child.content for child in inline.children)
    assert re.findall(r"[^`\s]+", shown) == re.findall(r"[^`\s]+", text)


def test_shared_findings_come_first_and_structure_has_a_fixed_share():
    findings = [
        finding("vibe_history:private", significance=10, private=True),
        finding("git_history:slight", significance=4),
        finding("git_history:repeat", significance=9, is_repeat=True),
        finding("git_history:decision"),
        *(finding(f"code_graph:{n}", significance=7) for n in range(5)),
    ]
    chosen = ["code_graph:0", "git_history:decision", "vibe_history:private"]
    for most in (2, 3):
        found = most_significant(findings, least=5, most=most)
        assert [each.id for each in found] == chosen[:most]


def test_a_summary_keeps_only_claims_that_cite_given_evidence():
    cited = {"Founded.": [1], "Invented.": [1, 2], "Bare.": []}
    summary = Summary(claims=[{"text": text, "evidence": e} for text, e in cited.items()])
    written = InsightText(View(State()), finding("vibe_history:a"), []).markdown([], summary)
    assert "## Summary, by an LLM\n\nFounded. (evidence 1)\n\n" in written
