from xml.etree import ElementTree

import pytest

from loregraph.daemon.analysers.insights.diagrams import label
from loregraph.daemon.workflows.insights.plantuml import render
from loregraph.events.support.errors import LoregraphError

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


def words_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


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
