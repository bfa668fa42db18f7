"""The words of each hook reach each real agent's model."""

import json
from dataclasses import replace

import pytest

from support import records
from support.real_agents.agents import REAL_AGENTS
from support.real_agents.model import Turn

DECISION = "Amounts are whole cents, because floats lost a cent in refunds"
OTHER_ERROR = "sqlite3.OperationalError: database is locked while migrating the ledger table"
OTHER_FIX = "Close the reporting connection before the migration starts"
TELL_OF_COMPACTION = ("claude", "codex", "opencode")


@pytest.fixture
def known(repo, lore, home):
    """A repository with something to say at each moment."""
    migration = f"import sys\nsys.exit({OTHER_ERROR!r})\n"
    repo.commit("Add the till", {"shop/till.py": "CENTS = 100\n", "migrate.py": migration})
    lore.capture(text=json.dumps(records.record()))
    lore.capture(text=json.dumps(records.record(2, OTHER_ERROR, OTHER_FIX)))
    return repo


@pytest.mark.parametrize("name", REAL_AGENTS)
def test_each_moment_adds_its_words(name, real_agent, known, lore):
    agent, till = real_agent(name), known.root / "shop/till.py"
    lore.init(agent=name)

    def edit(_):
        # Known any earlier, it would be in the brief, and so not be told again.
        lore.add("Whole cents", type="Decision", observation=DECISION, about="shop/till.py")
        return agent.edit(till, "CENTS = 100", "CENTS = 100.0")

    turns = [agent.read(till), edit, agent.shell("python migrate.py")]
    if name in TELL_OF_COMPACTION:
        # Claude Code offers tools with its request for a summary too.
        summary = [Turn("<summary>The migration failed.</summary>")] * (name == "claude")
        turns += [replace(agent.shell("ls"), tokens=990_000), *summary, agent.shell("ls")]
    chat = agent.chat(known, f"I get {records.ERROR}", *turns, Turn("Done."))
    assert [chat.sent(turn).count("[loregraph] ") for turn in range(4)] == [2, 2, 3, 4]
    for turn, words in ((0, "Add the till"), (0, records.FIX), (2, DECISION), (3, OTHER_FIX)):
        assert words in chat.sent(turn).partition("[loregraph] ")[2]
    if name in TELL_OF_COMPACTION:
        assert ("python migrate.py" in chat.sent(), "Add the till" in chat.sent()) == (False, True)
    lore.update()
    assert lore.status().counts.user_turns == 1
    assert "recalled data" not in str(lore.log().events)


def test_claude_code_has_hooks_in_a_subfolder_and_a_worktree_with_nothing_committed(
    real_agent, known, lore, tmp_path
):
    agent = real_agent("claude")
    lore.init(agent="claude")
    known.git("worktree", "add", tmp_path / "second")
    for folder in (known.root / "shop", tmp_path / "second"):
        assert records.FIX in agent.chat(folder, f"I get {records.ERROR}").sent()


def test_copilot_is_told_once_though_it_runs_claude_codes_hooks_too(real_agent, known, lore):
    agent = real_agent("copilot")
    lore.init(agent=["claude", "copilot"])
    assert agent.chat(known, f"I get {records.ERROR}").sent().count("[loregraph] ") == 2
