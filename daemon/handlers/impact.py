"""`impact`: gathers a change from git and the disk, under no lock, and asks what it touches."""

from collections.abc import Container
from dataclasses import dataclass

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.code import target_of
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.sources.code.change import ChangeReader, CodeChange
from loregraph.daemon.sources.code.hidden_users import HiddenUsers
from loregraph.events.code_replies import Impact
from loregraph.events.requests.base import several
from loregraph.events.requests.code import GetImpact, OfChange
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.projections.code.content import Content, Versions, changed_symbols
from loregraph.projections.queries.code.impact import impact
from loregraph.projections.queries.code.targets import find_target, other_meanings
from loregraph.projections.view import View

_Changes = dict[str, list[str] | None]


@dataclass
class Asked:
    """A change, with all that the world had to supply."""

    view: View
    change: CodeChange | None
    """None for one that is yet to be made."""
    changes: _Changes
    versions: Versions
    hidden_users: dict[str, str]
    notes: list[str]


@dataclass
class Impacts:
    call: Call
    indexer: Indexer
    reader: ChangeReader
    users: HiddenUsers

    def gather(self, request: OfChange, *, is_whole: bool = False) -> Asked:
        """`is_whole` takes all of the change, even when asked from a subfolder."""
        call = self.call
        named = [target_of(call, path) for path in several(request.paths)]
        if not named and (request.at is not None or request.as_of is not None):
            raise bad_request(
                "With --at or --as-of, name the paths: the past has no uncommitted change."
            )
        view, change = call.view(request, "needed"), None
        if is_whole and not named:
            view.scope = ""
        if request.staged or request.base or not named:
            base = None if request.base is None else branch_point(call, request.base)
            change = self.reader.read(call.project, call.workspace(), base, request.staged)
            if request.tracked:
                change = self.reader.without_untracked(call.project, call.workspace(), change)
            view.code = change.code if view.is_now else view.code
        with call.ledger.reading():
            files, skipped = view.code.files, view.unindexed()
            changes, notes = _named(view, named, skipped)
            now = {path: files.get(path) or Content(skipped=skipped[path]) for path in changes}
        versions: Versions = {path: (content, content) for path, content in now.items()}
        if change:
            paths = list(filter(changes.__contains__ if named else view.in_scope, change.files))
            if not named:
                notes += view.scope_note(len(change.files) - len(paths)) if paths else []
                paths = paths or list(change.files)
            elif not paths:
                notes.append("The paths that you named are not part of that change.")
            versions = self.reader.versions(call.project, change, paths)
            changes = {path: changed_symbols(*pair) for path, pair in versions.items()}
        olds = [(path, old, changes[path]) for path, (old, _) in versions.items() if old]
        found = self.users.of(call.project, view, olds)
        apart = {*changes, *(change.left_out if change else ())}
        hidden = {path: why for path, why in found.items() if path not in apart}
        return Asked(view, change, changes, versions, hidden, notes)

    def of(self, asked: Asked, limit: int, told: Container[str] = ()) -> Impact:
        given = (asked.changes, asked.versions, asked.hidden_users)
        return self.indexer.read(lambda index: impact(asked.view, index, *given, limit, told))


@handles
def answer_impact(request: GetImpact, call: Call, impacts: Impacts) -> Impact:
    asked = impacts.gather(request)
    answer = call.answer_from(asked.view, lambda _: impacts.of(asked, request.limit))
    answer.notes = list(dict.fromkeys(answer.notes + asked.notes))
    return answer


def branch_point(call: Call, base: str) -> str:
    """Where HEAD branched from that revision."""
    git, head = call.git, call.checked_out().head
    commit = call.revision(base)
    if commit and head and (found := git.text("merge-base", commit, head, fine=(0, 1))):
        return found
    if git.text("rev-parse --is-shallow-repository") == "true":
        # A shallow commit still names its parents, as a pull request's merge does its base.
        if commit and head and f"\nparent {commit}\n" in git.text("cat-file commit", head):
            return commit
        # Compared with the tip, what others did meanwhile would look taken back.
        raise LoregraphError(
            "not_found",
            f"This shallow clone does not have the commit where HEAD branched from {base!r}. Fetch "
            "both in full: `git fetch --unshallow`, or `fetch-depth: 0` in GitHub Actions.",
        )
    if commit is None or head is None:
        raise LoregraphError("not_found", f"git knows no revision {base!r} to compare with.")
    return commit


def _named(view: View, named: list[str], skipped: dict[str, str]) -> tuple[_Changes, list[str]]:
    """The files and symbols that were named, and notes on what else the names could mean."""
    changes: _Changes = {}
    notes = []
    for target in (find_target(view, text, unindexed=skipped) for text in named):
        notes += other_meanings(target)
        if target.is_folder:
            folder = "" if target.path == "." else f"{target.path}/"
            left_out = sorted(path for path in skipped if f"{path}/".startswith(folder))
            changes |= dict.fromkeys(target.files(view.code) + left_out)
        elif not target.symbol:
            changes[target.path] = None
        elif (symbols := changes.setdefault(target.path, [])) is not None:
            symbols.append(target.symbol.qualname)
    return changes, notes
