import json

import pytest

from loregraph.clients import LoregraphError
from support.shops import build_shop, names

PRICES = "shop/prices.py"
GRAPH = {
    "version": "1.0.0",
    "project": {"name": "shop", "description": "A corner shop."},
    "nodes": [
        {
            "id": f"file:{PRICES}",
            "type": "file",
            "name": "prices.py",
            "filePath": PRICES,
            "summary": "Tariff arithmetic.",
            "tags": ["money"],
            "languageNotes": "kept",
        },
        {
            "id": f"function:{PRICES}:currency",
            "type": "function",
            "name": "currency",
            "filePath": PRICES,
            "summary": "Names the coinage.",
        },
        {"id": "concept:vat", "type": "concept", "name": "VAT", "summary": "A tax."},
        {"id": 5},
    ],
    "edges": [{"source": "concept:vat", "target": f"file:{PRICES}", "type": "related"}],
    "layers": [
        {
            "id": "layer:money",
            "name": "Money",
            "description": "Sums.",
            "nodeIds": [f"file:{PRICES}"],
        }
    ],
    "tour": [
        {
            "order": 1,
            "title": "Start at prices",
            "description": "Why.",
            "nodeIds": [f"file:{PRICES}"],
        }
    ],
}


@pytest.mark.parametrize("folder", [".ua", ".understand-anything"])
def test_its_summaries_layers_and_tour_enrich_answers_while_it_is_there(shop, asked, folder):
    asked.update()
    file = shop.write(f"{folder}/knowledge-graph.json", json.dumps(GRAPH).encode("utf-8-sig"))
    node = asked.explain(PRICES).node
    assert (node.summary, node.layer, node.tags) == ("Tariff arithmetic.", "Money", ["money"])
    assert names(asked.search("coinage").results) == ["currency"]
    guide = asked.onboard()
    assert (guide.overview[:14], guide.layers[0].name, guide.tour[0].title) == (
        "A corner shop.",
        "Money",
        "Start at prices",
    )
    assert ["was rejected" in problem.message for problem in asked.status().problems] == [True]
    assert (asked.status().counts.entities, asked.status().freshness) == (0, "fresh")
    file.unlink()
    assert (asked.explain(PRICES).node.layer, asked.search("coinage").results) == ("shop", [])


def test_our_export_is_a_whole_graph_and_is_not_read_back_as_theirs(shop, asked):
    assert asked.export(format="ua").paths == [".ua/knowledge-graph.json", ".ua/meta.json"]
    graph = json.loads((shop.root / ".ua/knowledge-graph.json").read_text())
    ids = {node["id"] for node in graph["nodes"]}
    for node in graph["nodes"]:
        assert node.keys() >= {"id", "type", "name", "summary", "tags", "complexity"}
    edges = {(edge["source"], edge["type"], edge["target"]) for edge in graph["edges"]}
    assert (
        "function:shop/basket.py:Basket.checkout",
        "calls",
        f"function:{PRICES}:total_price",
    ) in edges
    assert ids >= {end for source, _, target in edges for end in (source, target)}
    assert all(
        set(group["nodeIds"]) <= ids and group["nodeIds"]
        for group in graph["layers"] + graph["tour"]
    )
    shop.write(PRICES, '"""Newer words."""\n')
    assert asked.explain(PRICES).node.summary == "Newer words."


def test_an_export_keeps_what_their_graph_said_and_never_overwrites_a_flawed_one(repo, lore):
    build_shop(repo)
    flawed = repo.write(".ua/knowledge-graph.json", json.dumps(GRAPH)).read_text()
    assert "not overwritten" in repo.json("export", "--format", "ua", status=1)["error"]["message"]
    assert (repo.root / ".ua/knowledge-graph.json").read_text() == flawed
    repo.write(".ua/knowledge-graph.json", json.dumps({**GRAPH, "nodes": GRAPH["nodes"][:3]}))
    lore.import_(repo.write("../other.json", json.dumps({"nodes": []})))
    lore.export(format="ua")
    graph = json.loads((repo.root / ".ua/knowledge-graph.json").read_text())
    nodes = {node["id"]: node for node in graph["nodes"]}
    assert all(node.items() <= nodes[node["id"]].items() for node in GRAPH["nodes"][:3])
    assert (GRAPH["edges"][0] in graph["edges"], graph["tour"]) == (True, GRAPH["tour"])


def test_a_summary_goes_to_the_method_at_its_lines(shop, asked):
    shop.commit(
        "two", {"a.py": "".join(f"class {c}:\n    def run(self):\n        pass\n" for c in "AB")}
    )
    node = {"id": "f", "type": "function", "name": "run", "filePath": "a.py", "lineRange": [2, 3]}
    shop.write(".ua/knowledge-graph.json", json.dumps({"nodes": [{**node, "summary": "Of A."}]}))
    assert [asked.explain(f"{c}.run").node.summary for c in "AB"] == ["Of A.", ""]


def test_the_sample_imports_once_and_exports_whole(shared, repo, lore):
    sample = shared / "data" / "ua" / "knowledge-graph.json"
    assert (lore.import_(sample).applied, lore.import_(sample).known) == (97 + 183, 97 + 183)
    lore.export(format="ua", out="../out.json")
    given, exported = (json.loads(file.read_text()) for file in (sample, repo.root / "../out.json"))
    for name in ("nodes", "edges", "layers", "tour"):
        assert exported[name] == given[name]


def test_an_imported_graph_is_dropped_by_its_path_or_by_the_name_that_import_gives(repo, lore):
    build_shop(repo)
    file = repo.write("../elsewhere/knowledge-graph.json", json.dumps(GRAPH))
    assert "loregraph forget graph:imported" in repo.cli("import", file).stdout
    lore.add("README.md", observation="An entity that is named as a file is")
    assert lore.forget("README.md").entity.name == "README.md"
    for name in ("../elsewhere/knowledge-graph.json", str(file.parent), "graph:imported"):
        lore.import_(file)
        assert lore.explain(PRICES).node.layer == "Money"
        assert lore.forget(name).entity.forgotten
        assert (lore.explain(PRICES).node.layer, lore.search("coinage").results) == ("shop", [])
    lore.daemon("stop")
    assert lore.explain(PRICES).node.layer == "shop" and file.exists()
    with pytest.raises(LoregraphError, match="No Understand Anything graph"):
        lore.forget("graph:imported")


def test_a_summary_from_before_a_change_says_so(repo, lore):
    repo.commit("Start", {PRICES: "x = 1\n"}, date="2025-01-01T00:00:00Z")
    graph = {**GRAPH, "project": {"analyzedAt": "2025-02-01T00:00:00Z"}}
    repo.write(".ua/knowledge-graph.json", json.dumps(graph))
    assert not lore.explain(PRICES).node.stale
    repo.commit("Change", {PRICES: "x = 2\n"}, date="2025-03-01T00:00:00Z")
    answer = lore.explain(PRICES)
    assert answer.node.stale and "before the file last changed" in answer.notes[0]
