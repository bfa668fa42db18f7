import os
import re
import threading
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from support import records
from support.browsing import (
    click_node,
    fetch,
    mark_of,
    token_of,
    wait_for_node,
)
from support.chats import chat
from support.histories import decide
from support.llm import Http, LlmServer
from support.organisations import company_repo
from support.sessions import session_text
from support.studies import said as stated
from support.studies import teach
from support.teams import CHANGES, published
from support.watching import wait_until

MARKUP = '</script><img src=x onerror="window.struck=1">'
SHOP = {
    "shop/cart.py": "from shop.tax import vat\ndef total(price):\n    return price + vat(price)\n",
    "shop/tax.py": "def vat(price):\n    return price * 0.2\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_total():\n    total(1)\n",
}


def test_an_empty_repository_says_what_to_do_and_then_fills_with_no_reload(repo, lore, page):
    page.visit()
    expect(page.locator(".overlay")).to_contain_text("Commit a file")
    for view, said in (
        ("2", "No history yet"),
        ("3", "Nothing has changed"),
        ("4", "Nothing recurs"),
        ("5", "No run yet"),
    ):
        page.keyboard.press(view)
        expect(page.locator("main")).to_contain_text(said)
    page.keyboard.press("1")
    page.evaluate("window.loaded = 'once'")
    sha = repo.commit("Open the shop", SHOP)
    wait_for_node(page, f"commit:{sha}")
    expect(page.locator("aside")).to_contain_text("Open the shop")

    lore.daemon("stop")
    sha = repo.commit("Close the shop")
    lore.daemon("start")
    wait_for_node(page, f"commit:{sha}")
    expect(page.locator("#link")).to_have_text("Live")
    assert page.evaluate("window.loaded") == "once"


def test_the_graph_expands_filters_searches_and_leads_to_source_and_chat(repo, lore, page):
    repo.commit("Open the shop", SHOP)
    talk = [f"Step {n} is done." for n in range(40)]
    repo.write(
        ".specstory/history/a.md", chat(*talk, "Why is vat flat?", "The zebra rule says so.")
    )
    lore.update()
    page.visit()
    click_node(page, "file:shop/tax.py")
    wait_for_node(page, "symbol:shop/tax.py:vat")
    expect(page.locator(".source .who").first).to_contain_text("Test")
    page.get_by_label("Why line 2?").click()
    expect(page.locator(".why")).to_contain_text("Open the shop")
    page.get_by_role("tab", name="Links").click()
    expect(page.locator("aside")).to_contain_text("cart.py")

    page.reload()
    expect(page.locator("aside")).to_contain_text("Imported by")
    page.go_back()
    expect(page.locator(".line.cited")).to_contain_text("0.2")
    wait_for_node(page, "symbol:shop/tax.py:vat")
    page.keyboard.press("Escape")
    page.get_by_label("layer", exact=True).select_option("Tests")
    wait_for_node(page, "file:shop/tax.py", present=False)
    page.get_by_label("layer", exact=True).select_option("")
    page.get_by_role("button", name="Take the tour").click()
    expect(page.locator("aside")).to_contain_text("Tour, step 1")

    page.keyboard.press("/")
    page.keyboard.type("zebra")
    page.locator(".hit", has_text="The zebra rule").click()
    expect(page.locator(".turn.cited").last).to_contain_text("The zebra rule")
    expect(page.locator(".turn.cited").last).to_be_in_viewport()
    page.get_by_role("button", name="Dark").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_knowledge_is_added_corrected_shared_and_forgotten_in_place(repo, lore, page):
    repo.commit("Open the shop", SHOP)
    page.visit()
    page.get_by_role("button", name="Add knowledge").click()
    page.get_by_label("Name").fill("Flat VAT")
    page.get_by_label("New observation").fill("One rate for all")
    page.get_by_label("About").fill("shop/tax.py")
    page.get_by_label("Keep it private").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Correct").click()
    page.get_by_label("empty it to remove it").fill("One rate, but for books")
    page.get_by_label("About").fill("../elsewhere.py")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("outside this checkout")
    assert lore.show("Flat VAT").entity.observations == ["One rate for all"]
    page.get_by_label("About").fill("shop/tax.py")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".observations")).to_have_text("One rate, but for books")
    assert lore.show("Flat VAT").entity.private
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Yes, share").click()
    expect(page.locator("aside")).to_contain_text("to share it")
    entity = lore.show("Flat VAT").entity
    assert (entity.private, entity.about, entity.type) == (False, ["shop/tax.py"], "Decision")
    page.get_by_role("tab", name="History").click()
    expect(page.locator("aside")).to_contain_text("One rate for all")
    page.get_by_label("significance", exact=True).select_option("8")
    wait_for_node(page, "entity:flat vat", present=False)
    page.get_by_role("button", name="Dismiss").click()
    page.get_by_role("button", name="Yes, dismiss").click()
    expect(page.locator("aside")).to_contain_text("Overview")
    assert lore.status().counts.entities == 0


