import sys
from concurrent.futures import ThreadPoolExecutor

from loregraph.daemon.analysers.code.extract import extract
from loregraph.projections.code.content import Content
from loregraph.projections.code.layers import layer_of
from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.code.onboard import onboard
from loregraph.projections.state import State
from loregraph.projections.view import View


def parsed(files):
    return {path: (text, Content(facts=extract(text, "python"))) for path, text in files.items()}


def view_of(files):
    code = CodeView()
    code.update(parsed(files))
    return code


def modules(hub_of, count=16):
    text = "from p.m{0} import f{0}\n\n\ndef f{1}():\n    f{0}()\n"
    return {f"p/m{n}.py": text.format(hub_of(n), n) for n in range(count)}


def test_a_large_flat_folder_is_split_by_who_calls_whom():
    files = {}
    for topic in ("billing", "mail"):
        files[f"app/{topic}.py"] = "def run():\n    pass\n"
        user = f"from app import {topic}\n\n\ndef go():\n    {topic}.run()\n"
        files |= {f"app/{topic}_{number}.py": user for number in range(7)}
    view = View(State())
    view.code = view_of(files)
    layers = [(layer.name.split(",")[0], layer.files) for layer in onboard(view, 10).layers]
    assert sorted(layers) == [("app: billing", 8), ("app: mail", 8)]


def test_layers_follow_changed_imports():
    code = view_of(modules(lambda n: n // 8 * 8))
    before = layer_of(code, "p/m3.py")
    code.update(parsed(modules(lambda n: n % 2)))
    assert before != layer_of(code, "p/m3.py")


def test_threads_that_share_a_view_each_see_what_one_alone_would():
    files = modules(lambda n: n % 2, count=100)
    former = {"p/m0.py": extract(files.pop("p/m0.py"), "python")}

    def look(code):
        edges = code.edges_to("p/m0.py"), code.edges_to("p/m1.py")
        return edges, code.links.broken_edges(former), layer_of(code, "p/m3.py")

    alone = look(view_of(files))
    assert alone[0][0] == [] and len({edge.source_path for edge in alone[1]}) == 49
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(look, [view_of(files)] * 12)) == [alone] * 12
    finally:
        sys.setswitchinterval(interval_s)
