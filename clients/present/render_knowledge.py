"""Replies about knowledge, as lines for people."""

import itertools
from typing import Any

import msgspec

from loregraph.clients.present.render import Lines, caveats, notes, nothing, privacy
from loregraph.clients.present.terminal import plain, styled
from loregraph.clients.present.wording import ALL_PRIVATE, cited
from loregraph.events import replies
from loregraph.events.support.wording import counted, first_few

_MOST_LISTED = 10
_PROSE_FIELDS = ("description", "problem", "solution", "quick_reference")
_EVENTS = {
    ("alive", False): "forgot it",
    ("reset", True): "began it anew",
    ("foreign_version", True): "a new version of it",
}


def shown(reply: replies.Shown) -> Lines:
    yield from _entity(reply.entity)
    yield from caveats(reply)


def edited(reply: replies.Edited) -> Lines:
    if reply.entity.forgotten:
        yield f"Forgot {styled(reply.entity.name, 'bold')}."
    else:
        yield from _entity(reply.entity)
    if reply.file:
        yield styled(f"Commit {reply.file} to share this.", "dim")
    elif reply.private:
        yield styled(ALL_PRIVATE, "dim")
    yield from notes(reply.notes)


def history(reply: replies.History) -> Lines:
    def edit_of(write: replies.Written) -> tuple[str, str, str, int]:
        return (write.time, write.author, write.visibility, write.position)

    if reply.truncated:
        yield styled("Older writes are left out; raise --limit.", "dim")
    names = set()
    for (time, author, visibility, position), group in itertools.groupby(reply.writes, edit_of):
        privately = ", privately" if visibility == "private" else ""
        when = "no date" if time.startswith("1970") else time[:19].replace("T", " ")
        heading = styled(f"{when}  {author}{privately}", "bold")
        yield f"{heading}  {styled(f'position {position}', 'dim')}"
        writes = list(group)
        for write in writes:
            # Every `add` repeats these two, which is news only the first time.
            is_routine = write.field in ("name", "alive") and write.value is not False
            if write.field == "name" and write.value not in names:
                names.add(write.value)
                yield f"  {'':<9}named it {plain(write.value)}"
            elif not is_routine:
                yield f"  {_outcome(write)}{plain(_write(write))}"
    yield from caveats(reply)


def diff(reply: replies.Diff) -> Lines:
    for change, sign, colour in (
        ("added", "+", "green"),
        ("changed", "~", "yellow"),
        ("removed", "-", "red"),
    ):
        hits = getattr(reply, change)
        for hit in hits:
            where = styled(hit.commit[:10], "dim") + " " if hit.commit else ""
            title = styled(hit.title, "bold") + privacy(hit.private)
            yield f"{styled(f'{sign} {hit.kind:<7}', colour)} {where}{title}"
            if hit.snippet:
                yield f"          {plain(hit.snippet)}"
        if more := reply.totals[change] - len(hits):
            yield styled(f"{more:,} more were {change}; raise --limit.", "dim")
    if not any(reply.totals.values()):
        yield nothing(reply, "Nothing changed")
    yield from caveats(reply)


def pruned(reply: replies.Results, *, dry_run: bool) -> Lines:
    for hit in reply.results:
        yield f"{styled(f'{hit.kind:<7}', 'cyan')} {styled(hit.title, 'bold')}"
        yield f"        {plain(hit.snippet)}"
    if not reply.results:
        yield "Nothing is outdated."
    else:
        done = "Would retire" if dry_run else "Retired"
        yield f"{done} {counted(len(reply.results), 'item')}."
    yield from notes(reply.notes)


def imported(reply: replies.Imported) -> Lines:
    yield (
        f"{counted(reply.applied, 'record')} applied, {reply.superseded:,} superseded by newer "
        f"ones, {reply.known:,} known already, {len(reply.rejected):,} rejected."
    )
    for item in reply.rejected:
        yield f"{styled('Rejected', 'yellow')} {plain(item.name)}: {plain(item.reason)}"
    for hidden in reply.hidden[:_MOST_LISTED]:
        text = f"{hidden.entity}: {_brief(hidden.observation)}"
        yield f"{styled('Hidden by a newer version', 'yellow')} {plain(text)}"
    if len(reply.hidden) > _MOST_LISTED:
        yield f"{len(reply.hidden) - _MOST_LISTED:,} more are hidden; `history` still has them."
    if reply.files:
        folder = reply.files[0].rpartition("/")[0]
        yield f"Commit {counted(len(reply.files), 'new file')} in {plain(folder)} to share this."
    yield from notes(reply.notes)


