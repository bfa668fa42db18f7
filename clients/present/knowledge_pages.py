"""The pages of remember, forget, show and history."""

import msgspec

from loregraph.clients.present import wording
from loregraph.clients.present.old_markdown import code, quoted, text
from loregraph.clients.present.page import Page, Section
from loregraph.clients.present.pages import footer, freshness, notes, person
from loregraph.events import replies
from loregraph.events.support.wording import first_few

_MOST_NOTES = 12
_SHOWN_CHARS = 5000
_EVENTS = {
    ("alive", False): "forgot it",
    ("reset", True): "began it anew",
    ("foreign_version", True): "imported a new version of it",
}


def edited(done: str, reply: replies.Edited, status: replies.Status) -> Page:
    entity, sections, lead = reply.entity, [], []
    if reply.file:
        lead = [f"This changes shared knowledge: commit {code(reply.file)} for the team to get it."]
    elif reply.private:
        lead = [wording.ALL_PRIVATE]
    if reply.documents:
        lead.append(f"Insight documents written: {first_few(list(map(code, reply.documents)), 3)}.")
    if not entity.forgotten:
        if said := _facts(entity):
            lead.append(f"It now has {said}.")
        if entity.stale_because:
            lead.append(f"It is stale: {text(' '.join(entity.stale_because), 400)}")
        sections = [_observations(entity, 300)]
    return Page(
        f"{done} {quoted(entity.name)}",
        lead,
        sections,
        [*notes(reply.notes, _MOST_NOTES), freshness(status)],
        for_more="`loregraph show` prints them all.",
    )


def shown(answer: replies.Shown) -> Page:
    entity = answer.entity
    cited = [code(place) for place in map(wording.cited, entity.evidence) if place]
    room = max(_SHOWN_CHARS // max(len(entity.observations), 1), 300)
    return Page(
        _marked(quoted(entity.name), entity.private),
        [f"It has {_facts(entity)}.", *[f"Evidence: {first_few(cited, 4)}."] * bool(cited)],
        [_observations(entity, room)],
        footer(answer),
        for_more="Raise `limit`, or name fewer lines.",
    )


def _observations(entity: replies.Entity, most_chars: int) -> Section:
    said = [
        _marked(quoted(item, most_chars), item in entity.private_observations)
        for item in entity.observations
    ]
    return Section("Observations", said)


def _facts(entity: replies.Entity) -> str:
    hidden = entity.private_fields
    facts = [
        entity.type and _marked(f"type {code(entity.type, 60)}", "type" in hidden),
        entity.significance
        and _marked(f"significance {entity.significance}", "significance" in hidden),
    ]
    for label, items, private in (
        ("tags", entity.tags, entity.private_tags),
        ("about", entity.about, entity.private_about),
    ):
        shared = [item for item in items if item not in private]
        for some, is_private in ((shared, False), (private, True)):
            facts += [_marked(f"{label} {code(', '.join(some))}", is_private)] * bool(some)
    return "; ".join(fact for fact in facts if fact)


def _marked(said: str, is_private: bool) -> str:
    return f"{said} ({wording.PRIVATE})" if is_private else said


def history(answer: replies.History, name: str, limit: int) -> Page:
    names, items = set(), []
    for write in answer.writes:
        # Every `remember` repeats these two, which is news only the first time.
        is_routine = write.field in ("name", "alive") and write.value is not False
        if write.field == "name" and str(write.value) not in names:
            names.add(str(write.value))
        elif is_routine:
            continue
        items.append(_write(write))
    section = Section("Writes, newest first", items[::-1][:limit], len(items), answer.truncated)
    return Page(f"History of {quoted(name)}", [], [section], footer(answer))


def _write(write: replies.Written) -> str:
    when = "No date" if write.time.startswith("1970") else text(write.time[:16].replace("T", " "))
    privately = ", privately" if write.visibility == "private" else ""
    return f"{when}, {person(write.author)}{privately}: {_change(write)} ({_outcome(write)})"


def _change(write: replies.Written) -> str:
    if isinstance(write.value, bool) and (write.field, write.value) in _EVENTS:
        return _EVENTS[write.field, write.value]
    value = write.removed if write.value is None else write.value
    if write.field == "observation" and isinstance(value, dict):
        value = value.get("content", value)
    said = (
        quoted(value, 500) if isinstance(value, str) else code(msgspec.json.encode(value).decode())
    )
    return f"{'removed ' if write.value is None else ''}{text(write.field, 40)} {said}"


def _outcome(write: replies.Written) -> str:
    if not write.counts:
        return "undone: its file is out of reach"
    if not write.won:
        return "lost to a newer write"
    return "won, but is hidden now" if write.hidden else "won"
