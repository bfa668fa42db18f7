import pytest

from loregraph.clients import Client, LoregraphError
from support.shops import names, served_shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with served_shop(tmp_path_factory.mktemp("shop")) as (repo, lore):
        lore.add("Round once", observation="at the end", about="shop/prices.py:total_price")
        lore.update()
        yield repo, lore


def test_explain_a_file(shop):
    answer = shop[0].json("explain", "shop/prices.py")
    node = answer["node"]
    assert (node["summary"], node["layer"]) == ("Works out what a basket costs.", "shop")
    assert node["complexity"] > 1
    titles = {name: [hit["title"] for hit in answer[name]] for name in answer["totals"]}
    assert titles["children"] == ["total_price", "currency"]
    assert titles["imported_by"] == ["shop/basket.py", "shop/labels.py", "tests/test_prices.py"]
    assert (titles["tests"], titles["knowledge"]) == (["tests/test_prices.py"], ["Round once"])


def test_history_follows_a_file_across_a_move(shop):
    answer = shop[1].explain("prices.py")
    assert (answer.changes_with[0].title, answer.changes_with[0].snippet) == (
        "config/rates.toml",
        "in 4 of its 5 commits",
    )
    assert names(answer.history)[::4] == ["move prices", "open the shop"]
    assert (answer.owners[0].name, answer.owners[0].commits) == ("Pricing <pricing@example.com>", 3)


@pytest.mark.parametrize(
    "target",
    ["shop/prices.py:total_price", "shop/prices.py:5", "total_price", "prices.total_price"],
)
def test_explain_a_symbol_however_it_is_named(shop, target):
    answer = shop[1].explain(target)
    assert (answer.node.title, answer.node.lines) == ("total_price", (4, 6))
    assert [(hit.title, hit.confidence, hit.evidence[0].lines) for hit in answer.callers] == [
        ("Basket.checkout", "resolved", (8, 8)),
        ("test_empty", "resolved", (5, 5)),
    ]


def test_explain_a_folder_and_a_document(shop):
    assert shop[1].explain("shop").totals["children"] == 5
    assert shop[1].explain("README.md").node.summary == "Shop sells things over the counter."


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("shop/prics.py", "shop/prices.py"), ("shop/prices.py:total_prize", "total_price")],
)
def test_a_near_miss_is_named(shop, typed, meant):
    with pytest.raises(LoregraphError, match=f"Did you mean {meant}"):
        shop[1].explain(typed)


def test_a_list_is_cut_to_the_limit_and_gives_its_total(shop):
    answer = shop[1].explain("shop/prices.py", limit=1)
    assert (len(answer.imported_by), answer.totals["imported_by"], answer.truncated) == (1, 3, True)


def test_impact_gives_a_reason_for_each_file(shop):
    answer = shop[1].impact("shop/prices.py:total_price")
    reasons = {hit.path: hit.snippet for hit in answer.results}
    assert "calls total_price" in reasons["shop/basket.py"]
    assert "calls Basket.checkout, which uses it" in reasons["shop/till.py"]
    assert "changed with prices.py in 4 of 5 commits" in reasons["config/rates.toml"]
    assert "mentions total_price" in reasons["README.md"]
    assert "currency" not in reasons.get("shop/labels.py", "")
    assert (names(answer.tests), names(answer.knowledge)) == (
        ["tests/test_prices.py"],
        ["Round once"],
    )
    assert (answer.layers, answer.risk) == (["shop"], "low")


def test_onboard_puts_the_core_before_the_tests(shop):
    guide = shop[1].onboard()
    assert guide.overview.startswith("Shop sells things over the counter. It has 5 source files")
    order = [step.paths[0] for step in guide.tour]
    assert (order[:2], order[-1]) == (["README.md", "shop/prices.py"], "tests/test_prices.py")
    assert [(folder.path, folder.role) for folder in guide.file_map][:1] == [("shop", "source")]
    assert (guide.hotspots[0].path, guide.layers[0].name) == ("shop/prices.py", "shop")
    assert "Basket" in names(guide.concepts)


def test_search_finds_a_symbol_first_with_one_hop(shop):
    hit = shop[1].search("total_price").results[0]
    assert (hit.kind, hit.path, hit.lines) == ("symbol", "shop/prices.py", (4, 6))
    assert hit.related == ["called by Basket.checkout, test_empty"]
    assert names(shop[1].search("wholesale discounts").results) == ["total_price"]


@pytest.mark.parametrize("typo", ["total_prcie", "totl_price", "chekout"])
def test_search_forgives_a_typo_and_says_so(shop, typo):
    answer = shop[1].search(typo)
    assert answer.results[0].title in ("total_price", "Basket.checkout")
    assert "spelling" in answer.notes[0]


def test_search_cites_the_lines_of_a_document(shop):
    [hit] = shop[1].search("counter").results
    assert (hit.kind, hit.path, hit.lines) == ("doc", "README.md", (3, 3))


def test_code_is_scoped_to_the_folder_that_asks(shop):
    with Client(shop[0].root / "tests") as lore:
        assert {hit.path for hit in lore.search("total_price", kind="symbol").results} == {
            "tests/test_prices.py"
        }
        answer = lore.explain("../shop/prices.py:total_price")
        assert (names(answer.callers), "tests/" in answer.notes[0]) == (["test_empty"], True)


@pytest.mark.parametrize("arguments", ["onboard", "explain total_price", "impact shop/prices.py"])
def test_each_answer_can_be_read_by_a_person(shop, arguments):
    done = shop[0].cli(*arguments.split())
    assert (done.returncode, "shop/basket.py" in done.stdout) == (0, True)


def test_a_file_that_was_moved_and_put_back_keeps_its_past(repo, lore):
    text = "".join(f"line{n} = {n}\n" for n in range(20))
    repo.commit("write", {"app.py": text})
    repo.commit("move", {"app.py": None, "base.py": text})
    repo.commit("put back", {"app.py": "from base import line1\n"})
    assert names(lore.explain("app.py").history) == ["put back", "move", "write"]


def test_only_fixes_count_as_fixes_in_risk_and_lessons(repo, lore):
    body = "\n\nThe tests failed without a basket to start from. Use one that has three items."
    for number, subject in enumerate(["Add fixture", "Play the bugle", "Fixtures for the till"]):
        repo.commit(subject + body, {"till.py": f"x = {number}\n"})
    lore.update()
    assert "fixes" not in " ".join(lore.impact("till.py").risk_reasons)
    assert lore.search("basket", kind="lesson").results == []
    for number in range(3):
        repo.commit(f"Fix the sum, take {number}", {"till.py": f"y = {number}\n"})
    assert "needed 3 fixes" in " ".join(lore.impact("till.py").risk_reasons)


def test_a_rendered_component_is_called_where_it_is_rendered(repo, home, lore):
    page = "<script setup>\nimport Row from './Row.vue'\n</script>\n<template><Row /></template>\n"
    repo.commit("Add a page", {"Page.vue": page, "Row.vue": "<template><p /></template>\n"})
    answer = lore.explain("Page.vue")
    assert [(hit.path, hit.snippet) for hit in answer.callees] == [("Row.vue", "called at line 4")]
    assert [hit.snippet for hit in answer.imports] == ["imported at line 2"]
