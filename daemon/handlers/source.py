"""`source`: a file's text, with a symbol's place and each line's commit in that very text."""

import hashlib
import itertools

from loregraph.daemon.git.blame import blame
from loregraph.daemon.git.blobs import blob_id, object_format
from loregraph.daemon.git.runner import GitFailed
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.source_text import as_text, source_bytes
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.events.replies import SymbolSpan
from loregraph.events.requests.viewer import ReadSource
from loregraph.events.support.dates import iso
from loregraph.events.support.errors import LoregraphError
from loregraph.events.viewer_replies import Authorship, SourceText
from loregraph.projections.queries.by_id import place_named
from loregraph.projections.support.recent import Recent
from loregraph.projections.view import View

_MOST_KEPT = 32
_Runs = list[tuple[tuple[int, int], str | None]]


class Blames:
    """Keeps the last few, as a file that is on show is asked for again at every change."""

    def __init__(self) -> None:
        self._kept = Recent[tuple[str, str, int], _Runs](_MOST_KEPT)

    def of(self, call: Call, view: View, path: str, version: str) -> _Runs:
        """Nothing if the file or HEAD has moved on from that version."""
        # A clone that is deepened has older commits to credit.
        key = (path, version, view.state.history.total)
        if (runs := self._kept.get(key)) is not None:
            return runs
        try:
            blamed = blame(call.git, path, None, None if view.is_now else view.code.head)
        except GitFailed:
            return []  # It is not committed, or the clone lacks its history.
        if _read(call, view, path)[1] != version:
            return []
        runs = []
        for sha, run in itertools.groupby(blamed, key=lambda line: line.commit):
            numbers = [line.line for line in run]
            runs.append(((numbers[0], numbers[-1]), sha))
        return self._kept.put(key, runs)


@handles
def source(request: ReadSource, call: Call, code: CodeSource, blames: Blames) -> SourceText:
    """Only a file of the graph, which has no link, no binary file and nothing ignored."""
    view = call.view(request, code="needed")
    with call.ledger.reading():
        path, qualname = _file_and_symbol(view, request.path)
        parsed, symbols = view.code.keys[path].partition(":")[0], view.code.symbols(path)
    raw, version = _read(call, view, path)
    answer = SourceText(path=path, text=as_text(call, path, raw), version=version)
    if qualname:
        # The index may be a save behind the disk.
        if (blob := blob_id(raw, object_format(call.git))) != parsed:
            symbols = tuple(code.library.symbols(path, blob, raw))
        spans = (SymbolSpan(s.qualname, (s.first_line, s.last_line)) for s in symbols)
        if not (span := next((span for span in spans if span.name == qualname), None)):
            answer.notes.append(f"This version of the file has no `{qualname[:200]}`.")
        answer.symbol = span
    runs = blames.of(call, view, path, version) if request.authors else []
    # git numbers the lines that are stored, and a notebook is shown as its cells.
    if runs and runs[-1][0][1] != answer.text.removesuffix("\n").count("\n") + 1:
        runs = []

    def with_authors(view: View) -> SourceText:
        answer.authors = [_authorship(view, lines, sha) for lines, sha in runs]
        return answer

    return call.answer_from(view, with_authors)


def _file_and_symbol(view: View, name: str) -> tuple[str, str]:
    if found := next(place_named(view, name), None):
        return found
    why = view.code.skipped.get(name, "it is not a file of the graph")
    raise LoregraphError("not_found", f"{name[:200]} is not shown: {why}.")


def _read(call: Call, view: View, path: str) -> tuple[bytes, str]:
    """With its version."""
    head = call.revision("HEAD") if view.is_now else view.code.head
    raw = source_bytes(call, view, path)
    return raw, hashlib.sha256(f"{head}\0".encode() + raw).hexdigest()[:16]


def _authorship(view: View, lines: tuple[int, int], sha: str | None) -> Authorship:
    history = view.state.history
    if commit := history.commits.get(sha or ""):
        author = history.person(commit.author)
        return Authorship(lines, sha, author, iso(commit.time_ms), commit.subject)
    return Authorship(lines, sha)
