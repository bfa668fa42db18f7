from support import records
from support.mcp_clients import RawClient, text_of
from support.organisations import company_repo
from support.repos import Repo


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
