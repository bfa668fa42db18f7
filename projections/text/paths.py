"""Reads paths as others spell them: with lines, or in a chat, for its author's machine."""

import posixpath
import re
from collections.abc import Container

_WITH_LINES = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


def split_lines(place: str) -> tuple[str, tuple[int, int] | None]:
    """The path of `PATH[:FIRST[-LAST]]`, and its first and last line."""
    if cited := _WITH_LINES.fullmatch(place):
        return cited[1], (int(cited[2]), int(cited[3] or cited[2]))
    return place, None


def is_absolute(path: str) -> bool:
    """On any system, once its backslashes are slashes."""
    return path.startswith(("/", "~/")) or (path[1:3] == ":/" and path[0].isalpha())


class PathResolver:
    def __init__(self, known: Container[str]) -> None:
        self._known = known

    def resolve(self, mention: str, transcript_path: str) -> str | None:
        # In a monorepo, the agent worked in the folder that holds `.specstory`.
        base = transcript_path[: max(transcript_path.find(".specstory/"), 0)]
        spelled = mention.replace("\\", "/").removeprefix("file://")
        if not is_absolute(spelled):
            candidates = [posixpath.normpath(base + spelled), posixpath.normpath(spelled)]
        else:
            parts = posixpath.normpath(spelled).split("/")
            tails = ["/".join(parts[start:]) for start in range(1, len(parts))]
            candidates = [path for tail in tails for path in (tail, base + tail)]
        return next((path for path in candidates if path in self._known), None)
