import json

import pytest

from loregraph.clients.setup.agents import hooks_config
from loregraph.clients.setup.agents.add import add_server
from loregraph.clients.setup.agents.known import agents_named
from loregraph.clients.setup.agents.undo import remove_server
from loregraph.events.support.paths import find_project

SETTINGS = ".claude/settings.json"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo 'it is } ] mine"}]}
LAYOUTS = [
    "{}",
    '{"hooks":{},"model":"x"}',
    json.dumps({"hooks": {"SessionStart": [THEIRS], "Stop": [THEIRS]}}),
    "\ufeff"
    + json.dumps({"hooks": {"PostToolUseFailure": [THEIRS]}}, indent="\t").replace("\n", "\r\n"),
]


def change(edit, repo):
    return " ".join(edit(find_project(repo), agents_named(["claude"])))


def settings(repo):
    return json.loads((repo.root / SETTINGS).read_text(encoding="utf-8-sig"))


@pytest.mark.parametrize("text", LAYOUTS)
def test_other_settings_are_kept_and_undo_takes_only_ours(repo, text):
    file = repo.write(SETTINGS, text)
    before = settings(repo)
    change(add_server, repo)
    written, hooks = file.read_bytes(), settings(repo)["hooks"]
    for event, name in (("SessionStart", "brief"), ("PostToolUseFailure", "recall")):
        *theirs, ours = hooks[event]
        assert theirs == before.get("hooks", {}).get(event, [])
        assert f"loregraph hook {name}" in ours["hooks"][0]["command"]
    assert "already has the hooks" in change(add_server, repo)
    assert file.read_bytes() == written
    change(remove_server, repo)
    assert file.read_bytes() == text.encode()

    change(add_server, repo)
    repo.write(SETTINGS, "\n", mode="a")
    change(remove_server, repo)
    assert settings(repo) == before


def test_undo_keeps_a_hook_that_was_put_beside_ours(repo):
    change(add_server, repo)
    edited = settings(repo)
    edited["hooks"]["PostToolUseFailure"][0]["hooks"] += THEIRS["hooks"]
    repo.write(SETTINGS, json.dumps(edited))
    change(remove_server, repo)
    assert settings(repo) == {"hooks": {"PostToolUseFailure": [THEIRS]}}


@pytest.mark.parametrize("text", ["{", '{"hooks": []}', '{"hooks": {"SessionStart": {}}}'])
def test_settings_that_cannot_be_edited_cost_only_the_hooks(repo, text):
    file = repo.write(SETTINGS, text)
    assert "No hook was added" in change(add_server, repo)
    assert (file.read_text(), (repo.root / ".mcp.json").exists()) == (text, True)


def test_hooks_that_are_no_object_are_refused():
    with pytest.raises(ValueError, match="not an object"):
        hooks_config.remove('{"hooks": "hooks"}', with_table=True)
