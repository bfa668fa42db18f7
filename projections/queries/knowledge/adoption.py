"""What was drawn gets an entity once somebody corrects or shares it. That then stands for it."""

from loregraph.events.types import registers
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.lessons.labelled import by_label, last_said, observations_in
from loregraph.projections.view import View


def adopter(view: View, hit_id: str) -> Entity | None:
    """The entity that stands for a lesson, a rule or a chat. Of several, the newest."""
    if not (adopters := view.state.knowledge.adopters):
        return None
    living = view.knowledge.living(sorted(adopters.get(mark := mark_of(hit_id), ())))
    standing = (entity for entity in living if origin_of(entity) == mark)
    return max(standing, key=lambda entity: entity.newest_ms, default=None)


def origin_of(entity: Entity) -> str:
    """Empty if it stands for nothing."""
    return mark if isinstance(mark := entity.extra(registers.STANDS_FOR), str) else ""


def titles_in(entity: Entity) -> list[str]:
    """A shared entity's name is the team's, so a private title is kept as an observation."""
    return by_label(observations_in(entity))["title"]


def title_of(entity: Entity) -> str:
    return last_said(entity, "title") or entity.name


def retitled(view: View, title: str) -> Entity | None:
    """The entity that has this title, but not as its name. One of that name comes first."""
    if view.knowledge.entity(key := registers.key_of(title)).alive:
        return None
    keys = sorted(set[str]().union(*view.state.knowledge.adopters.values()))
    living = view.knowledge.living(keys)
    return next((own for own in living if registers.key_of(title_of(own)) == key), None)


def has_private_words(view: View, entity: Entity) -> bool:
    said = (found for found in entity.shown.values() if found.write.field != registers.EVIDENCE)
    return any(map(view.knowledge.is_private, said))


def mark_of(hit_id: str) -> str:
    """An id as it may be shared. A chat's can be its file's name, which is private."""
    return f"session:{registers.hash_value(hit_id)}" if hit_id.startswith("session:") else hit_id
