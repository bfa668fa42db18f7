import http.server
import json
import threading
import urllib.parse

import pytest

from loregraph.daemon.services import duckduckgo
from support.benches import bench_of, finding
from support.histories import POSTGRES, decide

PAGE = b"""<div class="results">
<div class="result result--ad"><a class="result__a" href="https://ads.example/">Buy</a></div>
<div class="result"><a class="result__a" href="javascript:alert(1)">Script</a></div>
<div class="result"><a class="result__a"
 href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.org%2Fa&amp;rut=1">On <b>Redis</b></a></div>
</div>"""


@pytest.fixture
def search_site():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"])).decode()
            server.asked += urllib.parse.parse_qs(form)["q"]
            if server.reply is None:
                done.wait()
                return
            self.send_response(server.reply[0])
            self.end_headers()
            self.wfile.write(server.reply[1])

    server, done = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Event()
    server.asked, server.reply = [], (200, PAGE)
    server.url = f"http://127.0.0.1:{server.server_port}/html/"
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    done.set()
    server.shutdown()
    server.server_close()


def test_a_topic_is_asked_for_once_and_never_a_private_one(repo, personal_settings, search_site):
    personal_settings.write_text(f'web_search = true\nweb_search_url = "{search_site.url}"\n')
    repo.commit("Start")
    found = [finding(1, "Keep sessions in Redis"), finding(2, "Kafka retries", private=True)]
    with bench_of(repo) as bench:
        assert bench.run(found, "web_search", is_dry=True) == found and not search_site.asked
        for _ in range(2):
            shared, private = bench.run(found, "web_search", "persistence")
            assert shared.fields["references"] == [
                {"title": "On Redis", "url": "https://example.org/a"}
            ]
        assert search_site.asked == ["session redis"] and private == found[1]

        search_site.reply = (202, b"")
        (refused,) = bench.run([finding(3, "Docker logging")], "web_search")
        assert not refused.fields and "202" in bench.outputs["web_search"].escalations[0]


def test_a_run_without_a_search_keeps_earlier_references(repo):
    repo.commit("Start")
    references = [{"title": "On Redis", "url": "https://example.org/a"}]
    searched = finding(1, "Keep sessions in Redis", fields={"references": references})
    others = ("semantic_analysis", "deduplication", "ontology_classification")
    others += ("observation_generation", "documentation_linker", "insight_generation")
    with bench_of(repo) as bench:
        for found in (searched, finding(1, searched.name, said="Found anew.")):
            bench.run([found], "persistence", after=others)
        entity = bench.daemon.ledger.state.knowledge.merged().entity("keep sessions in redis")
        assert entity.extra("references") == references


def references(repo):
    exported = json.loads((repo.root / ".data/knowledge-export/coding.json").read_text())
    return [entity["references"] for entity in exported["entities"] if "references" in entity]


def reword(repo, _):
    repo.git("commit", "--amend", "-m", POSTGRES.replace("We chose", "We picked"))


def retitle(repo, _):
    repo.git("commit", "--amend", "-m", POSTGRES.replace("the ledger store", "the ledger"))


def leave_and_return(repo, lore):
    repo.git("switch", "-c", "side", "HEAD~")
    lore.update(full=True)
    repo.git("switch", "main")


def write_it_down(_, lore):
    lore.add("Switch ledger store from MySQL to Postgres", observation="Agreed with the auditors.")


@pytest.mark.parametrize(
    "meanwhile", [lambda *_: None, reword, retitle, leave_and_return, write_it_down]
)
def test_a_full_run_with_the_search_off_keeps_references(
    repo, lore, personal_settings, search_site, meanwhile
):
    personal_settings.write_text(f'web_search = true\nweb_search_url = "{search_site.url}"\n')
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo, POSTGRES)
    lore.update()
    assert len(found := references(repo)) == 1
    lore.daemon("stop")
    personal_settings.write_text("")
    meanwhile(repo, lore)
    for _ in range(2):
        lore.update(full=True)
        assert references(repo) == found


def test_a_teammate_with_the_search_off_keeps_references(team, personal_settings, search_site):
    personal_settings.write_text(f'web_search = true\nweb_search_url = "{search_site.url}"\n')
    first = team.clone()
    decide(first, POSTGRES)
    first.lore.init(track_export=True)
    first.push()
    assert len(found := references(first)) == 1
    personal_settings.write_text("")
    second = team.clone()
    for _ in range(2):
        second.lore.update(full=True)
        second.commit("Update")
        assert references(second) == found


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "timed out"),
        ((302, b""), "status 302"),
        ((200, b"<p>Are you a robot?"), "no page of results"),
        ((200, b" " * 1_100_000), "larger than 1 MB"),
    ],
    ids=["hang", "redirect", "challenge", "huge"],
)
def test_a_bad_reply_fails_with_its_cause(search_site, monkeypatch, reply, cause):
    if reply is None:
        monkeypatch.setattr(duckduckgo, "_TIMEOUT_S", 0.1)
    search_site.reply = reply
    with pytest.raises(duckduckgo.SearchFailed, match=cause):
        duckduckgo.search(search_site.url, "redis")
