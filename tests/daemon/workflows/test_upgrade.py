"""What the first run makes of the findings of an earlier release."""

from msgspec.structs import replace

from loregraph.daemon.workflows.agents import AGENTS, persistence
from support import histories
from support.benches import bench_of, finding
from support.shops import FILES

EARLIER = {
    "code_graph:component:shop": "shop package",
    "code_graph:abstraction:shop/basket.py:Basket": "Basket class",
    "code_graph:component:shop/till.py": "shop/till.py module",
    "semantic_analysis:convention:hook:setup": "Per-module setup function convention",
    "semantic_analysis:coupling:a:b": "a.py changes with b.py",
    "git_history:1": "Move some modules",
    "vibe_history:gone:1": "Reload the page",
}


def test_they_are_found_anew_or_retired_unless_a_person_built_on_them(repo, monkeypatch, request):
    repo.commit("Open", FILES)
    head = histories.decide(repo)
    earlier = [replace(finding(1, name, head), id=id) for id, name in EARLIER.items()]
    with monkeypatch.context() as patch, bench_of(repo) as bench:
        patch.setattr(persistence, "ANALYSIS", 0)
        bench.run(earlier, "persistence", after=AGENTS)

    lore = request.getfixturevalue("lore")
    lore.add("Basket class", observation="Never shared between threads.")
    lore.add("Receipts", observation="Printed twice.")
    lore.relate("Receipts", "part_of", "shop/till.py module")
    before = lore.show("Basket class").entity
    updated = lore.update()
    assert updated.run.created == [histories.SOCKETS.partition("\n")[0]]
    assert updated.stats.total_entities == 4
    assert lore.show("Basket class").entity == before
    assert [link.target for link in lore.show("Receipts").entity.relations] == [
        "shop/till.py module"
    ]
    assert lore.update().run is None
