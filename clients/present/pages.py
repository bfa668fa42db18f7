"""The pages of status and search, and the parts that all pages share."""

from pathlib import Path

import msgspec

from loregraph.clients.present import wording
from loregraph.clients.present.old_markdown import code, quoted, text
from loregraph.clients.present.page import Page, Section
from loregraph.events import replies
from loregraph.events.support.wording import counted
from loregraph.events.wire.pending import lacking

_MOST_NOTES = 4
_MOST_RELATED = 3
_MOST_FAILED = 3
_MOST_CITED = 3
_FRESHNESS = {
    "fresh": "fresh",
    "dirty": "dirty (there are uncommitted changes)",
    "stale": "stale (HEAD is ahead of the graph, which is catching up)",
    "unknown": "unknown (not yet compared with the repository)",
}


def status(reply: replies.Status, root: Path) -> Page:
    counts = reply.counts
    held = [
        counted(counts.files, "file"),
        counted(counts.symbols, "symbol"),
        counted(counts.commits, "commit"),
        counted(counts.sessions, "chat"),
        counted(counts.entities, "recorded entity", "recorded entities"),
        counted(counts.relations, "relation"),
    ]
    branch = code(reply.branch) if reply.branch else "no branch"
    lead = [
        f"HEAD: {code(reply.head[:10])} on {branch}."
        if reply.head
        else "HEAD: no commit seen yet.",
        f"Holds{' so far' if lacking(reply) else ''}: {', '.join(held)}.",
        f"Model: {text(wording.model_state(reply.model), 400)}",
    ]
    unshared = [
        f"{code(change.path)}: {quoted(', '.join(change.entities))}"
        + (" (in no checkout)" if change.state == "elsewhere" else "")
        for change in reply.unshared
    ]
    problems = [f"{code(item.path)}: {text(item.message, 300)}" for item in reply.problems]
    sections = [Section("Knowledge to commit", unshared), Section("Problems", problems)]
    return Page(
        f"Status of {code(str(root))}",
        lead,
        sections,
        footer(reply),
        for_more="`loregraph status` lists them all.",
    )


def results(answer: replies.Results, query: str, heading: str = "Search for") -> Page:
    title = f"{heading} {quoted(query, 100)}"
    return _listing(answer, title, "Nothing matches", "Try fewer or other words.")


def recalled(answer: replies.Results, asked: str) -> Page:
    advice = "If you solve it, record the fix with capture_session."
    return _listing(
        answer, f"Recall of {quoted(asked, 100)}", "Nothing is known about this", advice
    )


def _listing(answer: replies.Results, title: str, finding: str, advice: str) -> Page:
    items = [result(hit) for hit in answer.results]
    lead = [] if items else [nothing(answer, finding, advice)]
    return Page(title, lead, [Section("Results", items, has_more=answer.truncated)], footer(answer))


def brief(answer: replies.Results) -> Page:
    sections = [
        Section(heading, [result(hit) for hit in hits], is_selection=True)
        for heading, hits in wording.grouped(answer.results).items()
    ]
    lead = [] if sections else [nothing(answer, "There is nothing to report", "").strip()]
    return Page("Brief", lead, sections, footer(answer), is_cut=answer.truncated)


def result(hit: replies.Hit) -> str:
    is_lesson = hit.kind == "lesson" and hit.outcome is not None
    item = f"{hit.kind} {_lesson(hit) if is_lesson else described(hit, 240)}"
    if hit.related:
        item += (
            f"\n  - {'; '.join(text(relation, 160) for relation in hit.related[:_MOST_RELATED])}"
        )
    return item


