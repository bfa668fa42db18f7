import re

import pytest
from markdown_it import MarkdownIt

from loregraph.clients import Client
from loregraph.clients.present import comment
from loregraph.clients.present.catalog import page_for
from loregraph.events.requests.code import GetReview
from support.agent_chats import Claude

ERROR = "KeyError: 'ledger_currency'"
BROKEN = "    currency = settings['ledger_currency']"
MENDED = "    currency = settings.get('ledger_currency', 'EUR')"
CACHED = "    currency = CURRENCY_CACHE.lookup(settings.tenant)"
FIX = f"Fix the crash for tenants with no currency\n\nBilling died with\n\n    {ERROR}\n"


def billing(line, label="invoice.customer"):
    total = f"def total(settings):\n{line}\n    return currency\n"
    return f"{total}\n\ndef label(invoice):\n    return {label}\n"


def threats(answer):
    return [(one.threat, one.commit or one.title) for one in answer.at_risk]


def as_comment(lore, **options):
    request = GetReview(format="markdown", **options)
    return comment.draw(page_for(request, lore.call(request)))


@pytest.fixture
def fix(repo, home):
    repo.commit("Add billing", {"billing.py": billing(BROKEN)})
    return repo.commit(FIX, {"billing.py": billing(MENDED)})


def test_a_change_that_takes_back_a_fix_is_high_risk_wherever_it_stands(repo, fix, lore):
    repo.git("mv", "billing.py", "invoices.py")
    repo.commit("Rename the module")
    repo.write("invoices.py", billing(MENDED, "invoice.customer.title()"))
    assert lore.review().at_risk == []

    repo.write("invoices.py", billing(BROKEN).replace("\n", "\r\n"))
    answer = lore.review()
    assert (answer.risk, threats(answer)) == ("high", [("undoes", fix)])
    assert ERROR in answer.at_risk[0].error
    assert answer.at_risk[0].where[0].lines == (2, 2)
    assert answer.changed == lore.impact().changed
    assert lore.review(staged=True).at_risk == []
    repo.git("add", "invoices.py")
    repo.write("invoices.py", billing(MENDED))
    assert threats(lore.review(staged=True)) == [("undoes", fix)]

    repo.git("reset", "--hard")
    repo.git("switch", "-c", "topic")
    repo.git("revert", "--no-edit", fix)
    assert threats(lore.review(base="main")) == [("undoes", fix)]


def test_neither_a_rename_nor_a_subfolder_hides_an_undone_fix(repo, fix, lore):
    repo.commit("Add a tool", {"tools/run.py": "x = 1\n"})
    repo.git("switch", "-c", "topic")
    repo.git("mv", "billing.py", "invoices.py")
    assert lore.review().at_risk == []
    repo.write("invoices.py", billing(BROKEN))
    repo.write("tools/run.py", "x = 2\n")
    answer = lore.review()
    assert threats(answer) == [("undoes", fix)]
    assert [(at.path, at.lines) for at in answer.at_risk[0].where] == [("invoices.py", (2, 2))]
    repo.git("commit", "-am", "Tidy")
    gate = ("review", "-C", str(repo.root / "tools"), "--base=main")
    assert [one["threat"] for one in repo.json(*gate)["at_risk"]] == ["undoes"]
    assert repo.json(*gate, ".")["at_risk"] == []


def test_several_fixes_are_counted(repo, fix, lore):
    repo.commit("Fix the label", {"billing.py": billing(MENDED, "invoice.customer or 'Nobody'")})
    repo.write("billing.py", billing(BROKEN))
    assert lore.review().risk_reasons[0] == "It takes back 2 past fixes."


def test_bringing_back_what_was_reverted_repeats_a_failure(repo, fix, lore):
    repo.commit("Cache the currency", {"billing.py": billing(CACHED)})
    repo.git("revert", "--no-edit", "HEAD")
    revert = repo.git("rev-parse", "HEAD")
    repo.write("billing.py", billing(CACHED))
    assert threats(lore.review()) == [("repeats", revert), ("rewrites", fix)]


