"""The sample cases of masking, in chats and commit messages that a real daemon reads."""

import json
import os

import pytest

from support import chats
from support.repos import HISTORY
from support.watching import stored_bytes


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
