"""What a command line does for a project, and its form without what was for one occasion."""

import posixpath
import shlex
import string
from collections.abc import Iterator, Sequence

import msgspec

from loregraph.events.replies import Purpose
from loregraph.projections.text.words import name_parts, word_list

ANY_PATH = "<path>"


def _by_word(lists: dict[Purpose, str]) -> dict[str, Purpose]:
    return {word: purpose for purpose, words in lists.items() for word in words.split()}


_TASKS = _by_word(
    {
        "setup": "install setup bootstrap sync deps restore download",
        "build": "build compile bundle assemble package dist generate codegen docs doc",
        "test": "test tests e2e spec coverage nextest verify ci",
        "lint": """lint linting fmt format check typecheck typing types style
            vet clippy analyze tidy""",
        "run": "start dev serve server runserver up preview",
        "release": "release publish deploy upload",
    }
)
"""By the name of a task, a script or a subcommand."""
_TOOLS = _by_word(
    {
        "build": """tsc cmake ninja xcodebuild webpack sphinx-build gcc clang javac py_compile""",
        "test": """pytest py.test unittest tox nox jest vitest mocha rspec phpunit pest ctest
            gotestsum playwright cypress bats""",
        "lint": """mypy pyright ruff black isort flake8 pylint pre-commit eslint biome oxlint
            prettier stylelint markdownlint golangci-lint gofmt staticcheck rubocop phpstan
            swiftlint shellcheck actionlint""",
        "run": "uvicorn gunicorn streamlit",
        "release": "goreleaser twine semantic-release",
    }
)
_RUNNERS = word_list(
    """npm pnpm yarn bun deno turbo nx next vite astro ng go cargo cross make just mise task rake
    rails bundle composer artisan mix mvn mvnw gradle gradlew sbt dotnet swift flutter dart zig
    bazel meson docker docker-compose uv poetry pdm hatch poe pip pip3 flask manage.py mkdocs gh"""
)
"""Programs that do whatever their task says."""
_INTERPRETERS = word_list("python python3 py node tsx bash sh php ruby")
_LAUNCHERS = word_list("npx bunx uvx pipenv coverage") | _INTERPRETERS
_LEADS_ON = word_list("run exec x dlx task compose mod tool run-script")
_SUBCOMMANDS = word_list("run check format lint test ci release upload")
_VALUED = word_list(
    """-tags --tags --features --filter --package --project --workspace --group --extra --profile
    --config --configuration --preset --prefix --dir --manifest-path --build -p -e -r -m -C -D"""
)
"""Options whose value is the project's. That of any other may be a secret, or for one occasion."""
_SWITCHES = word_list("--workspace --all --all-features --locked --release --check --noEmit -race")
_PASSING = word_list(
    """-v -vv -vvv -q -qq -x -s -ra --verbose --quiet --silent --no-header --lf --nocapture
    --no-cache --no-color --color -json --json"""
)
_CHOOSING = word_list(
    "-run -k -t --grep -g -o --output --test --testPathPattern --testPathPatterns"
)
_ONLY_ASKING = word_list("--help -h --version -version --list -list --collect-only --co --dry-run")
_WHOLE = word_list(". ./... src test tests spec lib app")
_SETTINGS = word_list("0 1 true false test development production . src")
_SCRIPT_FOLDERS = word_list("scripts script ci .ci bin tools hack")
_PLAIN = frozenset(f"{string.ascii_letters}{string.digits}_-+.,:/@[]")


class Usage(msgspec.Struct, frozen=True, gc=False):
    purpose: Purpose
    task: str
    """The same however it is launched, and with whatever options: `npm test`."""
    text: str


def usage_of(words: Sequence[str]) -> Usage | None:
    """None unless it sets up, builds, tests, lints, runs or releases."""
    start = next((n for n, word in enumerate(words) if "=" not in word), len(words))
    if not _ONLY_ASKING.isdisjoint(words) or not (found := _usage(list(words[start:]))):
        return None
    settings = [word for word in words[:start] if word.partition("=")[2] in _SETTINGS]
    is_of_package = "--filter" in found.text or " -p " in found.text
    task = f"{found.task} --filter" if is_of_package else found.task
    return Usage(found.purpose, task, " ".join([*settings, found.text]))


def task_purpose(name: str) -> Purpose | None:
    """Of `test:unit`, `db-setup` or `eslint`."""
    parts = name_parts(name.lower()) if is_plain(name) and "/" not in name else []
    named = (_TASKS.get(part) or _TOOLS.get(part) for part in [*parts[:1], *parts[-1:], name])
    return next(filter(None, named), None) if parts else None


def is_plain(word: str) -> bool:
    """A shell takes it as it stands, and it names nothing outside the project."""
    is_outside = word.startswith(("/", "..", "tmp/")) or ":/" in word or "[redacted" in word
    return 0 < len(word) <= 80 and _PLAIN.issuperset(word) and not is_outside


def _usage(words: list[str]) -> Usage | None:
    if not words:
        return None
    name, rest = _program(words[0]), words[1:]
    shown = words[0] if is_plain(words[0]) and "env/" not in words[0] else name
    if name in _TOOLS:
        return _of_tool(name, shown, rest)
    if name not in _RUNNERS and name not in _LAUNCHERS:
        return _of_script(words[0])
    if name in _INTERPRETERS and rest[:1] in (["--test"], ["-c"], ["-e"], ["-"]):
        return Usage("test", "node test", "node --test") if rest[0] == "--test" else None
    for number, word in enumerate(rest):
        before = rest[number - 1] if number else ""
        if word.startswith(("-", "+")) or (before in _VALUED and before not in ("-m", "-r")):
            continue
        if word in _LEADS_ON and not (word == "run" and name in ("go", "cargo", "dotnet", "flask")):
            continue
        head = [shown, *_options(rest[:number], "-m"), *[before] * (before in ("-m", "-r"))]
        found = _of_task(name, word, rest[number + 1 :]) or _usage(rest[number:])
        if found or not before.startswith("--") or "=" in before:
            return found and Usage(found.purpose, found.task, " ".join([*head, found.text]))
    return Usage("build", name, name) if words == ["make"] else None


