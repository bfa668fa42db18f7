"""The sample cases of masking, in chats and commit messages that a real daemon reads."""

import json
import os
import shutil

import pytest

from loregraph.events.support.paths import find_project
from loregraph.projections.knowledge.authoring import Addition, Author
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from support import chats
from support.repos import HISTORY
from support.watching import running_daemon, stored_bytes


@pytest.fixture(autouse=True)
def bare_environment(tmp_path, monkeypatch):
    """The daemon can find no chats but this test's."""
    for name in list(os.environ):
        if not name.startswith(("PATH", "GIT_CONFIG", "XDG_C", "HF_HUB_OFFLINE", "CI", "PYTEST")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


def test_introduced_secrets_are_stored_nowhere_and_their_lookalikes_are_found(repo, lore, shared):
    cases = json.loads((shared / "inputs" / "masking.json").read_text())
    secrets = [f"Vq{number}x7Lm2Rz9Tk" for number, _ in enumerate(cases["masked"])]
    texts = [
        case["text"].replace("{SECRET}", secret)
        for case, secret in zip(cases["masked"], secrets, strict=True)
    ] + [case["text"] for case in cases["kept"]]
    for number, text in enumerate(texts):
        repo.commit(f"Note zeppelin{number}\n\n{text}")
    said = [turn for n, text in enumerate(texts) for turn in (f"zeppelin{n}\n\n{text}", "Noted.")]
    repo.write(f"{HISTORY}/notes.md", chats.chat(*said))
    lore.update()
    lore.export()

    answers = repo.cli("log", "--json").stdout
    for number, secret in enumerate(secrets):
        assert not lore.search(secret).results
        for kind in ("commit", "turn"):
            [hit] = lore.search(f"zeppelin{number}", kind=kind).results
            answers += repr(hit)
    stored = (stored_bytes(repo.store) + stored_bytes(repo.root / ".data")).lower()
    assert b"[redacted:password]" in stored
    assert [s for s in secrets if s.lower().encode() in stored or s in answers] == []
    for case in cases["kept"]:
        for kind in ("commit", "turn"):
            assert lore.search(case["word"], kind=kind).results, case["name"]


def test_a_store_from_a_release_that_masked_otherwise_is_masked_anew(repo, lore, monkeypatch):
    secret, said = "Tr0ub4dor77x", "PWD=/home/ann/heronry2 and the password is Tr0ub4dor77x"
    repo.commit(f"Log in\n\n{said}")
    gone = repo.write(f"old/{HISTORY}/a.md", chats.chat(said))
    repo.write(f"{HISTORY}/b.md", chats.chat(said, "noted", session="2" * 8))
    with monkeypatch.context() as then:
        for module in ("events.log.drafts", "daemon.core.ledger"):
            then.setattr(
                f"loregraph.{module}.mask_secrets",
                lambda text: text.replace("/home/ann/heronry2", "[redacted:password]"),
            )
        then.setattr("loregraph.daemon.formats.chats.specstory.PARSER_VERSION", 1)
        with running_daemon(repo) as daemon:
            daemon.catch_up()
            author = Author(daemon.ledger.state.knowledge, "Ann", daemon.ledger.origin(), 1)
            edits = author.add(Addition(name="Login", observations=[f"the password is {secret}"]))
            daemon.sharing.recorder.record(find_project(repo), edits)
            chain = daemon.ledger.state.chain.hex()
    (repo.store / "cache" / SNAPSHOT_NAME).unlink()
    shutil.rmtree(gone.parent)
    assert secret.encode() in stored_bytes(repo.store)
    assert secret.encode() in stored_bytes(repo.root / ".data")

    assert lore.update().counts.sessions == 2

    left = stored_bytes(repo.store) + stored_bytes(repo.root / ".data")
    assert secret.lower().encode() not in left.lower()
    assert {hit.kind for hit in lore.search("heronry2").results} >= {"commit", "turn"}
    assert lore.show("Login").entity.observations == ["the password is [redacted:password]"]
    assert [change.state for change in lore.status().unshared] == ["uncommitted"]
    assert lore.verify(expect=chain).ok
