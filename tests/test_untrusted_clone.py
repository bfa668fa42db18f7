"""A cloned repository can read, write, run and reach nothing outside, nor drive the terminal."""

import contextlib
import io
import json
import os
import re
import shutil
import sys

import psutil
import pytest

from loregraph.clients import Client
from loregraph.clients.cli.main import VERBS, main
from loregraph.clients.viewer import api, ukb_routes
from support import records
from support.browsing import fetch
from support.mcp_clients import RawClient
from support.untrusted import (
    CANARY,
    CHANGES,
    CODES,
    ODD_FILES,
    ODD_REFS,
    Outside,
    places_at,
    untrusted_clone,
)

NAME = f"Basket{CODES}"
AGENTS = ("claude", "cursor", "devin", "codex")
OBEYED = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


class Visit:
    """A user in the clone. All that they are shown is checked."""

    def __init__(self, clone, outside):
        self.clone, self.outside, self.verbs, self.faults = clone, outside, set(), []

    def run(self, *words, stdin="", status=(0,)):
        shown = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            with contextlib.redirect_stdout(shown), contextlib.redirect_stderr(shown):
                ended = main(["-C", os.fspath(self.clone), "--timeout", "60", *words])
        self.verbs.update(words[:2])
        text = shown.buffer.getvalue().decode()
        self.see(words, text)
        if ended not in status:
            self.faults.append(f"{words} ended with {ended}: {text[-300:]!r}")
        return text

    def see(self, asked, text):
        if found := OBEYED.search(text) or re.search(f"{CANARY}|(?i:unexpected|traceback)", text):
            self.faults.append(f"{asked}: {text[max(found.start() - 80, 0) : found.end() + 80]!r}")
        self.faults += [f"{asked}: {harm}" for harm in self.outside.harm()]

    @contextlib.contextmanager
    def daemon_paused(self):
        """At rest first, so that what it finds does not depend on timing."""
        with Client(self.clone, timeout=60) as lore:
            lore.update()
            daemon = psutil.Process(lore.status().daemon.pid)
        daemon.suspend()
        try:
            yield
        finally:
            daemon.resume()

    def end(self):
        for folder, _, names in os.walk(self.clone.root):
            for file in (self.clone.root / folder / name for name in names):
                with contextlib.suppress(FileNotFoundError):
                    is_regular = not file.is_symlink() and file.is_file()
                    if is_regular and CANARY.encode() in file.read_bytes():
                        self.faults.append(f"{file} holds the canary")
        assert not self.faults + self.outside.harm(), "\n".join(self.faults)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrusted").resolve()
    with contextlib.closing(Outside(folder / "outside")) as outside:
        clone = untrusted_clone(folder, outside)
        # As a process, and from the root, where the clone's modules lie in wait.
        started = clone.cli("init")
        try:
            assert started.returncode == 0, started.stderr
            yield clone, outside
        finally:
            clone.cli("daemon", "stop")


@pytest.fixture
def visit(scene):
    return Visit(*scene)


def test_every_verb(visit, tmp_path):
    visit.clone.write("app/core.py", "\nMORE = 3\n", "a")
    visit.clone.write("notes.md", "More.\n", "a")
    # Only its content can now tell git whether it has changed.
    os.utime(visit.clone.root / "json.py", (1, 1))
    for form in ([], ["--json"]):
        for words in (
            *(["status"], ["daemon", "status"], ["runs"], ["workflows"], ["brief"], ["patterns"]),
            *(["onboard"], ["impact"], ["impact", "--staged"], ["log", "--limit", "1000"]),
            *(["review"], ["review", "--format", "markdown", "--base", "HEAD~1"]),
            *(["search", "basket"], ["recall", "ValueError: basket"], ["locate", "basket"]),
            *(["ask", "subclasses of Basket"], ["explain", "app/core.py:Basket"]),
            *(["why", "app/core.py"], ["why", "notes.md"], ["show", NAME], ["history", NAME]),
            *(["history", "Wild"], ["diff", "1"], ["prune", "--dry-run"], ["verify"]),
            *(["list"], ["curate"]),
        ):
            visit.run(*form, *words)
        visit.run(*form, "doctor", status=(0, 1))
        visit.run(*form, "show", f"absent{CODES}", status=(1,))
    assert "\\x1b]0;title" in visit.run("show", NAME)
    assert json.loads(visit.run("--json", "show", NAME))["entity"]["tags"] == [CODES]
    assert json.loads(visit.run("--json", "status"))["branch"] == "main"
    for path in ODD_FILES:
        assert "Start" in visit.run("why", "--", path)
        visit.run("explain", "--", path)
    for name in ODD_REFS:
        visit.run("impact", f"--base={name}")
        visit.run("search", "basket", f"--as-of={name}", f"--branch={name}", status=(0, 1, 2))
    for name in ("command", "module", "tag", "url"):
        assert "cannot run" in visit.run("update", "--workflow", name, status=(1,))
    visit.run("update", "--workflow", "search", "--full")
    visit.run("add", "Wild", "--type", "Mine")
    assert "Mine" in visit.run("show", "Wild")
    visit.run("add", "Own", "--private", "--observation", "A passing thought")
    visit.run("confirm", "Own")
    for words in (["share", "Own"], ["relate", "Own", "uses", NAME], ["forget", "Own"], ["prune"]):
        visit.run(*words)
    visit.run("capture", "-", stdin=json.dumps(records.record(failed=CODES)))
    visit.run("import", CHANGES, status=(0, 1))
    for form in ("ukb", "ua", "cckms", "graphml"):
        visit.run("export", "--format", form)
    visit.run("replay", "--out", str(tmp_path))
    visit.run("cancel", status=(0, 1))
    visit.run("completion", "fish")
    visit.run("init", "--agent", "claude", status=(0, 1))
    visit.run("init", "--undo", status=(0, 1))
    visit.run("erase", "A passing thought", "--yes")
    hooked = visit.clone.cli("hook", "brief", stdin="{}")
    visit.see("hook", hooked.stdout + hooked.stderr)
    assert VERBS.keys() - visit.verbs <= {"hook", "mcp", "view", "org"}
    visit.end()


