"""Which branch is the team's, and what has happened on it."""

from collections.abc import Collection

from loregraph.daemon.git.commits import RAW_DIFF, revisions
from loregraph.daemon.git.runner import Git, GitFailed, decode_name
from loregraph.daemon.git.tips import is_history
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.events.support.parsing import parse_toml
from loregraph.events.support.paths import TEAM_SETTINGS

_USUAL_NAMES = ("main", "master", "trunk")
_CHANGES = (
    f"log -z --format= --full-history --no-renames --no-follow --root {RAW_DIFF}"
    " --diff-merges=off --ignore-missing --stdin"
)


def published_tips(git: Git, configured: str | None) -> list[str]:
    """The default branch as others see it: the remote-tracking one, where there is a remote."""
    return default_branch(git, configured, pushed_only=_has_remote(git))[1]


def reviewed_branch(git: Git, configured: str | None) -> tuple[str, list[str]]:
    """As `published_tips`, for what leaves the machine: no other branch can pass for it.

    Not the only branch of a clone that was made for it, nor one that names itself in its settings.
    """
    has_remote = _has_remote(git)
    name, tips = default_branch(git, None, may_guess=False, pushed_only=has_remote)
    if not tips:
        return ("", []) if has_remote else default_branch(git, configured)
    raw = git.run("cat-file blob", f"{tips[0]}:{TEAM_SETTINGS}", fine=(0, 128))
    try:
        table = parse_toml(decode_text(raw[: limits.SETTINGS_BYTES]))
    except ValueError:
        table = {}
    named = {k.lower().replace("-", "_"): v for k, v in table.items()}.get("default_branch")
    if not isinstance(named, str):
        return name, tips
    return default_branch(git, named, may_guess=False, pushed_only=has_remote)


def _has_remote(git: Git) -> bool:
    return bool(git.text("remote"))


def team_remote(remotes: Collection[str]) -> str:
    return min(remotes) if len(remotes) == 1 else "origin"


def default_branch(
    git: Git, configured: str | None, *, may_guess: bool = True, pushed_only: bool = False
) -> tuple[str, list[str]]:
    """Its name, and its commits: local and remote-tracking. A fork's remote is not ours."""
    fields = "--format=%(refname) %(objectname) %(symref) %(upstream)"
    listing = git.text("for-each-ref", fields, "refs/heads", "refs/remotes")
    rows = [line.split(" ") for line in listing.split("\n") if line]
    rows = [row for row in rows if is_history(row[0])]
    tips = {name: commit for name, commit, _, _ in rows}
    aliases = {name: target for name, _, target, _ in rows if target}
    upstreams = {name: upstream for name, _, _, upstream in rows}
    local = [name.removeprefix("refs/heads/") for name in tips if name.startswith("refs/heads/")]
    remotes = {name.split("/")[2] for name in tips if name.startswith("refs/remotes/")}
    remote = f"refs/remotes/{team_remote(remotes)}"
    candidates = [
        configured,
        aliases.get(f"{remote}/HEAD", "").removeprefix(f"{remote}/"),
        *_USUAL_NAMES,
        local[0] if len(local) == 1 and may_guess else None,
    ]
    for name in filter(None, candidates):
        refs = (f"refs/heads/{name}", f"{remote}/{name}", upstreams.get(f"refs/heads/{name}"))
        if found := [ref for ref in refs if ref and ref in tips]:
            start = "refs/remotes/" if pushed_only else ""
            return name, sorted({tips[ref] for ref in found if ref.startswith(start)})
    return "", []


def are_reached(git: Git, commits: list[str], tips: list[str]) -> bool:
    try:
        return not git.run("rev-list -1 --stdin", stdin=revisions(commits, tips))
    except GitFailed:
        return False  # One was rewritten and pruned.


def changes_under(git: Git, folder: str, span: bytes, *options: str) -> list[tuple[str, str]]:
    """The path and former blob of each change to a folder, on side branches too."""
    entries = git.entries(_CHANGES, *options, "--", folder, stdin=span)
    tokens = [token for token in entries if token.strip()]
    return [
        (decode_name(path), about.split()[2].decode())
        for about, path in zip(tokens[::2], tokens[1::2], strict=True)
    ]
