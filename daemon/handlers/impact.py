"""`impact`: gathers a change from git and the disk, under no lock, and asks what it touches."""

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.code import target_of
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.sources.code.change import ChangeReader
from loregraph.daemon.sources.code.hidden_users import HiddenUsers, hiders_in
from loregraph.events.code_replies import Impact
from loregraph.events.requests.base import several
from loregraph.events.requests.code import GetImpact
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.projections.code.content import Content, Versions, changed_symbols
from loregraph.projections.queries.code.impact import impact
from loregraph.projections.queries.code.targets import find_target, other_meanings
from loregraph.projections.queries.code.unread import sought_for
from loregraph.projections.view import View

_Changes = dict[str, list[str] | None]


@handles
def answer_impact(
    request: GetImpact, call: Call, indexer: Indexer, reader: ChangeReader, users: HiddenUsers
) -> Impact:
    named = [target_of(call, path) for path in several(request.paths)]
    if not named and (request.at is not None or request.as_of is not None):
        raise bad_request(
            "With --at or --as-of, name the paths: the past has no uncommitted change."
        )
    view, change = call.view(request, "needed"), None
    if request.staged or request.base or not named:
        change = reader.read(call.project, call.workspace(), _base(request, call), request.staged)
        view.code = change.code if view.is_now else view.code
    with call.ledger.reading():
        files, skipped = view.code.files, view.unindexed()
        changes, notes = _named(view, named, skipped)
        now = {path: files.get(path) or Content(skipped=skipped[path]) for path in changes}
        hiders, blobs = hiders_in(view), None if view.is_now else _blobs(view)
    versions: Versions = {path: (content, content) for path, content in now.items()}
    if change:
        paths = list(filter(changes.__contains__ if named else view.in_scope, change.files))
        if not named:
            notes += view.scope_note(len(change.files) - len(paths)) if paths else []
            paths = paths or list(change.files)
        elif not paths:
            notes.append("The paths that you named are not part of that change.")
        versions = reader.versions(call.project, change, paths)
        changes = {path: changed_symbols(*pair) for path, pair in versions.items()}
    sought = [sought_for(path, old, changes[path]) for path, (old, _) in versions.items() if old]
    hiders = {path: why for path, why in hiders.items() if path not in changes}
    hidden = users.find(call.project, hiders, sought, blobs)

    def query(view: View) -> Impact:
        return indexer.read(lambda i: impact(view, i, changes, versions, hidden, request.limit))

    answer = call.answer_from(view, query)
    answer.notes = list(dict.fromkeys(answer.notes + notes))
    return answer


def _base(request: GetImpact, call: Call) -> str | None:
    """Where HEAD branched from `--base`."""
    if request.base is None:
        return None
    head = call.checked_out().head
    if (commit := call.revision(request.base)) is None or head is None:
        message = f"git knows no revision {request.base!r} to compare with."
        raise LoregraphError("not_found", message)
    return call.git.text("merge-base", commit, head, fine=(0, 1)) or commit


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


def _blobs(view: View) -> dict[str, str]:
    indexed = {path: key.partition(":")[0] for path, key in view.code.keys.items()}
    return {**(view.as_of.files if view.as_of else {}), **indexed}
