"""A commit's message without the lines that are for tools."""

from collections.abc import Iterable

_BY_GIT = ("This reverts commit", "changes made to ", "(cherry picked", "--HG--", "Conflicts:", "#")


def without_trailers(lines: Iterable[str]) -> str:
    return "\n".join("" if _is_trailer(line) else line for line in lines)


def _is_trailer(line: str) -> bool:
    key, colon, _ = line.partition(": ")
    is_field = bool(colon) and "-" in key and key.replace("-", "").isalpha() and key[0].isupper()
    return is_field or line.startswith(_BY_GIT)