def correct(page, name):
    page.visit(f"node=entity:{name}")
    page.get_by_role("button", name="Correct").click()


def save(page):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Correct")).to_be_visible()


def test_a_correction_is_one_write_of_only_what_the_person_changed(repo, lore, page):
    repo.commit("Open the shop", SHOP)
    said, tags = ["One rate", "Set in 2020"], ["old", "net, gross"]
    lore.add("VAT", type="Note", significance=3, observation=said, tag=tags, about="shop/tax.py")
    correct(page, "vat")
    page.get_by_label("empty it to remove it").first.fill("Two rates")
    page.get_by_label("New observation").fill("Mine")
    page.get_by_label("Tags").fill("new, net, gross")
    places = ["shop/tax.py", "shop/cart.py"]
    lore.add("VAT", observation=["Books are free", "So is bread"], tag=[*tags, "cli"], about=places)
    lore.add("VAT", type="Decision", significance=9)
    lore.forget("VAT", observation="Set in 2020")
    expect(page.locator("aside")).to_contain_text("significance 9")
    files = set(os.listdir(repo.root / CHANGES))
    save(page)
    entity = lore.show("VAT").entity
    assert entity.observations == ["Two rates", "Books are free", "So is bread", "Mine"]
    assert (entity.type, entity.significance, entity.about) == ("Decision", 9, places)
    assert entity.tags == ["net, gross", "cli", "new"]
    (file,) = set(os.listdir(repo.root / CHANGES)) - files
    expect(page.locator("aside")).to_contain_text(file)

    page.get_by_role("button", name="Correct").click()
    save(page)
    assert set(os.listdir(repo.root / CHANGES)) == {*files, file}


def test_a_double_click_or_a_second_try_after_a_lost_reply_writes_once(repo, lore, page):
    def writes():
        return len(lore.log(type="changes.kept").events)

    def lose_the_reply(route):
        route.fetch()
        route.fulfill(body="")

    repo.commit("Open the shop", SHOP)
    page.visit("node=new:")
    page.get_by_label("Name").fill("VAT")
    page.get_by_label("Keep it private").check()
    page.get_by_role("button", name="Save").dblclick()
    page.get_by_role("button", name="Share").dblclick()
    page.get_by_role("button", name="Yes, share").dblclick()
    expect(page.locator("aside")).to_contain_text("to share it")
    assert writes() == 2

    page.get_by_role("button", name="Correct").click()
    page.get_by_label("New observation").fill("One rate")
    page.route("**/api/correct", lose_the_reply, times=1)
    page.locator("form.fields").evaluate("(form) => (form.requestSubmit(), form.requestSubmit())")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    save(page)
    expect(page.locator("aside")).to_contain_text(
        lore.log(type="changes.kept").events[-1].body["file"]
    )
    assert writes() == 3

    page.visit("node=new:")
    page.get_by_label("Name").fill("vat")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("That name is taken")
    assert writes() == 3


def test_what_is_private_is_marked_and_no_correction_publishes_it(repo, lore, page):
    repo.commit("Open the shop", SHOP)
    lore.add("VAT", observation="One rate", tag="tax", about="shop/tax.py")
    hushed = {"tag": ["tax", "hush-tag"], "about": ["shop/tax.py", "hush.py"], "type": "Hush"}
    lore.add("VAT", observation=["hush one", "hush two"], private=True, **hushed)
    correct(page, "vat")
    page.get_by_label("empty it to remove it").nth(1).fill("hush one, reworded")
    page.get_by_label("New observation").fill("Books are free")
    page.get_by_role("textbox", name="Type").fill("Hushed")
    page.get_by_label("Tags").fill("tax, hush-tag, law")
    page.get_by_label("About").fill("shop/tax.py, hush.py, shop/crat.py")
    save(page)
    lore.export()
    assert "hush" not in published(repo).lower()
    assert all(text in published(repo) for text in ("Books are free", '"law"', "shop/crat.py"))
    marked = page.locator(".observations li", has=page.locator(".badge", has_text="private"))
    expect(marked).to_have_text([re.compile("hush one, reworded"), re.compile("hush two")])
    expect(page.locator("aside .notice", has_text="shop/crat.py")).to_contain_text("shop/cart.py")
    page.visit("q=reworded")
    expect(page.locator(".hit", has_text="reworded").locator(".badge")).to_have_text("private")


