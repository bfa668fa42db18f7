import json
import os
import re
import shutil
import signal
import stat
import subprocess
import tomllib
from pathlib import Path

import pytest

from loregraph.clients import Client, LoregraphError
from loregraph.clients.setup import systemd
from loregraph.clients.setup.agents.add import set_up
from loregraph.clients.setup.agents.known import AGENTS
from loregraph.clients.setup.doctor import check_agents
from loregraph.events.support.jsonc import parse_jsonc
from loregraph.events.support.paths import find_project
from support.repos import LOREGRAPH, Repo
from support.teams import CHANGES, CHECKPOINT, EXPORT
from support.watching import wait_until

ALL = [word for name in AGENTS for word in ("--agent", name)]
CORE = ["mcp", "--tools", "core"]
OTHER = '{"command": "other", "env": {"KEY": "hunter2-é"}}'
LAYOUTS = [
    ("claude", ""),
    ("claude", "{}"),
    ("claude", '{"mcpServers":{}}'),
    ("claude", f'{{"mcpServers":{{"other":{OTHER}}},"big":1.50,"url":"http://x/*y*/,}}"}}'),
    ("claude", '{\n    "mcpServers": {\n    },\n    "later": [1,   2]\n}'),
    ("cursor", f'\ufeff{{\r\n\t"mcpServers": {{\r\n\t\t"other": {OTHER}\r\n\t}}\r\n}}\r\n'),
    ("devin", '{\n   "nested": {"mcpServers": {}},\n   "caf\\u00e9": true\n}\n'),
    ("cursor", '// {top}\n{"mcpServers": {/* none, yet */},}'),
    ("cursor", f'{{\n  "mcpServers": {{\n    "other": {OTHER} // a, b\n  }}\n}}'),
    ("cursor", f'{{"mcpServers": {{"other": {OTHER} /* , */, // last\n}}}}'),
    ("codex", '# mine\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "other"'),
    ("codex", '\ufeffmodel = "x"\r\n\r\n[profiles.fast]\r\n  model = "y"\r\n'),
    ("codex", 'mcp_servers = { other = { command = "other" } }  # inline\n'),
    ("codex", 'mcp_servers.other.command = "other"\n'),
]


def config_of(name):
    return AGENTS[name].files[0].path


def add(repo, *names, tools=None):
    """The part of `init` that needs no daemon."""
    return " ".join(set_up(find_project(repo), [AGENTS[name] for name in names], tools))


def undo(repo, *names):
    with Client(repo) as lore:
        return " ".join(lore.init(agent=names, undo=True).notes)


def parsed(file):
    text = file.read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if file.suffix == ".toml" else parse_jsonc(text)


def servers(document):
    return document.get("mcpServers") or document.get("mcp_servers") or {}


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(byte in rest for byte in part)


def test_init_sets_up_every_agent_and_undo_leaves_no_trace(repo, lore):
    lore.add("Kept", private=True)
    notes = " ".join(repo.json("init", *ALL)["notes"])
    for agent in AGENTS.values():
        assert all(file.path in notes and (repo.root / file.path).exists() for file in agent.files)
    assert parsed(repo.root / "opencode.json")["mcp"]["loregraph"]["command"][1:] == CORE
    assert "local" not in repo.git("status", "--porcelain", "--untracked-files=all")
    checks = {check.name: check for check in lore.doctor().checks}
    assert checks["agents"].ok
    assert "Codex is set up." in checks["agents"].message
    assert (checks["model"].ok, "keywords alone" in checks["model"].message) == (True, True)

    assert repo.json("init", "--undo", "--agent", "cursor")["running"]
    assert not (repo.root / ".cursor").exists()
    assert (repo.root / ".mcp.json").exists()
    assert not repo.json("init", "--undo")["running"]
    assert not lore.daemon("status").running
    assert repo.git("status", "--porcelain") == ""
    assert sorted(os.listdir(repo)) == [".data", ".git"]
    assert lore.show("Kept").entity.private