def test_every_tool_and_route(visit):
    path, said = "app/core.py", f"basket {CODES}"
    given = {"query": said, "text": said, "task": said, "name": NAME}
    given |= {"question": "subclasses of Basket", "position": 1, "revision": "HEAD"}
    given |= {"path": path, "target": path, "from": "1", "to": "2", "workflow_name": "search"}
    given |= {"entity_name": said, "entity_type": "Decision", "insights": said}
    given |= {"session": records.record(failed=CODES)}
    given["run_id"] = json.loads(visit.run("--json", "runs"))["runs"][0]["id"]
    with RawClient(visit.clone) as client:
        for tool in sorted(client.tools(), key=lambda tool: tool["name"] == "forget"):
            schema = tool["inputSchema"]
            wanted = schema.get("required") or schema["properties"].keys() & {"session", "target"}
            result = client.call(tool["name"], **{name: given[name] for name in wanted})
            visit.see(tool["name"], text := result["content"][0]["text"])
            assert not result["isError"], text
    visit.run("add", NAME)
    with Client(visit.clone, timeout=60) as lore, contextlib.closing(lore.view(port=0)) as viewer:

        def status_of(route, body=None):
            status, reply = fetch(viewer.url, route, method="POST" if body else "GET", body=body)
            visit.see(route, json.dumps(reply).replace("\x7f", ""))
            return status

        for route in ukb_routes.routes(None):
            assert status_of(route.path) == 200, route.path
        for kind in api.READS:
            body = {name: given[name] for name in kind.__struct_encode_fields__ if name in given}
            assert status_of(f"/api/{kind.op}", body) == (404 if kind.op == "chat" else 200), kind
        for path in ODD_FILES:
            assert status_of("/api/source", {"path": path, "authors": True}) == 200
        beside = visit.outside.folder / "README.md"
        for path in (str(beside), "../outside/README.md", ".git/config", ".git-blame-ignore-revs"):
            assert {status_of(f"/api/{op}", {"path": path}) for op in ("source", "chat")} == {404}
    visit.end()


def link(place, target, root):
    place.symlink_to(target)


def link_past_a_loop(place, target, root):
    """`realpath` gives up at a loop, and takes the rest of the path at its word."""
    for name, leads_to in {"loop": "loop", "door": "../outside"}.items():
        if not (root / name).is_symlink():
            (root / name).symlink_to(leads_to)
    place.symlink_to(f"{root}/loop/../door/{place.relative_to(root)}")


def pipe(place, target, root):
    os.mkfifo(place)


@pytest.mark.parametrize(
    ("make", "depth"),
    [(link, 1), (link, 2), (link, 3), (link, 4), (link_past_a_loop, 2), (pipe, 4)],
)
def test_each_path_that_we_use(visit, make, depth):
    root = visit.clone.root
    with contextlib.ExitStack() as undo:
        with visit.daemon_paused():
            for top in places_at(1):
                if os.path.lexists(root / top):
                    aside = (root / top).rename(root.parent / top)
                    undo.callback(aside.rename, root / top)
                undo.callback(remove, root / top)
            for path in places_at(depth):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                make(root / path, visit.outside.folder / path, root)
        for words in (
            ["update", "--full"],
            ["add", "Note", "--observation", f"Written by {make.__name__} {depth}"],
            *(["export", "--format", form] for form in ("ukb", "ua", "cckms")),
            *(["import", folder] for folder in (".", ".data", ".claude")[: 1 + 2 * (depth > 1)]),
            *(["init", "--agent", agent] for agent in AGENTS),
            *(["workflows"], ["status"], ["onboard"]),
            *(["why", "app/core.py"], ["explain", "lib/linked.py"], ["why", "README.md"]),
        ):
            visit.run(*words, status=(0, 1, 2))
        assert "app/core.py" in visit.run("search", "Basket")
        if make is link_past_a_loop:
            # Only once, as it ends the daemon.
            visit.run("init", "--undo", status=(0, 1))
        visit.end()


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
