import pytest

from loregraph.daemon.workflows.definition import read_workflow
from loregraph.events.support.errors import LoregraphError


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
