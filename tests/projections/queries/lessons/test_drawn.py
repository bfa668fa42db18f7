"""Drawn lessons age, can be dismissed, and leave the open failures."""

import pytest

from loregraph.clients.present import markdown
from loregraph.clients.present.catalog import page_for
from loregraph.events.requests.knowledge import Add
from loregraph.events.requests.search import Recall
from loregraph.events.support.errors import LoregraphError
from support.agent_chats import Claude
from support.troubles import CAUSE, FILE, FIX, REPORT

TITLE = "Fix old invoices"
FIXING = f"{TITLE}\n\nThe export crashed on invoices from before 2020.\nUse the account's rate."


def test_a_lesson_and_an_entity_are_stale_once_their_files_have_moved_on(repo, lore):
    def is_stale():
        return lore.show(TITLE).entity.stale

    rows = "".join(f"row_{number} = 1\n" for number in range(20))
    repo.commit("base", {FILE: rows}, date="2026-01-01T00:00Z")
    repo.commit(FIXING, {FILE: f"{rows}a = 1\n"}, date="2026-01-02T00:00Z")
    repo.commit("Tidy", {FILE: f"{rows}a = 2\n"}, date="2026-01-05T00:00Z")
    repo.commit("Move", {FILE: None, "out.py": f"{rows}a = 2\n"}, date="2026-04-01T00:00Z")
    assert not is_stale()
    repo.commit("Rework", {"out.py": f"{rows}a = 3\n"}, date="2026-04-02T00:00Z")
    assert is_stale()
    repo.git("reset", "--hard", "HEAD~3")
    assert not is_stale()
    lore.add("Rates", observation="They are daily", about=FILE)
    repo.commit("Drop", {FILE: None}, date="2026-01-03T00:00Z")
    assert is_stale()
    page = page_for(Add(name="Rates"), lore.add("Rates", tag="x"))
    assert f"{FILE} is gone" in markdown.draw(page)


def test_a_lesson_is_shown_and_dismissed_by_id_or_title(repo, lore):
    repo.commit("base", {FILE: "a = 0\n"})
    repo.commit(FIXING, {FILE: "a = 1\n"})
    full = lore.show(TITLE).entity.fields["id"]
    answer = lore.recall("export crashed on invoices")
    assert full[:15] in markdown.draw(page_for(Recall(text="x"), answer))
    assert full[:15] in repo.cli("recall", "export crashed on invoices").stdout

    repo.commit(FIXING.replace("2020", "2010"), {FILE: "a = 2\n"})
    with pytest.raises(LoregraphError, match="names 2 lessons"):
        lore.forget(TITLE)
    with pytest.raises(LoregraphError, match="only whole"):
        lore.forget(full, observation="x")
    assert lore.forget(full[:15]).entity.forgotten
    assert lore.show(TITLE).entity.fields["id"] != full
    lore.forget(TITLE)
    with pytest.raises(LoregraphError, match="no entity"):
        lore.show(TITLE)


def test_deleted_tests_and_reverts_are_no_open_failures(repo, lore):
    def opened():
        return [hit.title for hit in lore.brief().results if hit.group == "open"]

    repo.commit("base", {"tests/test_cart.py": "a = 0\n", FILE: "a = 0\n"})
    repo.commit(FIXING, {FILE: "a = 1\n"})
    repo.git("revert", "--no-edit", "HEAD")
    repo.write("tests/test_draft.py", "c = 0\n")
    cases = (
        '<testcase classname="tests.test_cart.TestSum" name="a"><failure message="KeyError: a"/>'
        '</testcase><testcase classname="tests.test_draft" name="b"><failure message="KeyError: b">'
        "tests/test_draft.py:1: KeyError</failure></testcase>"
    )
    lore.capture(text=f"<testsuite>{cases}</testsuite>")
    assert len(opened()) == 2
    (repo.root / "tests/test_draft.py").unlink()
    assert ["test_cart" in title for title in opened()] == [True]
    repo.commit("Drop the cart", {"tests/test_cart.py": None})
    assert opened() == []


def test_a_jsonl_turn_is_cited_whole(home, repo, lore):
    line, chat = "currency = invoice.get('currency_code', account.default)", Claude(repo.root)
    repo.commit("base", {FILE: "a = 0\n"}, date="2026-02-01T00:00Z")
    edit = {"file_path": str(repo.root / FILE), "old_string": "a = 0", "new_string": line}
    file = chat.write(
        home,
        chat.user(1, f"{REPORT}\n\nFAILED tests/test_export.py::test_old"),
        chat.agent(2, f"Let me look.\n\n{CAUSE}"),
        chat.call(3, "1", "Edit", **edit),
        chat.result(4, "1", "ok"),
        chat.agent(5, FIX),
        chat.call(6, "2", "Bash", command="pytest"),
        chat.result(7, "2", "3 passed in 0.1s"),
    )
    repo.commit("Fall back", {FILE: f"{line}\n"}, date="2026-03-01T10:05:00Z")
    hits = lore.why(f"{FILE}:1").results
    [lesson] = [hit for hit in hits if hit.kind == "lesson"]
    assert (6, 7) in [item.lines for item in lesson.evidence]
    cited = {item.lines for hit in hits for item in hit.evidence if item.path == str(file)}
    assert cited == {(1, 1), (2, 2), (3, 4), (5, 5), (6, 7)}
