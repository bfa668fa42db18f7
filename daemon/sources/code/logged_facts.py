"""Facts in the log: whole for a file's first version, and as what differs for the later ones."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.events.log.drafts import Draft, draft, id_of
from loregraph.events.support.ordering import ordered_json
from loregraph.events.types.base import type_of
from loregraph.events.types.code_facts import FileFacts
from loregraph.events.types.derived import BlobEdited, BlobParsed
from loregraph.projections.code.content import Content
from loregraph.projections.code.edited_facts import as_edit, edited

_SMALL_BYTES = 1000


def fact_drafts(
    ledger: Ledger, bases: Mapping[str, str], contents: Mapping[str, Content]
) -> Iterator[Draft]:
    """`bases` has each key to log, with the one that its path had before, if any."""
    for key, base in sorted(bases.items()):
        if facts := contents[key].facts:
            whole = draft(BlobParsed(key, facts))
            if (
                base in contents
                and len(whole.body) > _SMALL_BYTES
                and (old := contents[base].facts)
            ):
                whole = _smaller(ledger, whole, BlobParsed(base, old))
            yield whole


def _smaller(ledger: Ledger, whole: Draft, base: BlobParsed) -> Draft:
    """It keeps the id, so that clones agree whichever versions they have seen."""
    # A cache that was made anew, as after an erasure, may have other facts than the log.
    logged, masked = ledger.state.code.parsed.get(base.key), whole.event()
    if not (logged and logged.event_id == id_of(ordered_json(base))):
        return whole
    assert isinstance(masked, BlobParsed)
    body = ordered_json(as_edit(base, masked))
    is_smaller = 2 * len(body) < len(whole.body)
    return replace(whole, type=type_of(BlobEdited), body=body) if is_smaller else whole


def logged_facts(ledger: Ledger, keys: Iterable[str]) -> Iterator[tuple[str, FileFacts]]:
    """Of those keys that the log has."""
    parsed = ledger.state.code.parsed
    for key in keys:
        edits, event = [], ledger.log.event_at(parsed[key].position) if key in parsed else None
        while isinstance(event, BlobEdited) and event.base in parsed:
            edits.append(event)
            position = parsed[event.base].position
            event = ledger.log.event_at(position) if position < parsed[event.key].position else None
        if isinstance(event, BlobParsed):
            facts = event.facts
            for edit in reversed(edits):
                facts = edited(facts, edit)
            yield key, facts