def test_the_browsers_command_line_has_no_token_and_works_once(viewer, page, tmp_path, monkeypatch):
    (program := tmp_path / "browse").write_text(
        '#!/bin/sh\necho "$1" >"$0.1" && mv "$0.1" "$0.url"'
    )
    program.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(program))
    viewer.open_browser()
    wait_until((given := tmp_path / "browse.url").exists)
    url = given.read_text().strip()
    assert token_of(viewer.url) not in url
    page.goto(url)
    expect(page.locator("#link")).to_have_text("Live")
    assert fetch(viewer.url, f"/?{url.partition('?')[2]}", token=False)[0] == 401


def test_time_impact_and_lessons(repo, lore, page):
    repo.commit("Open the shop", SHOP, date="2024-01-01T10:00:00Z")
    repo.commit("Add coupons", {"shop/coupon.py": "RATE = 1\n"}, date="2025-01-01T10:00:00Z")
    lore.capture(text=session_text())
    page.visit("view=time")
    assert mark_of(page, "file:shop/coupon.py") == "good"
    expect(page.locator("aside")).to_contain_text(re.compile("coupon.py.*Add coupons"))
    page.get_by_role("slider", name="Show").press("Home")
    wait_for_node(page, "file:shop/coupon.py", present=False)
    wait_for_node(page, "file:shop/tax.py")
    page.get_by_role("tab", name="Log").click()
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("#chain")).to_contain_text("chain holds")
    expect(page.locator(".events")).to_contain_text("commit.seen")

    page.get_by_role("link", name="Impact").click()
    expect(page.locator("aside")).to_contain_text("Nothing has changed")
    repo.write("shop/tax.py", "def vat(price):\n    return price * 0.25\n")
    assert (mark_of(page, "file:shop/tax.py"), mark_of(page, "file:shop/cart.py")) == (
        "bad",
        "fair",
    )

    page.get_by_role("link", name="Lessons").click()
    for error, said in (
        ("OSError: port 9191 is taken", "100% success"),
        ("KeyError: 'ink'", "Nothing is known"),
    ):
        page.get_by_label("An error, a log").fill(error)
        page.get_by_role("button", name="Recall").click()
        expect(page.locator("main")).to_contain_text(said)
    page.go_back()
    expect(page.locator(".lesson")).to_contain_text("Bind port zero")


def test_a_run_is_seen_live(repo, personal_settings, page):
    repo.commit("Start", SHOP)
    decide(repo)
    may_answer = threading.Event()
    refusal = Http(401, {"error": {"message": "Invalid API Key"}})
    with LlmServer(lambda _: may_answer.wait(120) and refusal) as server:
        personal_settings.write_text(server.settings())
        page.visit("view=workflow")
        page.get_by_role("button", name="Run", exact=True).click()
        step = "[data-step={}]".format
        expect(page.locator(step("semantic_analysis"))).to_have_class(re.compile("running"))
        expect(page.locator(step("git_history"))).to_have_class(re.compile("done"))
        expect(page.locator(step("persistence"))).to_have_class(re.compile("waiting"))
        may_answer.set()
        expect(page.locator("#run-state")).to_have_text("escalated")
    expect(page.locator(step("git_history"))).to_contain_text("proceed")
    expect(page.locator(f"{step('content_validation')} .bar")).to_have_class("bar good")
    expect(page.locator("aside")).to_contain_text("Decision")
    page.locator(step("semantic_analysis")).press("Enter")
    expect(page.locator("aside")).to_contain_text("escalate")


