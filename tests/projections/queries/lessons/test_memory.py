"""Lessons, rules and chats are listed, read, corrected, shared and dismissed by their ids."""

import pytest

from loregraph.events.support.errors import LoregraphError
from support.studies import id_of, lesson, path_of, said, teach

RULE = said("Never mock the database in tests", reason="Mocks hid a broken migration.")
LESSON = lesson("a", "The invoice export times out", "Stream the rows to the file")
SESSION = "session:0a1b2c01-0000-4000-8000-000000000001"


def ids(answer):
    return [hit.id for hit in answer.results]


def shared_text(repo):
    return "".join(file.read_text() for file in repo.root.glob(".data/*/changes/*.json"))


def test_everything_is_listed_newest_first_and_shown_by_its_id(repo, lore):
    source = "import os\n\n\ndef export_rows():\n    return 'invoice'\n"
    files = {"export.py": source, "NOTES.md": "# Intro\n\nHello.\n\n# Invoice\n\nOne a month.\n"}
    repo.commit("Export each invoice\n\nAccounts asked for it.", files)
    teach(repo, {1: [LESSON], 2: [RULE]})
    lore.add("Invoice numbers have no gaps", type="Decision", observation="The law says so.")

    kinds = [hit.kind for hit in lore.list().results]
    assert kinds == ["entity", "rule", "lesson", "session", "session"]
    assert ids(lore.list(kind=["lesson", "rule"], until="2026-03-01")) == [id_of(LESSON)]
    assert ids(lore.list(kind="rule", since="2026-03-02")) == [id_of(RULE)]
    assert ids(lore.list(type="decision")) == ["entity:invoice numbers have no gaps"]
    assert lore.list(limit=4).truncated

    texts = {
        "commit": "Accounts asked for it.",
        "symbol": "def export_rows():\n    return 'invoice'",
        "file": source,
        "doc": "One a month.",
        "entity": "The law says so.",
        "lesson": LESSON.fix,
        "rule": RULE.problem,
        "session": "Agent, lines",
        "turn": LESSON.problem,
    }
    hits = [*lore.search("invoice").results, *lore.search("export.py").results]
    shown = {hit.kind: lore.show(hit.id).entity for hit in [*hits, *lore.list().results][::-1]}
    for kind, text in texts.items():
        assert text in "\n".join(shown[kind].observations), kind
    assert "import os" not in shown["symbol"].observations[0]
    for name in ("file:../secret", "file:.git/config", "lesson:ffff", "commit:ffff"):
        with pytest.raises(LoregraphError, match="There is no"):
            lore.show(name)


def test_a_corrected_lesson_stays_one_private_lesson_until_it_is_shared(team):
    repo = team.clone()
    teach(repo, {1: [LESSON]})
    name = id_of(LESSON)
    with repo.lore as lore:

        def only():
            [hit] = lore.search("invoice export", kind=["lesson", "entity"]).results
            assert ids(lore.list(kind=["lesson", "entity"])) == [name] == [hit.id]
            recalled = lore.recall("the invoice export times out").results
            assert [one.id for one in recalled if one.kind in ("lesson", "entity")] == [name]
            assert hit.evidence[0].path == path_of(1)
            return hit

        for wrong, text in ((name, "Outcome: perhaps"), ("lesson:ffff", "Fix: x")):
            with pytest.raises(LoregraphError):
                lore.add(wrong, observation=text)
        assert lore.add(name[:13], observation="Outcome: failed").private
        assert (only().outcome, only().fix) == ("failed", LESSON.fix)
        told = ["Fix: Index the due date", "Title: Slow invoice export", "Look at the plan first."]
        lore.add(name, observation=told)
        lore.add(name, observation="Outcome: fixed. It takes a second now.")
        hit = only()
        assert (hit.title, hit.fix) == ("Slow invoice export", "Index the due date")
        assert (hit.outcome, hit.basis) == ("fixed", "It takes a second now.")
        assert (hit.failed_attempts, hit.template) == ([LESSON.fix], told[2])
        assert hit.private and not shared_text(repo)
        assert ids(lore.search("due date", kind="lesson")) == [name]

        assert lore.share(name).file and not only().private
        lore.add(name, observation="Title: The invoice export is slow")
        assert only().title == "The invoice export is slow"
        assert ".specstory" not in shared_text(repo)
        repo.git("add", ".data")
        repo.git("commit", "-m", "Share without the chat")
        repo.git("push")
        with team.clone().lore as theirs:
            [hit] = theirs.list().results
            assert (hit.title, hit.fix) == ("The invoice export is slow", "Index the due date")
        assert lore.forget(name).file and lore.list(kind=["lesson", "entity"]).results == []


