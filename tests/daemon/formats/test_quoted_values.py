"""A number or a boolean means the same in quotes, and one bad value costs only itself."""

import json

from loregraph.daemon.formats.junit import read_report
from loregraph.daemon.formats.knowledge_file import read_knowledge
from loregraph.daemon.settings import load_settings
from loregraph.daemon.sources.knowledge.checkpoint import read_checkpoint
from loregraph.daemon.workflows.definition import find_workflow
from loregraph.daemon.workflows.ontologies import ontologies_in
from loregraph.events.support.paths import find_project
from loregraph.projections.lessons.session import story_of
from support.sessions import NAME, PATH, session, session_text
from support.teams import CHECKPOINT, EXPORT

TEAM = ".data/loregraph.toml"


def quoted(value):
    if isinstance(value, dict):
        return {key: quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(quoted, value))
    return json.dumps(value) if isinstance(value, int | float) else value


def edits(document):
    file = read_knowledge(json.dumps(document).encode())
    assert (file.faults, file.rejected) == ([], [])
    return file.edits


def test_a_session_is_read_with_quoted_numbers_and_despite_a_bad_value(repo, lore):
    attempts = [{"approach": "Bind port zero", "outcome": "success", "duration_minutes": "15"}]
    record = session(attempts=attempts, total_duration_minutes=None, key_insights="Ask the kernel")
    assert story_of(record).minutes == 15
    repo.write(PATH, json.dumps(record))
    assert lore.update().problems == []
    assert lore.show(NAME).entity.fields["cckms"] == record
    assert lore.capture(text=json.dumps({**record, "session_id": 7})).entity.name == "Session 7"

    repo.write(PATH, session_text(total_duration_minutes="a while", timestamp="soon"))
    said = " ".join(problem.message for problem in lore.update().problems)
    assert "`total_duration_minutes`" in said and "`timestamp`" in said
    entity = lore.show(NAME).entity
    assert "Fix: Bind port zero" in entity.observations and entity.updated[:10] == "2025-06-01"


def test_our_own_files_mean_the_same_in_quotes(repo, lore):
    repo.commit("Start")
    filed = lore.add("Ledger", observation=["One", "Two"]).file
    lore.update()
    for path in (filed, EXPORT):
        document = json.loads((repo.root / path).read_text())
        assert edits(quoted(document)) == edits(document) != []
    before = read_checkpoint(project := find_project(repo))
    repo.write(CHECKPOINT, json.dumps(quoted(before.fields)))
    assert read_checkpoint(project).commits == before.commits != ()


def test_a_time_in_seconds_may_be_quoted():
    document = {"entities": [{"name": "Ledger", "metadata": {"last_updated": 1750000000}}]}
    assert edits(quoted(document))[0].ms == edits(document)[0].ms == 1_750_000_000_000


def test_team_settings_outlast_one_line_or_pattern(repo, lore):
    lines = {
        'version = "1"': None,
        "version = 1.0": None,
        "default_branch = 2024": None,
        'version = "one"': "version",
        "default_branch = main": "default_branch",
        'default_branch = "main': "default_branch",
    }
    repo.commit("Start", {"old/a.py": "x = 1\n"})
    repo.git("branch", "2024")
    for number, (line, named) in enumerate(lines.items()):
        repo.commit("Set", {TEAM: f'{line}\nteam = "shop{number}"\nexclude = "old/"\n'})
        updated = lore.update()
        assert [f"`{named}`" in p.message for p in updated.problems] == [True] * bool(named), line
        assert updated.export.endswith(f"/shop{number}.json") and lore.explain(".").children == []
    repo.commit("Set", {TEAM: 'exclude = ["old/", "a*b*c*d*e*f*g*h", true]\n'})
    assert len(lore.update().problems) == 2 and lore.explain(".").children == []


def test_personal_settings_may_be_quoted_but_a_mistake_leaves_every_llm_off(personal_settings):
    text = 'version = "1"\nembeddings = "false"\n[llm]\nmax_calls = "7"\n[llm.groq]\n'
    personal_settings.write_text(text)
    settings, problems = load_settings()
    assert (settings.embeddings, settings.llm.max_calls, problems) == (False, 7, [])
    personal_settings.write_text(text + "base_url = http://127.0.0.1:1/v1\n")
    settings, [problem] = load_settings()
    assert (settings.embeddings, settings.llm.groq) == (False, None)
    assert "base_url" in problem.message and "line 6" in problem.message


def test_a_workflow_and_an_ontology_may_be_quoted(repo):
    step = '{agent: git_history, retries: "2", optional: "true", parameters: {use_llm: "false"}}'
    repo.write(".data/workflows/w.yaml", f'version: "1"\ndescription: 2026\nsteps: [{step}]')
    [read] = find_workflow(find_project(repo), "w").steps
    assert (read.retries, read.optional) == (2, True)
    till = {"description": 5, "properties": {"size": {"type": "integer", "required": "true"}}}
    for meta in ({"name": 2026}, "shop"):
        file = repo.write("o.json", json.dumps({"meta": meta, "classes": {"Till": till}}))
        found = ontologies_in([file], type(file).read_bytes)
        assert found.classes["Till"].properties["size"].required
        assert len(found.problems) == (meta == "shop")


def test_a_graph_may_be_quoted(repo, lore):
    code = "".join(f"class {c}:\n    def run(self):\n        pass\n" for c in "AB")
    repo.commit("Start", {"a.py": code})
    node = {"id": "f", "type": "function", "name": "run", "filePath": "a.py", "summary": "Of B."}
    tour = [{"order": n, "title": f"Stop {n}", "nodeIds": ["f"]} for n in (10, 9)]
    graph = quoted({"nodes": [{**node, "lineRange": [5, 6]}], "tour": tour})
    assert lore.import_(repo.write("../g.json", json.dumps(graph))).rejected == []
    assert lore.explain("B.run").node.summary == "Of B."
    assert [step.title for step in lore.onboard().tour] == ["Stop 9", "Stop 10"]


def test_a_test_with_no_name_does_not_cost_the_report():
    cases = '<testcase classname="t"><error message="No"/></testcase><testcase name="a" time="x"/>'
    report = read_report(f"<testsuite>{cases}<testcase/></testsuite>")
    assert (report.failed.keys(), report.passed) == ({"t"}, {"a"})
