"""The Memory view, and the panels of entities and chats."""

import contextlib
import json

import pytest
from playwright.sync_api import expect

from support import chats
from support.accessibility import serious_findings
from support.studies import id_of, lesson, said, teach
from support.teams import published

SLOW = lesson("slow", "The list is slow", "Index it in due.py", written=("shop/due.py",))
BLANK = lesson("blank", "The page is blank", "Clear the cache", outcome="failed")
RULE = said("Use British spelling")


@pytest.fixture
def taught(repo):
    repo.commit("Open the shop", {"shop/due.py": "DUE = 1\n"})
    teach(repo, {1: [SLOW], 2: [BLANK], 3: [RULE]})


def expect_cards(page, answer):
    script = (
        """(ids) => [...document.querySelectorAll(".card")].map((c) => c.dataset.id) + "" === ids"""
    )
    page.wait_for_function(script, arg=",".join(hit.id for hit in answer.results))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).press("Enter")


def test_memory_is_browsed_and_tended_and_opens_on_what_is_new(taught, repo, lore, page, tmp_path):
    def card(event):
        return page.locator(f'.card[data-id="{id_of(event)}"]')

    page.visit("view=memory")
    expect_cards(page, lore.list())
    page.get_by_label("Outcome").select_option("failed")
    expect_cards(page, lore.list(outcome="failed"))
    page.go_back()
    page.get_by_label("File or folder").fill("shop")
    expect_cards(page, lore.list(file="shop"))
    page.get_by_role("link", name="Clear filters").click()
    page.get_by_label("Kind").select_option("lesson")
    page.get_by_label("From").fill("2026-03-02")
    page.reload()
    expect_cards(page, lore.list(kind="lesson", since="2026-03-02"))
    page.get_by_role("link", name="Clear filters").click()

    expect(card(SLOW).locator(".badge.private")).to_be_visible()
    expect(card(SLOW).locator("dt", has_text="Fix")).to_have_count(1)
    expect(card(BLANK).locator("dt", has_text="Tried")).to_have_count(1)
    card(SLOW).locator(".cite").first.click()
    expect(page.locator(".turn.cited")).to_contain_text(SLOW.fix)
    press(card(SLOW), "Confirm")
    expect(card(SLOW)).to_contain_text("confirmed")
    assert lore.show(id_of(SLOW)).entity.confirmed
    press(card(RULE), "Correct")
    card(RULE).get_by_label("empty it").fill("Rule: Write colour")
    press(card(SLOW), "Share")
    expect(card(SLOW).locator(".publication")).to_contain_text(f"Fix: {SLOW.fix}")
    assert serious_findings(page) == []
    assert SLOW.fix not in published(repo)
    press(card(SLOW), "Yes, share")
    expect(card(SLOW)).to_contain_text("to share it")
    assert SLOW.fix in published(repo)
    press(card(RULE), "Save")
    expect(card(RULE).locator("h4")).to_have_text("Write colour")
    press(card(BLANK), "Dismiss")
    press(card(BLANK), "Yes, dismiss")
    expect(card(BLANK)).to_have_count(0)
    assert [hit.id for hit in lore.list(kind="lesson").results] == [id_of(SLOW)]

    page.goto("about:blank")
    left = lore.list().position
    old = {"entityType": "Decision", "metadata": {"last_updated": "2020-01-01T00:00:00Z"}}
    entities = [{"name": f"Old {n}", **old} for n in range(3)]
    (file := tmp_path / "old.json").write_text(json.dumps({"entities": entities, "relations": []}))
    lore.import_(file)
    with contextlib.closing(lore.view(port=0)) as other, page.context.browser.new_page() as later:
        later.goto(f"{other.url}#view=memory")
        expect(later.locator("#memory-total")).to_have_text("3 new since your last visit")
        later.reload()
        expect_cards(later, lore.list(new_since=left))
        later.get_by_role("link", name="Show everything").click()
        expect_cards(later, lore.list())
        expect(later.locator(".badge", has_text="new")).to_have_count(3)


def test_a_draft_and_a_tab_stay_and_nothing_is_cut(repo, lore, page, tmp_path):
    repo.commit("Open the shop", {"a.py": "x = 1\n"})
    output = "row\n" * 1000 + "the last row"
    talk = ["Run it", chats.shell("make", output), *(f"Step {n}" for n in range(40))]
    repo.write(".specstory/history/a.md", chats.chat(*talk))
    long = "Long " * 200 + "at last"
    lore.add("VAT", observation=[long, "Second"])
    for n in range(11):
        lore.add("VAT", tag=f"tag{n}")
    page.visit("view=memory&memory.kind=rule&node=entity:vat")
    panel = page.locator("aside")
    press(panel, "Correct")
    panel.get_by_label("empty it").first.fill("First")
    page.get_by_role("button", name="Close").click()
    lore.add("VAT", observation="Third")
    page.go_back()
    expect(panel.locator(".observations")).to_contain_text("Third")
    page.reload()
    expect(panel.get_by_label("empty it").first).to_have_value("First")
    press(panel, "Save")
    expect(panel.locator(".observations li")).to_have_text(["First", "Second", "Third"])
    assert lore.show("VAT").entity.observations == ["First", "Second", "Third"]

    page.get_by_role("tab", name="History").click()
    page.reload()
    edits = {write.position for write in lore.history("VAT").writes}
    expect(panel.locator(".more")).to_contain_text(f"10 of {len(edits)}")
    press(panel, "Show more")
    expect(panel.locator("[data-list=history] > li")).to_have_count(len(edits))
    panel.get_by_role("button", name="characters").last.click()
    expect(panel).to_contain_text(long)
    page.go_back()
    expect(page.get_by_role("tab", name="Details")).to_have_attribute("aria-selected", "true")

    page.visit("view=memory&memory.kind=chat&node=chat:.specstory/history/a.md")
    press(panel, "Show all later")
    expect(panel.locator("article.turn")).to_have_count(len(talk))
    panel.locator("details", has_text="Show the other").locator("summary").click()
    panel.get_by_role("button", name="Show the other").click()
    expect(panel).to_contain_text("the last row")

    entities = [{"name": f"Note {n}", "entityType": "Note"} for n in range(1001)]
    (file := tmp_path / "many.json").write_text(json.dumps({"entities": entities, "relations": []}))
    lore.import_(file)
    everything = lore.list(limit=2000)
    page.visit("view=memory&memory.show=all")
    expect(page.locator(".more")).to_contain_text("20 of 1,003")
    press(page, "Show all")
    expect_cards(page, everything)
