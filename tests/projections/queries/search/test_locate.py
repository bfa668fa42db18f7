from support.shops import build_shop


def test_locate_ranks_by_words_names_and_like_commits(repo, lore):
    build_shop(repo)
    first = lore.locate("the wholesale discount is applied twice").results[0]
    assert (first.path, "wholesale" in first.snippet) == ("shop/prices.py", True)
    first = lore.locate("`ring_up` should print a receipt").results[0]
    assert (first.path, first.lines, "defines ring_up" in first.snippet) == (
        "shop/till.py",
        (4, 5),
        True,
    )
    reasons = {hit.path: hit.snippet for hit in lore.locate("next year's rates").results}
    assert "changed in “new rates" in reasons["shop/prices.py"]
    assert lore.locate("zeppelin").results == lore.locate("").results == []
    assert "shop/till.py" in repo.cli("locate", "ring", "up").stdout
