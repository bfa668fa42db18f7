"""Lessons follow the chats and commits that they come from."""

import pytest

from loregraph.events.log.erasure import rules_for
from loregraph.projections import audit
from loregraph.projections.queries.lessons import drawn
from loregraph.projections.snapshot import encode_snapshot
from loregraph.projections.text.error_signatures import signature
from loregraph.projections.view import AsOf, View
from support import chats
from support.repos import HISTORY
from support.troubles import ERROR, FILE, FIX, REPORT, attempt, timed
from support.watching import running_daemon, stored_bytes

CHAT = f"{HISTORY}/a.md"
FIXING = (
    "Fix old invoices\n\nThe export crashed on invoices from before 2020.\nUse the account's rate."
)


@pytest.fixture
def daemon(repo):
    repo.write(".git/info/exclude", ".specstory\n")
    repo.commit("base", {FILE: "rows = []\n"}, date="2026-02-01T00:00:00Z")
    with running_daemon(repo) as running:
        yield running


def lessons(daemon, **moment):
    daemon.catch_up()
    return list(drawn.drawn(View(daemon.ledger.state, **moment), "lesson"))


def told(repo, lesson):
    first = lesson.evidence[0]
    lines = (repo.root / first.path).read_text().split("\n")
    return "\n".join(lines[first.lines[0] - 1 : first.lines[1]])


def test_a_growing_chat_revises_its_lesson(repo, daemon):
    repo.write(CHAT, timed(REPORT, attempt()))
    (early,) = lessons(daemon)
    position = daemon.ledger.state.position
    repo.write(CHAT, timed(REPORT, attempt(), "That worked."))
    (late,) = lessons(daemon)
    assert (early.outcome, late.outcome, late.id) == ("unknown", "fixed", early.id)
    assert (late.files, late.minutes, told(repo, late)) == ((FILE,), 2, FIX)
    assert lessons(daemon, at=position) == [early]
    assert lessons(daemon, as_of=AsOf(late.time_ms - 1, None, {})) == []
    assert lessons(daemon, as_of=AsOf(late.time_ms + 60_000, None, {})) == [late]

    state = daemon.ledger.state
    view = View(state)
    assert [drawn.drawn_lesson(view, event) for event in state.lessons.revisions] == [None, late]
    assert drawn.with_signature(view, signature(f"2026-05-01 10:00:00 {ERROR}")) == [late]
    assert [drawn.spanning(view, turn) for turn in state.sessions.turns] == [[late]] * 3
    assert audit.verify(daemon.store.log, projection=(state.position, encode_snapshot(state))).ok


def test_following_a_chat_ends_where_a_first_reading_does(repo, daemon, tmp_path):
    texts = (REPORT, attempt(), "It works now.", "Good.", "Add a theme.", "Done.") * 2
    for length in (*range(1, 13), 8, 12):
        repo.write(CHAT, timed(*texts[:length]))
        followed = lessons(daemon)
    other = repo.clone(tmp_path / "other")
    other.write(CHAT, timed(*texts))
    with running_daemon(other) as fresh:
        assert lessons(fresh) == followed
    assert len(followed) == 2


def test_a_copied_moved_or_vanished_chat(repo, daemon):
    text = timed(REPORT, attempt(), "That worked.")
    repo.write(CHAT, text)
    repo.write(f"{HISTORY}/older-copy.md", timed(REPORT, attempt()))
    (lesson,) = lessons(daemon)
    assert (lesson.outcome, lesson.evidence[0].path) == ("fixed", CHAT)
    (repo.root / CHAT).unlink()
    (repo.root / HISTORY / "older-copy.md").unlink()
    assert lessons(daemon) == []
    repo.write(f"{HISTORY}/b.md", text.replace(chats.header(), chats.header() + "\n" * 7))
    (moved,) = lessons(daemon)
    assert (moved.id, told(repo, moved)) == (lesson.id, FIX)
    assert len(daemon.ledger.state.lessons.revisions) == 2


def test_a_restart_studies_nothing_again(repo):
    repo.write(CHAT, timed(REPORT, attempt()))
    repo.commit(FIXING)
    seen = []
    for _ in range(2):
        with running_daemon(repo) as daemon:
            seen.append((lessons(daemon), daemon.ledger.state.position))
    assert seen[0] == seen[1]
    assert len(seen[0][0]) == 2


def test_a_commits_lesson_follows_history(repo, daemon):
    def outcomes():
        return [(lesson.title, lesson.outcome) for lesson in lessons(daemon)]

    repo.commit(FIXING, {FILE: "rows = [1]\n"})
    assert outcomes() == [("Fix old invoices", "fixed")]
    repo.git("revert", "--no-edit", "HEAD")
    assert outcomes() == [("Fix old invoices", "failed")]
    repo.git("revert", "--no-edit", "HEAD")
    assert outcomes() == [("Fix old invoices", "fixed")]
    repo.git("reset", "--hard", "HEAD~3")
    assert outcomes() == []


@pytest.mark.parametrize(
    ("path", "outcome"), [(FILE, "fixed"), (".github/workflows/ci.yml", "unknown")]
)
def test_a_commit_proves_a_fix_unless_only_ci_can(repo, daemon, path, outcome):
    line = "currency = invoice.get('currency_code', account.default_currency)"
    edit = chats.edit(path).replace("\n</details>", f"\n\n```diff\n+{line}\n```\n</details>")
    repo.write(CHAT, timed(REPORT, f"{edit}\n\n{FIX}"))
    sha = repo.commit("Fall back", {path: f"{line}\n"}, date="2026-03-01T10:05:00Z")
    (lesson,) = lessons(daemon)
    assert (lesson.outcome, lesson.evidence[-1].commit) == (outcome, sha)
    repo.git("revert", "--no-edit", "HEAD")
    assert [lesson.outcome for lesson in lessons(daemon)] == ["failed"]


def test_a_retired_lesson_stays_out(repo, daemon):
    repo.write(CHAT, timed(REPORT, attempt()))
    (lesson,) = lessons(daemon)
    position = daemon.ledger.state.position
    daemon.ledger.append([drawn.retirement([lesson.id])])
    repo.write(CHAT, timed(REPORT, attempt(), "That worked."))
    assert (lessons(daemon), lessons(daemon, at=position)) == ([], [lesson])


@pytest.mark.parametrize("secret", ["**Zanzibar** holdings", "aside on Zanzibar"])
def test_an_erased_text_does_not_survive_in_another_spelling(repo, daemon, secret):
    fix = f"{FIX[:-1]} of {secret}." if "*" in secret else f"{FIX}\n\nAn {secret}."
    repo.write(CHAT, timed(REPORT, attempt(fix)))
    (before,) = lessons(daemon)
    with daemon.paused():
        daemon.indexer.discard()
        daemon.ledger.erase(secret, rules_for(secret), "Ann", lambda *_: None)
    (after,) = lessons(daemon)
    assert (after.id, after.fix[:40]) == (before.id, FIX[:40])
    assert b"zanzibar" not in stored_bytes(repo.store).lower()
