"""A program that uses each interface as the releases offered it. Run it in the shop.

It checks its answers, and prints each field, argument and tool that it was offered.
"""

import contextlib
import http.client
import inspect
import json
import subprocess
import sys
import urllib.parse
from pathlib import Path

import msgspec
import zmq

from loregraph.clients import Client, LoregraphError

COMMAND = [sys.executable, "-m", "loregraph"]
FIX = "Fix the rounding of tax"
# What is in these depends on the moment, or is no promise.
OPAQUE = {"pending", "progress", "body", "problems", "notes", "model", "parameters", "run"}
surface = set()


def note(path, value):
    kind = "number" if type(value) in (int, float) else type(value).__name__
    surface.update([path] if value is None else [path, f"{path} is {kind}"])
    if path.rpartition(".")[2] not in OPAQUE:
        for key, item in value.items() if isinstance(value, dict) else ():
            note(f"{path}.{key}", item)
        for item in value if isinstance(value, list) else ():
            note(f"{path}[]", item)
    return value


def titles(reply):
    return [hit["title"] for hit in reply["results"]]


def use_python(lore):
    def call(method, *arguments, **options):
        reply = getattr(lore, method)(*arguments, **options)
        return note(f"python {method}", msgspec.to_builtins(reply))

    for name, method in inspect.getmembers(Client, inspect.isfunction):
        for given in () if name.startswith("_") else inspect.signature(method).parameters.values():
            if given.kind != given.VAR_KEYWORD and name != "update":
                surface.add(f"python {name}({given.name})")
    assert call("update", full=False, dry_run=False)["counts"]["commits"] == 3
    assert lore.search("rounding", kind="commit", limit=5).results[0].title == FIX
    assert "No floats." in call("show", "Whole cents")["entity"]["observations"]
    assert call("history", "Coupons")["writes"]
    assert call("explain", "cart.py:total")["callees"][0]["path"] == "prices.py"
    assert "cart.py" in [hit["path"] for hit in call("impact", "prices.py")["results"]]
    assert FIX in titles(call("why", "prices.py"))
    assert call("locate", "round the tax")["results"][0]["path"] == "prices.py"
    assert call("onboard")["overview"]
    before = call("status")["position"]
    assert call("add", "Tea", observation="Loose leaf.", tag=["stock"])["entity"]["name"] == "Tea"
    assert call("relate", "Tea", "sold at", "Till")["entity"]["relations"]
    assert call("diff", before, lore.status().position)["added"]
    assert call("share", "Supplier")["entity"]["name"] == "Supplier"
    imported = call("import_", call("export", out="../copy.json")["paths"][0])
    assert imported["known"] and not imported["rejected"]
    assert call("log", type="commit.seen")["events"][0]["type"] == "commit.seen"
    assert next(lore.subscribe(since=0)).position == 1
    assert call("recall", "TypeError: cents must be an integer")["results"]
    assert call("ask", "who calls with_tax?")["results"][0]["path"] == "cart.py"
    assert call("runs")["runs"]
    assert call("workflows")["workflows"]
    for method in ("brief", "patterns"):
        assert "results" in call(method)
    try:
        lore.show("Coupons")
    except LoregraphError as error:
        assert error.code == "not_found"
    else:
        raise AssertionError("a forgotten entity was shown")


def use_command_line():
    def call(verb, *arguments, status=0):
        done = subprocess.run([*COMMAND, verb, *arguments, "--json"], stdout=subprocess.PIPE)
        assert done.returncode == status, done.stdout
        return note(f"cli {verb}", json.loads(done.stdout))

    assert titles(call("search", "rounding", "--kind", "commit", "--as-of", "v1")) == [FIX]
    assert call("show", "Nothing", status=1)["error"]["code"] == "not_found"
    assert "entity" in call("forget", "Tea", "--observation", "Loose leaf.")
    assert call("verify")["ok"]
    assert call("daemon", "status")["running"]
    return call("status")["daemon"]


