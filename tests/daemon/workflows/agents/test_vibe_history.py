import pytest

from support import chats, troubles
from support.llm import LlmServer

REDIS = "OK, let's use Redis for the cache because it survives restarts."
CHAT = ".specstory/history/cache.md"


def test_only_the_committed_part_of_a_chat_is_shared(repo, lore):
    said = [troubles.REPORT, troubles.attempt(), REDIS, "Done."]
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: chats.chat(*said)})
    later = "Let's store invoices in S3 because the disk fills up."
    repo.write(CHAT, chats.chat(*said, later, "Done."))
    lore.update()
    assert not lore.show("Use Redis for the cache").entity.private
    assert lore.show("Store invoices in S3").entity.private
    repo.commit("Save the chat")
    lore.update()
    assert not lore.show("Store invoices in S3").entity.private


def test_a_confirmed_fix_is_a_solution(repo, lore):
    chat = troubles.timed(troubles.REPORT, troubles.attempt(), "That works now.", "Good.")
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: chat})
    lore.update()
    solution = lore.show(troubles.ERROR).entity
    assert solution.type == "Solution"
    assert f"Solution: {troubles.FIX}" in solution.observations
    assert troubles.FILE in solution.about


@pytest.mark.parametrize("is_corrected", [False, True])
def test_a_solution_leaves_when_its_lesson_is_dismissed_or_corrected(repo, lore, is_corrected):
    said = [troubles.REPORT, troubles.attempt(), "That works now.", "Good.", REDIS, "Done."]
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: troubles.timed(*said)})
    lore.update()
    assert lore.list(type="Solution").results
    [lesson] = lore.list(kind="lesson").results
    if is_corrected:
        lore.add(lesson.id, observation="Fix: Index the due date")
    else:
        lore.forget(lesson.id)
    assert not lore.list(type="Solution").results
    lore.update()
    assert not lore.list(type="Solution").results and lore.list(type="Decision").results


def test_an_error_inside_a_request_names_the_solution(repo, lore):
    said = f"The nightly job fails with {troubles.ERROR}, please fix it"
    chat = troubles.timed(said, troubles.attempt(), "That works now.", "Good.")
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: chat})
    (name,) = lore.update().run.created
    told = " ".join(lore.show(name).entity.observations)
    assert name == "The nightly job fails with KeyError" and "old invoices do not have it" in told


def test_a_private_finding_is_not_sent_to_be_read(repo, lore, personal_settings):
    repo.commit("Start", {CHAT: chats.chat(REDIS, "Done.")})
    later = "Let's store invoices in S3 because the disk fills up."
    repo.write(CHAT, chats.chat(REDIS, "Done.", later, "Done."))
    with LlmServer({"answers": []}) as server:
        personal_settings.write_text(server.settings())
        assert lore.update().stats.entities_created == 2
    sent = str([request.material for request in server.requests])
    assert "survives restarts" in sent and "invoices" not in sent
