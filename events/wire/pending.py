"""Which of the daemon's unfinished work an answer depends on."""

from typing import TypeVar

from loregraph.events.replies import Answer, Found, Status

WorkT = TypeVar("WorkT")

_BACKGROUND = ("export", "embeddings")


def awaited(work: dict[str, WorkT]) -> dict[str, WorkT]:
    """What is worth waiting for."""
    return {source: left for source, left in work.items() if source not in _BACKGROUND}


def lacking(reply: Answer | Status) -> dict[str, int]:
    """What may yet add to it. Nobody waits for embeddings, but a search by meaning needs them."""
    needed = {"embeddings"} if isinstance(reply, Found) else set()
    return awaited(reply.pending) | {
        name: reply.pending[name] for name in needed & {*reply.pending}
    }
