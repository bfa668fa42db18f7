"""What git says of a checkout's files: ignored, tracked, being merged, or in a stash."""

from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.tips import list_tree
from loregraph.events.support.paths import Project


def is_ignored(project: Project, path: str) -> bool:
    """False for a tracked file, whatever the rules say."""
    # `./` keeps a leading colon from being read as a pathspec's magic.
    return bool(Git(project.root).run("check-ignore", "--", f"./{path}", fine=(0, 1, 128)))


def is_tracked(project: Project, path: str) -> bool:
    return bool(Git(project.root).run("ls-files", "--", f":(literal){path}"))


def tracked_in(project: Project, folder: str) -> set[str]:
    """Relative to that folder."""
    listed = Git(project.root).entries("ls-files -z", "--", f":(literal){folder}/")
    return {decode_name(path).removeprefix(f"{folder}/") for path in listed}


def is_merging(project: Project) -> bool:
    markers = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
    return any((project.git_dir / marker).exists() for marker in markers)


def stash_commits(git: Git) -> list[list[str]]:
    """Of each stash: itself, the HEAD that it was made on, its index, and any untracked files."""
    listed = git.text("rev-list --ignore-missing --walk-reflogs --parents refs/stash")
    return [line.split() for line in listed.splitlines()]


def stashed(project: Project) -> set[str]:
    """The untracked files under `.data`. git cannot pop a stash while one is in its way."""
    git = Git(project.root)
    untracked = [commit for commits in stash_commits(git) for commit in commits[3:]]
    return {path for commit in untracked for path in list_tree(git, commit, ".data/")}
