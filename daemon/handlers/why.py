"""`why`: has git blame some lines, or all that a change removes. No lock is held meanwhile."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass

from loregraph.daemon.git.blame import blame, lacks_objects
from loregraph.daemon.git.blobs import blob_id
from loregraph.daemon.git.notes import with_writers
from loregraph.daemon.git.runner import GitFailed
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.code import target_of
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.impact import branch_point
from loregraph.daemon.sources.chats.in_git import ChatsInGit
from loregraph.daemon.sources.code.change import ChangeReader, CodeChange, texts_of
from loregraph.events.replies import Results
from loregraph.events.requests.code import Why
from loregraph.events.support.errors import bad_request
from loregraph.events.support.wording import counted, first_few
from loregraph.projections.code.content import Content
from loregraph.projections.code.removals import removed_lines, renames
from loregraph.projections.queries.code.targets import find_target, other_meanings
from loregraph.projections.queries.why import Blamed, places_of, why, why_without_blame
from loregraph.projections.view import View

_BLAMING_S = 10
_MOST_NAMED = 5
_EMPTY_BLOBS = {blob_id(b"", algorithm) for algorithm in ("sha1", "sha256")}


@dataclass
class Blamer:
    call: Call
    in_git: ChatsInGit

    def lines(
        self, path: str, lines: Collection[int] | None, revision: str | None
    ) -> list[Blamed] | None:
        """None if the clone lacks what that takes."""
        git, found = self.call.git, self.in_git.found
        try:
            blamed = blame(git, path, lines, revision)
        except GitFailed:
            if lacks_objects(git, revision):
                return None
            raise
        return with_writers(git, found.notes if found else {}, blamed)


@handles
def answer_why(request: Why, call: Call, blamer: Blamer, reader: ChangeReader) -> Results:
    if request.base is not None:
        return _of_removed(request, request.base, call, blamer, reader)
    if request.target is None:
        raise bad_request(
            "Name a file, a symbol or lines, or give --base for what a change removes."
        )
    text, view, limit = target_of(call, request.target), call.view(request, "needed"), request.limit
    with call.ledger.reading():
        target = find_target(view, text)
        if target.is_folder:
            raise bad_request(f"{target.path} is a folder. Name a file, a symbol or a line.")
        path, symbol = target.path, target.symbol
        span = target.lines or (symbol and (symbol.first_line, symbol.last_line))
        lines = range(span[0], span[1] + 1) if span else None
        places = {target.place}
        if target.lines and lines:
            places = places_of(path, view.code.symbols(path), lines)
    if view.has_file(path):
        blamed = blamer.lines(path, lines, None if view.is_now else view.code.head)
    else:
        blamed = [Blamed(None, lines[0] if lines else 1, "", file=path)]

    def query(view: View) -> Results:
        if blamed is None:
            return why_without_blame(view, places, path, limit)
        return why(view, call.ledger.log, places, blamed, limit)

    answer = call.answer_from(view, query)
    answer.notes[:0] = other_meanings(target)
    return answer


def _of_removed(
    request: Why, base: str, call: Call, blamer: Blamer, reader: ChangeReader
) -> Results:
    if request.at is not None or request.as_of is not None:
        raise bad_request("--base is about the present change, so it takes no --at or --as-of.")
    view, start = call.view(request, "needed"), branch_point(call, base)
    change = reader.read(call.project, call.workspace(), start, staged=False)
    within = _folder_or_file(call, view, change, request.target) if request.target else view.scope
    removed, unread = _removed_within(call, change, within)
    blamed: list[Blamed] = []
    done, lacking, deadline = [], [], time.monotonic() + _BLAMING_S
    waiting = sorted(removed, key=lambda path: -len(removed[path]))
    while waiting and time.monotonic() < deadline:
        done.append(path := waiting.pop(0))
        found = blamer.lines(path, removed[path], start)
        blamed += found or []
        lacking += [path] * (found is None)
    places: set[str] = set()
    for path, (old, _) in reader.versions(call.project, change, done).items():
        places |= places_of(path, old.symbols if old else (), removed[path])
    answer = call.answer_from(
        view, lambda _: why(view, call.ledger.log, places, blamed, request.limit)
    )
    where, count = f" in {within}" if within else "", sum(map(len, removed.values()))
    summary = (
        f"The change removes or rewrites {counted(count, 'line')} of "
        f"{counted(len(removed), 'file')}{where}. Paths and lines are those of {start[:7]}."
        if removed
        else f"No line that was read{where} is removed since {start[:7]}, moves and layout aside."
    )
    left_out = {
        "as they are not indexed or this clone lacks them": unread,
        "as this clone lacks their older versions": lacking,
        "for lack of time; name a path to ask about it": waiting,
    }
    answer.notes[:0] = [summary] + [
        f"Files left out, {reason}: {first_few(paths, _MOST_NAMED)}."
        for reason, paths in left_out.items()
        if paths
    ]
    answer.truncated |= bool(waiting)
    return answer


def _removed_within(
    call: Call, change: CodeChange, within: str
) -> tuple[dict[str, set[int]], list[str]]:
    """The lines of each file, and the files that could not be compared."""
    skipped = {
        path
        for path, sides in change.files.items()
        if any(isinstance(side, Content) and side.skipped for side in sides)
    }
    # All of them, as a line may have moved out of the part that is asked about.
    texts = texts_of(call.project, change, [path for path in change.files if path not in skipped])
    texts = {path: pair for path, pair in texts.items() if "\0" not in pair[0]}
    renamed = renames(texts)
    asked = [
        path
        for path, (old, _) in change.files.items()
        if old and (_is_in(path, within) or _is_in(renamed.get(path, path), within))
    ]
    removed = removed_lines(texts, renamed)
    unread = [p for p in asked if p not in texts or not (texts[p][0] or _was_empty(change, p))]
    return {path: removed[path] for path in asked if path in removed}, unread


def _was_empty(change: CodeChange, path: str) -> bool:
    return str(change.files[path][0]).partition(":")[0] in _EMPTY_BLOBS


def _folder_or_file(call: Call, view: View, change: CodeChange, text: str) -> str:
    """It may be one that the change deletes. Empty for the root."""
    text = target_of(call, text)
    for path in (call.in_checkout(text), os.path.normpath(text)):
        if path == "." or any(_is_in(changed, path) for changed in change.files):
            return "" if path == "." else path
        if (call.cwd / text).exists():
            return path
    with call.ledger.reading():
        target = find_target(view, text)
    if target.symbol or target.lines:
        raise bad_request(f"With --base, name a file or folder: {target.path}.")
    return target.path


def _is_in(path: str, within: str) -> bool:
    return not within or f"{path}/".startswith(f"{within}/")