def test_a_rule_is_reworded_and_a_chat_is_shared_without_its_text(repo, lore):
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(repo, {1: [RULE, LESSON]})
    words = "Mock no database in integration tests"
    lore.add(id_of(RULE), observation=f"Rule: {words}")
    lore.add(SESSION, observation=["Title: The slow export", "Read this before a release."])
    assert lore.show(SESSION).entity.observations[0] == "Read this before a release."
    assert not shared_text(repo)

    lore.share(SESSION)
    assert lore.show(words).entity.type == "Convention"
    [hit] = lore.search("database", kind=["rule", "entity"]).results
    assert (hit.id, hit.title, hit.private) == (id_of(RULE), words, False)
    titles = {hit.title for hit in lore.list().results}
    assert titles == {words, LESSON.title, "The slow export"} and len(lore.list().results) == 3
    assert [hit.id for hit in lore.brief().results if hit.title == words] == [id_of(RULE)]
    assert all(title in shared_text(repo) for title in titles)
    assert not any(text in shared_text(repo) for text in (RULE.fix, ".specstory", SESSION[8:]))


@pytest.mark.parametrize(
    ("name", "private", "later"),
    [
        (id_of(LESSON), "Fix: secret", "Outcome: failed"),
        (id_of(LESSON), "Title: secret", "Title: Still secret"),
        (id_of(RULE), "Rule: secret", "Rule: Still secret"),
        (SESSION, "Title: secret", "Title: Still secret"),
    ],
    ids=["fix", "title", "rule", "chat"],
)
def test_a_private_correction_stays_private_until_it_is_shared(repo, lore, name, private, later):
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(repo, {1: [RULE, LESSON]})

    def listed():
        [hit] = [hit for hit in lore.list().results if hit.id == name]
        return hit

    lore.share(name)
    before = shared_text(repo)
    assert lore.add(name, observation=private, private=True).private
    assert lore.add(name, observation=later).private
    assert shared_text(repo) == before
    assert listed().private and "secret" in f"{listed().title} {listed().fix}"

    assert lore.add(listed().title, observation="A note for all.").file
    assert lore.add("Another way", supersedes=name).file
    assert lore.relate(name, "complements", "Another way").file
    assert "secret" not in shared_text(repo)

    title = listed().title
    lore.share(name)
    assert "secret" in shared_text(repo) and not listed().private
    assert lore.show(name).entity.name == title == listed().title
    assert lore.add(name, observation=private.replace("secret", "For all")).file


def test_a_new_title_neither_publishes_nor_undoes_a_private_fix(repo, lore):
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(repo, {1: [LESSON]})
    lore.share(name := id_of(LESSON))
    lore.add(name, observation="Fix: secret", private=True)
    lore.add(name, observation="Title: Slow export")
    [hit] = lore.list(kind="lesson").results
    assert (hit.title, hit.fix) == ("Slow export", "secret")
    assert "Slow export" in shared_text(repo) and "secret" not in shared_text(repo)


def test_a_request_that_fails_writes_nothing(repo, lore):
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(repo, {1: [RULE, LESSON]})
    lore.share(rule := id_of(RULE))
    name, before = id_of(LESSON), (shared_text(repo), ids(lore.list(kind="entity")))
    for wrong in (
        lambda: lore.add("New", supersedes=[name, "typo"]),
        lambda: lore.add("New", supersedes=[name, "rule:ffff"]),
        lambda: lore.add(name, supersedes=name),
        lambda: lore.add(LESSON.title, supersedes=name),
        lambda: lore.add(name, type="x" * 501),
        lambda: lore.add(name, observation="Outcome: perhaps", supersedes=SESSION),
        lambda: lore.add(rule, observation="Title: Another", supersedes="typo"),
        lambda: lore.relate(name, "complements", "typo"),
    ):
        with pytest.raises(LoregraphError):
            wrong()
        assert (shared_text(repo), ids(lore.list(kind="entity"))) == before


def test_a_shared_chat_is_shown_as_shared_and_its_turns_as_private(repo, lore):
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(repo, {1: [LESSON]})
    lore.add(SESSION, observation=["Title: The slow export", "A note."])

    def marks():
        [hit] = lore.list(kind="session").results
        return {hit.private, *(lore.show(one).entity.private for one in (SESSION, hit.title))}

    assert marks() == {True}
    lore.share(SESSION)
    assert marks() == {False}
    shown = lore.show(SESSION).entity
    assert shown.private_observations == shown.observations[1:] != []
    assert {hit.private for hit in lore.search("invoice", kind="turn").results} == {True}
