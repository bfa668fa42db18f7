"""What an agent did between a run that failed and one that passed."""

import pytest

from support.agent_chats import Claude, lines, parse
from support.troubles import lessons_in

MISSING = "ModuleNotFoundError: No module named 'yaml'"
SIGNING = "repo_test.go:12: commit: cannot sign the commit without a key\nFAIL"


def fixes(*runs):
    chat, records = Claude("/shop"), []
    for number, (command, output) in enumerate([*runs, ("ls", "a")]):
        records += [
            chat.call(number, "c", "Bash", command=command),
            chat.result(number, "c", output),
        ]
    turns = parse(lines(chat.user(0, "Go on"), *records).encode(), "claude").turns
    return [lesson.fix for lesson in lessons_in(turns)]


@pytest.mark.parametrize(
    ("runs", "fix"),
    [
        (
            [("python a.py", MISSING), ("pip install pyyaml", "Done"), ("python a.py", "42")],
            "Ran `pip install pyyaml`.",
        ),
        (
            [("go test ./...", SIGNING), ("GIT_CONFIG_GLOBAL=none go test ./...", "ok shop")],
            "Ran it as `GIT_CONFIG_GLOBAL=none go test ./...`.",
        ),
        (
            [("python a.py", "bash: python: command not found"), ("python3 a.py", "42")],
            "Ran it as `python3 a.py`.",
        ),
        (
            [
                ("go build", "a.go:3:1: undefined: Schema"),
                ("./generate.sh schema", "Wrote it"),
                ("go build", ""),
            ],
            "Ran `./generate.sh schema`.",
        ),
    ],
)
def test_the_fix_is_what_was_run(runs, fix):
    assert fixes(*runs) == [fix]


@pytest.mark.parametrize(
    "runs",
    [
        [("go test ./...", SIGNING), ("go test ./... | grep ok", "ok shop")],
        [("go test ./a ./b", SIGNING), ("go test ./b", "ok shop")],
        [("python a.py", MISSING), ("pip install toml", "Done"), ("python a.py", MISSING)],
        [("pnpm install", "WARN 3 packages are deprecated"), ("pnpm install", "Done")],
    ],
)
def test_hiding_an_error_or_meeting_it_again_teaches_nothing(runs):
    assert fixes(*runs) == []
