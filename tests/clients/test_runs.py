import os
import re
import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from loregraph.clients import Client
from loregraph.events.replies import Running
from support.llm import HANG, LlmServer
from support.mcp_clients import RawClient, SdkClient, text_of
from support.repos import Repo
from support.shops import build_shop


@pytest.fixture
def gate(repo, tmp_path):
    """The daemon's git waits for as long as this file exists."""
    gate, slow_git = tmp_path / "gate", tmp_path / "bin" / "git"
    slow_git.parent.mkdir()
    slow_git.write_text(
        f"#!/bin/sh\nwhile [ -e {shlex.quote(str(gate))} ]; do sleep 0.02; done\n"
        f'exec {shlex.quote(shutil.which("git"))} "$@"\n'
    )
    slow_git.chmod(0o755)
    build_shop(repo)
    repo.json("search", "shop", env={"PATH": f"{slow_git.parent}:{os.environ['PATH']}"})
    gate.touch()
    yield gate
    gate.unlink(missing_ok=True)


def test_update_says_what_it_would_do_then_what_it_did(repo):
    build_shop(repo)
    dry = repo.cli("update", "--dry-run").stdout
    assert re.search(r"(?s)would analyse \d+ commits?.*would create.*cost 0 LLM calls", dry)
    assert repo.json("runs")["runs"] == []

    said = repo.cli("update", "--set", "git_history.min_confidence=0.25").stdout
    (run,) = repo.json("runs")["runs"]
    assert run["steps"][0]["parameters"]["min_confidence"] == 0.25
    assert f"with confidence {run['confidence']:.2f}" in said
    assert f"loregraph runs {run['id']}" in said
    for label in ("Export", "Checkpoint"):
        assert (repo.root / re.search(f"{label} +(.+)", said)[1]).is_file()
    audit = repo.cli("runs", run["id"][:6]).stdout
    assert all(re.search(f"{step['name']} +{step['state']}", audit) for step in run["steps"])
    assert repo.cli("update").stdout.startswith("Nothing is new")

    assert repo.json("update", "--set", "depth", status=2)["error"]["code"] == "usage"
    assert "no step 'a'" in repo.json("update", "--set", "a.b=c", status=1)["error"]["message"]
    assert repo.json("cancel", status=1)["error"]["code"] == "not_found"
    repo.write(".data/workflows/odd.yaml", "steps: [{agent: nobody}]")
    assert re.search("(?s)complete-analysis.*odd.*no agent 'nobody'", repo.cli("workflows").stdout)


def test_ctrl_c_cancels_a_run_that_has_not_begun_and_it_can_be_resumed(repo, lore, gate):
    def interrupt(_):
        raise KeyboardInterrupt

    with Client(repo, on_progress=interrupt) as impatient, pytest.raises(KeyboardInterrupt):
        impatient.update()
    gate.unlink()
    # Updates take turns, so the first has ended when this one has.
    lore.update(dry_run=True)
    (run,) = lore.runs().runs
    assert run.state == "cancelled"
    resumed = repo.json("update", "--resume", run.id)["run"]
    assert (resumed["id"], resumed["state"]) == (run.id, "completed")


def test_a_run_that_outlasts_the_wait_is_followed_with_the_core_tools(repo, lore, gate):
    with SdkClient(repo, "--tools", "core") as client:

        def ukb(**parameters):
            return client.call("execute_workflow", parameters=parameters)

        def state(**parameters):
            return ukb(**parameters)["structuredContent"]["state"]

        started = ukb(wait=0)
        run_id = started["structuredContent"]["runId"]
        assert f"execute_workflow with the parameter `run_id`: `{run_id}`" in text_of(started)
        assert "`run_id`" in text_of(ukb(cancel=True), is_error=True)
        assert state(run_id=run_id, wait=0, cancel=True) == "running"
        gate.unlink()
        assert state(run_id=run_id) == "cancelled"
        assert state(resume=run_id) == "completed"
        assert state(runId=run_id) == "completed"
        lore.daemon("stop")
        assert "`persistence`: done" in text_of(ukb(run_id=run_id))
        assert "no run" in text_of(ukb(run_id="xyz"), is_error=True)


