"""Which files are this repository's chats now, and which chats the settings leave out."""

import os
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.chats.files import AGENT_NAMES, TranscriptFile, list_transcripts
from loregraph.daemon.sources.excludes import exclude_matcher
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Project
from loregraph.projections.chats.sessions import Transcript, transcript_key


class Listing:
    def __init__(
        self,
        ledger: Ledger,
        agents: Sequence[str],
        checkouts: Callable[[], list[Project]],
        team: TeamSettings,
    ) -> None:
        """`agents` are those whose own files the user has asked for."""
        self._ledger, self._team = ledger, team
        self._agents = {AGENT_NAMES[agent]: agent for agent in agents}
        self._strays: set[str] = set()
        self._homes = None
        if agents:
            from loregraph.daemon.sources.chats.homes import AgentHomes

            self._homes = AgentHomes(agents, checkouts)

    def agent_folders(self) -> list[str]:
        """The folders outside the checkouts that need watching."""
        return [*self._homes.folders(), *self._strays] if self._homes else []

    def files(self, histories: list[tuple[Project, str]]) -> dict[str, TranscriptFile]:
        """By key, spelled as the log spells them."""
        excludes, stored = exclude_matcher(self._team.current().exclude), self._ledger.as_stored
        found = [
            replace(file, checkout=stored(file.checkout), path=stored(file.path))
            for history in histories
            for file in list_transcripts(*history)
            if not excludes(file.path)
        ]
        files = {transcript_key(f.checkout, f.path): f for f in (*found, *self._agents_files())}
        return dict(sorted(files.items(), reverse=True))

    def leaves_out(self) -> Callable[[Transcript], bool]:
        excludes = exclude_matcher(self._team.current().exclude)
        return lambda t: t.agent not in self._agents if t.is_agents_own else excludes(t.path)

    def _agents_files(self) -> Iterator[TranscriptFile]:
        """One that was ours stays so, though the folder that it began in has moved or gone."""
        if self._homes is None:
            return
        logged = self._ledger.state.sessions.transcripts.values()
        known = {t.path: t for t in sorted(logged, key=lambda t: t.present) if t.is_agents_own}
        for file in self._homes.files():
            former = known.pop(path := self._ledger.as_stored(file.path), None)
            checkout = former.checkout if former else self._ledger.as_stored(file.checkout)
            yield replace(file, checkout=checkout, path=path)
        strays = [
            TranscriptFile(t.checkout, path, path, mark, agent)
            for path, t in known.items()
            if (agent := self._agents.get(t.agent or "")) and (mark := signature(path))
        ]
        self._strays = {os.path.dirname(file.location) for file in strays}
        yield from strays
