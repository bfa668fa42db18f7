"""Understand Anything's graph: what it adds to our answers."""

from typing import Any

from loregraph.events.support.dates import parse_date

MADE_BY = "generatedBy"
"""Marks what we wrote into such a graph, which must not come back as its opinion."""


def spot_of(node: dict[str, Any]) -> tuple[str, str] | None:
    """A node's path, and its symbol's name or ""."""
    if not (path := node.get("filePath")):
        return None
    is_symbol = node.get("type") in ("function", "class")
    return path.replace("\\", "/").removeprefix("./"), node.get("name", "") if is_symbol else ""


class UaGraph:
    def __init__(self, document: dict[str, Any] | None = None, position: int = 0) -> None:
        self.document, self.position = document or {}, position
        self.nodes: dict[tuple[str, str], dict[str, Any]] = {
            spot: n for n in reversed(self.records("nodes")) if (spot := spot_of(n))
        }
        self._spots = {node["id"]: spot_of(node) for node in self.document.get("nodes") or ()}
        layers = self.records("layers")
        self.layer_of = {path: layer["name"] for layer in layers for path in self.paths(layer)}

    def records(self, name: str) -> list[dict[str, Any]]:
        """Its own `nodes`, `edges`, `layers` or `tour`, without what we wrote there."""
        return [record for record in self.document.get(name) or () if MADE_BY not in record]

    @property
    def description(self) -> str:
        project = self.document.get("project") or {}
        return "" if MADE_BY in project else str(project.get("description") or "")

    @property
    def analysed_ms(self) -> int | None:
        try:
            return parse_date(str((self.document.get("project") or {}).get("analyzedAt")))
        except ValueError:
            return None

    def paths(self, record: dict[str, Any]) -> list[str]:
        spots = (self._spots.get(node_id) for node_id in record.get("nodeIds") or ())
        return list(dict.fromkeys(spot[0] for spot in spots if spot))