def test_markup_is_shown_as_text(repo, lore, page):
    path = "<img src=x onerror=window.struck=1>.py"
    sha = repo.commit(f"Mend {MARKUP}", {path: f"# {MARKUP}\nx = 1\n"})
    repo.write(".specstory/history/a.md", chat(f"Mend {MARKUP}", MARKUP))
    insight = f"{MARKUP}\n\n[link](javascript:window.struck=1) ![i](http://example.com/i.png)"
    lore.add(MARKUP, type=MARKUP, observation=MARKUP, insight=insight)
    lore.capture(text=session_text(context={"initial_failures": [f"OSError: bad {MARKUP}"]}))
    lore.update()
    views = {
        "": MARKUP,
        "q=mend": MARKUP,
        f"node=commit:{sha}": MARKUP,
        f"node=file:{path}": path,
        "node=chat:.specstory/history/a.md": MARKUP,
        "view=time&tab=Log": MARKUP,
        f"view=lessons&error=OSError: bad {MARKUP}": "Bind port zero",
        f"node=entity:{MARKUP.lower()}": MARKUP,
    }
    for fragment, said in views.items():
        page.visit(fragment)
        expect(page.locator("main")).to_contain_text(said)
        assert page.locator("img, main script").count() == 0
    page.get_by_role("tab", name="Insight").click()
    expect(page.locator(".markdown")).to_contain_text(MARKUP)
    assert page.locator("img, a[href^=javascript]").count() == 0


def test_a_huge_graph_opens_bounded_and_takes_input(repo, lore, page):
    code = "".join(f"def step_{n}(): pass\n" for n in range(100))
    repo.commit("Start", {f"part{n % 30}/unit_{n}.py": f"# {n}\n{code}" for n in range(210)})
    lore.update()
    page.visit()
    wait_for_node(page, "file:part1/unit_1.py")
    assert int(page.locator("#graph").get_attribute("data-nodes")) < 600
    page.get_by_role("button", name="Expand all").click()
    expect(page.locator("#shown")).to_have_text("20,000 nodes, the most it shows")
    page.keyboard.press("/")
    page.keyboard.type("unit_7")
    expect(page.locator("aside")).to_contain_text("unit_7.py")


def test_the_whole_organisation_is_asked_and_its_hits_do_not_open_here(
    nats, serve, repo, lore, page, tmp_path
):
    repo.commit("Begin the site")
    lore.org("join", nats.url)
    serve(company_repo(tmp_path, "acme/shop", "Pin the resolver"))
    page.visit("q=begin&kind=commit")
    page.get_by_label("Whole organisation").check()
    theirs = page.locator(".hit", has_text="git.example/acme/shop")
    expect(theirs).to_contain_text("Begin acme/shop")
    expect(page.locator(".hit .title[href]")).to_contain_text("Begin the site")
    expect(theirs.locator("[href]")).to_have_count(0)
    page.visit(f"view=lessons&org=1&error={quote(records.ERROR)}")
    expect(page.locator(".lesson", has_text="acme/shop")).to_contain_text("Pin the resolver")
    expect(page.locator(".lesson a")).to_have_count(0)


def test_a_chat_that_is_gone_opens_and_an_unread_change_is_named(repo, lore, page):
    repo.commit("Open the shop", {**SHOP, "big.py": "x = 1\n" * 200_000})
    repo.write(".specstory/history/a.md", chat("Why is vat flat?", "The zebra rule says so."))
    lore.update()
    repo.git("clean", "-xfd")
    repo.write("big.py", "y = 2\n", "a")
    lore.update()
    page.visit("q=zebra")
    page.locator(".hit", has_text="file gone").first.click()
    expect(page.locator(".turn.cited").last).to_contain_text("The zebra rule says so.")
    page.visit("view=impact")
    expect(page.locator("[data-list='impact.unread']")).to_contain_text(
        re.compile("big.py.*larger than 1 MB")
    )


@pytest.fixture
def rule(repo):
    repo.commit("Open the shop", SHOP)
    teach(repo, {1: [stated("Use British spelling")], 2: [stated("Use US English everywhere")]})


def test_a_superseded_rule_is_found_and_opened(rule, page):
    page.visit("q=british&kind=rule")
    page.locator(".hit", has_text="superseded").locator(".title").click()
    expect(page.locator("aside.details")).to_contain_text("Rule: Use British spelling")
    expect(page.locator("aside.details")).to_contain_text("superseded by a later rule")