def _program(word: str) -> str:
    name = posixpath.basename(word).removesuffix(".exe")
    return "python3" if name.startswith("python3.") else name


def _of_tool(name: str, shown: str, rest: list[str]) -> Usage | None:
    sub = rest[:1] if rest and rest[0] in _SUBCOMMANDS else []
    if not sub and rest[:1] in (["install"], ["version"], ["init"], ["cache"], ["show-report"]):
        return None
    purpose = "lint" if "--noEmit" in rest else _TOOLS[name]
    task = [name, *(word for word in sub if word != "run")]
    flag = {"tox": "-e", "nox": "-s"}.get(name)
    if flag in rest[:-1] and is_plain(session := rest[rest.index(flag) + 1]):
        text = " ".join([shown, *sub, flag, session])
        named = "test" if session.startswith("py") else task_purpose(session)
        return named and Usage(named, f"{name} {session}", text)
    if purpose == "release" and sub == ["check"]:
        return None
    kept = _arguments(purpose, rest[len(sub) :])
    return Usage(purpose, " ".join(task), " ".join([shown, *sub, *kept]))


def _of_task(runner: str, task: str, rest: list[str]) -> Usage | None:
    """Its text starts at the task."""
    if runner in _LAUNCHERS:
        return Usage("build", "python build", task) if task == "build" else None
    if task in _TOOLS or (runner == "gh" and [task, *rest[:1]] != ["release", "create"]):
        return None
    special: dict[str, Purpose] = {"npm ci": "setup", "docker push": "release"}
    purpose = special.get(f"{runner} {task}") or ("run" if task == "run" else task_purpose(task))
    if purpose is None or task.endswith((".py", ".js", ".ts", ".sh")) or (task == "doc" and rest):
        return None
    sub = rest[:1] if rest[:1] in (["run"], ["create"]) else []
    kept = _arguments(purpose, rest[len(sub) :])
    named = [word for word in rest if not word.startswith("-")]
    # Adding a package, or running a scratch file, is no way to work on the project.
    if (purpose == "setup" or (task == "run" and runner == "go")) and not {*named[:1]} <= {
        *shlex.split(" ".join(kept))
    }:
        return None
    return Usage(purpose, f"{runner} {task}", " ".join([task, *sub, *kept]))


def _of_script(path: str) -> Usage | None:
    """`run_tests.sh` or `scripts/test-api.sh`, and not a scratch file such as `test_idea.py`."""
    folder, name = posixpath.split(posixpath.normpath(path))
    stem, ending = posixpath.splitext(name)
    if not (is_plain(path) and (ending or "/" in path)):
        return None
    parts = [part for part in name_parts(stem) if part not in ("run", "all")]
    purpose = "run" if stem in ("main", "app", "run", "wsgi") else _TASKS.get(next(iter(parts), ""))
    is_kept = folder in _SCRIPT_FOLDERS or (len(parts) <= 1 and "/" not in folder)
    return Usage(purpose, posixpath.normpath(path), path) if purpose and is_kept else None


def _arguments(purpose: Purpose, words: list[str]) -> list[str]:
    if purpose == "release":
        return [word for word in _options(words) if word.startswith("--") and word not in _VALUED]
    if purpose == "run":
        return [word for word in words[:1] if is_plain(word) and not word.startswith("-")]
    kept = list(dict.fromkeys(_options(words, has_paths=True)))
    kept = [f"'{word}'" if "[" in word else word for word in kept]
    return kept[:-1] if kept[-1:] == ["--"] else kept


def _options(words: list[str], last: str = "", *, has_paths: bool = False) -> Iterator[str]:
    """Those worth keeping. A `last` option takes the program as its value, and is left out."""
    pending = list(reversed(words[:-1] if words[-1:] in ([last], ["-r"]) else words))
    while pending:
        word = pending.pop()
        flag, is_joined, value = word.partition("=")
        following = pending[-1] if pending and not pending[-1].startswith("-") else ""
        if not word.startswith("-"):
            if not has_paths:
                yield from [word] * (word in _LEADS_ON)
            elif word.removeprefix("./").rstrip("/") in _WHOLE or word.partition("[")[0] in _WHOLE:
                yield from [word] * is_plain(word)
            elif _is_path(word):
                yield ANY_PATH
        elif word in _SWITCHES and not (word in _VALUED and is_plain(following)):
            yield word
        elif flag in _VALUED and (is_joined or following):
            given = [word] if is_joined else [word, pending.pop()]
            yield from given * is_plain(value or following)
        elif flag in _CHOOSING and following and not is_joined:
            pending.pop()
        elif not is_joined and flag not in _PASSING and is_plain(flag):
            is_target = has_paths and (_is_path(following) or following in _WHOLE)
            is_alone = not following or is_target or following in _LEADS_ON
            yield from [flag] * (is_alone and not flag[-1].isdigit())


def _is_path(word: str) -> bool:
    return word == ANY_PATH or "/" in word or posixpath.splitext(word)[1][1:].isalpha()
