"""The two kinds of pattern in JavaScript's manifests: globs, and keys with one `*`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def best_key(keys: Iterable[str], spelling: str) -> tuple[str, str] | None:
    """Return the key that is `spelling`, or has the longest start, and what its `*` stands for."""
    fitting = []
    for key in keys:
        start, star, end = key.partition("*")
        if key == spelling:
            return key, ""
        rest = spelling[len(start) :]
        if star and spelling.startswith(start) and rest.endswith(end):
            fitting.append((len(start), len(key), key, rest.removesuffix(end)))
    return max(fitting)[2:] if fitting else None


def matches(glob: str, path: str, *, or_below: bool = False) -> bool:
    names = path.split("/") if path else []
    # How many of the names the parts so far can account for.
    reached = {0}
    for part in glob.replace("[", "[[]").split("/") if glob else ():
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return or_below or len(names) in reached
