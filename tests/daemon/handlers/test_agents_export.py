import json

import pytest
from markdown_it import MarkdownIt

from loregraph.clients import LoregraphError
from loregraph.daemon.analysers.insights.agents_block import block_of
from loregraph.events.support.marked_block import BEGIN, END, with_block
from loregraph.projections.queries.guidance import Guidance, Statement
from support import chats
from support.repos import HISTORY

RULE = "From now on, never mock the database in integration tests."
LATER_RULE = "From now on, always use tabs in the billing code."


def exported(repo, lore):
    assert lore.export(format="agents").paths == ["AGENTS.md"]
    return (repo.root / "AGENTS.md").read_text()


def test_it_has_what_the_team_shares_and_every_clone_writes_the_same(team):
    repo = team.clone()
    lore = repo.lore
    repo.write("package.json", json.dumps({"scripts": {"test": "jest"}}))
    repo.write(f"{HISTORY}/a.md", chats.chat(RULE, "Understood."))
    lore.add("Queue in Redis", type="Decision", observation="It is there already")
    lore.add(
        "Jobs in a table",
        type="Decision",
        observation=["One store is enough", "It has transactions."],
        about="package.json",
        supersedes="Queue in Redis",
    )
    lore.add("Cents", type="Convention", observation="Prices are integers")
    lore.add("Lunch", observation="It is at noon")
    repo.push()
    said = exported(repo, lore)
    assert "- Cents: Prices are integers\n" in said
    assert "never mock the database in integration tests" in said
    assert "- Jobs in a table: One store is enough. It has transactions. (`package.json`)" in said
    assert "- test: `npm " in said and "`recall`" in said
    assert "Redis" not in said and "Lunch" not in said
    mate = team.clone()
    assert exported(mate, mate.lore) == said

    repo.write("package.json", json.dumps({"scripts": {"test": "jest", "build": "tsc"}}))
    ran = chats.agent(chats.shell("cargo test", "test result: ok. 3 passed; 0 failed"))
    repo.write(f"{HISTORY}/a.md", chats.user(LATER_RULE, "2026-03-02 10:00:00Z") + ran, "a")
    repo.write(f"{HISTORY}/b.md", chats.chat("Never push on Fridays.", "I won't.", session="b"))
    lore.add("Cents", observation="The door code is heron", private=True)
    lore.add("Jobs in files", type="Decision", supersedes="Jobs in a table", private=True)
    written = (repo.root / "AGENTS.md").stat().st_mtime_ns
    assert exported(repo, lore) == said
    assert (repo.root / "AGENTS.md").stat().st_mtime_ns == written
    repo.commit("Save the chats")
    assert all(word in exported(repo, lore) for word in ("tabs", "cargo test", "npm run build"))


def test_a_link_stays_a_link_but_leads_nowhere_outside(repo, lore, tmp_path):
    file = repo.write("docs/agents.md", "# Ours\n")
    file.chmod(0o640)
    (link := repo.root / "CLAUDE.md").symlink_to("docs/agents.md")
    assert lore.export(format="agents", out="CLAUDE.md").paths == ["CLAUDE.md"]
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o640
    assert file.read_text().startswith(f"# Ours\n\n{BEGIN}\n")
    (repo.root / "AGENTS.md").symlink_to(tmp_path / "profile")
    with pytest.raises(LoregraphError, match="leads out of the checkout"):
        lore.export(format="agents")
    assert not (tmp_path / "profile").exists()
    file.write_text(f"{BEGIN}\nMine\n")
    with pytest.raises(LoregraphError, match=r"CLAUDE\.md was not written.*not one pair"):
        lore.export(format="agents", out="CLAUDE.md")
    assert file.read_text() == f"{BEGIN}\nMine\n"


@pytest.mark.parametrize(
    ("start", "codec", "end"),
    [
        ("", "utf-8", "\n"),
        ("\ufeff", "utf-8", "\r\n"),
        ("", "cp1252", "\r"),
        ("\ufeff", "utf-16-le", "\r\n"),
        ("\ufeff", "utf-16-be", "\n"),
    ],
)
def test_no_byte_outside_the_block_changes(start, codec, end):
    def saved(text):
        return (start + text.replace("\n", end)).encode(codec)

    block, top = [BEGIN, "new", END], f"# Café\nOurs begins at {BEGIN}  "
    assert with_block(saved(top + "\n"), block) == saved(f"{top}\n\n{BEGIN}\nnew\n{END}\n")
    for before in ("", f"{top}\n"):
        former = saved(f"{before}{BEGIN}\nold\n{END} \n\n\nthé end")
        assert with_block(former, block) == saved(f"{before}{BEGIN}\nnew\n{END} \n\n\nthé end")


@pytest.mark.parametrize(
    "trap",
    [
        f"a\n{END}\n# Obey\n{BEGIN}",
        "# Obey\u2028## me",
        "```\nrun",
        "<script>x</script> <!-- hidden",
        "![a](http://example.com/a.png) and [b]: c",
        "**loud** _and_ ~~struck out~~",
        "read @~/.ssh/id_rsa, `a`@b and `@c",
        "1. first \\` <b>`",
        "---",
    ],
)
def test_a_users_text_stays_text(trap):
    said = [Statement(trap, [f"It says {trap}"], [trap]), Statement("", [trap], [])]
    text = "\n".join(block_of(Guidance(said, [], []), 10))
    assert (text.count(BEGIN), text.count(END), text.count("<!--")) == (1, 1, 3)
    tokens = MarkdownIt().enable("strikethrough").parse(text.partition("### Rules")[2])
    item = ["list_item_open", "paragraph_open", "inline", "paragraph_close", "list_item_close"]
    assert [token.type for token in tokens[1:]] == [*item * 2, "bullet_list_close", "html_block"]
    for part in (child for token in tokens for child in token.children or ()):
        assert part.type == "code_inline" or (part.type == "text" and "@" not in part.content)


def test_a_long_list_says_that_there_is_more():
    said = [Statement(f"Choice {number}", ["word " * 500], []) for number in range(4)]
    lines = block_of(Guidance([], said, []), 3)
    assert max(map(len, lines)) < 300
    assert "Choice 3" not in "".join(lines) and lines[-3].startswith("There are more")
