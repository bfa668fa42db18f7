from loregraph.events.support.dates import parse_date
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.projections.knowledge.change_file import render_changes
from support.sessions import NAME, PATH, session_text
from support.teams import CHANGES

PAY = "def pay(amount):\n    rounded = round(amount, 2)\n    return rounded\n"
REFUND = "\n\ndef refund(amount):\n    negated = -amount\n    return negated\n"


def stale(lore, *names):
    return [name for name in names if lore.show(name).entity.stale]


def test_knowledge_follows_its_code_and_is_stale_while_that_differs(team):
    a, b = team.clone(), team.clone()
    lore, names = a.lore, ("File", "Symbol")
    a.commit("code", {"shop.py": PAY + REFUND})
    lore.add("File", observation="All money is here", about="shop.py")
    lore.add("Symbol", observation="Rounds to cents", about="shop.py:pay")
    assert stale(lore, *names) == []
    a.write("shop.py", PAY + REFUND.replace("-amount", "0 - amount"))
    assert stale(lore, *names) == ["File"]
    a.write("shop.py", PAY.replace("2", "3") + REFUND)
    assert stale(lore, *names) == ["File", "Symbol"]
    assert "shop.py:pay has changed" in lore.show("Symbol").entity.stale_because[0]
    a.write("shop.py", (PAY + REFUND).replace("\n", "\r\n"))
    assert stale(lore, *names) == []

    a.write("shop.py", PAY + REFUND)
    a.git("mv", "shop.py", "till.py")
    for step in (lambda: None, lambda: a.commit("rename")):
        step()
        assert stale(lore, *names) == []
        assert [hit.title for hit in lore.explain("till.py").knowledge] == list(names)
    a.commit("split", {"till.py": REFUND, "paying.py": PAY})
    assert (stale(lore, *names), lore.show("Symbol").entity.about) == (["File"], ["paying.py:pay"])
    assert [hit.title for hit in lore.explain("paying.py:pay").knowledge] == ["Symbol"]
    a.push()
    b.pull()
    b.lore.update()
    assert stale(b.lore, *names) == ["File"]

    assert lore.add("File", tag="money").entity.stale
    assert not lore.add("File", observation="All money is here").entity.stale
    a.commit("drop", {"paying.py": None})
    assert stale(lore, *names) == ["Symbol"]
    assert "is gone" in lore.show("Symbol").entity.stale_because[0]


def test_knowledge_with_no_anchor_is_judged_by_the_commits_since(repo, lore):
    def unanchored(name, place):
        values = {"name": name, "alive": True, "about": [place]}
        writes = registers.in_order(registers.write(*item) for item in values.items())
        return EntityEdited(name, 2, parse_date("2025-05-02"), "0", "Ann", writes)

    names = ("file", "symbol", NAME)
    repo.commit("code", {"serve.py": REFUND}, date="2025-05-01T00:00:00Z")
    changes = render_changes([unanchored("file", "serve.py"), unanchored("symbol", "serve.py:pay")])
    files = {"serve.py": PAY + REFUND, f"{CHANGES}/old.json": changes, PATH: session_text()}
    repo.commit("the code, with what is said of it", files, date="2025-06-05T00:00:00Z")
    lore.update()
    assert stale(lore, *names) == []
    repo.commit("elsewhere", {"serve.py": PAY})
    assert stale(lore, *names) == ["file", NAME]
    repo.commit("inside", {"serve.py": PAY.replace("2", "3")})
    assert stale(lore, *names) == list(names)
    repo.commit("back", {"serve.py": PAY + REFUND})
    assert stale(lore, *names) == []


def test_why_finds_what_is_said_of_a_method_by_its_bare_name_after_a_rename(repo, lore):
    repo.commit("code", {"shop.py": "class Till:\n    def open(self):\n        return 1\n"})
    lore.add("Opening", about="shop.py:open")
    repo.git("mv", "shop.py", "till.py")
    repo.commit("rename")
    assert "Opening" in [hit.title for hit in lore.why("till.py:Till.open").results]
