from loregraph.clients import Client
from support.shops import names

TOTAL = """def total(cart):
    prices = [item.price * item.count for item in cart.items]
    return round(sum(prices), 2)
"""
TAXED = TOTAL.replace("sum(prices)", "sum(prices) * TAX")
LABEL = "def label(cart):\n    return f'{cart.owner} has {len(cart.items)} things'\n"
ANN, BOB = "Ann <ann@example.com>", "Bob <bob@example.com>"


def file(*parts):
    return "\n\n".join(parts)


def past(lore, place, **moment):
    return names(lore.explain(place, limit=50, **moment).history)


def test_it_is_its_own_past_moves_renames_and_reformatting(repo, lore):
    repo.commit("add label", {"cart.py": LABEL}, author=BOB)
    repo.commit("add total", {"cart.py": file(LABEL, TOTAL)}, author=ANN)
    label = LABEL.replace("things", "items")
    repo.commit("reword", {"cart.py": file(label, TOTAL)}, author=BOB)
    repo.git("switch", "-c", "tax")
    repo.commit("tax", {"cart.py": file(label, TAXED)}, author=ANN)
    repo.git("switch", "main")
    repo.commit("import", {"cart.py": file("import os\n", label, TOTAL)}, author=BOB)
    repo.git("merge", "--no-edit", "tax")
    repo.commit("reorder", {"cart.py": file(TAXED, label)}, author=BOB)
    total = TAXED.replace("round(", "round(\n        ").replace("2)", "2,\n    )")
    repo.commit("format", {"cart.py": file(total, label)}, author=BOB)
    repo.commit("move the file", {"cart.py": None, "shop/cart.py": file(total, label)}, author=BOB)
    repo.commit("split", {"shop/cart.py": label, "shop/sums.py": total}, author=BOB)
    total = total.replace("def total", "def gross")
    repo.commit("rename", {"shop/sums.py": total}, author=ANN)

    own = ["rename", "tax", "add total"]
    answer = lore.explain("gross")
    assert (names(answer.history), answer.totals["history"], answer.notes) == (own, 3, [])
    assert [(o.name, o.commits, o.share) for o in answer.owners] == [(ANN, 3, 1)]
    assert names(lore.ask("who owns gross?").results) == [ANN]
    assert past(lore, "label") == ["reword", "add label"]
    assert past(lore, "shop/sums.py") == ["rename", "split"]
    assert past(lore, "total", as_of="tax~1") == ["add total"]

    repo.write("shop/sums.py", file("def fresh():\n    pass\n", total.replace("gross", "due")))
    assert past(lore, "due") == own
    fresh = lore.explain("fresh")
    assert (fresh.history, fresh.owners) == ([], [])
    assert "not committed" in fresh.notes[0]
    repo.git("mv", "shop/sums.py", "money.py")
    assert past(lore, "money.py:due") == own
    repo.commit("call it due")
    assert past(lore, "due") == ["call it due", *own]


def test_a_cut_off_end_counts_and_a_listed_commit_does_not(repo, lore):
    repo.commit("add", {"cart.py": file(TOTAL + "    audit(cart)\n", LABEL)})
    repo.commit("cut", {"cart.py": file(TOTAL, LABEL)})
    listed = repo.commit("restyle", {"cart.py": file(TOTAL.replace("item", "each"), LABEL)})
    assert past(lore, "total") == ["restyle", "cut", "add"]
    repo.commit("list it", {".git-blame-ignore-revs": listed})
    assert past(lore, "total") == ["cut", "add"]


def test_a_shallow_or_partial_clone_says_what_it_lacks(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("add", {"cart.py": TOTAL})
    repo.commit("import", {"cart.py": file("import os\n", TOTAL)})
    repo.commit("tax", {"cart.py": TAXED})
    for option, known in {"--depth=2": ["tax"], "--filter=blob:none": []}.items():
        clone = repo.clone(tmp_path / option[2:7], option)
        with Client(clone) as lore:
            answer = lore.explain("total")
            assert names(answer.history) == known
            assert "lacks older versions" in answer.notes[0]
            clone.write("cart.py", "")
            notes = " ".join(lore.why(base="HEAD").notes)
            assert ("lacks their older versions: cart.py" in notes) == (not known)
