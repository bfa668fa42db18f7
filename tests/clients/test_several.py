"""`--repo`, and the merging that it shares with `--org`."""

from loregraph.events.replies import Found, Hit
from loregraph.events.wire.merging import merge
from support import records
from support.mcp_clients import RawClient, text_of
from support.organisations import company_repo
from support.repos import Repo


def found(*scores, **fields):
    return Found(results=[Hit(f"{s}", "commit", "", "", s, []) for s in scores], **fields)


def test_ranks_take_turns_and_scores_order_one_rank():
    merged = merge({"a": found(2, 1.5, 1), "b": found(90, 80), "c": found()}, [], 4)
    assert [(hit.repository, hit.score) for hit in merged.results] == [
        *[("b", 90), ("a", 2), ("b", 80), ("a", 1.5)]
    ]
    assert (merged.truncated, merged.repositories) == (True, ["a", "b", "c"])


def test_near_misses_give_way_to_a_match_elsewhere():
    near = found(9, approximate=True, notes=["Nothing has these words.", "It is shallow."])
    merged = merge({"a": near, "b": found(1)}, [], 10)
    assert ([hit.repository for hit in merged.results], merged.notes) == (["b"], ["It is shallow."])
    assert merge({"a": near, "b": found()}, [], 10).approximate


def test_local_repositories_are_asked_together_from_anywhere(tmp_path):
    shop = company_repo(tmp_path, "acme/shop", "Pin the resolver")
    bank = company_repo(tmp_path, "acme/bank", "Import from abc")
    names = ["git.example/acme/bank", "git.example/acme/shop"]
    outside = Repo(tmp_path).json("recall", records.ERROR, "--repo", "acme-shop", "--repo", bank)
    fixes = {hit["repository"]: hit["fix"] for hit in outside["results"] if hit["kind"] == "lesson"}
    assert fixes == dict(zip(names, ["Import from abc", "Pin the resolver"], strict=True))
    assert shop.lore.search("begin", repo=[bank, "."]).repositories == names
    with RawClient(shop.root) as agent:
        told = text_of(agent.call("understand_search", query="begin", repos=["../acme-bank"]))
    assert all(f"in `{name}`" in told for name in names)

    bank.lore.daemon("stop")
    (bank.store / "events.db").write_bytes(b"damaged" * 100)
    [silent] = shop.lore.search("begin", repo=bank).unanswered
    assert (silent.repository, "damaged" in silent.reason) == (str(bank.root), True)
    assert shop.json("search", "x", "--repo", "/", status=1)["error"]["code"] == "no_repository"


def test_a_commit_that_two_repositories_have_is_shown_once():
    assert len(merge({"a": found(2, 1), "fork": found(2)}, [], 10).results) == 2
