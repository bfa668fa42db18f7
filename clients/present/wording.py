"""Phrases that several pages share."""

from loregraph.clients.present.inline import Code, Text
from loregraph.events.replies import Answer, Counts, Model
from loregraph.events.support.wording import counted
from loregraph.events.types.values import Evidence
from loregraph.events.wire.pending import lacking

WORK = {
    "git": "Reading commits",
    "transcripts": "Reading chats",
    "knowledge": "Reading knowledge",
    "import": "Importing",
    "code": "Reading code",
    "checkpoints": "Finding the chats in git",
    "links": "Linking chats to commits",
    "lessons": "Drawing lessons",
    "index": "Indexing",
    "embeddings": "Embedding",
    "events": "Replaying the log",
    "steps": "Analysing",
}
FRESHNESS = {
    "fresh": "fresh",
    "dirty": "dirty (there are uncommitted changes)",
    "stale": "stale (HEAD is ahead of the graph, which is catching up)",
    "unknown": "unknown (not yet compared with the repository)",
}
_WITHOUT_MODEL = {
    "off": "Switched off",
    "absent": "Not downloaded",
    "downloading": "Being downloaded",
    "failed": "Not usable",
}


def model_state(model: Model) -> str:
    if model.state == "ready":
        return f"{model.name}; passages embedded: {model.embedded:,}. {model.message}".strip()
    return f"{_WITHOUT_MODEL[model.state]}. {model.message or 'Search is by keywords alone.'}"


def work_left(pending: dict[str, int]) -> str:
    parts = (name if left == 1 else f"{name}: {left:,} to go" for name, left in pending.items())
    return ", ".join(parts)


def nothing(answer: Answer, finding: Text) -> Text:
    """An empty answer means little until the indexing is done."""
    return "None found so far, but indexing is under way." if lacking(answer) else finding


def chats_found(by_agent: dict[str, int]) -> str:
    if found := [f"{agent} {count:,}" for agent, count in by_agent.items() if count]:
        return ", ".join(found)
    saved = "SpecStory's are read from .specstory/history"
    if agents := [agent for agent in by_agent if agent != "SpecStory"]:
        return (
            f"none yet. Those begun in this repository are read from {', '.join(agents)}. {saved}"
        )
    return f"none. Agents' own are switched off by agent_transcripts in your settings. {saved}"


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


def cited(item: Evidence) -> Text:
    """Nothing for an author, who is no place to look."""
    if item.commit or not item.path:
        return item.commit and Code(item.commit[:10])
    lines = "-".join(map(str, dict.fromkeys(item.lines or ())))
    return (Code(f"{item.path}:{lines}" if lines else item.path), " (file gone)" * item.gone)
