"""The commits that changed one symbol, from comparing its text in each version of its file."""

import functools
import itertools
import posixpath
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.blame import listed_as_cosmetic
from loregraph.daemon.git.blobs import look_up, read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.source_text import source_text
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.support.files import decode_text
from loregraph.events.support.limits import SOURCE_BYTES
from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.lineage import Sighting, Version, gone_from, likest, same_symbol
from loregraph.projections.queries.code.own_history import Ending, OwnHistory
from loregraph.projections.queries.code.targets import Target
from loregraph.projections.support.recent import Recent
from loregraph.projections.view import View

PATIENCE_S = 1.5
_MOST_KEPT = 256
_MOST_UNFINISHED = 8
_MOST_OUTLINES = 200
_STEPS_A_READ = 16
_MOST_ORIGINS_READ = 300
_MOST_ORIGINS_PARSED = 6


class _Step(NamedTuple):
    """A commit of a file. Its versions are named `commit:path`."""

    sha: str
    before: str | None
    after: str


@dataclass
class _Versions:
    git: Git
    parse: Callable[[str, str, bytes], Sequence[Symbol]]

    def read(self, names: Iterable[str | None]) -> dict[str, Version]:
        """Without those that git lacks, or that are too large to parse."""
        asked = [name for name in dict.fromkeys(names) if name and "\n" not in name]
        stored = look_up(self.git, asked, fine=(0, 128))
        blobs = dict(read_blobs(self.git, list({s.id: 0 for s in stored.values()}), SOURCE_BYTES))

        @functools.cache
        def version(path: str, blob: str, raw: bytes) -> Version:
            symbols = functools.partial(self.parse, path, blob, raw)
            return Version(path, decode_text(raw), symbols)

        return {
            name: version(name.partition(":")[2], one.id, raw)
            for name, one in stored.items()
            if isinstance(raw := blobs[one.id], bytes)
        }

    def origins(self, known: Sighting, commit: str, paths: Iterable[str]) -> list[Version]:
        """Of these files, the few that it is likeliest to have come from."""
        kind, own = posixpath.splitext(known.version.path)[1], known.version.path
        alike = [path for path in paths if path.endswith(kind) and path != own]
        files = self.read(f"{commit}:{path}" for path in alike[:_MOST_ORIGINS_READ])
        lines = {line.strip() for line in known.version.lines[known.start : known.end]}
        shared = {n: sum(len(line) for line in lines if line in f.text) for n, f in files.items()}
        ranked = sorted(
            (n for n in files if 3 * shared[n] > sum(map(len, lines))), key=shared.__getitem__
        )
        return [files[name] for name in ranked[-_MOST_ORIGINS_PARSED:]]


@dataclass
class _Walk:
    """Back through the commits. It can be left after any, and taken up again."""

    known: Sighting | None
    steps: list[_Step]
    """Those that are left, the newest last."""
    cosmetic: set[str]
    shas: list[str] = field(default_factory=list)
    ending: Ending = "unfinished"
    lock: threading.Lock = field(default_factory=threading.Lock)

    def go_on(self, view: View, ledger: Ledger, versions: _Versions, deadline: float) -> None:
        read: dict[str, Version] = {}
        while self.known and self.steps and time.monotonic() < deadline:
            step = self.steps[-1]
            if step.after not in read or (step.before and step.before not in read):
                ahead = reversed(self.steps[-_STEPS_A_READ:])
                read = versions.read(name for one in ahead for name in (one.after, one.before))
            if step.after not in read or (step.before and step.before not in read):
                self._end("lacking")
                return
            # A commit of another branch may not have it.
            if not (after := same_symbol(self.known, read[step.after])):
                self.steps.pop()
                continue
            before = same_symbol(after, read[step.before]) if step.before else None
            older = self.steps[:-1]
            if not before and (before := _moved_here(view, ledger, versions, after, step.sha)):
                older = _steps(view, ledger, before.version.path, step.sha)
            if not (before and (before.words == after.words or step.sha in self.cosmetic)):
                self.shas.append(step.sha)
            self.known, self.steps = before, older
        if not self.known:
            self._end("whole")
        elif not self.steps:
            self._end("whole" if view.file_history.is_whole else "lacking")

    def _end(self, ending: Ending) -> None:
        self.ending, self.known, self.steps = ending, None, []


