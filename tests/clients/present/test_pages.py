"""What pages say, in both drawings."""

import pytest

from loregraph.clients.present import hits, markdown, terminal
from loregraph.clients.present.catalog import page_for
from loregraph.events.code_replies import Impact
from loregraph.events.replies import Events, Found, History, Hit, LoggedEvent, Results, Written
from loregraph.events.requests.audit import ReadLog
from loregraph.events.requests.code import GetImpact, Why
from loregraph.events.requests.knowledge import GetHistory
from loregraph.events.requests.lessons import Brief
from loregraph.events.requests.search import Recall, Search
from loregraph.events.requests.viewer import GetTimeline
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.values import Evidence
from loregraph.events.wire.merging import merge

RECALL = Recall(text="why?")


def drawings(request, reply):
    page = page_for(request, reply)
    return terminal.draw(page), markdown.draw(page)


def test_a_result_is_drawn_as_the_readme_shows_it():
    hit = Hit("1", "commit", "Update it", "release.yml", 1, [], commit="f64a7f7b88aa")
    hit.author, hit.time = "Sean <sean@example.com>", "2026-01-16T10:00:00Z"
    shown, said = drawings(Search(query="it", as_of="v1"), Found(results=[hit], freshness="fresh"))
    assert shown == "commit  Update it\n        f64a7f7b88  Sean  2026-01-16\n        release.yml"
    assert said == (
        "# Search for “it”, as of `v1`\n\n## Results (1)\n"
        "- commit “Update it” `f64a7f7b88` (Sean, 2026-01-16): “release.yml”\n\n"
        "Freshness: fresh. Nothing is pending."
    )


def test_all_of_a_lesson_is_told():
    hit = Hit("1", "lesson", "Uploads hang", "", 1, [Evidence(path="chat.md", lines=(3, 9))])
    hit.problem, hit.fix, hit.outcome = "No reply\x1b[2J", "Set a time-out", "fixed"
    hit.basis, hit.failed_attempts, hit.stale = "The tests passed", ["Retry"], True
    hit.count, hit.success_rate, hit.template, hit.link_confidence = 4, 0.75, "Look at nginx", 0.9
    for shown in drawings(RECALL, Found(results=[hit])):
        told = ["No reply", "Set a time-out", "The tests passed", "Retry", "stale", "4 times"]
        told += ["75%", "Look at nginx", "90%", "chat.md:3-9"]
        assert [words for words in told if words not in shown] == []
        assert "\x1b" not in shown


def test_a_page_counts_the_failed_attempts_that_it_leaves_out():
    hit = Hit("1", "lesson", "Uploads hang", "", 1, [], fix="Set a time-out", outcome="fixed")
    hit.failed_attempts = [f"Retry {n}" for n in range(8)]
    for shown in drawings(RECALL, Found(results=[hit])):
        assert shown.count("Retry") == 4 and "and 4 more" in shown


def test_a_guessed_edge_is_marked():
    hit = Hit("id", "symbol", "run", "", 1.0, [], "a.py", (3, 3), confidence="guessed")
    assert markdown.draw_item(hits.named(hit)) == "- `run` `a.py:3` (guessed)"


def test_an_empty_answer_during_indexing_says_so():
    state = {"freshness": "stale", "pending": {"code": 1200, "export": 1}}
    lists = {
        name: [] for name in ("changed", "results", "users", "tests", "docs", "knowledge", "layers")
    }
    impact = Impact(**lists, risk="none", risk_reasons=[], totals={}, **state)
    why = Results(results=[], **state)
    for shown in (*drawings(Why(target="x"), why), *drawings(GetImpact(), impact)):
        assert "so far, but indexing is under way" in shown
        assert "Still indexing (code: 1,200 to go)" in shown


def test_embedding_makes_only_a_search_by_meaning_incomplete():
    waiting = {"freshness": "fresh", "pending": {"embeddings": 1200}}
    empty, done = Found(results=[], **waiting), Found(results=[], freshness="fresh")
    for shown in drawings(RECALL, empty):
        assert "Nothing is" not in shown and "so far" in shown and "embeddings: 1,200" in shown
    assert "Still indexing: far." in merge({"here": done, "far": empty}, [], 10).notes
    assert all("Nothing is known about this." in shown for shown in drawings(RECALL, done))
    for shown in drawings(Brief(), Results(results=[], **waiting)):
        assert not any(word in shown for word in ("Nothing is pending", "incomplete", "indexing"))
    for shown in drawings(Brief(), Results(results=[], pending={"lessons": 9})):
        assert "indexing" in shown


def test_the_log_sums_up_a_new_kind_of_event_by_its_texts():
    body = {
        "type": "note.pinned",
        "previous": "f00",
        "topic": "Tax",
        "count": 3,
        "text": "Round\nit last",
    }
    event = LoggedEvent(7, "id", "note.pinned", 1, "2026-01-16T10:00:00Z", "", "shared", "", body)
    shown = terminal.draw(page_for(ReadLog(), Events([event], 7, 7, False)))
    assert shown == "      7 2026-01-16 10:00:00 note.pinned         Tax Round it last"


def test_history_names_each_edit_once_and_lines_up_its_writes():
    def written(field, value, position, won):
        edit = {"author": "Ann", "time": "2026-01-16T10:00:00Z", "origin": "", "rank": "authored"}
        state = {"visibility": "shared", "counts": True, "hidden": False, "removed": None}
        return Written(field=field, value=value, position=position, won=won, **edit, **state)

    writes = [
        written("name", "Tax", 4, won=True),
        written("type", "Note", 4, won=False),
        written("type", "Decision", 9, won=True),
    ]
    shown, said = drawings(GetHistory(name="Tax"), History(writes=writes))
    assert shown.splitlines()[1:] == [
        "2026-01-16 10:00:00  Ann  position 9",
        "  won     type: Decision",
        "2026-01-16 10:00:00  Ann  position 4",
        "  lost    type: Note  (a newer write won)",
        "          name: Tax",
    ]
    assert "- 2026-01-16 10:00:00 (Ann, position 4) lost: type: “Note” (a newer write won)" in said


def test_a_verb_with_no_page_names_the_module_for_it():
    with pytest.raises(LoregraphError, match=r"`timeline` has no page.*clients\.present\.viewer"):
        page_for(GetTimeline(), None)
