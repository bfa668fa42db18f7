"""Links across a squash, from a part of a line, from each way to show an edit, and by name."""

import pytest

from support import chats
from support.agent_chats import Claude, lines
from support.chats_in_git import BRANCH, commit_to, note, saved
from support.repos import HISTORY

OLD = "def fee(order):\n    return order.weight * RATE_PER_KILO + 2\n"
NEW_LINES = "    parcels = split_into_parcels(order)\n    return sum(map(postage, parcels))\n"
NEW = f"def fee(order):\n{NEW_LINES}"
DIFF = "-    return order.weight * RATE_PER_KILO + 2\n" + "".join(
    f"+{line}\n" for line in NEW_LINES.splitlines()
)
FEES = "/home/dev/shop/post/fees.py"
ASKED = "Heavy orders are charged too little, please fix the fee."


def call(name, summary, body):
    return (
        f'<tool-use data-tool-type="write" data-tool-name="{name}"><details>\n'
        f"<summary>{summary}</summary>\n{body}\n</details></tool-use>"
    )


def editing(diff):
    return call("Edit", f"Tool use: **Edit** `{FEES}`", f"\n```diff\n{diff}```")


def save(repo, *answers):
    said = "".join(chats.agent(text, "2026-03-01 10:00:05Z") for text in answers)
    text = chats.header("fees") + chats.user(ASKED, "2026-03-01 10:00:00Z") + said
    return repo.write(f"{HISTORY}/fees.md", text)


def turns(lore, line=2):
    lore.update()
    return [hit for hit in lore.why(f"post/fees.py:{line}").results if hit.kind == "turn"]


@pytest.fixture
def shop(repo):
    repo.write(".git/info/exclude", ".specstory\n")
    repo.commit("start", {"post/fees.py": OLD}, date="2026-02-01T10:00:00Z")
    return repo


def squash(repo, text):
    repo.git("switch", "-c", "work")
    repo.commit("charge by the parcel", {"post/fees.py": text}, date="2026-03-01T10:05:00Z")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "work")
    repo.commit("Fees (#7)", date="2027-05-01T10:00:00Z")
    repo.git("branch", "-D", "work")


