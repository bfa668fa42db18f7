"""The box, Lessons and Time, against what git and the client say."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from support.accessibility import serious_findings
from support.chats import chat
from support.sessions import session_text

ZONE = "Pacific/Auckland"
WORDS = {"A": "added", "M": "changed", "D": "deleted", "R": "renamed"}
COOKIES = 'def save(response):\n    """Sets the cookie that holds the session."""\n'


def items(page, name, inside=""):
    return page.locator(f'[data-list="{name}"] > li {inside}')


def in_zone(page):
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": ZONE})


def local(time):
    moment = datetime.fromisoformat(time).astimezone(ZoneInfo(ZONE))
    return f"{moment:%Y-%m-%d %H:%M} UTC{moment.isoformat()[-6:]}"


def add_commits(repo, subjects):
    """An hour apart, from the start of 2024."""
    who = "committer Test <test@example.com>"
    script = "".join(
        f"commit refs/heads/main\n{who} {1704067200 + 3600 * n} +0000\ndata {len(text)}\n{text}\n"
        + ("" if n else f"from {repo.git('rev-parse', 'HEAD')}\n")
        for n, text in enumerate(subjects)
    )
    repo.git("fast-import", "--quiet", stdin=script.encode())


def test_code_comes_first_and_a_lead_is_never_shown_as_a_fix(repo, lore, page):
    repo.commit("Start", {"web/store.py": COOKIES})
    add_commits(repo, [f"session cookie {n}" if n % 3 else f"step {n}" for n in range(110)])
    lore.capture(text=session_text())
    lore.update()
    assert lore.search("session cookie").results[0].title == "save"
    page.visit("view=lessons")
    expect(items(page, "newest")).to_contain_text("Bind port zero")

    unrelated = "TypeError: the port of call is taken for a harbour master"
    known = lore.recall(unrelated)
    assert not known.results and "lesson" in [hit.kind for hit in known.leads]
    page.get_by_label("An error, a log").fill(unrelated)
    page.keyboard.press("Control+Enter")
    expect(page.locator("main")).to_contain_text("Nothing is known")
    expect(items(page, "leads", ".title")).to_have_text([hit.title for hit in known.leads])
    expect(page.locator(".leads")).to_contain_text("not believed to answer or fix it")
    expect(page.locator(".answers, .card, main .badge.good")).to_have_count(0)
    assert serious_findings(page) == []

    page.get_by_label("Search", exact=True).fill("session cookie")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("Enter")
    expect(page.locator("#results .hit .title").first).to_have_text("save")
    expect(page.locator("#results .hit .title").first).to_be_focused()
    page.get_by_label("Kind of result").select_option("commit")
    expect(items(page, "code")).to_have_count(0)
    page.get_by_role("button", name="Show more").click()
    commits = lore.search("session cookie", kind="commit", limit=20).results
    expect(items(page, "matches", ".title")).to_have_text([hit.title for hit in commits])

    # The error stands past the end of what an address holds.
    page.get_by_label("Kind of result").select_option("")
    log = "collecting ...\n" * 300 + "OSError: port 9191 is taken\n"
    page.get_by_label("Search", exact=True).fill(log)
    expect(page.locator(".answers")).to_contain_text(lore.recall(log).results[0].fix)
    assert serious_findings(page) == []
    page.reload()
    expect(page.locator("#results")).to_contain_text("only the first 4,000 characters")


def test_two_moments_differ_as_git_says_and_each_is_named(repo, lore, page):
    text = "".join(f"line {n}\n" for n in range(20))
    files = {"gone.txt": "gone\n", "old.txt": text, "kept.txt": "1\n"}
    first = repo.commit("Start", files, date="2023-12-01T10:00:00Z")
    add_commits(repo, [f"step {n}" for n in range(230)])
    for branch in ("stray", "side"):
        repo.git("switch", "-c", branch, first)
        side = repo.commit(f"On {branch}", {f"{branch}.txt": branch}, date="2023-12-05T10:00:00Z")
    repo.git("switch", "main")
    moved = {"gone.txt": None, "old.txt": None, "new.txt": f"{text}more\n", "kept.txt": "2\n"}
    moved[".specstory/history/a.md"] = chat("Why is vat flat?", "The zebra rule says so.")
    repo.commit("Tidy", moved, date="2024-03-01T10:00:00Z")
    repo.git("merge", "--no-edit", "side")
    lore.update()

    def expect_as_git(old, new):
        for name, revisions in (("added", f"{old}..{new}"), ("removed", f"{new}..{old}")):
            subjects = repo.git("log", "--format=%s", revisions).splitlines()
            expect(items(page, f"commit.{name}", ".title")).to_have_text(subjects)
        rows = (row.split("\t") for row in repo.git("diff", "--name-status", old, new).splitlines())
        said = [f"{WORDS[status[0]]} {' from '.join(paths[::-1])}" for status, *paths in rows]
        expect(items(page, "files")).to_have_text(said)

    def expect_named(name, revision, time=None):
        sha, made, subject = repo.git("log", "-1", "--format=%H|%cI|%s", revision).split("|")
        named = f"{local(time or made)} · at {sha[:10]} {subject}"
        expect(page.locator(f"output[for={name}]")).to_have_text(named)

    in_zone(page)
    page.visit("view=time&since=HEAD~14")
    expect(page.locator("#changes .more")).to_contain_text("10 of 15")
    page.get_by_role("button", name="Show more").press("Enter")
    expect_as_git("HEAD~14", "HEAD")
    assert serious_findings(page) == []
    page.get_by_role("link", name=".specstory/history/a.md").click()
    expect(page.locator("article.turn").last).to_contain_text("The zebra rule")
    page.go_back()
    page.get_by_role("link", name="gone.txt").click()
    expect(page.locator(".source")).to_contain_text("gone")

    # Neither is a stop of the slider: one is on a side branch, and old stops are far apart.
    page.visit(f"view=time&since={side}&t=HEAD~230")
    expect_as_git(side, "HEAD~230")
    expect_named("since", side)
    expect_named("t", "HEAD~230")
    page.get_by_role("slider", name="Since").press("Home")
    expect_named("since", first)

    # That day ends in Auckland while it is 11:00 in Greenwich.
    page.get_by_label("Show: date").focus()
    for digit in "01022024":
        page.keyboard.press(digit)
        expect(page.locator("#changes")).to_have_attribute("aria-busy", "false")
    end = "2024-01-02T23:59:59+13:00"
    then = repo.git("rev-list", "-1", "--first-parent", f"--before={end}", "HEAD")
    expect_named("t", then, end)
    expect(page.get_by_label("Show: date")).to_have_value("2024-01-02")
    total = repo.git("rev-list", "--count", f"{first}..{then}")
    expect(page.locator("#changes .more")).to_contain_text(f"10 of {total}")
    page.get_by_label("Show: date").fill("2020-01-01")
    expect(page.locator("output[for=t]")).to_contain_text("before the first commit")


def test_the_log_is_filtered_and_paged_and_leads_to_what_it_names(repo, lore, page):
    message = "Open the shop\n\n" + "Much to say. " * 400 + "The end."
    sha = repo.commit(message, {"shop.py": "x = 1\n"}, author="Ann <ann@example.com>")
    add_commits(repo, [f"step {n}" for n in range(40)])
    repo.write(".specstory/history/a.md", chat("Why is vat flat?", "The zebra rule says so."))
    lore.add("Flat VAT", observation="One rate")
    lore.update()

    def expect_events(events):
        assert events
        expect(page.locator("#matching")).to_contain_text(re.compile(rf"^{len(events)} event"))
        events.sort(key=lambda event: (datetime.fromisoformat(event.occurred), event.position))
        rows = [f"{event.position} {event.type}" for event in reversed(events)]
        expect(items(page, "events", "> button")).to_have_text(rows)

    page.visit("node=group:chats")
    expect(items(page, "members", ".badge")).to_have_text("private")

    def clear():
        page.get_by_role("link", name="Clear the filters").click()

    in_zone(page)
    page.visit("view=time&tab=Log")
    page.get_by_label("Event type").select_option("commit.seen")
    expect(page.locator("aside .more")).to_contain_text("30 of 41")
    page.get_by_role("button", name="Show more").click()
    expect_events(commits := lore.log(type="commit.seen").events)
    page.visit("view=time&tab=Log&log.type=commit.seen")
    expect(page.locator("aside .more")).to_contain_text("30 of 41")
    page.get_by_role("link", name="Go on from the next older").click()
    expect_events(commits[:11])
    clear()
    page.get_by_label("Event type").select_option("commit.seen")
    page.get_by_label("Last day").fill("2024-01-01")
    expect_events(lore.log(type="commit.seen", before="2024-01-01T23:59:59+13:00").events)
    clear()
    page.get_by_label("Entity's name").fill("flat vat")
    expect_events(lore.log(entity="Flat VAT").events)
    expect(items(page, "events", "a")).to_have_attribute("href", re.compile("entity%3Aflat.vat"))
    clear()
    page.get_by_label("Holds the text").fill("ZEBRA")
    expect_events([e for e in lore.log().events if "zebra" in json.dumps(e.body)])
    # No commit has that chat.
    expect(items(page, "events").last.locator(".badge")).to_have_text("private")
    items(page, "events", "a").last.click()
    expect(page.locator(".turn.cited")).to_contain_text("The zebra rule")
    page.go_back()
    clear()

    page.get_by_label("Author").fill("ann@")
    expect_events(lore.log(author="ann@").events)
    expect(items(page, "events", ".badge")).to_have_count(0)
    items(page, "events", "> button").press("Enter")
    page.get_by_role("button", name=re.compile("Show all .* characters")).click()
    body = page.locator(".events pre")
    expect(body).to_contain_text("The end.")
    expect(body.get_by_role("link")).to_have_text([f'"{sha}"', '"shop.py"'])
    assert serious_findings(page) == []
