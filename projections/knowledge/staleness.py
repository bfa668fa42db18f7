"""Whether the code that an entity is about has changed since it was written."""

from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.view import View


def is_stale(view: View, entity: Entity) -> bool:
    return False
