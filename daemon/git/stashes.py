"""The untracked files that stashes hold. git cannot pop one while such a file is in its way."""

from loregraph.daemon.git.runner import Git, decode_name
from loregraph.events.support.paths import Project


def stash_commits(git: Git) -> list[list[str]]:
    """Of each stash: itself, the HEAD that it was made on, its index, and any untracked files."""
    listed = git.run("rev-list", "--ignore-missing", "--walk-reflogs", "--parents", "refs/stash")
    return [line.split() for line in listed.decode().splitlines()]


def stashed(project: Project) -> set[str]:
    """Those under `.data`."""
    git = Git(project.root)
    listings = (
        git.run("ls-tree", "-r", "-z", "--name-only", "--full-tree", untracked, "--", ".data/")
        for commits in stash_commits(git)
        for untracked in commits[3:]
    )
    return {decode_name(path) for listing in listings for path in listing.split(b"\0") if path}
