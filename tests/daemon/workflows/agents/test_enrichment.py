from loregraph.events.types.findings import RelationTo
from loregraph.events.types.values import Evidence
from support.benches import bench_of, finding
from support.shops import FILES

DOCS = {
    "docs/prices.md": "# Prices\n\nAll about money.\n\n## `total_price`\n\n"
    "It adds up the items of a basket, and takes the wholesale discount off.\n",
    "docs/tour.md": "# Tour\n\nSomewhere on the way the till calls `total_price`, and goes on.\n",
    "CHANGELOG.md": "# Changes\n\n- Labels show the currency.\n- Round prices to\n  whole cents.\n",
    ".specstory/notes.md": "# Round prices to whole cents\n\nA chat that says the same again.\n",
}


def test_only_passages_that_explain_are_linked(repo):
    repo.commit("Open", FILES | DOCS)
    found = [
        finding(1, "Sum in total_price"),
        finding(2, "Round prices to whole cents"),
        finding(3, "Stop rounding prices to whole cents"),
    ]
    with bench_of(repo) as bench:
        symbol, subject, opposite = bench.run(found, "documentation_linker")
    assert symbol.fields["docs"] == [
        {"path": "docs/prices.md", "lines": [5, 7], "title": "`total_price`"}
    ]
    assert subject.evidence[1:] == (Evidence(path="CHANGELOG.md", lines=(4, 5)),)
    assert opposite == found[2]


def test_what_became_of_a_finding_and_what_it_is_related_to(repo):
    opened = repo.commit("Open", FILES)
    cached = repo.commit("Cache labels", {"shop/cache.py": "SIZE = 1\n"})
    repo.git("revert", "--no-edit", cached)
    revert = repo.git("rev-parse", "HEAD")
    faxed = repo.commit("Fax orders", {"fax.py": "LINE = 1\n"})
    ended = repo.commit("Nobody faxes", {"fax.py": None})
    found = [
        finding(1, "shop package", type="Component", about=("shop",)),
        finding(2, "A private thought", opened, private=True),
        finding(3, "Sum in total_price", opened, about=("shop/prices.py:total_price",)),
        finding(4, "Cache labels", cached),
        finding(5, "Fax orders", faxed),
    ]
    steps = ("observation_generation", "persistence")
    with bench_of(repo) as bench:
        _, private, summed, cache, fax = bench.run(found, *steps)
        digests = bench.digests
        bench.run(found, *steps)
        assert bench.digests == digests
        (undoing,) = bench.run([finding(6, "Labels went stale", revert)], *steps)
    assert summed.observations[1:] == ("`total_price` is still used by shop/basket.py.",)
    assert summed.relations == (RelationTo("affects", "shop package"),)
    assert private.relations == (RelationTo("related_to", summed.name),)
    assert cache.observations[1].startswith("Reverted on") and cache.evidence[1].commit == revert
    assert "(fax.py) was deleted" in fax.observations[1] and fax.evidence[1].commit == ended
    assert undoing.relations == (RelationTo("supersedes", "Cache labels"),)
