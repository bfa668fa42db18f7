"""The code and commit panels and the Impact view, against git and the Python client."""

import re
from urllib.parse import parse_qs

from playwright.sync_api import expect

from support.accessibility import serious_findings
from support.agent_chats import Claude
from support.browsing import fetch

ERROR = "KeyError: 'ledger_currency'"
BROKEN = "    currency = settings['ledger_currency']"
MENDED = "    currency = settings.get('ledger_currency', 'EUR')"
CAUSE = "The problem is that `total` reads `ledger_currency`, but old tenants do not have it."
LABEL = "def label(invoice):\n    return invoice.customer\n"
CREDITS = """(rows) => rows.map((row) =>
    row.querySelector(".who").getAttribute("href") ?? row.querySelector(".who").textContent)"""


def billing(line):
    return f"def total(settings):\n{line}\n    return currency\n\n\n{LABEL}"


def listed(page, name):
    return page.locator(f"[data-list='{name}'] > li")


def credits_on(page):
    """Each line's commit, or zeros as git has it. A run names its commit once."""
    found = []
    for who in page.locator(".line").evaluate_all(CREDITS):
        named = parse_qs(who[1:]).get("node", ["0" * 40])[0].removeprefix("commit:")
        found.append(named if who else found[-1])
    return found


def blame_by_git(repo, path):
    return re.findall(r"^([0-9a-f]{40}) \d", repo.git("blame", "--porcelain", path), re.MULTILINE)


def hold(page, op, having="path"):
    """Keeps back the requests with that argument, until what it returns is called."""
    held, is_holding = [], [True]

    def decide(route):
        if is_holding and having in route.request.post_data_json:
            held.append(route)
        else:
            route.continue_()

    def release():
        is_holding.clear()
        for route in held:
            route.continue_()

    page.route(f"**/api/{op}", decide)
    return release


