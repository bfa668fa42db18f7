"""Finds the folders that are named like vendored ones, and are the project's own."""

from collections.abc import Mapping

from loregraph.daemon.analysers.code.languages import language_of
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.projections.code import vendoring

_MOST_SAMPLED = 30


def own_trees(
    git: Git, ledger: Ledger, head: str | None, blobs: Mapping[str, str]
) -> frozenset[str]:
    """Those that its commits up to `head` work on, and those whose code builds on the rest."""
    if not (trees := vendoring.doubtful_trees(blobs)):
        return frozenset()
    with ledger.reading():
        history = ledger.state.history
        commits = [
            history.commits[sha] for sha in history.ancestors(head) if sha in history.commits
        ]
    changes = [each.changes for each in commits if vendoring.MENTION.search(each.packed_changes)]
    own = {tree for tree, files in trees.items() if vendoring.is_worked_on(tree, files, changes)}
    own.update(filter(vendoring.has_ordinary_name, trees))
    undecided = [t for t in trees.keys() - own if not vendoring.looks_foreign(trees[t])]
    code = list(filter(_is_code, blobs)) if undecided else []
    for tree in undecided:
        files = list(filter(_is_code, trees[tree]))
        sample = [blobs[path] for path in files[:: len(files) // _MOST_SAMPLED + 1]]
        stored = read_blobs(git, sample, limits.SOURCE_BYTES)
        texts = [decode_text(raw) for _, raw in stored if isinstance(raw, bytes)]
        if texts and vendoring.builds_on(vendoring.names_around(tree, code), texts):
            own.add(tree)
    return frozenset(own)


def _is_code(path: str) -> bool:
    """A manifest has its file's name for a language."""
    return "." not in (language_of(path) or ".")
