import json

import pytest

from loregraph.clients.setup.agents.add import set_up
from loregraph.clients.setup.agents.known import agents_named
from loregraph.clients.setup.agents.undo import take_out
from loregraph.events.support.paths import find_project
from support.repos import Repo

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
    change(set_up, repo)
    written, hooks = file.read_bytes(), settings(repo)["hooks"]
    for event, name in (("SessionStart", "brief"), ("PostToolUseFailure", "recall")):
        *theirs, ours = hooks[event]
        assert theirs == before.get("hooks", {}).get(event, [])
        assert f"loregraph hook {name}" in ours["hooks"][0]["command"]
    assert "already has the hooks" in change(set_up, repo)
    assert file.read_bytes() == written
    change(take_out, repo)
    assert file.read_bytes() == text.encode()

    change(set_up, repo)
    repo.write(SETTINGS, "\n", mode="a")
    change(take_out, repo)
    assert {"hooks": {}} | settings(repo) == {"hooks": {}} | before


def test_undo_keeps_a_hook_that_was_put_beside_ours(repo):
    change(set_up, repo)
    edited = settings(repo)
    edited["hooks"]["PostToolUseFailure"][0]["hooks"] += THEIRS["hooks"]
    repo.write(SETTINGS, json.dumps(edited))
    change(take_out, repo)
    assert settings(repo) == {"hooks": {"PostToolUseFailure": [THEIRS]}}


@pytest.mark.parametrize(
    "command",
    [
        "./script && loregraph hook brief",
        "{ ./script;loregraph hook brief 2>/dev/null || true; }",
        "./script|/bin/loregraph hook recall",
        "./script loregraph hook brief",
        '"$(./script)"/loregraph hook brief',
        "my-loregraph hook brief",
        "echo it's loregraph hook brief",
    ],
)
def test_a_hook_that_runs_anything_else_is_the_users_own(repo, command):
    theirs = {"hooks": [{"type": "command", "command": command}]}
    repo.write(SETTINGS, json.dumps(before := {"hooks": {"SessionStart": [theirs]}}))
    change(set_up, repo)
    assert settings(repo)["hooks"]["SessionStart"][:-1] == [theirs]
    repo.write(SETTINGS, "\n", mode="a")
    assert "command of your own" in change(take_out, repo)
    assert settings(repo) == before


@pytest.mark.parametrize(
    "launcher", [["/it's (é)/loregraph"], ["/a=b/py", "-P", "-m", "loregraph"]]
)
def test_every_launcher_that_we_write_is_known_again(repo, monkeypatch, launcher):
    monkeypatch.setattr("loregraph.clients.setup.agents.command.own_command", lambda: launcher)
    change(set_up, repo)
    assert f"Removed {SETTINGS}" in change(take_out, repo)


def test_personal_settings_stay_ignored_while_any_worktree_has_them(repo, tmp_path):
    repo.commit("Begin")
    exclude = repo.write(".git/info/exclude", "*.log\n")
    repo.git("worktree", "add", tmp_path / "second")
    second = Repo(tmp_path / "second")
    change(set_up, repo)
    change(set_up, second)
    change(take_out, repo)
    assert "local" not in second.git("status", "--porcelain", "--untracked-files=all")
    change(take_out, second)
    assert exclude.read_text() == "*.log\n"


@pytest.mark.parametrize("text", ["{", '{"hooks": []}', '{"hooks": {"SessionStart": {}}}'])
def test_settings_that_cannot_be_edited_cost_only_the_hooks(repo, text):
    file = repo.write(SETTINGS, text)
    assert "No hook was added" in change(set_up, repo)
    assert (file.read_text(), (repo.root / ".mcp.json").exists()) == (text, True)


def test_the_two_hooks_of_an_earlier_release_are_upgraded_and_keep_their_launcher(repo):
    def group(matcher, name):
        command = f'"$HOME"/bin/loregraph hook {name} 2>/dev/null || true'
        return {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}

    old = {
        "SessionStart": [group("startup|clear|compact", "brief")],
        "PostToolUseFailure": [THEIRS, group("Bash", "recall")],
    }
    repo.write(SETTINGS, json.dumps({"hooks": old}))
    assert f"Brought the hooks in {SETTINGS} up to date" in change(set_up, repo)
    hooks = settings(repo)["hooks"]
    assert hooks["PostToolUseFailure"].pop(0) == THEIRS
    assert len(hooks) == 5
    for (ours,) in hooks.values():
        assert ours["hooks"][0]["command"].startswith('{ "$HOME"/bin/loregraph hook ')


def test_a_plugin_of_the_users_own_is_neither_replaced_nor_undone(repo):
    file = repo.write(".opencode/plugins/loregraph.js", "export const Mine = 1\n")
    for edit in (set_up, take_out):
        notes = edit(find_project(repo), agents_named(["opencode"]))
        assert "not a plugin that loregraph wrote" in " ".join(notes)
    assert file.read_text() == "export const Mine = 1\n"
