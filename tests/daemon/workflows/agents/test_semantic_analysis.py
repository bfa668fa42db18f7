import json

from msgspec.structs import replace

from loregraph.daemon.analysers.semantics.readings import Review, founded
from loregraph.events.run_replies import Candidate
from support import chats, histories, troubles
from support.benches import finding
from support.llm import LlmServer
from support.watching import stored_bytes

WORKFLOW = """version: 1
steps:
  - agent: git_history
  - agent: semantic_analysis
    needs: [git_history]
  - agent: quality_assurance
    needs: [semantic_analysis]
  - agent: persistence
    needs: [quality_assurance]
"""
SOCKETS, POSTGRES = (said.partition("\n")[0] for said in (histories.SOCKETS, histories.POSTGRES))
QUEUE = "Replace cron with a job queue"
FAILURE = f"Recurring failure: {troubles.ERROR}"
TRUE = "The gateway now holds a single websocket for each open tab, and pushes order updates."


def build_shop(repo):
    repo.commit("start", {".data/workflows/own.yaml": WORKFLOW})
    why = "Cron started a second export while the first still ran, so we use one worker instead."
    histories.decide(repo, f"{QUEUE}\n\n{why}", "shop/jobs.py")
    histories.decide(repo, histories.SOCKETS)
    histories.decide(repo, histories.POSTGRES, "shop/ledger.py")


def meet_failure_thrice(repo):
    for day in (1, 2, 3):
        text = troubles.timed(troubles.REPORT, troubles.attempt(), "That works, thanks.", day=day)
        session = f"{day}{chats.SESSION[1:]}"
        repo.write(f".specstory/history/{day}.md", text.replace(chats.SESSION, session))


def analysed(lore, **options):
    return lore.update(workflow="own", **options).run


def reviewing(claims, patterns=()):
    def answer(request):
        shown = request.material["candidates"]
        answers = [{"id": one["id"], "claims": claims(request, one)} for one in shown]
        return {"answers": answers, "patterns": list(patterns)}

    return answer


def test_a_failure_that_recurs_is_a_private_pattern(repo, lore):
    build_shop(repo)
    meet_failure_thrice(repo)
    assert sorted(analysed(lore).created) == sorted([SOCKETS, POSTGRES, QUEUE, FAILURE])
    assert [lore.show(name).entity.private for name in (FAILURE, QUEUE)] == [True, False]


def test_a_model_may_reject_only_what_is_unsure():
    sure = finding(1, "Cache labels")
    both = [sure, replace(finding(2, "Fax orders"), confidence=0.6)]
    answers = [{"id": one.id, "reject": "Dull.", "significance": 1} for one in both]
    shown = [(Candidate(one.id, one.name, one.type, []), one) for one in both]
    read, _ = founded(Review(answers=answers), shown)
    assert [read[one.id].keep for one in both] == [True, False]
    assert read[sure.id].significance == sure.significance - 2


def test_only_founded_claims_are_kept_and_no_teammate_pays_again(team, personal_settings):
    def claims(request, shown):
        true = {"kind": "decision", "text": TRUE, "quote": "A single websocket per tab now carries"}
        invented = {**true, "text": f"{TRUE} Kafka went.", "quote": "We took Kafka out of the feed"}
        if "faults" not in request.material:
            return [invented]
        strays = {**true, "text": "Penguins migrate across frozen Antarctic shelves."}
        return [true, invented, strays] if shown["name"] == SOCKETS else []

    text = "Polling overloaded the gateway, and MySQL needed a table scan for audit queries."
    quotes = ["Polling every second overloaded the gateway", "MySQL needed a full table scan"]
    patterns = [
        {"name": "Polling and table scans", "text": text, "quotes": quotes},
        {
            "name": "Overloaded gateway",
            "text": text,
            "quotes": [*quotes, "The gateway needed a scan"],
        },
    ]
    with LlmServer(reviewing(claims, patterns)) as server:
        personal_settings.write_text(server.settings())
        ann = team.clone()
        build_shop(ann)
        ann.push()
        meet_failure_thrice(ann)
        top_three = {"semantic_analysis": {"max_readings": 3}}
        assert analysed(ann.lore, dry_run=True, parameters=top_three).llm_calls == 1
        assert not server.requests
        run = analysed(ann.lore, parameters=top_three)
        assert (run.state, run.llm_calls) == ("completed", 2)
        assert "not in this candidate's excerpts" in server.requests[1].material["faults"][0]
        assert "currency_code" not in json.dumps([request.body for request in server.requests])
        entity = ann.lore.show(SOCKETS).entity
        assert f"Decision: {TRUE}" in entity.observations
        assert not any("Kafka" in text or "Penguins" in text for text in entity.observations)
        assert "Polling and table scans" in run.created
        assert "Overloaded gateway" not in run.created
        assert ann.lore.replay().digests == ann.lore.status().digests
        ann.git("add", ".data")
        ann.git("commit", "-m", "share")
        ann.git("push", "origin", "HEAD")
        bob = team.clone()
        later = "Switch sessions from cookies to Redis"
        why = "We chose Redis because a cookie holds only 4 kB, which large carts exceeded."
        histories.decide(bob, f"{later}\n\n{why}", "shop/sessions.py")
        server.answers = [reviewing(lambda *_: [])]
        analysed(bob.lore, full=True)
        (request,) = server.requests[2:]
        assert [shown["name"] for shown in request.material["candidates"]] == [later]
        assert f"Decision: {TRUE}" in bob.said(SOCKETS)
        assert not bob.lore.curate().candidates
    assert b"loopback-key" not in stored_bytes(ann.store)


def test_private_findings_have_prompts_of_their_own_once_allowed(repo, lore, personal_settings):
    with LlmServer(reviewing(lambda *_: [])) as server:
        personal_settings.write_text(server.settings(allow_private=True))
        build_shop(repo)
        meet_failure_thrice(repo)
        analysed(lore)
    private, shared = sorted(
        (request.material["candidates"] for request in server.requests), key=len
    )
    assert ([shown["name"] for shown in private], len(shared)) == ([FAILURE], 3)
    assert "export_rows" in str(private[0]["excerpts"])
