"""Reads the commands that CI runs, and the tasks that manifests and task runners declare."""

import functools
import json
import posixpath
from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal

import yaml

from loregraph.events.support import limits
from loregraph.events.support.jsonc import as_strict_json
from loregraph.events.support.parsing import parse_toml
from loregraph.events.types.values import Evidence
from loregraph.projections.code.roles import role_of
from loregraph.projections.queries.commands import Declared
from loregraph.projections.text.commands import is_plain, task_purpose, usage_of
from loregraph.projections.text.shell import simple_commands

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CI_PLACES = (".github/workflows/", ".circleci/", ".gitlab-ci.", ".travis.", "azure-pipelines.")
_SCRIPT_KEYS = ("run", "script", "before_script", "command", "install")
_MISE_TASKS = ("mise-tasks/", ".mise-tasks/", ".mise/tasks/", "mise/tasks/")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_IMPLIED = {
    "cargo.toml": ("cargo build", "cargo test"),
    "go.mod": ("go build ./...", "go test ./..."),
    "pom.xml": ("mvn package", "mvn test"),
    "gradlew": ("./gradlew build", "./gradlew test"),
    "package-lock.json": ("npm ci",),
    **{lock: (f"{manager} install",) for lock, manager in _LOCKS.items()},
    "uv.lock": ("uv sync",),
    "poetry.lock": ("poetry install",),
    "requirements.txt": ("pip install -r requirements.txt",),
    "gemfile": ("bundle install",),
    "pytest.ini": ("pytest",),
    ".pre-commit-config.yaml": ("pre-commit run --all-files",),
}
"""By a file's name alone."""
_WEIGHTS = {"ci": 1.5, "task": 1.2, "implied": 0.6}

_Tasks = Iterator[tuple[str, str]]
"""What is typed before each task's name, and the name."""


def needs_reading(path: str) -> bool:
    return _is_ci(path) or posixpath.basename(path).lower() in _READERS


def declaring_files(paths: Collection[str], scope: str) -> list[str]:
    """CI's, and those in the asker's folder, above it, or right below it."""

    def is_near(path: str) -> bool:
        folder = posixpath.dirname(path)
        is_below = posixpath.dirname(folder) == scope and role_of(path, True) == "source"
        return not folder or f"{scope}/".startswith(f"{folder}/") or is_below

    known = _READERS.keys() | _IMPLIED.keys()
    named = (p for p in paths if p.rpartition("/")[2].lower() in known and is_near(p))
    return sorted({*named, *(p for p in paths if _is_ci(p) or p.startswith(_MISE_TASKS))})


def declared_in(files: dict[str, str], scope: str) -> Iterator[Declared]:
    """`files` has the text of those that need reading. One that is malformed declares nothing."""
    for path, text in files.items():
        folder = posixpath.dirname(path)
        locks = (posixpath.join(place, lock) for place in (folder, "") for lock in _LOCKS)
        manager = next((_LOCKS[posixpath.basename(p)] for p in locks if p in files), "npm")
        yield from _declared(path, text, manager, scope)


@functools.lru_cache(256)
def _declared(path: str, text: str, manager: str, scope: str) -> list[Declared]:
    folder, name = posixpath.split(path)
    found = []

    def add(how: Literal["ci", "task", "implied"], folder: str, words: list[str], at: int) -> None:
        if (usage := usage_of(words)) and (not folder or is_plain(folder)):
            # `test` is more to the point than `test:watch`, or than the tests of one package.
            is_variant = not usage.task.rpartition(" ")[2].isalpha()
            weight = _WEIGHTS[how] / (1 + 2 * is_variant) / (1 + (folder not in ("", scope)))
            evidence = Evidence(path=path, lines=(at, at) if at else None)
            found.append(Declared(usage, folder, how, weight, evidence))

    try:
        if _is_ci(path):
            for place, words, line in _run_by_ci(text):
                add("ci", place, words, line)
        elif place := next(filter(path.startswith, _MISE_TASKS), ""):
            task = posixpath.splitext(path.removeprefix(place))[0].removesuffix("/_default")
            add("task", "", ["mise", "run", task.replace("/", ":")], 0)
        elif reader := _READERS.get(name.lower()):
            for runner, task in reader(text):
                words = [*runner.replace("npm", manager).split(), task]
                add("task" if runner else "implied", folder, words, _line_of(text, task))
    except (ValueError, AttributeError, TypeError, RecursionError, yaml.YAMLError):
        return []
    for command in _IMPLIED.get(name.lower(), ()):
        add("implied", folder, command.split(), 0)
    return found


def _is_ci(path: str) -> bool:
    return path.startswith(_CI_PLACES) and path.endswith((".yml", ".yaml"))


def _scalars(text: str) -> Iterator[tuple[tuple[str, ...], str, int]]:
    """Each value of a YAML file, with the keys above it and its line. No alias is expanded."""
    levels: list[list[Any]] = []
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            levels.pop()
        elif isinstance(event, yaml.NodeEvent):
            value = getattr(event, "value", "")
            if levels:
                level = levels[-1]
                level[1] += 1
                is_key = level[0] and level[1] % 2
                level[2] = value if is_key else level[2] if level[0] else f"#{level[1]}"
                if value and event.start_mark and not is_key:
                    line = event.start_mark.line + 1 + (getattr(event, "style", "") == "|")
                    yield tuple(level[2] for level in levels), value, line
            if isinstance(event, yaml.CollectionStartEvent):
                # Whether it is a mapping, how many nodes it has had, and the last key.
                levels.append([isinstance(event, yaml.MappingStartEvent), 0, ""])
        if len(levels) > limits.JSON_NESTING:
            raise ValueError("it is nested too deeply")


