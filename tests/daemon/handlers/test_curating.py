import json

from support import chats, troubles
from support.histories import POSTGRES, SOCKETS, decide
from support.mcp_clients import RawClient, text_of
from support.watching import stored_bytes

NAME = "Push order updates over one websocket"
PROBLEM = {
    "kind": "problem",
    "text": "Polling overloaded the gateway, as each open tab sent requests.",
    "quote": "polling every second\noverloaded the gateway",
}
DECISION = {
    "kind": "decision",
    "text": "Each tab gets its order updates over a single websocket.",
    "quote": "A single websocket per tab now carries order updates",
}
INVENTED = {**DECISION, "quote": "Websockets cut the load on the gateway by 90%"}
FIXED = [
    {"kind": "problem", "text": "The export read `currency_code`.", "quote": troubles.CAUSE},
    {
        "kind": "decision",
        "text": "Old invoices take the account's currency.",
        "quote": troubles.FIX,
    },
]


def about(batch, words):
    (found,) = (c for c in batch.candidates if any(words in e.text for e in c.excerpts))
    return found


def documents(repo):
    return sorted(file.name for file in (repo.root / ".data/insights").glob("*.md"))


def begin(repo):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo, SOCKETS)
    decide(repo, POSTGRES, "shop/ledger.py")
    repo.lore.update()
    return repo.lore.curate()


def test_an_invented_quote_is_refused_and_can_be_corrected(team):
    lore = (repo := team.clone()).lore
    asked = about(begin(repo), "websocket")
    strays = {**PROBLEM, "text": "Polling overloaded the gateway through `kafka_sink`."}
    claims = [PROBLEM, INVENTED, {**DECISION, "quote": "the gateway"}, strays]
    reply = lore.curate([{"id": asked.id, "name": NAME, "claims": claims}, {"id": "none"}, 7])
    said = [refusal.message for refusal in reply.refused]
    assert INVENTED["quote"] in said[0] and "too short" in said[1] and "kafka_sink" in said[2]
    assert [refusal.id for refusal in reply.refused[3:]] == ["none", "answer 3"]
    assert asked.id not in {candidate.id for candidate in reply.candidates}

    assert not lore.curate([{"id": asked.id, "claims": [DECISION]}]).refused
    told = lore.show(NAME).entity.observations
    assert told[-2:] == [f"Problem: {PROBLEM['text']}", f"Decision: {DECISION['text']}"]
    assert not repo.knows(asked.name)
    document = (repo.root / ".data/insights/Push-order-updates-over-one-websocket.md").read_text()
    assert "> Polling every second overloaded the gateway" in document and "90%" not in document
    assert lore.replay().digests == lore.status().digests


def test_nobody_is_asked_twice_and_a_rejection_retires_the_finding(team):
    ann = team.clone()
    batch = begin(ann)
    kept, rejected = about(batch, "websocket"), about(batch, "Postgres")
    ann.push()
    bob = team.clone()
    bob.lore.update()
    answers = [{"id": kept.id, "name": NAME, "claims": [PROBLEM, DECISION]}]
    assert ann.lore.curate([*answers, {"id": rejected.id, "reject": "Trivial."}]).files
    ann.push()
    bob.pull()
    bob.lore.update()
    digest = ann.lore.status().digests.knowledge
    ann.lore.daemon("stop")
    assert ann.lore.update(full=True).stats.entities_created == 0
    for clone in (ann, bob):
        assert clone.lore.status().digests.knowledge == digest
        assert clone.knows(NAME) and not clone.knows(rejected.name)
        assert documents(clone) == ["Push-order-updates-over-one-websocket.md"]
        assert (clone.lore.curate().candidates, clone.lore.curate().remaining) == ([], 0)


def test_what_comes_from_a_private_chat_stays_private_and_goes_with_it(team):
    repo = team.clone()
    repo.commit("Start", {troubles.FILE: "rows = 1\n"})
    chat = ".specstory/history/export.md"
    repo.write(chat, chats.chat(troubles.REPORT, troubles.attempt(), "That works now.", "Good."))
    repo.lore.update()
    asked, name = about(repo.lore.curate(), "old invoices"), "Old invoices lack a currency"
    reply = repo.lore.curate([{"id": asked.id, "name": name, "claims": FIXED}])
    assert asked.private and not (reply.refused or reply.files)
    repo.lore.update(full=True)
    assert repo.lore.show(name).entity.private
    assert (repo.store / "insights/private/Old-invoices-lack-a-currency.md").exists()
    assert b"invoices" not in stored_bytes(repo.root / ".data")
    repo.commit("Save the chat")
    repo.lore.update()
    assert b"invoices take" not in stored_bytes(repo.root / ".data")
    assert not repo.lore.curate().candidates and list(repo.store.glob("insights/private/*.md"))
    repo.lore.forget(chat)
    assert not repo.knows(name) and not list(repo.store.glob("insights/private/*.md"))


def test_an_agent_gets_a_bounded_round_of_batches_that_fit(team):
    begin(repo := team.clone())
    with RawClient(repo.root) as client:
        replies = [client.call("execute_workflow")]
        while len(replies) < 20 and replies[-1]["structuredContent"]["curation"]["candidates"]:
            replies.append(client.call("execute_workflow", parameters={"answers": "[]"}))
        first, *_, last = map(text_of, replies)
        assert len(replies) == 9 and all(len(text_of(reply)) < 6500 for reply in replies)
        assert '"answers"' in first and "overloaded the gateway" in first
        summary = replies[0]["structuredContent"]["summary"]
        assert "It holds" in summary and '"answers"' in summary and "Batch 1" not in summary
        assert "This round is over, with 2 candidates unanswered" in last
        quiet = client.call("execute_workflow", parameters={"curate": False})
        assert "curation" not in quiet["structuredContent"]
    asked = repo.json("curate")["candidates"][0]
    repo.write("answers.json", json.dumps([{"id": asked["id"], "reject": "Trivial."}]))
    assert repo.json("curate", "answers.json")["rejected"] == [asked["name"]]


def test_a_commit_that_analysis_passed_over_is_written_up_until_it_is_reverted(team):
    repo = team.clone()
    repo.commit("Start", {"shop/feed.py": "TABS = 1\n"})
    why = "We do this because one connection is cheaper than many, and it also lowers the latency."
    sha = decide(repo, f"{SOCKETS} {why}")
    repo.lore.update(parameters={"git_history": {"min_confidence": 1}})
    asked = about(repo.lore.curate(), "websocket")
    assert not repo.lore.status().counts.entities
    repo.lore.curate([{"id": asked.id, "name": NAME, "claims": [PROBLEM, DECISION]}])
    assert repo.lore.show(NAME).entity.about == ["shop/feed.py"] and documents(repo)
    repo.git("revert", "--no-edit", sha)
    repo.lore.update()
    assert not repo.knows(NAME) and not documents(repo)


def test_a_rejected_lesson_is_dismissed_with_its_finding(repo, lore):
    repo.commit(
        "Start", {troubles.FILE: "rows = 1\n", ".specstory/history/a.md": troubles.solved()}
    )
    assert lore.update().stats.entities_created == 1
    reply = lore.curate([{"id": about(lore.curate(), "old invoices").id, "reject": "Wrong."}])
    assert not (reply.candidates or lore.status().counts.entities)
    assert not lore.search("currency_code", kind="lesson").results
