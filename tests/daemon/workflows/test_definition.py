import os

import pytest

from loregraph.daemon.workflows.definition import find_workflow, read_workflow
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import find_project


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("steps: [", "line"),
        ("- a", "must be a mapping"),
        ("steps: []", "at least 1"),
        ("version: 2\nsteps: [{agent: code_graph}]", "version"),
        ("steps: [{agent: shell}]", "no agent 'shell'"),
        ("steps: [{agent: code_graph, command: ls}]", "steps 1 command: there is no such key"),
        ("steps: [{agent: web_search, parameters: {url: x}}]", "url: there is no such key"),
        ("steps: [{agent: code_graph}, {agent: code_graph}]", "two steps"),
        ("steps: [{agent: code_graph, needs: absent}]", "which is no step"),
        ("steps: [{agent: code_graph, needs: code_graph}]", "circle"),
        ("steps: [{agent: code_graph}, {agent: persistence}]", "after every other"),
        ("steps: [{agent: code_graph}, {agent: persistence, needs: code_graph}]", "quality_assur"),
        ("a: &a [1]\nb: *a", "alias"),
        ("[" * 200 + "]" * 200, "nested too deeply"),
        ("steps: !!python/object/apply:os.getpid []", "constructor"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_workflow_names_its_file_and_fault(repo, text, cause):
    repo.write(".data/workflows/bad.yaml", text)
    with pytest.raises(LoregraphError, match=r"\.data/workflows/bad\.yaml") as raised:
        find_workflow(find_project(repo.root), "bad")
    assert cause in raised.value.message


def test_a_workflow_outside_the_checkout_is_not_read(repo, tmp_path):
    (tmp_path / "outside.yaml").write_text("steps: [{agent: code_graph}]")
    repo.write(".data/workflows/own.yaml", "steps: [{agent: code_graph}]")
    os.symlink(tmp_path / "outside.yaml", repo.root / ".data/workflows/linked.yaml")
    with pytest.raises(LoregraphError, match="leads out of the checkout"):
        find_workflow(find_project(repo.root), "linked")


def test_keys_and_the_scope_may_be_in_any_case(tmp_path):
    text = "Scope: COMPLETE\nSTEPS:\n- Agent: git_history\n- {agent: code_graph, "
    text += "Depends-On: git_history}"
    (file := tmp_path / "a.yaml").write_text(text, "utf-16")
    workflow = read_workflow(None, "a", file, None)
    assert (workflow.scope, workflow.step("code_graph").needs) == ("complete", ["git_history"])


@pytest.mark.parametrize("value", ["!!bool maybe", "!!timestamp soon", "!!int ''"])
def test_a_value_that_does_not_suit_its_tag_is_refused(tmp_path, value):
    (file := tmp_path / "a.yaml").write_text(f"description: {value}")
    with pytest.raises(LoregraphError, match="does not suit its `!!` tag"):
        read_workflow(None, "a", file, None)
