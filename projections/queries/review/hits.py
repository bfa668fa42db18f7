"""A hit, with what a change does to it."""

import msgspec

from loregraph.events.code_replies import AtRisk, Threat
from loregraph.events.replies import Hit
from loregraph.events.types.values import Evidence


def at_risk(
    hit: Hit, threat: Threat, reason: str, path: str, line: int | None = None, error: str = ""
) -> AtRisk:
    where = Evidence(path=path, lines=(line, line) if line else None)
    fields = msgspec.structs.asdict(hit)
    return AtRisk(**fields, threat=threat, reason=f"{reason}.", where=[where], error=error or None)
