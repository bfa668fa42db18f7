"""Entities as hits, and which of them are about some code."""

from collections.abc import Iterator, Sequence

from loregraph.events.replies import Hit
from loregraph.events.support.dates import iso_or_none
from loregraph.events.types import registers
from loregraph.projections.knowledge.merge import Entity, Stamped
from loregraph.projections.queries.knowledge.anchors import split, uncommitted_files
from loregraph.projections.queries.knowledge.entities import evidence_of, updated_ms
from loregraph.projections.queries.knowledge.staleness import is_stale, present_places
from loregraph.projections.search.documents import text_of
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View


def entity_hit(
    view: View, entity: Entity, snippet: str | None = None, quoted: Sequence[Stamped] = ()
) -> Hit:
    """`quoted` are the writes whose words are in `snippet`."""
    if not snippet:
        typed = entity.each(registers.TYPE)
        opening = entity.each(registers.OBSERVATION)[:3] or typed
        texts = [text_of(found.write) for found in opening]
        snippet = shorten(" ".join(texts) or registers.DEFAULT_TYPE)
        quoted = quoted_in(snippet, texts, opening)
    carried = [*entity.each(registers.NAME), *entity.each(registers.EVIDENCE), *quoted]
    return Hit(
        f"entity:{entity.key}",
        "entity",
        entity.name,
        snippet,
        0,
        evidence_of(entity),
        author=entity.author,
        time=iso_or_none(updated_ms(entity)),
        stale=is_stale(view, entity),
        private=any(map(view.knowledge.is_private, carried)),
    )


def quoted_in(snippet: str, texts: list[str], writes: Sequence[Stamped | None]) -> list[Stamped]:
    """The writes that a snippet of their texts, joined and cut short, overlaps."""
    flat = [" ".join(text.split()) for text in texts]
    piece, whole = snippet.strip("…"), " ".join(filter(None, flat))
    start = whole.find(piece)
    first, last = (start, start + len(piece)) if start >= 0 else (0, len(whole))
    overlapped, offset = [], 0
    for text, found in zip(flat, writes, strict=True):
        if found and offset < last and first < offset + len(text):
            overlapped.append(found)
        offset += len(text) + bool(text)
    return overlapped


def hits_about(view: View, places: set[str]) -> list[Hit]:
    return [entity_hit(view, view.knowledge.entity(key)) for key in entities_about(view, places)]


def entities_about(view: View, places: set[str]) -> list[str]:
    """The keys of the entities that are about these paths or symbols, or a folder above them.

    What people wrote comes first.
    """
    wanted = set(places)
    for place in places:
        path, _, qualname = place.partition(":")
        # An author may name a method without its class.
        wanted.update([f"{path}:{qualname.rpartition('.')[2]}"] if qualname else ())
        parts = path.split("/")
        wanted.update("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
    about = view.state.knowledge.about
    keys = {key for place in wanted for key in about.get(place, ())}
    keys.update(key for place in _former_names(view, places) for key in about[place])

    def is_about(key: str) -> bool:
        entity = view.knowledge.entity(key)
        listed = [*entity.about, *present_places(view, entity)]
        return any(place in wanted or place.partition(":")[0] in places for place in listed)

    return sorted(filter(is_about, keys), key=lambda k: (view.knowledge.entity(k).is_derived, k))


def _former_names(view: View, places: set[str]) -> Iterator[str]:
    """The places in knowledge that may have moved to one of these."""
    code, paths = view.code, {place.partition(":")[0] for place in places}
    has_new = not paths.isdisjoint(uncommitted_files(view))
    for place in view.state.knowledge.about:
        path, name = split(view, place)
        spots = code.spots_named(name)
        was_renamed = path not in code.files and (
            has_new or view.file_history.latest_name(path) in paths
        )
        if was_renamed or any(other in paths for other, _ in spots):
            yield place
