import json
import os
import signal

from loregraph.clients import Client
from support.histories import POSTGRES, decide, entities
from support.llm import HANG, Http, LlmServer
from support.watching import has_ended, wait_until

EXPORT, CHECKPOINT = ".data/knowledge-export/coding.json", ".data/ukb-last-run.json"
CHECKED = """
  - {agent: quality_assurance, needs: git_history, parameters: {min_words: %d}}
  - {agent: persistence, needs: quality_assurance}
"""


def routes(run, step):
    return [route.decision for route in run.routing_history if route.step == step]


def exported(repo):
    return [entity["name"] for entity in json.loads((repo.root / EXPORT).read_text())["entities"]]


def test_a_run_creates_once_and_replays_to_the_same(repo, lore):
    repo.commit("Start", {"README.md": "A shop.\n"})
    sha = decide(repo)
    shared = lore.status().digests.shared
    dry = lore.update(dry_run=True)
    assert dry.stats.entities_created == 1 and dry.run.llm_calls == 0
    assert lore.runs().runs == [] and lore.status().counts.entities == 0

    first = lore.update()
    (name,) = first.run.created
    assert (first.stats.commits_analyzed, first.stats.entities_created) == (2, 1)
    assert routes(first.run, "git_history") == ["proceed"]
    assert routes(first.run, "vibe_history") == routes(first.run, "web_search") == ["skip"]
    assert 0 < first.run.step_confidences["git_history"] <= 1
    assert sha in [item.commit for item in lore.show(name).entity.evidence]
    assert exported(repo) == [name] and repo.git("status", "--porcelain") == ""
    assert lore.status().digests.shared == shared

    assert [hit.kind for hit in lore.why("shop/feed.py:2").results] == ["commit", "entity"]

    second = lore.update()
    assert (second.run, second.position) == (None, first.position)
    digests = lore.status().digests
    (repo.root / CHECKPOINT).unlink()
    third = lore.update()
    assert third.run.full and (third.stats.commits_analyzed, third.stats.entities_created) == (2, 0)
    assert lore.replay().digests == lore.status().digests == digests
    assert [run.state for run in lore.runs().runs] == ["completed"] * 2
    assert lore.verify().ok


def test_findings_come_and_go_with_their_branch_and_yield_to_people(repo, lore):
    repo.commit("Start", {"README.md": "A shop.\n"})
    repo.git("switch", "-c", "topic")
    decide(repo)
    (name,) = lore.update().run.created
    repo.git("switch", "main")
    lore.update()
    assert entities(lore, "websockets") == exported(repo) == []
    repo.git("switch", "topic")
    assert lore.update().run.created == [name]

    repo.git("mv", "shop/feed.py", "shop/orders.py")
    repo.commit("Rename")
    repo.commit("Tune", {"shop/orders.py": (repo.root / "shop/orders.py").read_text() + "x = 1\n"})
    assert lore.show(name).entity.stale
    lore.update()
    refreshed = lore.show(name).entity
    assert not refreshed.stale and refreshed.about[0].startswith("shop/orders.py")

    lore.forget(name)
    assert lore.update(full=True).stats.entities_created == 0
    assert entities(lore, "websockets") == []


def test_a_teammate_analyses_only_what_is_newer(repo, lore, tmp_path):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    (first,) = lore.init(track_export=True).run.created
    repo.commit("Publish")
    assert lore.update().run is None and repo.git("status", "--porcelain") == ""
    clone = repo.clone(tmp_path / "clone")
    decide(repo, POSTGRES, "shop/ledger.py")
    clone.git("pull")
    with Client(clone, timeout=60) as theirs:
        updated = theirs.update()
        assert (updated.stats.commits_analyzed, updated.stats.entities_created) == (1, 1)
        assert entities(theirs, "websockets") == [first]

    repo.commit("Remove the feed", {"shop/feed.py": None})
    lore.update()
    assert first not in exported(repo)
    repo.commit("Publish")
    assert lore.update().run is None and first not in entities(lore, "websockets")