def erased(reply: replies.Erased) -> Lines:
    done = f"Erased from {counted(reply.erased, 'event')}" if reply.erased else "No event holds it"
    yield f"{done}. It is masked from now on."
    yield from (f"{styled('Still in', 'yellow')} {plain(path)}" for path in reply.files)
    yield from notes(reply.notes)


def _entity(entity: replies.Entity) -> Lines:
    def marked(text: str, is_private: bool) -> str:
        """Of a private entity, its heading says it once."""
        return f"{text} (private)" if text and is_private and not entity.private else text

    def field(name: str, text: str) -> str:
        return marked(text, name in entity.private_fields)

    labels: list[object] = [
        field("type", entity.type),
        entity.significance and field("significance", f"significance {entity.significance}"),
    ]
    labels += [entity.private and "private", entity.stale and "stale"]
    about = ", ".join(str(label) for label in labels if label)
    yield f"{styled(entity.name, 'bold')}  {styled(about, 'cyan')}"
    for observation in entity.observations:
        # The mark comes first, as an observation may run to many lines.
        is_marked = observation in entity.private_observations and not entity.private
        mark = f"{styled('(private)', 'yellow')} " if is_marked else ""
        yield f"  - {mark}" + "\n    ".join(map(plain, observation.split("\n")))
    # Imported here, as it loads OpenSSL, which no query needs.
    from loregraph.events.types.registers import INSIGHT

    rows = {
        name.replace("_", " "): field(name, _words(entity.fields.get(name)))
        for name in _PROSE_FIELDS
    }
    places = [item for item in entity.evidence if not item.author]
    rows |= {
        "tags": ", ".join(marked(tag, tag in entity.private_tags) for tag in entity.tags),
        "about": ", ".join(marked(place, place in entity.private_about) for place in entity.about),
        "stale": " ".join(entity.stale_because),
        "evidence": first_few(
            [marked(cited(item), item in entity.private_evidence) for item in places], _MOST_LISTED
        ),
        "insight": field(INSIGHT, _insight(entity.fields.get(INSIGHT))),
        "by": ", ".join(item.author for item in entity.evidence if item.author),
        "updated": (entity.updated or "")[:10],
    }
    for relation in entity.relations:
        arrow = styled(f"—{relation.type}→", "dim")
        line = f"  {plain(relation.source)} {arrow} {plain(relation.target)}"
        yield marked(line, relation in entity.private_relations)
    yield from (
        f"  {styled(f'{name}:', 'dim')} {plain(text)}" for name, text in rows.items() if text
    )


def _insight(document: object) -> str:
    if not isinstance(document, str) or not document:
        return ""
    size = counted(len(document.splitlines()), "line")
    return f"a document of {size}, which --json has as fields.insight"


def _outcome(write: replies.Written) -> str:
    if not write.counts:
        return styled("undone   ", "red")
    if write.won:
        return styled("hidden   ", "dim") if write.hidden else styled("won      ", "green")
    return styled("lost     ", "yellow")


def _write(write: replies.Written) -> str:
    if isinstance(write.value, bool) and (write.field, write.value) in _EVENTS:
        return _EVENTS[write.field, write.value]
    value = write.removed if write.value is None else write.value
    if write.field == "relation" and isinstance(value, dict):
        value = f"{value.get('relationType') or ''} {value.get('to')}"
    elif write.field == "observation" and isinstance(value, dict):
        value = value.get("content", value)
    return f"{'removed ' if write.value is None else ''}{write.field}: {_brief(_words(value))}"


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(
            f"{name}: {text}" for name, item in value.items() if (text := _words(item))
        )
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    return (
        value
        if isinstance(value, str)
        else ""
        if value is None
        else msgspec.json.encode(value).decode()
    )


def _brief(text: str) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= 160 else f"{flat[:159]}…"
