"""The commands that a repository's files name."""

import pytest

from loregraph.daemon.analysers.declared_commands import declared_in, declaring_files

WORKFLOW = """\
env:
  CARGO: cargo
jobs:
  web:
    defaults:
      run:
        working-directory: web
    steps:
      - run: |
          sudo apt-get install jq
          npm ci
  core:
    steps:
      - uses: some/action@v1
        with:
          command: make deploy
      - run: ${{ env.CARGO }} test --workspace ${{ matrix.flags }} --token ${{ secrets.KEY }}
"""


def declared(files):
    return [(one.folder, one.usage.text, one.evidence.lines) for one in declared_in(files, "")]


def test_what_a_workflow_runs_has_its_folder_and_line():
    assert declared({".github/workflows/ci.yml": WORKFLOW}) == [
        ("web", "npm ci", (11, 11)),
        ("", "cargo test --workspace", (17, 17)),
    ]


@pytest.mark.parametrize(
    ("path", "text", "command", "line"),
    [
        ("package.json", '{"scripts": {\n"pretest": "a",\n"lint": "b"}}', "npm run lint", 3),
        ("Makefile", "test := 1\n.PHONY: build\nbuild: a.o\n\tcheck: it\n", "make build", 3),
        ("justfile", "set shell := ['sh']\ntest filter='':\n  pytest\n", "just test", 2),
        ("mise.toml", '[tools]\n[tasks."test:ci"]\nrun = "a"\n', "mise run test:ci", 2),
        ("pyproject.toml", "[project]\n[tool.poe.tasks]\nlint = 'a'\n", "poe lint", 3),
        ("noxfile.py", "@nox.session\ndef docs(session): ...\n", "nox -s docs", 2),
        ("Taskfile.yml", "tasks:\n  release:\n    cmds: [a]\n", "task release", 2),
        (".gitlab-ci.yml", "unit:\n  script:\n    - bundle exec rspec\n", "bundle exec rspec", 3),
    ],
)
def test_a_task_is_run_by_its_runner(path, text, command, line):
    assert declared({path: text}) == [("", command, (line, line))]


@pytest.mark.parametrize(
    "text", ["{", "[1]", "a: [b", "[" * 100_000, '{"scripts": 1}', "tasks = 1"]
)
def test_a_malformed_file_declares_nothing(text):
    names = ("package.json", "mise.toml", "Taskfile.yml", ".travis.yml", "Makefile", "justfile")
    assert declared(dict.fromkeys(names, text)) == []


def test_a_name_that_a_shell_would_act_on_is_no_task():
    assert declared({"package.json": '{"scripts": {"test; rm a": "", "test $(a)": ""}}'}) == []


def test_examples_and_distant_packages_are_left_out():
    paths = ["Makefile", "web/package.json", "examples/package.json", "libs/a/package.json"]
    assert declaring_files(paths, "") == paths[:2]
    assert declaring_files(paths, "libs/a") == ["Makefile", "libs/a/package.json"]
