"""A chat that both its agent and SpecStory saved, and prompts that were queued."""

import re

import pytest

from loregraph.daemon.formats.chats.jsonl.parser import parse
from support import chats, troubles
from support.agent_chats import Claude, lines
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


CLAUDE = Claude("/shop")


def queue(operation, **fields):
    return CLAUDE.record("queue-operation", 3, operation=operation, **fields)


TYPED = queue("enqueue", content="mind the okapi")
ATTACHED = {"type": "queued_command", "prompt": "mind the okapi"}


@pytest.mark.parametrize(
    ("during", "after", "times"),
    [
        ([TYPED], [queue("remove")], 1),
        ([TYPED], [], 1),
        ([TYPED, TYPED], [queue("remove"), queue("remove")], 2),
        ([TYPED], [queue("remove"), CLAUDE.record("attachment", 5, attachment=ATTACHED)], 1),
        ([TYPED], [queue("dequeue"), CLAUDE.user(5, "mind the okapi")], 1),
        ([TYPED], [queue("popAll", content="mind the okapi")], 0),
    ],
)
def test_a_queued_prompt_is_read_once_however_it_is_delivered(during, after, times):
    opening = [CLAUDE.user(1, "go"), CLAUDE.call(2, "a", "Bash", command="make")]
    records = [*opening, *during, CLAUDE.result(4, "a", "made"), *after, CLAUDE.agent(6, "done")]
    whole = parse(lines(*records).encode(), "claude").turns
    asked = [said.event.blocks[0].text for said in whole if said.event.role == "user"]
    assert asked == ["go", *["mind the okapi"] * times]
    assert [block.kind for block in whole[1].event.blocks] == ["call", "output"]
    for count in range(1, len(records)):
        mark = parse(lines(*records[:count]).encode(), "claude").bookmark
        resumed = parse(lines(*records).encode(), "claude", mark)
        assert [s.event for s in resumed.turns] == [s.event for s in whole[resumed.skipped :]]


def test_a_forgotten_chat_does_not_return_as_a_copy_with_no_id(home, repo, lore):
    claude = Claude(repo.root)
    claude.write(home, claude.user(30, SAID[0]), claude.agent(90, troubles.CAUSE))
    lore.forget(f"session:{chats.SESSION}")
    repo.write(f"{HISTORY}/a.md", COPIES["no id or times"])
    assert lore.update().counts.sessions == 0
