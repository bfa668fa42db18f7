"""The pages of remember, forget and history."""

import msgspec

from loregraph.clients.mcp.markdown import code, quoted, text
from loregraph.clients.mcp.page import Page, Section
from loregraph.clients.mcp.pages import footer, freshness, notes, person
from loregraph.events import replies
from loregraph.events.wording import first_few

_EVENTS = {
    ("alive", False): "forgot it",
    ("reset", True): "began it anew",
    ("foreign_version", True): "imported a new version of it",
}


def edited(done: str, reply: replies.Edited, status: replies.Status) -> Page:
    entity, sections = reply.entity, []
    if reply.file:
        lead = [f"This changes shared knowledge: commit {code(reply.file)} for the team to get it."]
    else:
        lead = ["This is private: it stays in this clone, and there is nothing to commit."]
    if reply.documents:
        lead.append(f"Insight documents written: {first_few(list(map(code, reply.documents)), 3)}.")
    if not entity.forgotten:
        facts = [
            entity.type and f"type {code(entity.type, 60)}",
            entity.significance and f"significance {entity.significance}",
            entity.tags and f"tags {code(', '.join(entity.tags))}",
            entity.about and f"about {code(', '.join(entity.about))}",
        ]
        if said := "; ".join(fact for fact in facts if fact):
            lead.append(f"It now has {said}.")
        if entity.stale_because:
            lead.append(f"It is stale: {text(' '.join(entity.stale_because), 400)}")
        sections = [Section("Observations", [quoted(item, 300) for item in entity.observations])]
    return Page(
        f"{done} {quoted(entity.name)}",
        lead,
        sections,
        [*notes(reply.notes), freshness(status)],
        for_more="`loregraph show` prints them all.",
    )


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
