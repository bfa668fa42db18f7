"""The commands that a chat shows to work."""

import pytest

from loregraph.daemon.analysers.lessons.commands import commands_in
from loregraph.daemon.analysers.lessons.runs import read_run
from loregraph.daemon.analysers.lessons.steps import Ran, Where
from loregraph.events.types.lessons import Cited


def drawn(*runs):
    steps = [
        Ran(Where(index, Cited("turn", 0, 0), True), read_run(script, "", output))
        for index, (script, output) in enumerate(runs)
    ]
    return [(placed.lesson.fix, placed.lesson.outcome) for placed in commands_in(steps)]


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("cd /home/a/shop && go test ./... -v -count=1 2>&1 | tail -5", ["go test ./..."]),
        ("go test -tags=slow ./cart/ -run 'TestA|TestB'", ["go test -tags=slow <path>"]),
        ("/home/a/.venv/bin/python -m pytest -k slug --tb=short", ["python -m pytest"]),
        ("uv run --extra dev pytest tests/ -x", ["uv run --extra dev pytest tests/"]),
        ("DB_PW=hunter2 CI=1 timeout 60 npm test -- --grep cart", ["CI=1 npm test"]),
        ("mise run fmt && mise run test:ci", ["mise run fmt", "mise run test:ci"]),
        ("pnpm --filter @shop/api typecheck", ["pnpm --filter @shop/api typecheck"]),
        ("npx tsc --noEmit", ["npx tsc --noEmit"]),
        ("cargo clippy --all -- -D warnings", ["cargo clippy --all -- -D warnings"]),
        ("go build -o /tmp/shop .", ["go build ."]),
        ("twine upload -u me -p hunter2 dist/*", ["twine upload"]),
        ("npm publish --otp 123456", ["npm publish"]),
        ("bash scripts/release.sh 1.2.0", ["bash scripts/release.sh"]),
        ("pip install -e '.[dev]'", ["pip install -e '.[dev]'"]),
        ("npm install left-pad", []),
        ("npm publish --dry-run", []),
        ("python test_idea.py; go run /tmp/probe.go", []),
        ("cd /tmp/other && make test", []),
        ("git commit -m 'make test && npm test'", []),
        ("cat <<EOF > notes\nnpm test\nEOF", []),
        ("pytest --version; which ruff; go doc test", []),
    ],
)
def test_a_command_loses_what_was_for_one_machine_or_occasion(script, commands):
    assert drawn((script, "done")) == [(command, "fixed") for command in commands]


def test_the_last_run_that_tells_anything_counts():
    broken = "Exit code 2\nmake: *** No rule to make target 'test'.  Stop."
    assert drawn(("make test", "ok"), ("make test", broken)) == [("make test", "failed")]
    assert drawn(("make test", broken), ("make test", "ok")) == [("make test", "fixed")]
    assert drawn(("make lint && make test", broken), ("make build", "")) == []
    assert drawn(("pytest", "Exit code 1\n1 failed, 40 passed")) == []
