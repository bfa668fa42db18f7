import json

from support import chats, records
from support.repos import HISTORY
from support.studies import id_of, said, teach

TIMEOUT = "TimeoutError: the registry did not answer after 30s"
DISK = "OSError: [Errno 28] No space left on device"


def capture(lore, *arguments, **options):
    lore.capture(text=json.dumps(records.record(*arguments, **options)), private=True)


def by_group(answer):
    groups = {}
    for hit in answer.results:
        groups.setdefault(hit.group, []).append(hit)
    return groups


def test_a_brief_keeps_to_its_branch(repo, lore):
    assert lore.brief().results == []
    repo.commit("Begin", {"upload.py": "x = 1\n", "menu.py": "y = 1\n"}, date="2026-01-01T10:00Z")
    repo.commit("Colour the menu", {"menu.py": "y = 2\n"}, date="2026-03-01T09:00Z")
    assert [hit.title for hit in lore.brief().results] == ["Colour the menu"]

    repo.git("switch", "-c", "retries")
    for number in (2, 3):
        repo.commit(f"Retry {number}", {"upload.py": f"x = {number}\n"}, date="2026-03-01T09:30Z")
    repo.write(f"{HISTORY}/2026-03-01_10-00Z-retry-policy.md", chats.chat("which retry policy?"))
    repo.write("notes.txt", "to do")
    for name, path in (("Chunks", "upload.py"), ("Colours", "menu.py")):
        lore.add(name, about=path, private=True)
    capture(lore, 2, files=["upload.py"])
    capture(lore, 3, "KeyError: 'colour' is missing", "Name the colour", files=["menu.py"])
    capture(lore, 4, TIMEOUT, "Wait longer", worked=False, branch="retries")
    capture(lore, 5, DISK, "Delete the logs", worked=False, branch="elsewhere")
    lore.update()
    groups = by_group(lore.brief())
    assert list(groups) == ["open", "work", "lesson", "knowledge"]
    assert ["TimeoutError" in hit.problem for hit in groups["open"]] == [True]
    assert [hit.title for hit in groups["work"][:3]] == [
        "Uncommitted changes",
        "Retry 3",
        "Retry 2",
    ]
    assert [hit.kind for hit in groups["work"][3:]] == ["session"]
    assert [records.FIX in hit.fix for hit in groups["lesson"]] == [True]
    assert [hit.title for hit in groups["knowledge"]] == ["Chunks"]
    assert [hit.title for hit in lore.brief(as_of="2026-02-01").results] == ["Begin"]

    capture(lore, 6, TIMEOUT, "Use the mirror", branch="retries")
    assert "open" not in by_group(lore.brief())


def test_rules_lead_without_crowding_out_the_rest(repo, lore):
    for number in range(6):
        repo.commit(f"Step {number}", {"a.py": f"a = {number}\n"}, date="2036-03-01T09:00Z")
    rules = [said(f"Check item{number} twice") for number in range(100)]
    teach(repo, {1: rules, 2: rules[40:42]})
    lore.add("Amounts are in cents", type="Convention", significance=1, private=True)
    lore.add("Check nothing", type="Decision", supersedes=id_of(rules[41]), private=True)

    brief = lore.brief()
    assert [hit.group for hit in brief.results] == ["rule"] * 5 + ["work"] * 5
    assert [hit.title for hit in brief.results[:2]] == ["Amounts are in cents", rules[40].title]
    assert brief.notes == ["Left out: 95 rules (`loregraph list --kind rule`)."]
    whole = by_group(lore.brief(limit=300))["rule"]
    assert (len(whole), id_of(rules[41]) in [hit.id for hit in whole]) == (100, False)


def test_a_chat_that_left_something_undone_comes_before_recent_work(repo, lore):
    def save(name, *texts):
        repo.write(f"{HISTORY}/2026-03-01_10-00Z-{name}.md", chats.chat(*texts, session=name))

    def undone():
        lore.update()
        return {hit.session: hit.snippet for hit in by_group(lore.brief()).get("open", [])}

    repo.commit("Begin", {"cart.py": "x = 1\n"}, date="2026-03-01T09:00Z")
    save("edit", "add a tax", chats.edit("/home/a/shop/tax.py"))
    save("red", "run the tests", chats.shell("pytest", f"{DISK}\n1 failed"))
    save("green", "and again", chats.shell("pytest", "1 passed"), "thanks")
    save("asked", "why is the cart empty after a login?")
    repo.write("tax.py", "rate = 1\n")
    assert undone() == {
        "edit": "Its edits of tax.py are not committed.",
        "red": f"It ended with its test failing: {DISK}.",
        "asked": "Its last message has no answer: why is the cart empty after a login?",
    }
    repo.commit("Add a tax", {"tax.py": "rate = 1\n"}, date="2026-03-01T11:00Z")
    repo.write("tax.py", "rate = 2\n")
    assert undone() == {}
