"""How many chats came from each agent."""

from collections import Counter

from loregraph.events.support.paths import is_in_specstory
from loregraph.projections.chats.rows import ChatRows

SPECSTORY = "SpecStory"


def chats_by_agent(sessions: ChatRows) -> Counter[str]:
    """Each counts once. One that only SpecStory saved is SpecStory's, whichever agent had it."""
    found = Counter[str]()
    for family in sessions.families.values():
        for session in family.sessions:
            copies = (sessions.transcripts[key] for key in session.transcripts)
            agents = (copy.agent or "Other" for copy in copies if not is_in_specstory(copy.path))
            found[next(agents, SPECSTORY)] += 1
    return found
