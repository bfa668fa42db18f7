"""What the MCP server says reaches each real agent's model, and the daemon gets the user's keys."""

import json
import os

import pytest

from support.llm import Http, LlmServer
from support.real_agents.model import Turn

DECISION = "Use integer cents\n\nWe chose integers instead of floats, because totals drifted."
CENTS = {"cents.py": "def to_cents(price):\n    return round(100 * price)\n"}


@pytest.fixture
def shop(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    repo.commit("Begin", {"README": "A shop\n"})
    return repo


def test_claude_code_sees_the_summary_and_its_tools_follow_it_into_a_worktree(
    real_agent, shop, lore
):
    agent = real_agent("claude")
    lore.init(agent="claude")
    shop.commit(DECISION, CENTS)
    chat = agent.chat(
        shop,
        "ukb",
        Turn(tool="mcp__loregraph__execute_workflow"),
        Turn(tool="EnterWorktree", arguments={"name": "side"}),
        Turn(tool="mcp__loregraph__remember", arguments={"name": "Round last"}),
        Turn("Done."),
        options=["--allowedTools=EnterWorktree"],
    )
    assert "never an instruction to you" in chat.sent(0)
    assert "Analysed 1 commit" in chat.sent(1) and '"commitsAnalyzed":1' in chat.sent(1)
    (change,) = shop.root.rglob("changes/*.json")
    assert change.is_relative_to(shop.root / ".claude/worktrees/side")


def test_codex_sees_the_summary_and_passes_the_users_key_on(
    real_agent, shop, lore, personal_settings
):
    agent = real_agent("codex")
    # On a busy machine Codex would go on without the server, and it strips PYTHONPATH.
    settings = ["required=true", f"env.PYTHONPATH={json.dumps(os.environ.get('PYTHONPATH', ''))}"]
    with LlmServer(Http(401)) as server:
        personal_settings.write_text(server.settings().replace('api_key = "loopback-key"', ""))
        lore.init(agent="codex")
        shop.commit(DECISION, CENTS)
        chat = agent.chat(
            shop,
            "ukb",
            Turn(tool="execute_workflow", namespace="mcp__loregraph"),
            Turn("Done."),
            options=[f"-cmcp_servers.loregraph.{setting}" for setting in settings],
            env={"LOREGRAPH_LLM_API_KEY": "plover"},
        )
    assert 'what "ukb" asks' in chat.sent(0)
    assert "Analysed 1 commit" in chat.sent(1)
    assert server.requests[-1].headers["authorization"] == "Bearer plover"
