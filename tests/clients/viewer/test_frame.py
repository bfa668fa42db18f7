"""What all views share: following the repository, outages, the keyboard; and the Workflow view."""

import contextlib
import itertools
import re

from playwright.sync_api import expect

from support.accessibility import serious_findings
from support.browsing import ANSWERED, LAPTOP, fetch
from support.chats import chat
from support.histories import decide
from support.sessions import session_text

SHOP = {
    "shop/cart.py": "from shop.tax import vat\ndef total(price):\n    return price + vat(price)\n",
    "shop/tax.py": "def vat(price):\n    return price * 0.2\n",
}
REASONS = {
    "Redis": "We chose it instead of memcached, because {} must survive a restart, and the "
    "nightly billing export reads expired keys through replicas in another region.",
    "SQLite": "We decided against flat files, since two writers corrupted the {}.",
}


def test_a_stopped_daemon_stays_stopped_until_the_page_is_told_to_start_it(repo, lore, page):
    repo.commit("Open the shop", SHOP)
    page.visit("node=new:")
    page.get_by_label("Name").fill("VAT")
    expect(page.locator("#link")).to_have_text("Live")
    lore.daemon("stop")
    expect(page.locator(".outage")).to_contain_text("The daemon is stopped")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("aside [role=alert]")).to_have_text("The daemon is stopped.")
    for act in (page.get_by_role("link", name="Workflow").click, page.reload):
        act()
        expect(page.locator(".workflow [role=alert]")).to_have_text("The daemon is stopped.")
    assert not lore.daemon("status").running

    page.get_by_role("button", name="Start the daemon").click()
    expect(page.locator("main")).to_contain_text("No run yet")
    expect(page.locator(".outage")).to_have_count(0)
    assert lore.daemon("status").running

    # A save is in no event, and neither is its undoing.
    repo.write("shop/tax.py", "RATE = 1\n")
    expect(page.locator(".branch")).to_contain_text("edited")
    repo.write("shop/tax.py", SHOP["shop/tax.py"])
    expect(page.locator(".branch")).not_to_contain_text("edited")


def test_a_page_that_lost_its_server_goes_on_from_the_same_place(repo, lore, viewer, browser):
    repo.commit("Open the shop", SHOP)
    # The usual page would fail the test for its refused connections.
    with contextlib.closing(browser.new_page(viewport=LAPTOP)) as page:
        page.goto(f"{viewer.url}#view=workflow&step=persistence")
        expect(page.locator("aside h2")).to_have_text("Persistence")
        viewer.close()
        expect(page.locator(".outage")).to_contain_text("Run loregraph view again")
        expect(page.locator("aside h2")).to_have_text("Persistence")
        with contextlib.closing(lore.view(port=viewer.port)) as again:
            page.get_by_label("New address").fill("http://example.com/?token=x")
            page.keyboard.press("Enter")
            expect(page.locator(".outage")).to_contain_text("not such an address")
            page.get_by_label("New address").fill(again.url)
            page.keyboard.press("Enter")
            expect(page.locator("#link")).to_have_text("Live")
            expect(page.locator("aside h2")).to_have_text("Persistence")
            assert page.url.startswith(again.url)
            assert page.goto(viewer.url).status == 401
            expect(page.locator("body")).to_have_text(re.compile("^Open the address"))


def test_a_finished_run_links_all_its_entities_and_documents(repo, lore, viewer, page):
    things = "pears nails boats lamps coats drums kites maps ropes tents vases wigs"
    for thing, (store, reason) in itertools.product(things.split(), REASONS.items()):
        decide(repo, f"Use {store} for {thing}\n\n{reason.format(thing)}", f"{thing}/{store}.py")
    updated = lore.update()
    names = [entity["entity_name"] for entity in fetch(viewer.url, "/api/entities")[1]["entities"]]
    documents = [path for path in updated.run.paths if path.endswith(".md")]
    assert len(names) > 20 and documents
    page.visit("view=workflow")
    created, written = (page.locator(f"[data-list={name}] a") for name in ("created", "documents"))
    expect(created).to_have_count(len(names))
    assert sorted(created.all_inner_texts()) == sorted(names)
    expect(written).to_have_count(len(documents))
    name = written.last.inner_text()
    written.last.press("Enter")
    expect(page.locator(".markdown").first).to_be_visible()
    expect(page.locator("aside h2").first).to_have_text(name)


def test_every_view_works_by_keyboard_and_passes_axe(repo, lore, page):
    repo.commit("Open the shop", SHOP | {f"docs/page{n}.md": f"# Page {n}\n" for n in range(30)})
    sha = decide(repo)
    repo.write(".specstory/history/a.md", chat("Why is vat flat?", "The zebra rule says so."))
    lore.capture(text=session_text())
    lore.add("VAT", observation="One rate", about="shop/tax.py", private=True)
    lore.update()
    repo.write("shop/tax.py", "def vat(price):\n    return price * 0.25\n")
    page.set_viewport_size({"width": 800, "height": 700})
    page.visit()

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("aside")).to_be_focused()
    layer = page.locator("[data-list=layers] a", has_text="Doc")
    layer.press("Enter")
    page.get_by_role("button", name="Show more").press("Enter")
    members = page.locator("[data-list=members] a")
    expect(members).to_have_count(len(repo.git("ls-files", "docs").split()))
    expect(members.nth(25)).to_be_focused()
    page.keyboard.press("Escape")
    expect(layer).to_be_focused()

    page.visit("node=entity:vat")
    page.get_by_role("tab").first.press("ArrowLeft")
    expect(page.get_by_role("tab").last).to_be_focused()
    expect(page.get_by_role("tab").last).to_have_attribute("aria-selected", "true")

    views = [link.get_attribute("href")[1:] for link in page.locator("header nav a").all()]
    panels = (
        "entity:vat",
        "file:shop/tax.py",
        f"commit:{sha}",
        "chat:.specstory/history/a.md",
        "new:",
    )
    found = []
    for place in (*views, "q=vat", *(f"node={node}" for node in panels)):
        page.visit(place)
        page.evaluate(ANSWERED)
        assert page.evaluate("document.documentElement.scrollWidth") <= 800, place
        found += (f"#{place} {finding}" for finding in serious_findings(page))
    assert not found, "\n".join(found)
