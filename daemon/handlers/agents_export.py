"""`export --format agents`."""

import os
import shutil
from pathlib import Path

from loregraph.daemon.analysers.insights.agents_block import block_of
from loregraph.daemon.git.working_tree import is_merging, is_tracked
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.declared import declared_commands
from loregraph.daemon.handlers.shared_view import shared_view
from loregraph.daemon.sources.knowledge.exporter import Exporter
from loregraph.daemon.sources.knowledge.own_changes import writable
from loregraph.events.replies import Exported
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, write_atomically
from loregraph.events.support.marked_block import with_block
from loregraph.projections.queries.guidance import guidance

_USUAL_NAME = "AGENTS.md"
_MOST_OF_A_KIND = 12


def export_agents(call: Call, exporter: Exporter, out: str | None) -> Exported:
    named = call.project.root / _USUAL_NAME if out is None else call.destination(out, _USUAL_NAME)
    path, shown = _real_file(call, named), call.shown(named)
    is_inside = not os.path.isabs(real_name := call.shown(path))
    if is_inside and is_merging(call.project) and is_tracked(call.project, real_name):
        return Exported([], [f"{shown} is tracked, so it is left until the merge or rebase ends."])
    committed = call.committed_view()
    committed.strangers_chats = call.view_at(None, None).strangers_chats
    view = shared_view(call, committed, exporter.hidden_in(call.project))
    declared = declared_commands(call, view)
    with call.ledger.reading():
        call.ledger.check_not_erased_since(view.state.last_erasure)
        found = guidance(view, declared, _MOST_OF_A_KIND)
    # The commands come straight from git, and have not been masked.
    block = list(map(call.ledger.as_stored, block_of(found, _MOST_OF_A_KIND)))
    try:
        former = read_limited(path, limits.MB) if path.exists() else None
        content = with_block(former or b"", block)
    except LoregraphError as error:
        raise LoregraphError(error.code, f"{shown} was not written. {error.message}") from error
    if content != former:
        write_atomically(
            path,
            content,
            before_replacing=None if former is None else lambda new: shutil.copymode(path, new),
        )
    if found.rules or found.decisions:
        return Exported(
            [shown], ["Read it before you commit it. `loregraph forget` drops an item."]
        )
    return Exported([shown], ["No rule or decision is shared yet. `loregraph add` records one."])


def _real_file(call: Call, named: Path) -> Path:
    """A link stays a link. One in the checkout came with the clone, so it must not lead out."""
    if (spelled := Path(os.path.normpath(named))).is_relative_to(call.project.root):
        return writable(call.project, str(spelled.relative_to(call.project.root)))
    named.parent.mkdir(parents=True, exist_ok=True)
    return Path(os.path.realpath(named))