def test_the_command_that_is_written_starts_the_server(repo, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.defpath}")
    assert "specific to this machine" in add(repo, "claude")
    (tmp_path / "bin" / "loregraph").symlink_to(LOREGRAPH)
    assert "specific to this machine" not in add(repo, "codex")

    absolute = servers(parsed(repo.root / ".mcp.json"))["loregraph"]
    bare = servers(parsed(repo.root / ".codex/config.toml"))["loregraph"]
    assert (Path(absolute["command"]).is_absolute(), bare["command"]) == (True, "loregraph")
    for entry in (absolute, bare):
        shown = subprocess.check_output([entry["command"], *entry["args"], "--help"], text=True)
        assert "over MCP" in shown


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_all_that_was_there_is_kept_and_undo_restores_the_bytes(repo, name, text):
    file = repo.write(config_of(name), text)
    file.chmod(0o600)
    before = parsed(file)
    add(repo, name)
    written, after = file.read_bytes(), parsed(file)
    assert servers(after).pop("loregraph")["args"] == CORE
    assert servers(after) == servers(before)
    assert all(after[key] == value for key, value in before.items())
    assert is_subsequence(b"".join(text.encode().split()), written)
    if "\r\n" in text:
        assert written.startswith(b"\xef\xbb\xbf")
        assert written.count(b"\n") == written.count(b"\r\n")
    assert b"hunter2" not in (repo.store / "agents.json").read_bytes()

    assert "already has" in add(repo, name)
    assert file.read_bytes() == written
    undo(repo)
    assert file.read_bytes() == text.encode()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_undo_after_an_edit_removes_only_our_entry(repo, name, text):
    file = repo.write(config_of(name), text)
    before = parsed(file)
    add(repo, name)
    repo.write(config_of(name), "\n", mode="a")
    undo(repo, name)
    assert file.exists()
    assert {"mcpServers": {}} | parsed(file) == {"mcpServers": {}} | before
    assert all(remark in file.read_text() for remark in re.findall(r"// \S+|/\* .*?\*/", text))


def test_the_entry_follows_the_files_indentation(repo):
    file = repo.write(".mcp.json", json.dumps({"mcpServers": {"a": {"args": []}}}, indent=4))
    add(repo, "claude")
    assert file.read_text() == json.dumps(parsed(file), indent=4)


def test_a_file_that_we_made_stays_once_others_use_it(repo):
    add(repo, "cursor", "codex", "devin")
    cursor = repo.root / ".cursor/mcp.json"
    document = parsed(cursor)
    document["mcpServers"]["other"] = {"command": "other"}
    cursor.write_text(json.dumps(document, indent=2))
    later = '\n# About the next one.\n[mcp_servers.other]\ncommand = "other"\n'
    codex = repo.write(".codex/config.toml", later, mode="a")
    rules = repo.write(".devin/rules.md", "Be brief.")
    undo(repo)
    assert parsed(cursor) == {"mcpServers": {"other": {"command": "other"}}}
    assert codex.read_text() == later
    assert list(rules.parent.iterdir()) == [rules]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cursor", b'{"mcpServers": {'),
        ("cursor", b"[]"),
        ("cursor", b'{"mcpServers": []}'),
        ("cursor", b"\xff\xfe{\x00}\x00"),
        pytest.param("cursor", b"[" * 100_000, id="deep"),
        ("codex", b"[mcp_servers"),
    ],
)
def test_a_config_that_cannot_be_edited_is_named_and_nothing_is_written(repo, lore, name, content):
    file = repo.write(config_of(name), content)
    with pytest.raises(LoregraphError) as refusal:
        lore.init(agent=["claude", name])
    assert refusal.value.code == "unreadable"
    assert config_of(name) in refusal.value.message
    assert file.read_bytes() == content
    assert not (repo.root / ".mcp.json").exists()


