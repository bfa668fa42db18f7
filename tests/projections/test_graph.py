import igraph

from loregraph.projections.graph import build_graph, graphml
from loregraph.projections.state import State
from support import chats
from support.repos import HISTORY


def test_the_export_links_commits_people_files_sessions_and_turns(repo, lore):
    text = "".join(f"line {n}\n" for n in range(30))
    first = repo.commit("add <it> & \x1b more", {"old.py": text})
    moved = repo.commit("move", {"old.py": None, "src/new.py": text + "more\n"})
    wrong = repo.commit("break", {"src/new.py": "broken\n"})
    repo.git("revert", "--no-edit", wrong)
    repo.write(f"{HISTORY}/a.md", chats.chat("tidy up", chats.edit("/home/dev/shop/src/new.py")))

    assert lore.export(format="graphml", out="out/g.graphml").paths == ["out/g.graphml"]

    graph = igraph.Graph.Read_GraphML(str(repo.root / "out/g.graphml"))
    names = graph.vs["name"]
    edges = {(names[edge.source], edge["type"], names[edge.target]) for edge in graph.es}
    assert edges >= {
        ("person:Test <test@example.com>", "authored", f"commit:{first}"),
        (f"commit:{first}", "added", "file:old.py"),
        (f"commit:{moved}", "follows", f"commit:{first}"),
        ("file:old.py", "renamed_to", "file:src/new.py"),
        (f"commit:{repo.git('rev-parse', 'HEAD')}", "reverts", f"commit:{wrong}"),
        (f"session:{chats.SESSION}", "contains", f"turn:{chats.SESSION}:2"),
        (f"turn:{chats.SESSION}:2", "wrote", "file:src/new.py"),
    }
    assert graph.vs.find(f"commit:{first}")["label"] == "add <it> & \ufffd more"


def test_an_empty_state_is_an_empty_graph(tmp_path):
    (tmp_path / "graph.graphml").write_bytes(graphml(build_graph(State())))
    assert igraph.Graph.Read_GraphML(str(tmp_path / "graph.graphml")).vcount() == 0


def test_a_turn_leads_to_its_commit_with_a_confidence(repo, lore):
    sha = repo.commit("tidy", {"app.py": "pass\n"}, date="2026-03-01T10:05:00Z")
    repo.write(f"{HISTORY}/a.md", chats.chat("tidy up", chats.edit("app.py")))
    lore.update()
    graph = igraph.Graph.Read_GraphML(str(repo.root / lore.export(format="graphml").paths[0]))
    [edge] = graph.es.select(type="led_to")
    ends = (edge.source_vertex["name"], edge.target_vertex["name"])
    assert (ends, edge["confidence"]) == ((f"turn:{chats.SESSION}:2", f"commit:{sha}"), 0.75)
