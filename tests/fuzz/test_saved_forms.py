"""How a file was saved changes nothing, or a message names the cause."""

import json

import pytest

from fuzz.targets import all_targets
from loregraph.clients.setup.agents.config import Config
from loregraph.clients.setup.agents.known import AGENTS
from loregraph.daemon.formats import junit, understand_anything
from loregraph.daemon.formats.chats.base import UNREAD
from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.daemon.settings import Team
from loregraph.daemon.settings_reader import read_settings
from loregraph.daemon.sources.chats.reader import TranscriptFile, read_transcript
from loregraph.daemon.workflows.ontologies import load_ontologies
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import ONTOLOGY_FOLDER, find_project
from loregraph.projections.lessons.session import story_of

TARGETS = dict(all_targets())
FORMS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
}
NOT_UNICODE = "it is not UTF-8 or UTF-16"


def seed(name, number=0):
    return TARGETS[name][1][number].decode().replace("\\u00e9", "é")


def transcript(folder, content, agent=None):
    (folder / "chat").write_bytes(content)
    return read_transcript((TranscriptFile("", "chat", str(folder / "chat"), (), agent), UNREAD))


def ontologies(repo, content):
    (repo.root / ONTOLOGY_FOLDER).mkdir(parents=True, exist_ok=True)
    (repo.root / ONTOLOGY_FOLDER / "a.JSON").write_bytes(content)
    return load_ontologies(find_project(repo.root))


@pytest.mark.parametrize("agent", [None, "claude", "codex", "gemini"])
@pytest.mark.parametrize("form", FORMS)
def test_a_transcript_has_the_same_turns(tmp_path, agent, form):
    text = seed(agent or "markdown")
    read = transcript(tmp_path, FORMS[form](text), agent)
    assert read.turns[0].event().blocks[0].text == "Why is the café's port taken?"
    assert (read.turns, read.fault) == (transcript(tmp_path, text.encode(), agent).turns, None)


def test_joined_files_of_jsonl_may_each_have_a_byte_order_mark(tmp_path):
    joined = b"".join(line.encode("utf-8-sig") for line in seed("claude").splitlines(True))
    plain = transcript(tmp_path, seed("claude").encode(), "claude")
    assert transcript(tmp_path, joined, "claude").turns == plain.turns


def test_a_transcript_in_a_code_page_is_read_and_the_loss_is_named(tmp_path):
    read = transcript(tmp_path, seed("markdown").encode("cp1252"))
    assert (len(read.turns), f"line 9: {NOT_UNICODE}" in read.fault) == (4, True)


def test_settings_in_a_code_page_apply_and_the_loss_is_named(tmp_path):
    (file := tmp_path / "a.toml").write_bytes(seed("settings", 1).encode("cp1252"))
    team, [problem] = read_settings(file, "a.toml", Team)
    assert (team.team, f"line 3: {NOT_UNICODE}" in problem.message) == ("shop", True)


def test_a_graph_in_a_code_page_is_refused():
    with pytest.raises(LoregraphError, match=NOT_UNICODE):
        understand_anything.read_graph(seed("understand-anything").encode("cp1252"))


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252"])
def test_a_report_is_read_in_the_encoding_that_it_declares(encoding):
    raw = seed("junit").replace("utf-8", encoding).encode(encoding)
    assert "tests.a::test_café" in junit.read_report(junit.in_declared_encoding(raw)).failed


def test_an_ontologys_keys_may_be_in_any_case_and_null_says_nothing(repo):
    till = {"Extends": "Insight", "description": None, "PROPERTIES": {"File": {"Required": True}}}
    found = ontologies(repo, json.dumps({"Classes": {"Till": till}}).encode("utf-16"))
    assert (found.classes["Till"].extends, found.problems) == ("Insight", ())
    assert found.classes["Till"].properties["File"].required


@pytest.mark.parametrize("name", [b"Caf\xe9", b"\\ud83d"])
def test_an_ontology_with_broken_letters_is_refused(repo, name):
    [problem] = ontologies(repo, b'{"classes": {"%b": {}}}' % name).problems
    assert "a.JSON is not used: some of its letters are broken" in problem


def test_an_agents_config_in_utf16_is_refused_in_plain_words(tmp_path):
    (tmp_path / ".mcp.json").write_text("{}", encoding="utf-16")
    with pytest.raises(LoregraphError, match="cannot be read: it is not UTF-8"):
        Config(tmp_path, AGENTS["claude"].files[0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"entities": [{"name": "a", "Observations": ["b"]}]}', "must be spelled `observations`"),
        ('{"session_id": "a", "Quality_Gates": {}}', "must be spelled `quality_gates`"),
        ('```json\n{"entities": []}\n```', "begins with a code fence"),
    ],
)
def test_what_would_be_misread_is_named(text, cause):
    assert cause in read_knowledge(text.encode()).complaints()[0]


def test_a_gate_may_be_spelled_as_text():
    gates = {"tests_passing": "False"}
    record = {"session_id": "a", "final_status": "success", "quality_gates": gates}
    assert story_of(record).outcome == "unknown"
