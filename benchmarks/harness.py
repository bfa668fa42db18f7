"""What the benchmarks share: scratch clones, timing, and the table of results."""

import atexit
import contextlib
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from loregraph.clients import Client
from loregraph.events.support.paths import cache_home, config_home

LOREGRAPH = str(Path(sys.executable).with_name("loregraph"))
_CWD = re.compile(rb'"cwd": ?"(?:[^"\\]|\\.)*"')
# What the daemon needs to run, and to fetch its models.
_KEPT_VARIABLES = ("PATH", "PYTHON", "HF_", "SSL_", "OMP_", "HTTP", "http", "NO_PROXY", "no_proxy")
_SCRATCH_HOME = "LOREGRAPH_TEST_HOME"


def _leave_home() -> None:
    """No benchmark reads the agents' chats of whoever runs it. Their models and settings stay."""
    home = Path(tempfile.mkdtemp(prefix="loregraph-home-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / ".config").mkdir()
    (home / ".config/loregraph").symlink_to(config_home() / "loregraph")
    own = {"HOME": str(home), _SCRATCH_HOME: str(home), "XDG_CACHE_HOME": str(cache_home())}
    kept = (
        *_KEPT_VARIABLES,
        "LANG",
        "TMPDIR",
        "XDG_RUNTIME_DIR",
        "GIT_CONFIG",
        "LOREGRAPH_",
        "PIP_",
    )
    for name in [n for n in os.environ if not (n.startswith(kept) or n.endswith("_API_KEY"))]:
        del os.environ[name]
    os.environ.update(own)


if _SCRATCH_HOME not in os.environ:
    _leave_home()


def run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def git(repository: Path, *arguments: str) -> str:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    command = ["git", "-C", str(repository), *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each measure's median. They take turns, so that a busy moment falls on all alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


@contextlib.contextmanager
def scratch_repository(source: Path | None = None) -> Iterator[Path]:
    """A clone of `source`, or an empty repository, whose daemon is stopped afterwards."""
    with tempfile.TemporaryDirectory(prefix="loregraph-benchmark-") as folder:
        repository = Path(folder, "repository")
        if source is None:
            git(Path(folder), "init", "--initial-branch=main", "repository")
        else:
            git(Path(folder), "clone", str(source.resolve()), "repository")
        try:
            yield repository
        finally:
            Client(repository, timeout=600).daemon("stop")


@contextlib.contextmanager
def repository_at(source: Path, cutoff: str) -> Iterator[Path]:
    """Holds a commit and its ancestors, and nothing later."""
    with scratch_repository() as repository:
        git(repository, "fetch", "--no-tags", str(source), git(source, "rev-parse", cutoff))
        git(repository, "reset", "--hard", "FETCH_HEAD")
        yield repository


@contextlib.contextmanager
def transcripts_of(source: Path, labels: dict) -> Iterator[Path]:
    """Holds the transcripts that a set of questions names, and nothing else."""
    corpus, commit = labels["corpus"], labels["commit"]
    with scratch_repository() as repository:
        archive = ["git", "-C", str(source), "archive", commit, *corpus["dirs"]]
        packed = subprocess.run(archive, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x"], input=packed, cwd=repository, check=True)
        for name in corpus["exclude"]:
            for path in repository.glob(f"**/{name}"):
                path.unlink()
        yield repository


@dataclass
class Corpus:
    """Chats in an otherwise empty repository."""

    lore: Client
    files: dict[str, Path]
    """By the name that the labels give each chat."""

    def place(self, name: str, form: str, content: bytes) -> None:
        self.files[name] = _place_chat(Path.home(), self.lore.project.root, name, form, content)

    def name_of(self, path: str | None) -> str | None:
        """Of the chat that a hit or its evidence cites."""
        file = self.lore.project.root / (path or "")
        return next((name for name, its in self.files.items() if its == file), None)


def chats_of(clone: Path, labels: dict) -> Iterator[tuple[str, str, bytes]]:
    """The name, format and content of each chat that a set of questions names."""
    blobs = labels.get("chats")
    if blobs is None:
        corpus = labels["corpus"]
        listed = git(clone, "ls-tree", "-rz", labels["commit"], *corpus["dirs"]).split("\0")
        rows = (row.split(maxsplit=3) for row in listed if row.endswith(".md"))
        blobs = {n: blob for _, _, blob, n in rows if Path(n).name not in corpus["exclude"]}
    for name, blob in blobs.items():
        command = ["git", "-C", str(clone), "cat-file", "blob", blob]
        yield name, labels.get("format", "specstory"), subprocess.check_output(command)


@contextlib.contextmanager
def own_home(home: Path, settings: Iterable[str]) -> Iterator[None]:
    """A daemon that starts meanwhile has these lines for personal settings, and no other chats."""
    (config := home / ".config/loregraph").mkdir(parents=True, exist_ok=True)
    (config / "config.toml").write_text("\n".join(settings))
    variables = {n: value for n, value in os.environ.items() if n.startswith(_KEPT_VARIABLES)}
    variables |= {"HOME": str(home), _SCRATCH_HOME: str(home), "XDG_CACHE_HOME": str(cache_home())}
    with mock.patch.dict(os.environ, variables, clear=True):
        yield


@contextlib.contextmanager
def corpus_of(
    chats: Iterable[tuple[str, str, bytes]], keep: Path | None = None, settings: Iterable[str] = ()
) -> Iterator[Corpus]:
    """Its daemon has a home of its own, and these lines for personal settings.

    It is built in `keep`, where a later run finds it indexed.
    """
    with tempfile.TemporaryDirectory(prefix="loregraph-benchmark-") as scratch:
        folder = (keep or Path(scratch)).resolve()
        home, repository = folder / "home", folder / "repository"
        with own_home(home, settings):
            git(folder, "init", "--initial-branch=main", "repository")
            with Client(repository, timeout=3600) as lore:
                corpus = Corpus(lore, {})
                for chat in chats:
                    corpus.place(*chat)
                try:
                    yield corpus
                finally:
                    lore.daemon("stop")


def _place_chat(home: Path, repository: Path, name: str, form: str, content: bytes) -> Path:
    if form == "specstory":
        file = repository / ("" if ".specstory/" in name else ".specstory/history") / name
    else:
        project = re.sub(r"[^A-Za-z0-9]", "-", str(repository))
        file = (
            home / (f".claude/projects/{project}" if form == "claude" else ".codex/sessions") / name
        )
        here = f'"cwd":{json.dumps(str(repository))}'.encode()
        content = _CWD.sub(lambda _: here, content)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return file


def embedded(lore: Client) -> None:
    """Index all, and wait for the embeddings."""
    lore.update()
    while (status := lore.status()).pending:
        time.sleep(0.5)
    if status.model.state not in ("ready", "off"):
        sys.exit(status.model.message)


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def prepare(title: str) -> None:
    warm_up()
    heading(title)


def warm_up() -> None:
    # An installed package has its bytecode; let a checkout keep its own too.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with scratch_repository() as repository:
        run(LOREGRAPH, "init", cwd=repository)


def heading(title: str) -> None:
    print(f"\n{title} ({machine()})\n")
    print("| Measure | loregraph | Compared with | Ratio | Target |\n|---|---|---|---|---|")


def row(name: str, ours: str, compared: str = "", ratio: str = "", target: str = "") -> None:
    print(f"| {' | '.join((name, ours, compared, ratio, target))} |", flush=True)


def judged(ratio: float, most: float | None) -> tuple[str, str]:
    """The last two cells of a row."""
    target = "" if most is None else f"at most {most:g}: {verdict(ratio <= most)}"
    return f"{ratio:.3g}", target


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def report(name: str, ours_s: float, peer: str, peer_s: float, most: float | None) -> None:
    row(name, duration(ours_s), f"{peer}: {duration(peer_s)}", *judged(ours_s / peer_s, most))


def report_under(name: str, ours_s: float, limit_s: float | None) -> None:
    target = f"under {duration(limit_s)}: {verdict(ours_s < limit_s)}" if limit_s else ""
    row(name, duration(ours_s), target=target)


def duration(span_s: float) -> str:
    return f"{span_s:.2f} s" if span_s >= 0.9995 else f"{span_s * 1000:.3g} ms"
