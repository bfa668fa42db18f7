"""Chats that only somebody else's branch brought. Nobody here has vouched for what they say."""

from loregraph.daemon.git.runner import Git, decode_name

_CHATS = ":(glob)**/.specstory/history/**"
_LOG = "log -z --format= --raw --no-abbrev --no-renames --full-history --root -c --diff-filter=d"


def strangers_chats(git: Git, heads: list[str], default_tips: list[str]) -> set[tuple[str, str]]:
    """The path and blob of each version that neither the default branch nor this clone made.

    An author's name proves nothing, so the reflog says what was committed here.
    """
    outside = _versions(git, "--ignore-missing", "--branches", *heads, "--not", *default_tips)
    return outside and outside - _versions(git, "--walk-reflogs", "--all", "--grep-reflog=^commit")


def _versions(git: Git, *commits: str) -> set[tuple[str, str]]:
    entries = [entry for entry in git.entries(_LOG, *commits, "--", _CHATS) if entry.strip()]
    changes = zip(entries[::2], entries[1::2], strict=True)
    return {(decode_name(path), change.split()[-2].decode()) for change, path in changes}