def _lesson(hit: replies.Hit) -> str:
    failed = hit.failed_attempts or []
    more = f" and {len(failed) - _MOST_FAILED:,} more" if failed[_MOST_FAILED:] else ""
    cited = [place for place in dict.fromkeys(map(wording.cited, hit.evidence)) if place]
    rows = {
        "Problem": hit.problem and hit.problem != hit.title and quoted(hit.problem, 300),
        wording.fix_label(hit): hit.fix and quoted(hit.fix, 500),
        "Outcome": wording.verdict(hit) + (f": {quoted(hit.basis)}" if hit.basis else ""),
        "Did not work": "; ".join(map(quoted, failed[:_MOST_FAILED])) + more,
        "Next time": (advice := wording.advice(hit)) and quoted(advice, 400),
        "Evidence": ", ".join(map(code, cited[:_MOST_CITED])),
    }
    heading = named(msgspec.structs.replace(hit, path=None))
    return heading + "".join(f"\n  - {label}: {said}" for label, said in rows.items() if said)


def described(hit: replies.Hit, most_chars: int = 140) -> str:
    """A hit whose snippet is a piece of the repository."""
    snippet = hit.snippet.removeprefix(f"{hit.title} — ")
    if not snippet or snippet == hit.title:
        return named(hit)
    return f"{named(hit)}: {quoted(snippet, most_chars)}"


def reasoned(hit: replies.Hit) -> str:
    """A hit whose snippet is the daemon's reason for listing it."""
    return f"{named(hit)}: {text(hit.snippet)}" if hit.snippet else named(hit)


def named(hit: replies.Hit) -> str:
    if hit.kind == "commit":
        parts = [code((hit.commit or "")[:10]), quoted(hit.title, 120)]
    elif hit.title == hit.path:
        parts = [place(hit)]
    elif hit.kind in ("symbol", "file"):
        parts = [code(hit.title, 160), place(hit)]
    else:
        parts = [quoted(hit.title.removeprefix(f"{hit.path}: ")), place(hit)]
    details = [
        hit.repository and f"in {code(hit.repository)}",
        hit.author and person(hit.author),
        hit.time and text(hit.time[:10]),
        hit.worktree and f"in worktree {code(hit.worktree)}",
        hit.confidence == "guessed" and "guessed",
        wording.link(hit),
        hit.stale and wording.STALE,
        hit.private and wording.PRIVATE,
        (short_id := wording.short_id(hit)) and code(short_id),
    ]
    if said := ", ".join(detail for detail in details if detail):
        parts.append(f"({said})")
    return " ".join(part for part in parts if part)


def place(hit: replies.Hit) -> str:
    if not hit.path:
        return ""
    if not hit.lines:
        return code(hit.path)
    first, last = hit.lines
    cited = code(f"{hit.path}:{first}" if first == last else f"{hit.path}:{first}-{last}")
    return f"{cited} ({gone})" if (gone := wording.gone(hit)) else cited


def person(author: str) -> str:
    return text(author.partition(" <")[0], 40)


def nothing(answer: replies.Answer, finding: str, advice: str) -> str:
    """An empty answer means little until the indexing is done."""
    return wording.UNFINISHED if lacking(answer) else f"{finding}. {advice}"


def footer(reply: replies.Answer | replies.Status) -> list[str]:
    caution = " This may be incomplete: ask again shortly." if lacking(reply) else ""
    said = reply.notes if isinstance(reply, replies.Answer) else []
    return [*notes(said), freshness(reply) + caution]


def freshness(reply: replies.Answer | replies.Status) -> str:
    def listed(work: dict[str, int]) -> str:
        parts = (name if left == 1 else f"{name}: {left:,} to go" for name, left in work.items())
        return ", ".join(map(text, parts))

    if work := lacking(reply):
        pending = f"Still indexing ({listed(work)})."
    elif reply.pending:
        pending = f"Work goes on in the background ({listed(reply.pending)})."
    else:
        pending = "Nothing is pending."
    return f"Freshness: {_FRESHNESS[reply.freshness]}. {pending}"


def notes(said: list[str], most: int = _MOST_NOTES) -> list[str]:
    lines = [f"Note: {text(note, 400)}" for note in said[:most]]
    if more := len(said) - len(lines):
        lines.append(f"Left out: {counted(more, 'more note')}.")
    return lines