def test_decisions_are_at_risk_by_their_place_and_by_what_they_rule_out(repo, fix, lore):
    lore.add("Plain labels", type="Decision", observation="Audits.", about="billing.py:label")
    lore.add("One HTTP client", type="Convention", observation="Use httpx, not requests.")
    lore.add("Small steps", type="Convention", observation="Do not commit.")
    repo.write("billing.py", f"import httpx  # commit\n# not requests\n{billing(MENDED)}")
    assert lore.review().at_risk == []
    repo.write("billing.py", f"import requests\n{billing(MENDED, 'invoice.id')}")
    answer = lore.review()
    assert threats(answer) == [("contradicts", "One HTTP client"), ("concerns", "Plain labels")]
    assert answer.risk != "low"
    lore.add("Any labels", type="Note", supersedes="Plain labels")
    assert threats(lore.review()) == [("contradicts", "One HTTP client")]
    lore.add("Safe", type="Decision", observation="Never use `pickle` here.", about="billing.py")
    repo.write("billing.py", f"import pickle\n{billing(MENDED)}")
    assert threats(lore.review()) == [("contradicts", "Safe")]


def test_a_private_fix_is_at_risk_for_its_owner_and_absent_from_a_comment(repo, home, lore):
    repo.commit("Add billing", {"billing.py": billing(BROKEN)})
    chat, path = Claude(repo.root), str(repo.root / "billing.py")
    chat.write(
        home,
        chat.user(0, "Run the monthly billing"),
        chat.call(1, "a", "Bash", command="python billing.py"),
        chat.result(2, "a", f"Traceback (most recent call last):\n{ERROR}"),
        chat.call(3, "b", "Edit", file_path=path, old_string=BROKEN, new_string=MENDED),
        chat.result(4, "b", "Done."),
        chat.call(5, "c", "Bash", command="python billing.py"),
        chat.result(6, "c", "12 invoices sent"),
    )
    repo.commit("wip", {"billing.py": billing(MENDED)})
    lore.add("Totals", type="Decision", observation="For audits.", about="billing.py")
    repo.write("billing.py", billing(BROKEN))
    public = as_comment(lore)
    lore.add("Totals", observation="The wombat account pays late.", private=True)
    lore.add("Wombat deal", type="Decision", about="billing.py", private=True)

    first, *others = lore.review().at_risk
    assert (first.threat, first.private, first.error) == ("undoes", True, ERROR)
    assert {one.title for one in others} == {"Totals", "Wombat deal"}
    assert as_comment(lore) == public
    assert "For audits." in public
    assert not re.search("KeyError|\\.claude|high", public)


def test_users_text_stays_text_in_a_comment(repo, fix, lore):
    said = "Ask @octo about #12, GH-3 and www.example.com <img src=x> [a](b)"
    said += " _so_ ~~no~~ &amp; $x$ ` :tada:"
    lore.add("# <b>Totals</b>", type="Decision", observation=said, about="billing.py")
    repo.write("billing.py", billing(BROKEN))
    tokens = MarkdownIt("commonmark").enable(["strikethrough", "table"]).parse(as_comment(lore))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "softbreak"}
    prose = " ".join(child.content for child in inline if child.type == "text")
    assert not re.search(r"[@#<$&]|GH-|www\.|:tada", prose)
    assert "@octo" in [child.content for child in inline]


def test_it_gates_a_fresh_or_shallow_clone_and_leaves_no_daemon(repo, fix, tmp_path):
    repo.git("switch", "-c", "topic")
    repo.commit("Tidy", {"billing.py": billing(BROKEN)})
    fresh = repo.clone(tmp_path / "fresh")
    done = fresh.cli("review", "--base=origin/main", "--format=markdown", "--fail-on=high")
    assert done.returncode == 1
    assert "Risk: high" in done.stdout
    assert fix[:10] in done.stdout
    assert not Client(fresh).daemon().running

    shallow = repo.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    answer = Client(shallow).review(base="origin/main")
    assert (answer.risk, answer.at_risk) == ("medium", [])
    assert "lacks the history" in answer.risk_reasons[0]
    assert shallow.cli("review", "--base=origin/main", "--fail-on=high").returncode == 0
    assert Client(shallow).daemon().running
    assert "--unshallow" in shallow.json("review", "--base=v1", status=1)["error"]["message"]


def test_a_comment_on_a_branch_names_no_untracked_file(repo, fix, lore):
    repo.commit("Label by number", {"billing.py": billing(MENDED, "invoice.number")})
    repo.write("wombat.py", "from billing import label\n\nlabel(1)\n")
    repo.write("wombat.lua", "billing.label()\n")
    assert "wombat" in str(lore.review(base="HEAD~1"))
    assert "wombat" not in as_comment(lore, base="HEAD~1")
    assert repo.cli("review", "--base=HEAD~1", "--fail-on=undo").returncode == 0
