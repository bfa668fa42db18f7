import json
import subprocess

from loregraph.clients.present import pages, render
from loregraph.events.replies import Evidence, Hit, Results
from support import records
from support.repos import LOREGRAPH


def piped(repo, content, *arguments):
    return subprocess.run([LOREGRAPH, *arguments], cwd=repo, input=content, capture_output=True)


def test_a_piped_record_is_recalled_from_a_log_in_any_encoding(repo):
    assert repo.cli("recall", records.ERROR).stdout.startswith("Nothing is known about this")
    assert (
        piped(repo, json.dumps(records.record()).encode("utf-16"), "capture", "-").returncode == 0
    )
    # Twice this is over the limit, which is on the text and not on its encoding.
    log = "step passed\r\n" * 50_000 + records.ERROR
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        answer = json.loads(piped(repo, log.encode(encoding), "recall", "-", "--json").stdout)
        assert records.FIX in answer["results"][0]["fix"]
    refused = piped(repo, log.encode() * 2, "recall", "-")
    assert (refused.returncode, b"tail" in refused.stderr) == (1, True)

    assert "keywords alone" in repo.cli("status").stdout
    [model] = [check for check in repo.json("doctor")["checks"] if check["name"] == "model"]
    assert (model["ok"], "keywords alone" in model["message"]) == (True, True)


def test_people_and_agents_are_told_all_of_a_lesson():
    hit = Hit("1", "lesson", "Uploads hang", "", 1, [Evidence(path="chat.md", lines=(3, 9))])
    hit.problem, hit.fix, hit.outcome = "No reply\x1b[2J", "Set a time-out", "fixed"
    hit.basis, hit.failed_attempts, hit.stale = "The tests passed", ["Retry"], True
    hit.count, hit.success_rate, hit.template, hit.link_confidence = 4, 0.75, "Look at nginx", 0.9
    answer = Results(results=[hit])
    for shown in ("\n".join(render.recalled(answer)), pages.recalled(answer, "x").render(2000)):
        told = ["No reply", "Set a time-out", "The tests passed", "Retry", "stale", "4 times"]
        told += ["75%", "Look at nginx", "90%", "chat.md:3-9"]
        assert [words for words in told if words not in shown] == []
        assert "\x1b" not in shown


def test_embedding_does_not_make_an_answer_incomplete():
    for pending, is_waiting in (({"embeddings": 9}, False), ({"lessons": 9}, True)):
        answer = Results(results=[], pending=pending)
        assert ("indexing" in " ".join(render.recalled(answer))) == is_waiting
        assert ("indexing" in pages.recalled(answer, "x").render(2000)) == is_waiting