def use_zeromq(daemon):
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.rcvtimeo, socket.linger = 60_000, 0
        socket.connect(daemon["endpoint"])
        for codec in (msgspec.json, msgspec.msgpack):
            socket.send(codec.encode({"v": 1, "op": "search", "args": {"query": "rounding"}}))
            assert FIX in titles(note("zeromq search", codec.decode(socket.recv()))["result"])
        socket.send_json({"v": 1, "op": "nothing"})
        assert note("zeromq failure", socket.recv_json())["error"]["code"] == "unknown_op"
        with context.socket(zmq.SUB) as news:
            news.rcvtimeo, news.linger = 60_000, 0
            news.subscribe(b"")
            news.connect(daemon["announce"])
            write = {"v": 1, "op": "add", "args": {"name": "Mugs"}, "request_id": "once"}
            socket.send_json(write | {"cwd": str(Path.cwd())})
            assert note("zeromq add", socket.recv_json())["ok"]
            assert note("zeromq announce", news.recv_json())["position"]


def use_mcp(server):
    def send(**message):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()

    def ask(method, **params):
        send(id=1, method=method, params=params)
        return next(m["result"] for m in map(json.loads, server.stdout) if "id" in m)

    def call(tool, **arguments):
        result = ask("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    me = {"name": "shop", "version": "1"}
    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
    send(method="notifications/initialized")
    for tool in ask("tools/list")["tools"]:
        schema = tool["inputSchema"]
        surface.add(f"mcp {tool['name']} needs {sorted(schema.get('required', []))}")
        surface.update(f"mcp {tool['name']}({name})" for name in schema["properties"])
    assert FIX in call("understand_search", query="rounding", limit=5)
    assert "with_tax" in call("understand_explain", path="cart.py:total")
    assert FIX in call("why", target="prices.py")
    assert "prices.py" in call("locate", task="round the tax")
    assert "Spoons" in call("remember", name="Spoons", observations=["Sold in pairs."])
    assert "Sold in pairs." in call("history", name="Spoons")
    assert "rounding" in call("recall", text="TypeError: cents must be an integer")


def use_http(url):
    address = urllib.parse.urlsplit(url)
    token = {"Authorization": f"Bearer {urllib.parse.parse_qs(address.query)['token'][0]}"}

    def call(route, body=None, headers=token, status=200):
        with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=60)) as server:
            headers = headers | {"Content-Type": "application/json"}
            server.request("POST" if body else "GET", route, body and json.dumps(body), headers)
            reply = server.getresponse()
            assert reply.status == status, (route, reply.status)
            return note(f"http {route.partition('?')[0]}", json.load(reply))

    assert FIX in titles(call("/api/search?query=rounding"))
    assert call("/api/add", {"name": "Jars"})["entity"]["name"] == "Jars"
    assert call("/api/graph")["nodes"]
    assert "with_tax" in call("/api/source?path=prices.py")["text"]
    assert call("/api/chat?path=.specstory/history/rounding.md")["turns"]
    assert len(call("/api/timeline")["stops"]) == 3
    assert call("/api/entities?searchTerm=Whole")["entities"][0]["entity_name"] == "Whole cents"
    assert call("/api/relations")["count"]
    assert call("/api/stats")["totalEntities"]
    assert call("/api/teams")["available"][0]["name"] == "shop"
    assert call("/api/ontology/entity-types")["count"]
    assert call("/api/health")["timestamp"]
    assert call("/api/status", headers={}, status=401)["error"]["code"] == "unauthorised"


pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
with Client(".", timeout=60) as client, subprocess.Popen([*COMMAND, "mcp"], **pipes) as mcp:
    use_python(client)
    use_zeromq(use_command_line())
    use_mcp(mcp)
    with contextlib.closing(client.view(port=0)) as viewer:
        use_http(viewer.url)
typed = {line.partition(" is ")[0] for line in surface if " is " in line}
print("\n".join(sorted(surface if "--all" in sys.argv else surface - typed)))
