"""Resolves `--as-of` against the clock and git."""

import re

from loregraph.daemon.core.bulk_masking import with_masked_keys
from loregraph.daemon.core.ledger import Ledger, now_ms
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.tips import find_commit, list_tree
from loregraph.events.support.dates import parse_date
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import Project
from loregraph.projections.view import AsOf

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ])")


def resolve_as_of(ledger: Ledger, project: Project, text: str) -> AsOf:
    git = Git(project.root)
    commit = None if _ISO_DAY.match(text) else find_commit(git, text)
    with ledger.reading():
        history = ledger.state.history
        if commit is None:
            try:
                time_ms = parse_date(text, day_end=True, now_ms=now_ms())
            except ValueError as error:
                raise bad_request(f"git knows no such revision, and {error}.") from error
            head = ledger.state.checkout(ledger.as_stored(project.checkout)).head
            found = history.first_parent_at(head, time_ms)
        elif commit in history.commits:
            found, time_ms = commit, history.commits[commit].time_ms
        else:
            message = f"{text!r} is not in the indexed history: no branch or tag reaches it yet."
            raise LoregraphError("not_found", message)
    files = with_masked_keys(list_tree(git, found), ledger.as_stored) if found else {}
    return AsOf(time_ms, found, files, commit is not None)
