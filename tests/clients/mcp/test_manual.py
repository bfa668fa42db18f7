import json
import re

import pytest

from loregraph.clients.mcp.menu import CORE, Menu
from loregraph.clients.mcp.tools import TOOLS


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_is_described_and_documented(name, pytestconfig):
    fields = TOOLS[name].schema()["properties"]
    assert all(field["description"] and field["type"] != "null" for field in fields.values())
    manual = (pytestconfig.rootpath / "docs" / "agents.md").read_text()
    assert [word for word in (name, *fields) if f"`{word}`" not in manual] == []


def test_the_core_tools_cost_a_session_at_most_8000_characters():
    menu = Menu("core")
    tools = menu.listing()
    assert len(tools) <= 10
    assert {"show", "execute_workflow"} < {tool["name"] for tool in tools}
    assert len(json.dumps({"tools": tools})) + len(menu.instructions) <= 8000
    for schema in (tool["inputSchema"] for tool in tools):
        assert {"projectPath", *schema.get("required", ())} <= schema["properties"].keys()


@pytest.mark.parametrize("tool_set", ["core", "all"])
def test_no_agent_cuts_the_instructions_short(tool_set):
    instructions = Menu(tool_set).instructions
    assert len(instructions) < 2048
    assert len(instructions.partition("\n\n")[0]) <= 250


def test_nothing_that_core_says_names_a_tool_that_it_lacks(pytestconfig):
    # The other names are everyday words too.
    lacking = re.compile("|".join(name for name in TOOLS.keys() - CORE.keys() if "_" in name))
    menu = Menu("core")
    assert not lacking.search(json.dumps(menu.listing()) + menu.instructions)
    for folder in ("clients/present", "clients/hooks", "daemon/handlers", "projections/queries"):
        files = (pytestconfig.rootpath / folder).rglob("*.py")
        assert [file for file in files if lacking.search(file.read_text())] == []
