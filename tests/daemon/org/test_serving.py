"""`org serve`, and `--org`."""

import json
import signal

import psutil
import pytest

from loregraph.clients import LoregraphError
from loregraph.daemon.org.names import subject
from support import chats, records
from support.mcp_clients import RawClient, text_of
from support.organisations import as_user, company_repo, decide, publish
from support.repos import HISTORY, Repo
from support.watching import has_ended, wait_until

SHOP, BANK, MINE = (f"git.example/acme/{name}" for name in ("shop", "bank", "mine"))


@pytest.fixture
def mine(tmp_path, nats):
    repo = company_repo(tmp_path, "acme/mine")
    repo.lore.org("join", nats.url)
    return repo


def sources(answer):
    return [(hit.repository, hit.title) for hit in answer.results]


def test_each_client_gets_other_teams_lessons_and_hears_who_is_silent(mine, serve, tmp_path):
    shop = company_repo(tmp_path, "acme/shop", "Pin the resolver")
    bare = company_repo(tmp_path, "acme/bank", "Import from abc").clone(tmp_path / "b", "--bare")
    bare.git("config", "loregraph.name", BANK)
    server = serve(shop, bare)
    found = mine.lore.recall(records.ERROR, org=True)
    lessons = {hit.repository: hit.fix for hit in found.results if hit.kind == "lesson"}
    assert lessons == {SHOP: "Pin the resolver", BANK: "Import from abc"}
    assert (found.repositories, found.unanswered) == ([BANK, MINE, SHOP], [])
    assert mine.lore.recall(records.ERROR).results == []
    daemons = psutil.Process(server.pid).children()
    assert mine.lore.org("join", share="git.example/other/*").shares[-1] == "git.example/other/*"
    assert mine.lore.org().served == [BANK, SHOP]

    told = mine.cli("recall", "-", "--org", stdin=records.ERROR).stdout
    assert SHOP in told and "Pin the resolver" in told
    hits = mine.json("search", "begin", "--org", "--kind", "commit")["results"]
    assert {hit["repository"] for hit in hits} == {SHOP, BANK, MINE}
    with RawClient(mine.root) as agent:
        assert f"in `{BANK}`" in text_of(agent.call("recall", text=records.ERROR, org=True))
    assert mine.lore.search("begin", org=True, as_of="2001-01-01").results == []

    shop.commit("Count the okapis", {"zoo.py": "def okapi_total():\n    pass\n"})
    wait_until(lambda: (SHOP, "okapi_total") in sources(mine.lore.search("okapi", org=True)))

    assert psutil.Process(server.pid).children() == daemons, "sharing more restarted a server"
    server.kill()
    wait_until(lambda: all(has_ended(daemon.pid) for daemon in daemons))
    alone = mine.lore.search("begin", org=True)
    assert [one.repository for one in alone.unanswered] == [BANK, SHOP]
    assert alone.notes[0] == f"No answer from {BANK}, {SHOP}. No server for it is ready."


def test_nothing_but_the_default_branch_is_served(mine, serve, nats, tmp_path):
    shop = company_repo(tmp_path, "acme/shop")
    publish(shop, "Public okapi")
    decide(shop, "Unpushed okapi")
    shop.git("switch", "-c", "side")
    side = shop.commit("Unreviewed okapi", {"side.py": "okapi = 1\n"})
    shop.lore.add("Private okapi", private=True)
    shop.lore.add("Uncommitted okapi")
    shop.write(f"{HISTORY}/mine.md", chats.chat("the okapi is secret", "yes"))
    shop.write("README.md", "okapi\n")
    before = shop.git("status", "--porcelain"), shop.git("for-each-ref")
    serve(shop)
    assert set(sources(mine.lore.search("okapi", org=True))) == {
        (SHOP, "Public okapi"),
        (SHOP, "Record Public okapi"),
    }
    assert (shop.git("status", "--porcelain"), shop.git("for-each-ref")) == before

    async def ask(client):
        codes = []
        for op, arguments in (
            ("add", {"name": "x"}),
            ("log", {}),
            ("search", {"query": "okapi", "as_of": side}),
            ("search", {"query": "okapi", "at": 1}),
        ):
            frame = json.dumps({"v": 1, "op": op, "args": arguments}).encode()
            reply = await client.request(subject("ask", SHOP, "search"), frame, 30)
            codes.append(json.loads(reply.data)["error"]["code"])
        return codes

    assert as_user(nats.url, ask)[0] == ["bad_request"] * 4

    # A teammate's change arrives by the stream, with no fetch on the server.
    teammate = company_repo(tmp_path / "home", "acme/shop")
    teammate.lore.org("join")
    publish(teammate, "Heron")
    wait_until(lambda: (SHOP, "Heron") in sources(mine.lore.search("heron", org=True)))


def test_two_servers_cover_for_each_other_and_a_dead_daemon_is_started_again(mine, serve, tmp_path):
    shop = company_repo(tmp_path, "acme/shop")
    first, second = serve(shop), serve(shop)
    [daemon] = psutil.Process(first.pid).children()
    daemon.kill()
    assert all(SHOP in mine.lore.search("begin", org=True).repositories for _ in range(5))
    second.send_signal(signal.SIGINT)
    assert second.wait() == 0
    wait_until(lambda: mine.lore.org().served == [SHOP], 60)

    [daemon] = psutil.Process(first.pid).children()
    daemon.suspend()
    late = mine.lore.search("begin", org=True)
    daemon.resume()
    assert [(one.repository, one.reason) for one in late.unanswered] == [
        (SHOP, "It did not reply in 2 s.")
    ]
    mine.lore.org("leave")
    assert first.wait() == 0


def test_what_cannot_be_served_or_asked_is_refused(mine, tmp_path):
    twin = company_repo(tmp_path / "twin", "acme/mine")
    assert "are both" in mine.cli("org", "serve", mine, twin).stderr
    empty = Repo.create(tmp_path / "empty")
    assert "no default branch" in mine.json("org", "serve", empty, status=1)["error"]["message"]
    with pytest.raises(LoregraphError, match="one log"):
        mine.lore.search("begin", org=True, at=1)
    assert "No other repository" in mine.lore.search("begin", org=True).notes[-1]