def _run_by_ci(text: str) -> Iterator[tuple[str, list[str], int]]:
    scalars = list(_scalars(text))
    variables = {keys[-1]: value for keys, value, _ in reversed(scalars) if "env" in keys[-2:-1]}
    folders = {
        keys[: -3 if "defaults" in keys else -1]: value.rpartition("workspace }}/")[2]
        for keys, value, _ in scalars
        if keys[-1] == "working-directory"
    }
    for keys, script, line in scalars:
        if next((key for key in reversed(keys) if key[:1] != "#"), "") not in _SCRIPT_KEYS:
            continue
        above = (keys[:depth] for depth in range(len(keys), -1, -1))
        folder = next((folders[place] for place in above if place in folders), "")
        for simple in simple_commands(_filled(script, variables)):
            if simple.program == "cd":
                folder = posixpath.join(folder, *simple.words()[-1:])
            elif "with" not in keys:
                place = posixpath.normpath(folder)
                yield "" if place == "." else place, simple.words(), line + simple.line


def _filled(script: str, variables: dict[str, str]) -> str:
    """GitHub's `${{ env.NAME }}` becomes its value, and any other expression one unknown word."""
    first, *parts = script.split("${{")
    split = (part.partition("}}") for part in parts)
    values = (
        (variables.get(name.strip().removeprefix("env."), ""), rest) for name, _, rest in split
    )
    return first + "".join((value if is_plain(value) else "$X") + rest for value, rest in values)


def _line_of(text: str, task: str) -> int:
    """Of a key or a heading that is the task's name; 0 if there is none."""
    headings = (f".{task}]", f'."{task}"]', f":{task}]")
    keys = (f'"{task}":', f"{task}:", f"{task} ", f"def {task}(")
    lines = list(enumerate(map(str.strip, text.split("\n")), start=1))
    found = [number for number, line in lines if line.startswith("[") and line.endswith(headings)]
    return next(iter(found or (number for number, line in lines if line.startswith(keys))), 0)


def _of_json(key: str, runner: str, text: str) -> _Tasks:
    for task, script in json.loads(as_strict_json(text)).get(key, {}).items():
        # `npm init` writes a test that only fails.
        if "no test specified" not in str(script):
            yield runner, task


def _of_recipes(runner: str, text: str) -> _Tasks:
    """A recipe of `just` has its parameters before the colon, and make has more targets."""
    for line in text.split("\n"):
        head, colon, rest = line.partition(":")
        is_recipe = colon and not rest.startswith("=") and line[0] not in " \t.#"
        if is_recipe and (runner == "just" or "=" not in head):
            names = head.lstrip("@").split()[: 1 if runner == "just" else None]
            yield from ((runner, name) for name in names if "." not in name)


def _of_toml(tables: dict[str, str], text: str) -> _Tasks:
    document = parse_toml(text)
    for dotted, runner in tables.items():
        table = functools.reduce(lambda found, key: found.get(key, {}), dotted.split("."), document)
        yield from ((runner, task) for task in table if task_purpose(task))
    yield from (
        ("", tool) for tool in ("pytest", "tox", "mypy") if tool in document.get("tool", ())
    )


def _of_tox(text: str) -> _Tasks:
    yield "", "tox"
    sections = (line.strip() for line in text.split("\n") if line.startswith("[testenv:"))
    names = (section[len("[testenv:") : -1] for section in sections)
    yield from (("tox -e", name) for name in names if task_purpose(name))


def _of_nox(text: str) -> _Tasks:
    for session in text.split("@nox.session")[1:]:
        yield "nox -s", session.partition("def ")[2].partition("(")[0]


def _of_taskfile(text: str) -> _Tasks:
    names = (keys[1] for keys, _, _ in _scalars(text) if keys[0] == "tasks" and keys[1:])
    return (("task", name) for name in dict.fromkeys(names))


_PYTHON_TASKS = {"tool.tox.env": "tox -e", "tool.poe.tasks": "poe", "tool.pdm.scripts": "pdm run"}
_READERS: dict[str, Callable[[str], _Tasks]] = {
    "package.json": functools.partial(_of_json, "scripts", "npm run"),
    "composer.json": functools.partial(_of_json, "scripts", "composer run"),
    "deno.json": functools.partial(_of_json, "tasks", "deno task"),
    **dict.fromkeys(("makefile", "gnumakefile"), functools.partial(_of_recipes, "make")),
    **dict.fromkeys(("justfile", ".justfile"), functools.partial(_of_recipes, "just")),
    **dict.fromkeys(
        ("mise.toml", ".mise.toml"), functools.partial(_of_toml, {"tasks": "mise run"})
    ),
    "pyproject.toml": functools.partial(_of_toml, _PYTHON_TASKS),
    "tox.toml": functools.partial(_of_toml, {"env": "tox -e"}),
    "tox.ini": _of_tox,
    "noxfile.py": _of_nox,
    **dict.fromkeys(("taskfile.yml", "taskfile.yaml"), _of_taskfile),
}
