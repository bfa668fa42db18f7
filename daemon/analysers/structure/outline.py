"""The project's own source, without tests, and the sure edges within it."""

import posixpath

from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.view import CodeView

Named = tuple[str, str]
"""A path, and a qualname in it."""

folder_of = posixpath.dirname


class Outline:
    def __init__(self, code: CodeView) -> None:
        self.keys = dict(code.keys)
        self.packages: dict[str, list[str]] = {}
        """The files directly in each folder."""
        self.into: dict[str, list[Edge]] = {}
        self.out_of: dict[str, list[Edge]] = {}
        for path in sorted(code.files):
            if code.role(path) == "source":
                self.packages.setdefault(folder_of(path), []).append(path)
                self.into[path], self.out_of[path] = [], []
        for path, outgoing in self.out_of.items():
            for edge in code.edges_from(path):
                if edge.confidence == "resolved" and edge.target_path in self.into:
                    outgoing.append(edge)
                    self.into[edge.target_path].append(edge)

    def split(self, place: str) -> Named:
        """A path may have a colon of its own."""
        return (place, "") if place in self.into else place.partition(":")[::2]


def outline_of(code: CodeView) -> Outline:
    """A view is used again for the next commit's code, so the one that it keeps may be outdated."""
    known = code.cached("outline", lambda: Outline(code))
    if known.keys != code.keys:
        known = code.memo["outline"] = Outline(code)
    return known
