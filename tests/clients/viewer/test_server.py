import json
import signal
import socket
import subprocess

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from loregraph.clients.viewer import api
from loregraph.clients.viewer.server import listen
from support.browsing import fetch, token_of
from support.repos import LOREGRAPH

VKB = (
    "entities",
    "relations",
    "health",
    "stats",
    "teams",
    "ontology/classes",
    "ontology/entity-types",
)
ROUTES = [
    "/",
    "/static/x/app.js",
    *(f"/api/{op}" for op in (*VKB, *(k.op for k in api.READS + api.WRITES))),
]


def test_only_our_own_page_with_its_token_is_answered(repo, viewer):
    url, token = viewer.url, token_of(viewer.url)
    for path in ROUTES:
        for method in ("GET", "POST"):
            assert fetch(url, path, method=method, token=False)[0] == 401
            assert (
                fetch(url, f"{path}?token={token[:-1]}%C3%A9", method=method, token=False)[0] == 401
            )
            assert fetch(url, path, method=method, Host=f"example.com:{viewer.port}")[0] == 403
            for origin in ("http://example.com", "null", f"http://127.0.0.1:{viewer.port + 1}"):
                assert fetch(url, path, method=method, Origin=origin)[0] == 403
    assert fetch(url, f"/?token={token}", token=False)[0] == 200
    assert fetch(url, f"/static/{token}/app.js", token=False)[0] == 200
    assert fetch(url, f"/static/{token}/../server.py")[0] == 404
    assert fetch(url, "/api/forget?name=x")[0] == 405
    assert {
        fetch(url, f"/api/{op}", method="POST")[0] for op in ("erase", "export", "shutdown")
    } == {404}

    address = f"ws://127.0.0.1:{viewer.port}/ws"
    for query, origin in (("", None), (f"?token={token}", "http://example.com")):
        with pytest.raises(InvalidStatus, match="403"):
            connect(address + query, origin=origin, proxy=None)
    position = fetch(url, "/api/status")[1]["position"]
    with connect(f"{address}?token={token}", proxy=None) as live:
        repo.commit("Grow")
        assert any((json.loads(message)["position"] or 0) > position for message in live)


def test_only_text_files_of_the_graph_are_served(repo, viewer, tmp_path):
    (tmp_path / "outside.py").write_text("outside = 1\n")
    (repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    secret = "ghp_" + "a1B2" * 9
    files = {
        "app.py": f"KEY = '{secret}'\n",
        "big.py": "x = 1\n" * 200_000,
        "logo.bin": bytes(range(256)),
    }
    sha = repo.commit("Start", {**files, ".gitignore": ".env\n"})
    repo.write(".env", "PASSWORD=hunter2\n")
    repo.commit("Change", {"app.py": f"KEY = '{secret}'\nnew = 2\n"})
    fetch(viewer.url, "/api/update", method="POST")

    def source(path, **more):
        return fetch(viewer.url, "/api/source", method="POST", body={"path": path, **more})

    shown = source("app.py", authors=True)[1]
    assert "new = 2" in shown["text"] and secret not in shown["text"]
    assert [(run["lines"], run["subject"]) for run in shown["authors"]] == [
        ([1, 1], "Start"),
        ([2, 2], "Change"),
    ]
    assert "new = 2" not in source("app.py", as_of=sha)[1]["text"]
    outside = (str(tmp_path / "outside.py"), "../outside.py", "link.py", ".git/config", "./app.py")
    for path in (*outside, ".env", "big.py", "logo.bin", "app.py\0"):
        assert source(path)[0] == 404, path
        assert fetch(viewer.url, "/api/chat", method="POST", body={"path": path})[0] == 404
    assert fetch(viewer.url, "/api/search", method="POST", body=b"[" * 100_000)[0] == 400
    assert fetch(viewer.url, "/api/search?query=a&limit=-1")[0] == 400


def test_the_routes_of_ukbs_viewer(repo, lore, viewer):
    repo.commit("Start")
    lore.add("Cache", type="Decision", observation="Entries expire hourly", significance=8)
    lore.add("Queue", type="Pattern", observation="Jobs are retried")
    lore.relate("Queue", "feeds", "Cache")

    def get(path):
        status, body = fetch(viewer.url, f"/api/{path}")
        assert status == 200, body
        return body

    def names(query):
        return [entity["entity_name"] for entity in get(f"entities?{query}")["entities"]]

    assert {key: get("entities")[key] for key in ("count", "limit", "offset")} == {
        "count": 2,
        "limit": 1000,
        "offset": 0,
    }
    assert (
        names("sortBy=entity_name&sortOrder=ASC")
        == names("types=decision,Pattern")[::-1]
        == ["Cache", "Queue"]
    )
    assert (
        names("type=Decision")
        == names("searchTerm=HOURLY")
        == names("limit=1&offset=1")
        == ["Cache"]
    )
    assert names("team=other") == names("source=auto") == names("endDate=2020-01-01") == []
    assert len(names("team=coding&source=manual&startDate=2020-01-01&minConfidence=0.9")) == 2
    cache = get("entities?type=Decision")["entities"][0]["id"]
    (relation,) = get(f"relations?entityId={cache}&relationType=feeds")["relations"]
    assert (relation["from_name"], relation["to_entity_id"]) == ("Queue", cache)
    assert get("relations?relationType=eats") == {"relations": [], "count": 0}
    assert get("health")["status"] == "healthy"
    assert (get("stats")["totalEntities"], get("stats")["totalRelations"]) == (2, 1)
    assert [(team["name"], team["entityCount"]) for team in get("teams")["available"]] == [
        ("coding", 2)
    ]
    assert get("ontology/entity-types")["entityTypes"] == ["All", "Decision", "Pattern"]
    counts = {one["name"]: one["count"] for one in get("ontology/classes")["classes"]}
    assert (counts["Decision"], counts["Service"]) == (1, 0)
    assert fetch(viewer.url, "/api/entities?limit=many")[0] == 400


def test_view_prints_its_address_and_serves_until_interrupted(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = repo.json("view", "--no-open", "--port", str(taken.getsockname()[1]), status=1)
        assert refused["error"]["code"] == "port"
    command = [LOREGRAPH, "view", "--no-open", "--json", "--port", "0"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, text=True) as view:
        try:
            url = json.loads(view.stdout.readline())["url"]
            assert fetch(url, "/api/status")[0] == 200
            listening = [
                c.laddr.ip
                for c in psutil.Process(view.pid).net_connections()
                if c.status == "LISTEN"
            ]
            assert listening == ["127.0.0.1"]
        finally:
            view.send_signal(signal.SIGINT)
        assert (view.wait(30), view.stdout.read()) == (0, "")


def test_a_taken_port_gives_way_to_a_free_one():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        listen(taken.getsockname()[1], or_any=True) as other,
    ):
        assert other.getsockname()[1] != taken.getsockname()[1]
