"""How many chats came from each agent."""

from collections import Counter

from loregraph.events.support.paths import SAVERS, saver_of
from loregraph.projections.chats.rows import ChatRows


def chats_by_agent(sessions: ChatRows) -> Counter[str]:
    """Each counts once. One that only another tool saved is that tool's, whichever agent had it."""
    found = Counter[str]()
    for session in sessions.all():
        if session.has_turns:
            copies = (sessions.transcripts[key] for key in session.transcripts)
            names = (saver_of(copy.path) or copy.agent or "Other" for copy in copies)
            found[min(names, key=lambda name: name in SAVERS)] += 1
    return found
