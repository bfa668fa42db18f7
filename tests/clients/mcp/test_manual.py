import pytest

from loregraph.clients.mcp.tools import INSTRUCTIONS, TOOLS


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_is_described_and_documented(name, pytestconfig):
    fields = TOOLS[name].schema()["properties"]
    assert all(field["description"] and field["type"] != "null" for field in fields.values())
    assert name in INSTRUCTIONS
    manual = (pytestconfig.rootpath / "docs" / "agents.md").read_text()
    assert [word for word in (name, *fields) if f"`{word}`" not in manual] == []