def test_a_symbols_source_blame_and_history_follow_a_save_and_a_commit(repo, viewer, page):
    wide = f"WIDE = '{'x' * 3000}end'\n" + "".join(f"N{n} = {n}\n" for n in range(1300))
    repo.commit("Add billing", {"billing.py": billing(BROKEN)}, author="Ann <ann@example.com>")
    repo.commit("Mend the total", {"billing.py": billing(MENDED), "wide.py": wide})
    release = hold(page, "explain")
    page.visit("node=symbol:billing.py:label")
    cited = page.locator(".line.cited code")
    expect(cited).to_have_text(LABEL.splitlines())
    release()
    expect(page.locator(".owners")).to_have_text("Mostly by Ann (1 commit)")
    expect(page.locator("a.who").first).to_be_visible()
    assert credits_on(page) == blame_by_git(repo, "billing.py")

    release = hold(page, "source", having="authors")
    repo.write("billing.py", f"def first():\n    pass\n\n\n{billing(MENDED)}")
    expect(page.locator(".line code").first).to_have_text("def first():")
    expect(cited).to_have_text(LABEL.splitlines())
    assert page.locator("a.who").count() == 0
    release()
    expect(page.locator(".who").first).to_have_text("not committed")
    assert credits_on(page) == blame_by_git(repo, "billing.py")
    repo.git("commit", "-am", "Put one first")
    expect(page.locator(".who").first).to_have_attribute("title", re.compile("Put one first"))
    assert credits_on(page) == blame_by_git(repo, "billing.py")
    assert serious_findings(page) == []

    history = listed(page, "code.history")
    page.get_by_role("tab", name="History").click()
    expect(history).to_have_text([re.compile("Add billing")])
    page.get_by_role("tab", name="Links").click()
    page.go_back()
    page.reload()
    expect(history).to_have_count(1)
    page.visit("node=file:billing.py&panel=Links")
    expect(listed(page, "code.children")).to_have_count(3)
    page.get_by_role("tab", name="Source").click()
    expect(page.locator("a.who").first).to_be_visible()
    page.get_by_label("Why line 1?").focus()
    for key in ("ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("aside h2")).to_have_text("Put one first")

    page.visit("node=file:wide.py")
    page.get_by_role("button", name=re.compile("Show all .* characters")).click()
    expect(page.locator(".line code").first).to_contain_text("xend'")
    page.get_by_role("button", name="Show the whole file").click()
    expect(page.locator(".line")).to_have_count(wide.count("\n"))
    gone = fetch(viewer.url, "/api/source?path=billing.py:gone")[1]
    assert (gone["symbol"], len(gone["notes"])) == (None, 1)


def test_a_commit_is_whole_and_a_review_reaches_every_caller(repo, home, lore, viewer, page):
    def caller(name):
        both = (f"\n\ndef {name}_{end}():\n    total(None)\n" for end in "ab")
        return f"from billing import total\n{''.join(both)}"

    users = {f"shop/user_{n}.py": caller(f"use_{n}") for n in range(16)}
    users |= {f"tests/test_{n}.py": caller(f"test_{n}") for n in range(13)}
    spare = {"old.py": "OLD = 'kept until the fix'\n", "before.py": LABEL * 3}
    first = repo.commit("Add billing", {"billing.py": billing(BROKEN), **users, **spare})
    chat, path = Claude(repo.root), str(repo.root / "billing.py")
    repo.git("rm", "old.py")
    repo.git("mv", "before.py", "after.py")
    body = f"Since {first[:9]} billing died with\n\n    {ERROR}\n\n{'It went on and on. ' * 40}End."
    fix = repo.commit(f"Fix the crash\n\n{body}", {"billing.py": billing(MENDED), "new.md": "New"})
    chat.write(
        home,
        chat.user(0, f"The monthly billing fails:\n\n```\n{ERROR}\n```"),
        chat.agent(1, {"type": "text", "text": CAUSE}),
        chat.call(2, "b", "Edit", file_path=path, old_string=BROKEN, new_string=MENDED),
        chat.result(3, "b", "Done."),
        chat.agent(4, {"type": "text", "text": "I changed billing.py to fall back on euros."}),
        chat.user(5, "That works now, thanks."),
        chat.call(7, "d", "Bash", command="git commit -am 'Fix the crash'"),
        chat.result(8, "d", f"[main {fix[:7]}] Fix the crash\n 4 files changed, 2 insertions(+)"),
    )
    lore.add("Euro by default", type="Decision", observation=f"As {fix[:8]} has it.")
    lore.update()

    page.visit(f"node=commit:{fix[:8]}")
    expect(page.locator(".message")).to_have_text(body)
    words = {"A": "added", "M": "changed", "D": "deleted", "R": "renamed"}
    rows = [row.split("\t") for row in repo.git("show", "--name-status", "--format=").splitlines()]
    expect(listed(page, "commit.files")).to_have_text(
        [re.compile(rf"{words[row[0][0]]}\s*{row[-1]}") for row in rows]
    )
    expect(listed(page, "commit.chats")).to_contain_text(lore.list(kind="session").results[0].title)
    expect(listed(page, "commit.chats")).to_contain_text("Asked: ")
    expect(listed(page, "commit.knowledge").last).to_contain_text("Euro by default")
    (lesson,) = lore.list(kind="lesson").results
    expect(listed(page, "commit.knowledge").first).to_contain_text(lesson.title.replace("`", ""))
    assert serious_findings(page) == []
    listed(page, "commit.chats").locator(".title").click()
    expect(page.locator("article.turn").get_by_role("link")).to_have_text(["billing.py"])
    page.go_back()
    page.get_by_role("link", name="old.py").click()
    expect(page.locator(".source")).to_contain_text("kept until the fix")
    page.go_back()
    page.locator(".message a").click()
    page.get_by_role("button", name="Show more").click()
    expect(listed(page, "commit.files")).to_have_count(
        len(repo.git("ls-tree", "-r", first).split("\n"))
    )

    page.visit("view=impact")
    expect(page.locator("aside")).to_contain_text("Nothing has changed")
    repo.write("billing.py", billing(BROKEN))
    threat = page.locator(".at-risk").first
    expect(threat).to_contain_text(re.compile(f"undoes.*billing.py:2.*{ERROR}"))
    expect(page.locator("aside h3").first).to_contain_text("At risk")
    (chat_hit,) = lore.list(kind="session").results
    expect(threat.locator(".worded").first).to_contain_text(chat_hit.title.replace("`", ""))
    assert page.locator(".at-risk").count() == lore.review().totals["at_risk"]
    for key, folder in (("users", "shop"), ("tests", "tests")):
        calls = [row.split(":")[:2] for row in repo.git("grep", "-n", "total(", folder).split("\n")]
        section = page.locator("section", has=page.locator(f"[data-list='impact.{key}']"))
        expect(section).to_contain_text(f"10 of {len(calls) // 2}")
        section.get_by_role("button", name="Show more").click()
        expect(section.locator(".inline a")).to_have_count(len(calls))
        links = section.locator(".inline a").evaluate_all(
            "(all) => all.map((a) => a.hash.slice(1))"
        )
        shown = [(one["node"][0], one["lines"][0]) for one in map(parse_qs, links)]
        assert sorted(shown) == sorted((f"file:{path}", f"{n}-{n}") for path, n in calls)
    assert serious_findings(page) == []
    threat.get_by_role("link", name="billing.py:2").click()
    expect(page.locator(".line.cited code")).to_have_text(BROKEN)

    page.visit("q=Add+billing&kind=commit")
    named = listed(page, "matches").first.locator(".snippet")
    expect(named.get_by_role("link")).to_have_text(["before.py", "billing.py", "old.py", "Read on"])
    expect(named).to_contain_text(f"and {len(users)} more")
    named.get_by_role("link", name="before.py").click()
    expect(page.locator("aside")).to_contain_text(re.compile("renamed.*Fix the crash.*after.py"))
    page.go_back()
    named.get_by_role("link", name="old.py").click()
    page.get_by_role("link", name="See it as it last was").click()
    expect(page.locator(".source")).to_contain_text("kept until the fix")

    page.visit("view=impact&staged=1")
    expect(page.locator("aside")).to_contain_text("Nothing has changed")
    repo.git("add", "billing.py")
    expect(threat).to_contain_text("undoes")

    repo.git("switch", "-fc", "topic", first)
    repo.commit("Add a tool", {"tool.py": "x = 1\n"})
    repo.git("merge", "--no-edit", fix)
    lore.update()
    merge = fetch(viewer.url, "/api/commit?revision=HEAD")[1]
    assert [one["path"] for one in merge["files"]] == [row[-1] for row in rows]
    assert [one["commit"] for one in merge["parents"]] == repo.git(
        "log", "-1", "--format=%P"
    ).split()
    assert fetch(viewer.url, "/api/commit?revision=--all")[0] == 404
