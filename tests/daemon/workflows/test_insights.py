import os
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from loregraph.daemon.workflows.agents.insight_generation import Parameters, most_significant
from loregraph.daemon.workflows.insights.diagrams import label
from loregraph.daemon.workflows.insights.markdown import plain
from loregraph.daemon.workflows.insights.rendering import render
from loregraph.daemon.workflows.insights.text import Material, summary_by
from loregraph.events.replies import Evidence
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.findings import Finding
from support import depots
from support.watching import stored_bytes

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
THEIRS = "# Cache\n\n```plantuml\n@startuml\na -> b\n@enduml\n```"


def finding(name, **fields):
    given = {"observations": ("It is so.",), "evidence": (Evidence(path="a.py"),), **fields}
    return Finding(id=name, name=name, type="Decision", confidence=0.8, time_ms=0, **given)


def words_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def files_in(folder):
    return {str(f.relative_to(folder)): f.stat().st_mtime_ns for f in folder.rglob("*.*")}


def test_documents_are_written_and_rendered_once(repo, lore, plantuml):
    repo.commit("start", depots.FILES)
    lore.add("Cache", observation="It is warm.", insight=THEIRS)
    assert lore.update().stats.insights_generated == 4
    folder = repo.root / ".data/insights"
    text = (folder / "Carrier-class.md").read_text()
    assert "`depot/carriers/base.py`, lines 1 to 5" in text
    assert "![Diagram](images/Carrier-class-1.svg)" in text
    hierarchy = words_in((folder / "images/Carrier-class-1.svg").read_bytes())
    assert sorted(hierarchy) == ["Air", "Carrier", "Rail", "Sea", "quote()"]
    sources, images = ({f.stem for f in (folder / part).iterdir()} for part in ("puml", "images"))
    assert sources - images == {"Cache-1"}
    assert ".data/insights" not in repo.git("status", "--porcelain", "-uall")

    before = files_in(folder)
    lore.update(full=True)
    assert files_in(folder) == before
    lore.forget("Carrier class")
    lore.update()
    assert files_in(folder).keys() == {name for name in before if "Carrier-class" not in name}


def test_only_our_own_files_are_touched(repo, lore, tmp_path):
    repo.commit("start", {".data/insights/Tracked.md": "Ours."})
    folder = repo.root / ".data/insights"
    repo.write(".data/insights/Untracked.md", "Mine.")
    (outside := tmp_path / "outside").mkdir()
    (folder / "puml").symlink_to(outside)
    for name in ("Tracked", "Untracked", "Edited", "../Up", "a b", "A-b"):
        lore.add(name, observation="It is so.", insight=THEIRS)
    lore.add("Diary", observation="It is so.", insight="For me alone.", private=True)
    lore.add("Key", observation="It is so.", insight="The key is hunter_two.")
    assert any("Tracked.md" in note or "puml" in note for note in lore.update().notes)
    assert (folder / "Up.md").read_text() == THEIRS
    assert len(list(folder.glob("[aA]-b.*.md"))) == 2
    assert (repo.store / "insights/private/Diary.md").read_text() == "For me alone."
    assert not (folder / "Diary.md").exists()

    repo.write(".data/insights/Edited.md", "Better.")
    for name in ("Tracked", "Untracked", "Edited"):
        lore.forget(name)
    lore.erase("hunter_two", yes=True)
    kept = [(folder / f"{name}.md").read_text() for name in ("Tracked", "Untracked", "Edited")]
    assert kept == ["Ours.", "Mine.", "Better."]
    assert not os.listdir(outside)
    assert (folder / "Key.md").read_text().startswith("The key is")
    assert b"hunter_two" not in stored_bytes(folder)


def test_text_stays_text_in_plantuml_which_needs_no_graphviz(plantuml, monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHVIZ_DOT", str(tmp_path / "absent"))
    monkeypatch.setattr("shutil.which", lambda _: None)
    boxes = "".join(f"rectangle {label(text)} as n{n}\n" for n, text in enumerate(AWKWARD))
    [image] = render(plantuml, [f"@startuml\n!pragma layout smetana\n{boxes}n0 --> n1\n@enduml\n"])
    shown = [text.replace("\xa0", " ") for text in words_in(image)]
    assert sorted(shown) == sorted(text.replace("\n", " ") for text in AWKWARD)


@pytest.mark.parametrize(("script", "why"), [("sleep 60", "took over"), ("exit 3", "status 3")])
def test_a_broken_plantuml_is_reported(tmp_path, script, why):
    (program := tmp_path / "plantuml").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    with pytest.raises(LoregraphError, match=why):
        render(str(program), ["@startuml\n@enduml\n"], timeout_s=0.2 if "sleep" in script else 60)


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
        found = most_significant(findings, Parameters(max_insights=most))
        assert [each.id for each in found] == chosen[:most]


def test_a_summary_keeps_only_claims_that_cite_given_evidence():
    class Replying:
        def ask(self, prompt, shape):
            assert prompt.private
            cited = {"Founded.": [1], "Invented.": [1, 2], "Bare.": []}
            return shape(claims=[{"text": t, "evidence": e} for t, e in cited.items()])

    material = Material(finding("vibe_history:a", private=True), {}, [], [], [])
    assert summary_by(Replying(), material) == "Founded. (evidence 1)"