def test_findings_that_say_too_little_are_retried_and_then_skipped(repo, lore):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    repo.write(
        ".data/workflows/Strict.YML", "\ufeffsteps:\r\n  - agent: Git-History" + CHECKED % 50
    )
    run = lore.update(workflow="strict").run
    assert routes(run, "git_history") == ["retry", "skip"]
    assert "says too little" in run.routing_history[0].guidance[0]
    assert lore.status().counts.entities == 0 and not (repo.root / CHECKPOINT).exists()
    assert lore.update().stats.entities_created == 1


def test_a_smaller_workflow_takes_nothing_away(repo, lore):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    assert lore.update().stats.insights_generated == 1
    before = lore.status().digests.knowledge
    steps = "scope: complete\nsteps:\n  - {agent: git_history, parameters: {min_confidence: %d}}"
    for bar in (0, 1):
        repo.write(".data/workflows/own.yaml", steps % bar + CHECKED % 1)
        assert lore.update(workflow="own").run.state == "completed"
        assert lore.status().digests.knowledge == before


def test_a_broken_ontology_is_escalated_and_the_rest_is_kept(repo, lore):
    repo.commit("Start", {"README.md": "A shop.\n", ".data/ontologies/shop.json": '{"classes": '})
    decide(repo)
    run = lore.update().run
    assert run.state == "escalated" and routes(run, "ontology_classification") == ["escalate"]
    assert "shop.json" in run.escalations[0] and len(run.created) == 1


def test_a_run_that_a_crash_cut_off_goes_on_from_its_last_step(repo, lore, personal_settings):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    with LlmServer(HANG) as server:
        personal_settings.write_text(server.settings())
        pid = lore.status().daemon.pid
        lore.start_update()
        wait_until(server.was_asked.is_set)
        assert lore.runs().runs[0].state == "running"
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: has_ended(pid))
    personal_settings.write_text("")
    (cut_off,) = lore.runs().runs
    assert cut_off.state == "interrupted" and lore.status().counts.entities == 0
    run = lore.update().run
    attempts = {step.name: step.attempts for step in run.steps}
    assert (run.id, run.state, len(run.created)) == (cut_off.id, "completed", 1)
    assert (attempts["git_history"], attempts["semantic_analysis"]) == (1, 2)
    assert lore.verify().ok


def test_a_refused_key_is_escalated_and_later_steps_do_without(repo, lore, personal_settings):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    with LlmServer(Http(401, {"error": {"message": "Invalid API Key"}})) as server:
        personal_settings.write_text(server.settings())
        run = lore.update().run
    (change,) = run.workflow_modifications
    assert (change.step, change.parameters) == ("deduplication", {"use_llm": False})
    assert (run.state, len(run.created), len(server.requests)) == ("escalated", 1, 1)


def test_a_step_that_fails_is_diagnosed_retried_and_escalated(repo, lore, personal_settings):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    advice = "Make the file of ignore rules writable again."
    with LlmServer({"advice": advice, "worth_retrying": True}) as server:
        personal_settings.write_text(server.settings())
        repo.write(".data/workflows/own.yaml", "steps:\n  - agent: git_history" + CHECKED % 1)
        (rules := repo.root / ".git/info/exclude").unlink(missing_ok=True)
        rules.mkdir(parents=True)
        run = lore.update(workflow="own").run
    assert routes(run, "persistence") == ["retry", "escalate"]
    assert advice in run.escalations[0] and "exclude" in server.requests[0].material["error"]
    assert lore.status().counts.entities == 0


def test_erasing_the_words_of_a_run_leaves_it_readable(repo, lore):
    repo.commit("Start", {"README.md": "A shop.\n"})
    decide(repo)
    run = lore.update().run
    for word in ("steps", "needs", "done", "proceed", "completed", "history", run.id[:8]):
        lore.erase(word, yes=True)
    assert [(one.id, one.state) for one in lore.runs().runs] == [(run.id, "completed")]
    assert lore.update(full=True).run.state == "completed"
    status = lore.status()
    assert (status.counts.entities, status.problems, lore.verify().ok) == (1, [], True)
