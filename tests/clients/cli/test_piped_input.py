import json
import subprocess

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
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        answer = json.loads(
            piped(repo, f"\ufeff{log}".encode(encoding), "recall", "-", "--json").stdout
        )
        assert records.FIX in answer["results"][0]["fix"]
    refused = piped(repo, log.encode() * 2, "recall", "-")
    assert (refused.returncode, b"tail" in refused.stderr) == (1, True)
    assert "keywords alone" in repo.cli("status").stdout
