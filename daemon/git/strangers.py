"""Chats that only somebody else's branch brought. Nobody here has vouched for what they say."""

from collections.abc import Sequence

from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.tips import tips_below

_LOG = "log -z --format= --raw --no-abbrev --no-renames --full-history --root -c --diff-filter=d"


def strangers_chats(
    git: Git, folders: Sequence[str], heads: Sequence[str], default_tips: Sequence[str]
) -> set[tuple[str, str]]:
    """The path and blob of each version that neither the default branch nor this clone made.

    An author's name proves nothing, so the reflog says what was committed here.
    """

    def versions(*commits: str) -> set[tuple[str, str]]:
        listed = git.entries(_LOG, *commits, "--", *(f":(literal){path}" for path in folders))
        entries = [entry for entry in listed if entry.strip()]
        changes = zip(entries[::2], entries[1::2], strict=True)
        return {(decode_name(path), change.split()[-2].decode()) for change, path in changes}

    branches = tips_below(git, "refs/heads")
    outside = versions("--ignore-missing", *branches, *heads, "--not", *default_tips)
    return outside and outside - versions("--walk-reflogs", "--all", "--grep-reflog=^commit")
