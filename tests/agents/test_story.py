"""What one real agent learns, another is told, with no tool of ours called."""

import pytest

from support.real_agents.model import Turn
from support.repos import Repo
from support.watching import wait_until

SOURCES = {
    "prices.py": (
        "import json\n\n\ndef load(path):\n"
        '    with open(path, encoding="utf-8") as file:\n'
        "        return json.load(file)\n"
    ),
    "check.py": 'import prices\n\nassert prices.load("prices.json")["tea"]\nprint("1 passed")\n',
    "prices.json": '\ufeff{"tea": 3}\n',
    ".gitignore": "__pycache__/\n",
}
OPENING = '    with open(path, encoding="utf-8") as file:'
FIX = "open the file with the utf-8-sig encoding, which drops the mark"


@pytest.mark.parametrize(
    ("fixer", "helped", "command"),
    [
        ("claude", "codex", "python check.py"),
        ("codex", "gemini", "python check.py"),
        ("gemini", "opencode", "python check.py"),
        ("opencode", "claude", "python check.py 2>&1 | tail -n 20"),
    ],
)
def test_a_fix_outlasts_its_chat_and_reaches_another_agent_in_a_new_worktree(
    fixer, helped, command, real_agent, repo, lore, tmp_path, home
):
    first, second = real_agent(fixer), real_agent(helped)
    repo.commit("Load the price list", SOURCES)
    lore.init(agent=[fixer, helped])
    before = repo.commit("Set up the agents")

    source = repo.root / "prices.py"
    chat = first.chat(
        repo,
        "Run the check, and mend whatever is wrong.",
        first.shell("python check.py", "I'll run the check first."),
        first.read(source, "It fails while it loads the price list. Let me look at the loader."),
        first.edit(
            source,
            OPENING,
            OPENING.replace("utf-8", "utf-8-sig"),
            f"The cause is that prices.json starts with a byte order mark. The fix is to {FIX}.",
        ),
        first.shell("python check.py", "Now I'll run it again."),
        Turn("The check passes now."),
    )
    assert "JSONDecodeError" in chat.sent(1)
    assert "1 passed" in chat.sent(4)
    repo.commit("Update the loader")
    wait_until(lambda: lore.list(kind="lesson").results)

    assert first.chat_files()
    first.expire_chats()
    lore.update()

    repo.git("worktree", "add", "-b", "older", worktree := Repo(tmp_path / "older"), before)
    chat = second.chat(worktree, "Is this branch ready?", second.shell(command), Turn("Not yet."))
    assert "JSONDecodeError" in chat.sent(1)
    assert FIX in chat.sent(1)
