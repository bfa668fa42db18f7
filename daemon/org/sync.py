"""Compares the default branch with the stream, and tells each what the other knows."""

import asyncio
import hashlib
import os
import posixpath
from collections.abc import Mapping, Sequence

from loregraph.daemon.batches import batched
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.worker import Worker
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.org.bus import Bus
from loregraph.daemon.org.feed import Feed, StoredNotice
from loregraph.daemon.org.notices import NOTICE_VERSION, Notice, new_notice
from loregraph.daemon.sources.knowledge.ranks import Ranked, is_present
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.events.replies import OrgStatus
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError

_FILES_AT_ONCE = 50
_RETRY_S = 1.0
_NO_DEFAULT = (
    "Nothing is published, as this clone has no default branch from its remote. "
    "Push or fetch it, or name it with `git remote set-head origin BRANCH`."
)


class StreamSync:
    """It keeps no queue. What was committed offline is a difference like any other."""

    def __init__(
        self, bus: Bus, name: str, source: KnowledgeSource, ledger: Ledger, worker: Worker
    ) -> None:
        self.feed = Feed(bus, name, worker.request)
        self._problems: list[str] = []
        self._bus, self._source, self._ledger = bus, source, ledger
        self._worker = worker

    @property
    def problems(self) -> list[str]:
        return [trouble.message] if (trouble := self.feed.trouble) else self._problems

    def receive(self) -> bool:
        """True if the log has heard something new."""
        if (held := self._held()) is None:
            return False
        notices = _present(held)
        ranks = {blob: notice.rank for blob, notice in notices.items()}
        return self._source.hear(
            ranks, lambda b: (notices[b].path, notices[b].content), self._worker
        )

    def publish(self, git: Git) -> None:
        if (held := self._held()) is None:
            return
        due, me = self._due(git, held), self._publisher()
        errors: list[LoregraphError] = []
        for batch in batched(due, _FILES_AT_ONCE):
            self._worker.check_stopping()
            present = [blob for blob in batch if is_present(due[blob].rank)]
            contents = dict(read_blobs(git, present, limits.IMPORT_BYTES))
            notices = {
                blob: new_notice(due[blob].rank, me, due[blob].path, content)
                for blob in batch
                if isinstance(content := contents.get(blob, b""), bytes)
            }
            errors += self._bus.run(self._send(notices, held))
            if any(error.code != "too_large" for error in errors):
                break
        is_lasting = errors and all(error.code in ("forbidden", "too_large") for error in errors)
        if due and not is_lasting:
            self._worker.run_within(_RETRY_S)
        self._problems = list({error.code: error.message for error in errors}.values())
        if any(one.notice.version > NOTICE_VERSION for one in held.values()):
            self._problems.append("The stream has changes from a newer loregraph. Upgrade it.")

    def describe(self, git: Git, status: OrgStatus) -> None:
        status.sharing, status.published = True, len(self._ledger.state.knowledge.heard)
        if (ours := self._source.ranks(git)) is None and self._ledger.state.history.total:
            status.problems.append(_NO_DEFAULT)
        if (held := self._held()) is not None:
            present = _present(held)
            status.published, status.unsent = len(present), len(self._due(git, held))
            status.ahead = sorted(
                self._ledger.as_stored(notice.path)
                for blob, notice in present.items()
                if notice.rank > (ours or {}).get(blob, Ranked()).rank
            )
        status.problems = list(dict.fromkeys([*status.problems, *self.problems]))

    def withdraw(self, files: Sequence[str]) -> None:
        """As if a commit had removed them, for those that no clone will ever take back."""
        if (held := self._held()) is None:
            raise self.feed.trouble or self._bus.unreachable()
        notices: dict[str, Notice] = {}
        for name in map(posixpath.basename, files):
            found = {
                # With no publisher, so that nobody lowers it.
                blob: new_notice(notice.rank + 1, "", "", b"")
                for blob, notice in _present(held).items()
                if posixpath.basename(notice.path) == name
            }
            if not found:
                raise LoregraphError(
                    "not_found", f"The stream holds no change file {name[:200]!r}."
                )
            notices |= found
        for error in self._bus.run(self._send(notices, held)):
            raise error
        now = self._held() or {}
        if any(blob not in now or is_present(now[blob].notice.rank) for blob in notices):
            raise LoregraphError("changed", "The stream changed meanwhile. Try again.")

    def _held(self) -> dict[str, StoredNotice] | None:
        held = self.feed.held
        is_known = held is not None and self._source.has_scanned and self._bus.client.is_connected
        return dict(held or {}) if is_known else None

    def _due(self, git: Git, held: Mapping[str, StoredNotice]) -> dict[str, Ranked]:
        if (ours := self._source.ranks(git)) is None:
            return {}
        due = {blob: one for blob, one in ours.items() if blob not in held and is_present(one.rank)}
        me = self._publisher()
        for blob, (notice, _) in held.items():
            known = ours.get(blob, Ranked())
            # A reset leaves no trace in history, so only its publisher can take a notice back.
            is_withdrawn = known.rank < notice.rank and notice.publisher == me
            if notice.version <= NOTICE_VERSION and (known.rank > notice.rank or is_withdrawn):
                due[blob] = known
        return due

    def _publisher(self) -> str:
        # A copied store has the same origin, and the two would overrule each other for ever.
        where = (self._ledger.origin(), os.uname().nodename, str(self._ledger.log.path))
        return hashlib.sha256(ascii(where).encode()).hexdigest()[:16]

    async def _send(
        self, notices: Mapping[str, Notice], held: Mapping[str, StoredNotice]
    ) -> list[LoregraphError]:
        sendings = (
            self.feed.publish(blob, notice, held[blob].sequence if blob in held else 0)
            for blob, notice in notices.items()
        )
        outcomes = await asyncio.gather(*sendings, return_exceptions=True)
        return [self._bus.explained(one) for one in outcomes if isinstance(one, Exception)]


def _present(held: Mapping[str, StoredNotice]) -> dict[str, Notice]:
    return {blob: one.notice for blob, one in held.items() if is_present(one.notice.rank)}