def test_cancelling_the_call_cancels_its_run_and_gets_no_reply(repo, personal_settings, lore):
    decide(repo)
    with LlmServer(HANG) as server:
        personal_settings.write_text(server.settings())
        with RawClient(repo) as client:
            call = client.start("execute_workflow")
            assert server.was_asked.wait(60)
            client.notify("notifications/cancelled", {"requestId": call})
            while (state := lore.runs().runs[0].state) == "running":
                time.sleep(0.02)
            assert state == "cancelled"
            client.result(client.send("ping"))
            assert call not in client.replies


def test_start_update_returns_before_the_work_is_done(lore, gate):
    reply = lore.start_update()
    assert isinstance(reply, Running)
    job = reply.job
    gate.unlink()
    while isinstance(reply, Running):
        reply = lore.follow(job)
    assert (reply.run.id, reply.run.state) == (job, "completed")


def test_execute_workflow_takes_what_users_of_ukb_pass(repo, lore):
    build_shop(repo)
    with SdkClient(repo) as client:
        dry = client.call("execute_workflow", parameters='{"dryRun": "true"}')
        assert "It would cost 0 LLM calls" in text_of(dry)
        other = {"repositoryPath": str(Repo.create(repo.root.parent / "other").root)}
        refused = client.call("execute_workflow", parameters=other)
        assert "nothing was run" in text_of(refused, is_error=True)
        assert lore.runs().runs == []

        given = {"repository_path": ".", "team": "a", "git_history": {"min_confidence": 0.25}}
        result, told = client.call_with_progress(
            "execute_workflow", workflow_name="incremental-analysis", parameters=given
        )
        said, (run,) = text_of(result), lore.runs().runs
        assert "Ignored parameters: `repository_path`, `team`." in said
        assert run.steps[0].parameters["min_confidence"] == 0.25
        assert result["structuredContent"]["summary"].startswith(said.partition("\n\n")[0][:200])
        assert result["structuredContent"]["stats"]["commitsAnalyzed"] == repo.commit_count()
        for label in ("Export", "Checkpoint"):
            assert (repo.root / re.search(f"{label}: `(.+?)`", said)[1]).is_file()
        rising = [progress for progress, _, _ in told]
        assert rising == sorted(set(rising))
        assert told[-1][:2] == (len(run.steps), len(run.steps))

        for arguments, cause in (
            ({"workflow_name": "nightly"}, "There are: incremental-analysis"),
            ({"parameters": {"wait": "soon"}}, "`wait`"),
            ({"parameters": {"git_history.colour": 1}}, "no such key"),
        ):
            assert cause in text_of(client.call("execute_workflow", **arguments), is_error=True)


def decide(repo):
    """A history in which there is something to find."""
    build_shop(repo)
    repo.commit(
        "Replace float prices with integer cents\n\n"
        "We chose integers instead of floats, because rounding errors made totals drift.",
        {"shop/cents.py": "def to_cents(price):\n    return round(100 * price)\n"},
    )


def test_an_update_that_is_cancelled_exits_1(repo, personal_settings):
    decide(repo)
    with LlmServer(HANG) as server, ThreadPoolExecutor() as pool:
        personal_settings.write_text(server.settings())
        update = pool.submit(repo.cli, "update")
        assert server.was_asked.wait(60)
        assert "cancelled" in repo.cli("cancel").stdout
        done = update.result()
    assert done.returncode == 1
    assert re.search("(?s)The run was cancelled.*update --resume", done.stdout)


def test_an_escalation_is_no_failure_and_reaches_the_user(repo):
    decide(repo)
    repo.write(".data/ontologies/broken.json", "{")
    done = repo.cli("update")
    assert done.returncode == 0
    assert re.search(r"escalated, and needs you:\n  ! .*broken\.json", done.stdout)
    with SdkClient(repo) as client:
        said = text_of(client.call("execute_workflow", parameters={"full": True}))
    assert re.search(r"## Escalations.*\n- .*broken\.json", said)


def test_show_tells_of_an_insight_without_printing_it(repo, lore):
    entity = lore.add("Cents", observation="Prices are integers", insight="# Why\r\nFloats").entity
    assert entity.fields["insight"] == "# Why\nFloats"
    said = repo.cli("show", "cents").stdout
    assert "insight: a document of 2 lines" in said
    assert "Floats" not in said
