"""A chat that both its agent and SpecStory saved."""

import re

import pytest

from support import chats, troubles
from support.agent_chats import Claude
from support.repos import HISTORY

SAID = (troubles.REPORT, troubles.attempt(), "That works now, thanks.", "Glad to hear it.")
COPIES = {
    "seconds": troubles.timed(*SAID).replace(":00Z)**", ":30Z)**"),
    "minutes": troubles.timed(*SAID).replace(":00Z)**", "Z)**"),
    "no id": re.sub(r"<!-- Claude.*", "", troubles.timed(*SAID).replace(":00Z)**", ":30Z)**")),
    "no id or times": re.sub(r"<!-- Claude.*| \([^)]*\)(?=\*\*_)", "", troubles.timed(*SAID)),
}


@pytest.mark.parametrize("is_copy_first", [True, False])
@pytest.mark.parametrize("copy", COPIES)
def test_a_chat_saved_twice_counts_once(home, repo, lore, copy, is_copy_first):
    claude = Claude(repo.root)
    records = [
        claude.user(30, SAID[0]),
        claude.agent(90, troubles.CAUSE),
        claude.call(90.2, "a", "Edit", file_path=troubles.FILE, new_string="x = 1"),
        claude.result(90.4, "a", "updated"),
        claude.agent(90.6, troubles.FIX),
        claude.user(150, SAID[2]),
        claude.agent(210, SAID[3]),
    ]
    saves = [
        lambda: repo.write(f"{HISTORY}/a.md", COPIES[copy]),
        lambda: claude.write(home, *records),
    ]
    for save in saves if is_copy_first else saves[::-1]:
        save()
        counts = lore.update().counts
    assert (counts.sessions, counts.user_turns) == (1, 2)
    for word in ("dies", "glad", "account"):
        assert [h.path for h in lore.search(word, kind="turn").results] == [f"{HISTORY}/a.md"]
    assert [h.count or 1 for h in lore.recall(troubles.ERROR).results if h.kind == "lesson"] == [1]

    claude.write(home, claude.user(215, "one more okapi"))
    counts = lore.update().counts
    assert (counts.sessions, counts.user_turns, len(lore.search("okapi").results)) == (1, 3, 1)
    assert lore.verify().ok


def test_chats_that_only_open_alike_stay_two(home, repo, lore):
    claude = Claude(repo.root)
    claude.write(home, claude.user(1, "run the tests"), claude.agent(2, "Three fail."))
    repo.write(f"{HISTORY}/a.md", "## User\n\nrun the tests\n\n## Assistant\n\nAll pass.\n")
    assert lore.update().counts.sessions == 2


def test_a_forgotten_chat_does_not_return_as_a_copy_with_no_id(home, repo, lore):
    claude = Claude(repo.root)
    claude.write(home, claude.user(30, SAID[0]), claude.agent(90, troubles.CAUSE))
    lore.forget(f"session:{chats.SESSION}")
    repo.write(f"{HISTORY}/a.md", COPIES["no id or times"])
    assert lore.update().counts.sessions == 0
