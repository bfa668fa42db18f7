"""`impact`."""

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.git.runner import Git
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.code import relative
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.code.change import Change, Versions, read_change
from loregraph.daemon.sources.code.hidden_users import hidden_users
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events import code_replies, replies
from loregraph.events.requests.base import several
from loregraph.events.requests.code import GetImpact
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.projections.code.content import Content, changed_symbols
from loregraph.projections.queries.code.impact import impact as impact_query
from loregraph.projections.queries.code.targets import find_target, other_meanings
from loregraph.projections.queries.code.unread import Sought, possible_hiders, sought_for
from loregraph.projections.view import View


class _Chosen(replies.Answer, kw_only=True):
    """The part of a change that was asked about."""

    changes: dict[str, list[str] | None]
    versions: Versions
    sought: list[Sought]
    hiders: dict[str, str]
    blobs: dict[str, str] | None
    """Of a view of the past."""


@handles
def impact(
    request: GetImpact,
    call: Call,
    indexer: Indexer,
    code: CodeSource,
    edits: Edits,
    team: TeamSettings,
) -> code_replies.Impact:
    """No lock is held while files are searched."""
    named = [relative(call, path) for path in several(request.paths)]
    if not named and (request.at is not None or request.as_of is not None):
        raise bad_request(
            "With --at or --as-of, name the paths: the past has no uncommitted change."
        )
    call.settle()
    change = (
        _change(request, call, code, edits, team)
        if request.staged or request.base or not named
        else None
    )

    def after_it(view: View) -> View:
        if change and view.is_now:
            view.code = change.code
        return view

    chosen = call.answer(
        request, lambda view: _choose(after_it(view), named, change), "needed", is_settled=True
    )
    hidden = hidden_users(call.project, chosen.hiders, chosen.sought, chosen.blobs)

    def query(view: View) -> code_replies.Impact:
        return indexer.read(
            lambda index: impact_query(
                after_it(view), index, chosen.changes, chosen.versions, hidden, request.limit
            )
        )

    answer = call.answer(request, query, "needed", is_settled=True)
    answer.notes = list(dict.fromkeys([*answer.notes, *chosen.notes]))
    return answer


def _change(
    request: GetImpact, call: Call, code: CodeSource, edits: Edits, team: TeamSettings
) -> Change:
    space, base = call.workspace(), None
    if request.base is not None:
        head = call.ledger.state.checkout(call.checkout).head
        if (commit := call.revision(request.base)) is None or head is None:
            message = f"git knows no revision {request.base!r} to compare with."
            raise LoregraphError("not_found", message)
        found = Git(call.project.root).run("merge-base", commit, head, fine=(0, 1))
        base = found.decode().strip() or commit
    return read_change(
        call.project, space, call.ledger, code, edits, team, base=base, staged=request.staged
    )


def _choose(view: View, named: list[str], change: Change | None) -> _Chosen:
    code, skipped, notes = view.code, view.unindexed(), []
    changes: dict[str, list[str] | None] = {}
    for target in (find_target(view, text, unindexed=skipped) for text in named):
        notes += other_meanings(target)
        if target.symbol and (symbols := changes.setdefault(target.path, [])) is not None:
            symbols.append(target.symbol.qualname)
        elif target.is_folder:
            folder = "" if target.path == "." else f"{target.path}/"
            left_out = sorted(path for path in skipped if f"{path}/".startswith(folder))
            changes.update(dict.fromkeys([*code.tree.under(target.path), *left_out]))
        elif not target.symbol:
            changes[target.path] = None
    if change is None:
        now = {path: code.files.get(path) or Content(skipped=skipped[path]) for path in changes}
        versions: Versions = {path: (content, content) for path, content in now.items()}
    else:
        is_chosen = changes.__contains__ if named else view.in_scope
        versions = {path: pair for path, pair in change.versions.items() if is_chosen(path)}
        if not named:
            notes += view.scope_note(len(change.versions) - len(versions)) if versions else []
            versions = versions or change.versions
        elif not versions:
            notes.append("The paths that you named are not part of that change.")
        changes = {path: changed_symbols(*pair) for path, pair in sorted(versions.items())}
    hiders = possible_hiders(code.files, skipped)
    return _Chosen(
        changes=changes,
        versions=versions,
        sought=[sought_for(path, old, changes[path]) for path, (old, _) in versions.items() if old],
        hiders={path: why for path, why in hiders.items() if path not in changes},
        blobs=None if view.is_now else _blobs(view),
        notes=notes,
    )


def _blobs(view: View) -> dict[str, str]:
    indexed = {path: key.partition(":")[0] for path, key in view.code.keys.items()}
    return {**(view.as_of.files if view.as_of else {}), **indexed}