@pytest.mark.parametrize("link", [".cursor", ".cursor/mcp.json"])
def test_no_link_leads_a_write_out_of_the_checkout(repo, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(outside if link == ".cursor" else outside / "mcp.json")
    with pytest.raises(LoregraphError, match=r"link leads \.cursor/mcp\.json out"):
        add(repo, "cursor")
    assert list(outside.iterdir()) == []


def test_two_agents_may_share_one_file_through_a_link(repo):
    file = repo.write(".mcp.json", "{}\n")
    (repo.root / ".cursor").mkdir()
    (link := repo.root / ".cursor/mcp.json").symlink_to("../.mcp.json")
    add(repo, "cursor", "claude")
    assert link.is_symlink()
    assert list(servers(parsed(file))) == ["loregraph"]
    undo(repo)
    assert file.read_text() == "{}\n"


def test_an_entry_of_the_users_own_is_neither_changed_nor_undone(repo):
    text = json.dumps({"mcpServers": {"loregraph": {"command": "sh", "args": ["serve.sh"]}}})
    file = repo.write(".mcp.json", text)
    add(repo, "claude")
    assert "Left the loregraph entry" in undo(repo)
    assert file.read_text() == text


def test_doctor_finds_a_lost_command_and_init_mends_it(repo):
    text = '[mcp_servers.loregraph]\ncommand = "/gone/loregraph"\nargs = ["mcp"]\nenabled = true\n'
    file = repo.write(".codex/config.toml", text)
    check = check_agents(find_project(repo))
    assert not check.ok
    assert "init --agent codex" in check.message
    add(repo, "codex")
    assert check_agents(find_project(repo)).ok
    assert servers(parsed(file))["loregraph"]["enabled"]


def test_codexs_entry_of_an_earlier_release_gets_the_names_of_the_variables(repo):
    entry = '[mcp_servers.loregraph]\ncommand = "loregraph"\nargs = ["mcp"]\n'
    for own, expected in (("", "CODEX_HOME"), ('env_vars = ["MINE"]\n', "MINE")):
        file = repo.write(".codex/config.toml", entry + own)
        add(repo, "codex")
        assert expected in servers(parsed(file))["loregraph"]["env_vars"]


def test_the_tools_are_core_unless_all_were_asked_for(repo):
    entry = {"command": "env", "args": ["A=1", "loregraph", "mcp"], "env": {"B": "2"}}
    file = repo.write(".mcp.json", json.dumps({"mcpServers": {"loregraph": entry}}))
    assert "but for .mcp.json" in check_agents(find_project(repo)).message
    for asked, written in ((None, "core"), ("all", "all"), (None, "all"), ("core", "core")):
        add(repo, "claude", tools=asked)
        args = [*entry["args"], "--tools", written]
        assert servers(parsed(file))["loregraph"] == entry | {"args": args}


def test_opencodes_config_with_comments_is_the_one_edited(repo):
    file = repo.write("opencode.jsonc", '{\n  "theme": "dark", // mine\n}\n')
    add(repo, "opencode")
    assert '"dark", // mine\n  "mcp": {' in file.read_text()
    assert not (repo.root / "opencode.json").exists()


def test_plain_init_names_the_agents_that_are_here_and_not_set_up(repo, lore, home, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    (home / ".gemini").mkdir()
    add(repo, "codex")
    assert re.findall(r"init --agent (\w+)", " ".join(lore.init().notes)) == ["claude", "gemini"]


def test_undo_works_in_a_teammates_clone(repo, tmp_path):
    repo.commit("Begin", {".gemini/settings.json": '{\n  // ours\n  "ui": {}\n}\n'})
    add(repo, *AGENTS)
    repo.commit("Set up the agents")
    clone = repo.clone(tmp_path / "clone")
    undo(clone)
    assert clone.git("diff", "HEAD~") == ""
    assert sorted(os.listdir(clone)) == [".gemini", ".git"]


def test_purge_leaves_only_what_the_team_committed(repo, lore, tmp_path, personal_settings):
    repo.commit("Begin", {"AGENTS.md": "# Ours\n"})
    exclude = repo.write(".git/info/exclude", "*.log\n")
    repo.git("worktree", "add", tmp_path / "second")
    lore.add("Committed", observation="It is the team's.")
    repo.commit("Share")
    lore.init(agent=list(AGENTS))
    add(second := Repo(tmp_path / "second"), "claude")
    lore.add("Uncommitted")
    lore.export(format="agents")
    assert "loregraph" in (repo.root / "AGENTS.md").read_text()
    theirs = repo.write(".data/knowledge-export/other-team.json", "{}")
    (unit := systemd.unit_path(find_project(repo))).parent.mkdir(parents=True)
    unit.write_text("")
    daemon = lore.status().daemon
    os.kill(daemon.pid, signal.SIGKILL)
    wait_until(lambda: not lore.daemon("status").running)

    assert "Add --yes" in repo.json("init", "--undo", "--purge", status=2)["error"]["message"]
    assert (repo.root / ".mcp.json").exists()
    # With no systemctl in reach, the machine's own systemd is left alone.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    purged = repo.json("init", "--undo", "--purge", "--yes", env={"PATH": str(tmp_path / "bin")})
    assert "Kept 1 file of knowledge" in " ".join(purged["notes"])
    theirs.unlink()
    assert [r.git("status", "--porcelain", "--ignored") for r in (repo, second)] == ["", ""]
    assert exclude.read_text() == "*.log\n"
    assert not any(map(os.path.exists, (repo.store, unit, daemon.endpoint.removeprefix("ipc://"))))


def test_purge_keeps_what_ukb_and_people_wrote(repo, lore, tmp_path):
    repo.commit("Begin")
    exclude = repo.write(".git/info/exclude", "*.log\n")
    old = {"name": "Old", "entityType": "Pattern", "observations": ["From before."]}
    relation = {"from": "Old", "to": "Older", "relationType": "follows"}
    ukb = {"entities": [old, old | {"name": "Older"}], "relations": [relation]}
    export = repo.write(EXPORT, json.dumps(ukb))
    checkpoint = repo.write(CHECKPOINT, '{"teamCheckpoint": true}')
    for name in ("Drawn", "Edited"):
        lore.add(name, observation="Ours.", insight="# Ours")
    lore.init()
    assert all("loregraph" in parsed(file) for file in (export, checkpoint))
    assert (repo.root / ".data/insights/Drawn.md").exists()
    lore.daemon("stop")
    repo.git("worktree", "add", tmp_path / "second")
    second = Repo(tmp_path / "second")
    theirs = [
        *(repo.write(f".data/insights/{name}.md", "Mine.") for name in ("Edited", "Notes")),
        *(repo.write(f"{CHANGES}/{name}", "[]") for name in ("README", "mine.json")),
        repo.write(".data/.draft.tmp", "Mine."),
        second.write(EXPORT, json.dumps(ukb)),
        second.write(CHECKPOINT, "{}"),
    ]
    contents = [file.read_bytes() for file in theirs]
    repo.write(".data/.ukb-last-run.json.0123456789abcdef.tmp", "{")

    notes = " ".join(lore.init(undo=True, purge=True, yes=True).notes)
    left = {file for r in (repo, second) for file in r.root.glob(".data/**/*") if file.is_file()}
    assert left == {*theirs, export, checkpoint}
    assert [file.read_bytes() for file in theirs] == contents
    entities = [{key: entity[key] for key in old} for entity in parsed(export)["entities"]]
    assert (entities, parsed(export)["relations"]) == (ukb["entities"], [relation])
    assert parsed(checkpoint)["teamCheckpoint"]
    assert not any("loregraph" in parsed(file) for file in (export, checkpoint))
    assert (exclude.read_text(), ".data/.draft.tmp" in notes) == ("*.log\n", True)


def test_doctor_accepts_comments_and_names_a_broken_config(repo):
    repo.write(".devin/mcp_config.json", '{"mcpServers": {/* none yet */},}')
    assert check_agents(find_project(repo)).ok
    repo.write(".mcp.json", "{")
    check = check_agents(find_project(repo))
    assert not check.ok
    assert ".mcp.json" in check.message


def test_the_ignore_rules_go_only_if_no_checkout_needs_them(repo, lore, tmp_path):
    repo.commit("Begin")
    exclude = repo.write(".git/info/exclude", "# mine\n*.log\n")
    lore.init()
    assert ".data/ukb-last-run.json" in undo(repo)
    assert repo.git("status", "--porcelain") == ""

    repo.git("worktree", "add", tmp_path / "second")
    copy = Repo(tmp_path / "second").write(".data/ukb-last-run.json", "{}")
    repo.write(".gitignore", "/.data/**/*.json\n")
    assert "../second/.data/ukb-last-run.json" in undo(repo)
    copy.unlink()
    assert "Removed the ignore rules" in undo(repo)
    assert exclude.read_text() == "# mine\n*.log\n"


def test_undo_where_nothing_was_done_creates_nothing(repo):
    assert "anything to undo" in repo.cli("init", "--undo").stdout
    assert not repo.store.exists()


def test_bad_usage_is_refused(repo, lore):
    assert repo.json("init", "--agent", "emacs", status=2)["error"]["code"] == "usage"
    assert repo.json("init", "--undo", "--track-export", status=2)["error"]["code"] == "usage"
    for options in ({"purge": True, "yes": True}, {"tools": "all"}):
        with pytest.raises(LoregraphError, match="goes with"):
            lore.init(**options)
    repo.write(".mcp.json", "{")
    assert repo.json("init", "--agent", "claude", status=1)["error"]["code"] == "unreadable"
    with pytest.raises(LoregraphError, match="claude, codex, copilot"):
        lore.init(agent="emacs")
