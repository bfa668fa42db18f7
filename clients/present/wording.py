"""What every front says of a hit in the same words. None of it is the repository's text."""

from loregraph.clients.present.spans import Text
from loregraph.events.replies import Answer, Counts, Evidence, Group, Hit, Model
from loregraph.events.support.wording import counted
from loregraph.events.wire.pending import lacking

GROUPS: dict[Group | None, str] = {
    "failure": "Failures that recur",
    "solution": "Fixes that recur",
    "context": "Where problems gather",
    "temporal": "When problems come",
    "work": "Recent work",
    "open": "Open failures",
    "lesson": "Lessons",
    "knowledge": "Recorded knowledge",
}
WORK = {
    "git": "Reading commits",
    "transcripts": "Reading chats",
    "knowledge": "Reading knowledge",
    "import": "Importing",
    "code": "Reading code",
    "links": "Linking chats to commits",
    "lessons": "Drawing lessons",
    "index": "Indexing",
    "embeddings": "Embedding",
    "events": "Replaying the log",
    "steps": "Analysing",
}
GONE = "file gone"
UNFINISHED = "None found so far, but indexing is under way."
"""In place of any claim that there is nothing."""
STALE = "stale: its code has changed since"
PRIVATE = "private: do not publish"
ALL_PRIVATE = "This change is private: it stays in this clone, and there is nothing to commit."

_OUTCOMES = {"fixed": "fixed", "failed": "not fixed", "unknown": "unconfirmed"}
_WITHOUT_MODEL = {
    "off": "Switched off",
    "absent": "Not downloaded",
    "downloading": "Being downloaded",
    "failed": "Not usable",
}


def short_id(hit: Hit) -> str:
    """What `show` and `forget` take for a drawn lesson or a chat. Others go by their names."""
    if hit.kind == "session":
        return hit.id
    return hit.id[: len("lesson:") + 8] if hit.id.startswith("lesson:") else ""


def verdict(hit: Hit) -> str:
    """A lesson's outcome and, if it was tried more than once, its record."""
    outcome = _OUTCOMES[hit.outcome or "unknown"]
    if (hit.count or 1) == 1:
        return outcome
    if hit.group == "failure" and isinstance(hit.success_rate, float):
        return f"{outcome} (a fix worked in {hit.success_rate:.0%} of the times checked)"
    if not isinstance(hit.success_rate, float):
        return f"{outcome} (tried {hit.count:,} times, never checked)"
    return (
        f"{outcome} (tried {hit.count:,} times; worked in {hit.success_rate:.0%} of those checked)"
    )


def fix_label(hit: Hit) -> str:
    return "Fix" if hit.outcome == "fixed" else "Tried"


def advice(hit: Hit) -> str:
    """A lesson's template, unless that only repeats the fix."""
    return "" if hit.fix and hit.fix in (hit.template or "") else hit.template or ""


def link(hit: Hit) -> str:
    return "" if hit.link_confidence is None else f"link {hit.link_confidence:.0%} sure"


def cited(item: Evidence) -> str:
    """Empty for an author, who is no place to look."""
    if item.commit or not item.path:
        return (item.commit or "")[:10]
    lines = "-".join(map(str, dict.fromkeys(item.lines or ())))
    return ":".join(filter(None, (item.path, lines))) + f" ({GONE})" * item.gone


def gone(hit: Hit) -> str:
    return GONE if any(item.gone and item.path == hit.path for item in hit.evidence) else ""


def grouped(hits: list[Hit]) -> dict[str, list[Hit]]:
    """By heading, in the order of each group's best hit."""
    groups: dict[str, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(GROUPS.get(hit.group, "Results"), []).append(hit)
    return groups


def model_state(model: Model) -> str:
    if model.state == "ready":
        return f"{model.name}; passages embedded: {model.embedded:,}. {model.message}".strip()
    return f"{_WITHOUT_MODEL[model.state]}. {model.message or 'Search is by keywords alone.'}"


FRESHNESS = {
    "fresh": "fresh",
    "dirty": "dirty (there are uncommitted changes)",
    "stale": "stale (HEAD is ahead of the graph, which is catching up)",
    "unknown": "unknown (not yet compared with the repository)",
}
STOPPED = {
    "cancelled": "was cancelled",
    "failed": "failed",
    "interrupted": "was cut off when the daemon stopped",
}


def work_left(pending: dict[str, int]) -> str:
    parts = (name if left == 1 else f"{name}: {left:,} to go" for name, left in pending.items())
    return ", ".join(parts)


def nothing(answer: Answer, finding: Text) -> Text:
    """An empty answer means little until the indexing is done."""
    return "None found so far, but indexing is under way." if lacking(answer) else finding


def holdings(counts: Counts) -> str:
    chats = counted(counts.sessions, "chat")
    if counts.sessions:
        chats += f" ({counted(counts.user_turns, 'user turn')})"
    held = [
        counted(counts.commits, "commit"),
        chats,
        counted(counts.files, "file"),
        counted(counts.symbols, "symbol"),
        counted(counts.entities, "entity", "entities"),
        counted(counts.relations, "relation"),
    ]
    return ", ".join(held)


def work(commits: int, chats: int) -> str:
    return f"{counted(commits, 'commit')} and {counted(chats, 'chat')}"


def person(author: str) -> str:
    """Without the address."""
    return author.partition(" <")[0]


def moment(time: str) -> str:
    """To the second. Another tool's record that has no time is stored as of 1970."""
    return "no date" if time.startswith("1970") else time[:19].replace("T", " ")