class SymbolHistories:
    """Keeps the walks that were asked for last, by the content and the commits of their file."""

    def __init__(self, ledger: Ledger, code: CodeSource, edits: Edits) -> None:
        self._ledger, self._code, self._edits = ledger, code, edits
        self._whole = Recent[tuple[object, ...], _Walk](_MOST_KEPT)
        self._unfinished = Recent[tuple[object, ...], _Walk](_MOST_UNFINISHED)
        """Fewer, as each holds a file's text."""
        self._outlines = Recent[tuple[str, str], Sequence[Symbol]](_MOST_OUTLINES)

    def of(self, call: Call, view: View, target: Target) -> OwnHistory | None:
        """None unless it is a symbol. Hold no lock of the ledger."""
        if not target.symbol:
            return None
        deadline, versions = time.monotonic() + PATIENCE_S, _Versions(call.git, self._symbols)
        with self._ledger.reading():
            past, code = view.file_history, view.code
            touches, content = past.of(target.path), code.files.get(target.path)
            # What has no commit yet may have come from any file.
            commits = (touches[-1].sha, len(touches)) if touches else code.head
            blobs = map(code.keys.get, (target.path, ".git-blame-ignore-revs"))
            key = (target.place, commits, *blobs)
        if (walk := self._whole.get(key) or self._unfinished.get(key)) is None:
            symbols = content.symbols if content else ()
            walk = self._start(call, view, versions, target.path, target.symbol, symbols)
        # One who asks the same meanwhile waits for what the first finds.
        with walk.lock:
            if walk.ending == "unfinished":
                walk.go_on(view, self._ledger, versions, deadline)
            found = OwnHistory(tuple(walk.shas), walk.ending)
            self._keep(key, walk)
        return found

    def _start(
        self,
        call: Call,
        view: View,
        versions: _Versions,
        path: str,
        symbol: Symbol,
        symbols: Iterable[Symbol],
    ) -> _Walk:
        head, known = view.code.head, None
        present = Version(path, source_text(call, view, path), lambda: list(symbols)).at(symbol)
        if head and view.has_file(path):
            if not (committed := versions.read([name := f"{head}:{path}"])):
                return _Walk(None, [], set(), ending="lacking")
            known = same_symbol(present, committed[name])
        if head and not known and view.is_now:
            edited = self._edits.as_stored(call.project.checkout, self._ledger.as_stored)
            known = likest(present, self._gone_since(view, versions.origins(present, head, edited)))
        if not known:
            return _Walk(None, [], set(), ending="uncommitted")
        steps = _steps(view, self._ledger, known.version.path)
        return _Walk(known, steps, listed_as_cosmetic(call.git, head))

    def _symbols(self, path: str, blob: str, raw: bytes) -> Sequence[Symbol]:
        """Kept, as a file's symbols are often asked about together."""
        if (symbols := self._outlines.get((path, blob))) is None:
            symbols = self._outlines.put((path, blob), self._code.library.symbols(path, blob, raw))
        return symbols

    def _gone_since(self, view: View, committed: list[Version]) -> Iterator[Sighting]:
        for version in committed:
            with self._ledger.reading():
                content = view.code.files.get(version.path)
            left = {symbol.qualname for symbol in content.symbols} if content else set()
            yield from (one for one in gone_from(version, None) if one.qualname not in left)

    def _keep(self, key: tuple[object, ...], walk: _Walk) -> None:
        """Not one that a fetch or a commit may change."""
        self._unfinished.pop(key)
        if walk.ending in ("whole", "unfinished"):
            (self._whole if walk.ending == "whole" else self._unfinished).put(key, walk)


def _steps(view: View, ledger: Ledger, path: str, before: str | None = None) -> list[_Step]:
    """The file's commits, the newest last; if a commit is named, only those older than it."""
    steps = []
    with ledger.reading():
        past, commits = view.file_history, view.state.history.commits
        names, touches = past.names_of(path), reversed(past.of(path))
        newest = before and past.touch(before)
        for touch in touches:
            if newest and touch.number >= newest.number:
                continue
            commit = commits[touch.sha]
            own = [c for c in commit.changes if c.path in names or c.old_path in names]
            for change in sorted(own, key=lambda c: c.status == "D")[:1]:
                names.add(former := change.old_path or change.path)
                if change.status != "D":
                    old = None if change.status == "A" else f"{commit.parents[0]}:{former}"
                    steps.append(_Step(touch.sha, old, f"{touch.sha}:{change.path}"))
    # A file that is put back, as when one is split, goes on from its last version.
    joined = [
        step._replace(before=step.before or (older and older.after))
        for step, older in itertools.zip_longest(steps, steps[1:])
    ]
    return joined[::-1]


def _moved_here(
    view: View, ledger: Ledger, versions: _Versions, known: Sighting, sha: str
) -> Sighting | None:
    """What the commit took out of another file, if that is like it."""
    with ledger.reading():
        commit = view.state.history.commits[sha]
    now = {c.old_path or c.path: c.path for c in commit.changes if c.status != "A"}
    if not commit.parents or not (olds := versions.origins(known, commit.parents[0], now)):
        return None
    news = versions.read(f"{sha}:{now[old.path]}" for old in olds)
    gone = (one for old in olds for one in gone_from(old, news.get(f"{sha}:{now[old.path]}")))
    return likest(known, gone)