def prune(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now", "--quiet")


@pytest.mark.parametrize(
    "shown",
    [
        editing(DIFF),
        call(
            "StrReplace", "Tool use: **StrReplace**", f"```diff\n--- {FEES}\n+++ {FEES}\n{DIFF}```"
        ),
        call("textEditGroup", "Edit: **fees.py**", f"\n@@ lines 2-2 @@\n\n```\n{NEW_LINES}```"),
        f"Read file: post/fees.py\n\n---\n\n```diff\n{DIFF}```\n\n---\n\nDone.",
    ],
    ids=["diff", "path in the diff", "name alone", "no name"],
)
def test_a_shown_edit_is_found_in_a_squash_of_any_age(shop, lore, shown):
    save(shop, shown)
    squash(shop, NEW)
    prune(shop)
    asked, edit = turns(lore)
    assert (asked.snippet, edit.snippet[-25:]) == (ASKED, "Its edit added this line.")


def test_a_diff_that_an_answer_quotes_is_no_edit(shop, lore):
    save(shop, f"Your colleague's change is this:\n\n```diff\n{DIFF}```")
    shop.commit("parcels", {"post/fees.py": NEW}, date="2026-03-01T10:05:00Z")
    lore.update()
    assert not lore.log(type="chats.linked").events


def test_an_unshown_edit_follows_a_commit_that_only_the_reflog_has_and_outlasts_it(shop, lore):
    save(shop, chats.edit(FEES))
    squash(shop, NEW)
    assert turns(lore)[0].snippet == ASKED
    lore.daemon("stop")
    prune(shop)
    assert turns(lore)[0].snippet == ASKED


def test_an_unshown_edit_goes_with_the_squash_that_brings_its_transcript(shop, lore):
    file = save(shop, chats.edit(FEES))
    shop.git("add", "--force", file)
    squash(shop, NEW)
    prune(shop)
    assert turns(lore)[0].snippet == ASKED


@pytest.mark.parametrize(
    ("old", "new"), [("+ 2", "+ 35"), ("RATE_PER_KILO", "rate_of(order.country, order.carrier)")]
)
def test_an_edit_of_a_part_of_a_line_is_found_in_a_squash(shop, lore, old, new):
    save(shop, editing(f"-{old}\n+{new}\n"), editing("-weight\n+volume\n"))
    squash(shop, OLD.replace(old, new))
    prune(shop)
    edit = turns(lore)[-1]
    assert (edit.id, edit.snippet) == ("turn:fees:2", "Its edit changed this line.")


def test_a_short_line_goes_with_the_edit_that_added_the_line_next_to_it(shop, lore):
    first, second = NEW_LINES.splitlines()
    save(shop, editing(f"+{first}\n"), editing(f"+{second}\n+    pass\n"))
    shop.commit("parcels", {"post/fees.py": f"{NEW}    pass\n"}, date="2026-03-01T10:05:00Z")
    edit = turns(lore, 4)[-1]
    assert (edit.id, edit.snippet) == ("turn:fees:3", "It added the code next to this.")


def test_a_command_with_no_markup_makes_a_commit(shop, lore):
    sha = shop.commit("parcels", {"post/fees.py": NEW}, date="2026-03-01T15:05:00Z")
    run = f"```bash\ngit commit -am parcels\n```\n\n```\n[main {sha[:7]}] parcels\n```"
    save(shop, f"Committing.\n\n---\n\n{run}\n\n---\n\nDone.")
    assert turns(lore)[-1].snippet == "It made that commit."


def chat(session, asked, *edits, start=0):
    claude = Claude("/Users/dev/code/shop", session)
    records = [claude.user(start, asked)]
    for n, given in enumerate(edits, start=start + 1):
        path = "/Users/dev/code/shop/post/fees.py"
        records += [claude.call(n, f"c{n}", "Edit", file_path=path, **given)]
        records += [claude.result(n, f"c{n}", "Done.")]
    return lines(*records, claude.agent(start + 30, "That is all of it."))


def test_a_trailer_is_a_certain_link_to_the_turn_that_wrote_the_line(shop, lore):
    first, second = NEW_LINES.splitlines()
    talk = chat("one", ASKED, {"new_string": first})
    talk += chat("one", "Now add up the postage of the parcels.", {"new_string": second}, start=60)
    idle = chat("two", "What is the weather like?")
    files = saved("ab/0000000001/0", "one", talk) | saved(
        "ab/0000000001/1", "two", idle, touched=()
    )
    commit_to(shop, f"refs/heads/{BRANCH}", files)
    message = "Fees (#7)\n\n    parcels\n\n    Entire-Checkpoint: ab0000000001"
    shop.commit(message, {"post/fees.py": f"{NEW}print(by_hand)\n"}, date="2026-09-01T10:00:00Z")
    asked, edit = turns(lore, 3)
    assert (asked.snippet[:10], edit.link_confidence) == ("Now add up", 1)
    assert second in lore.show(f"{edit.path}:{edit.lines[0]}").entity.observations[0]
    assert turns(lore, 2)[0].snippet == ASKED
    assert {hit.session for hit in turns(lore, 4)} == {"one"}
    assert not lore.why("post/fees.py:4").notes
    shop.commit("more\n\nEntire-Checkpoint: cd0000000002", {"post/fees.py": "import os\n"})
    assert not turns(lore, 1)
    assert "git fetch" in lore.why("post/fees.py:1").notes[0]


def test_a_note_tells_the_chats_of_one_commit_apart(home, shop, lore):
    def said(text):
        edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": FEES}}
        return [{"type": "user", "text": text}, edit]

    own = Claude(shop.root, "own")
    own.write(home, own.user(0, "Log each fee, please."), own.agent(1, "I did so with sed."))
    text = f"{NEW}print(by_hand)\nprint(elsewhere)\nlog(fee)\n"
    shop.commit("parcels", {"post/fees.py": text}, date="2026-03-01T12:00:00Z")
    written = "post/fees.py\n  aa 2\n  bb 3\n  h_1 4\n  s_1::t_1 5\n  s_2::t_1 6"
    known = {"aa": ("one", said(ASKED)), "bb": ("two", said("Add up the postage of the parcels."))}
    chats_noted = known | {"s_1": ("far", None), "s_2": ("own", None)}
    shop.git("notes", "--ref=ai", "add", "-m", note(written, **chats_noted))
    shop.commit("shift", {"post/fees.py": f"import os\n{text}"}, date="2026-04-01T12:00:00Z")
    found = [{hit.session for hit in turns(lore, line)} for line in range(3, 8)]
    assert found == [{"one"}, {"two"}, set(), set(), {"own"}]
    assert "a person typed" in lore.why("post/fees.py:5").notes[0]
    assert "Claude Code wrote 1 line in the chat far" in lore.why("post/fees.py:6").notes[0]
