"""Lists many trees in a few runs of git, and asks for nothing that a partial clone lacks."""

from loregraph.daemon.git.blobs import look_up
from loregraph.daemon.git.commits import RAW_DIFF, revisions
from loregraph.daemon.git.runner import Git, decode_name


def files_of(git: Git, trees: set[str]) -> tuple[dict[str, dict[str, str]], dict[str, int]]:
    """The blob of each plain file by its tree and path, and the size of those that are here."""
    command = "rev-list --objects --missing=print --quiet --stdin"
    missing = set(git.run(command, stdin=revisions(trees, ())).decode().replace("?", "").split())
    empty = git.empty_tree
    pairs = "".join(f"{empty} {tree}\n" for tree in trees).encode()
    tokens = git.entries(f"diff-tree --stdin -r -z --no-renames {RAW_DIFF}", stdin=pairs)
    files: dict[str, dict[str, str]] = {tree: {} for tree in trees}
    tree = ""
    for about, path in zip(tokens[::2], tokens[1::2], strict=False):
        # The first file of a tree follows a line that names the pair.
        *headers, change = about.decode().split("\n")
        tree = headers[-1].split()[1] if headers else tree
        _, mode, _, blob, _ = change.split()
        if mode.startswith("100"):
            files[tree][decode_name(path)] = blob
    blobs = {blob for listed in files.values() for blob in listed.values()} - missing
    return files, {blob: stored.size for blob, stored in look_up(git, list(blobs)).items()}
