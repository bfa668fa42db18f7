"""This daemon's place in an organisation. Until the user joins one, it loads nothing of NATS."""

import fnmatch
import importlib.util
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.startup import Startup
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.org.names import repository_name, subject
from loregraph.daemon.settings import OrgSettings, load_settings
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.events.replies import OrgStatus, Problem
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.paths import personal_settings_path

if TYPE_CHECKING:
    from loregraph.daemon.org.asking import Asker
    from loregraph.daemon.org.sync import StreamSync

_STATUS_PATIENCE_S = 4.0


def not_joined() -> LoregraphError:
    return LoregraphError(
        "not_joined", "You are in no organisation. Run `loregraph org join URL` first."
    )


def require_extra() -> None:
    if importlib.util.find_spec("nats") is None:
        raise LoregraphError(
            "unsupported",
            "An organisation needs the extra `org`. In a clone of loregraph, install '.[org]' "
            f"as you installed '.', such as with: {sys.executable} -m pip install '.[org]'",
        )


class Member(Source):
    name = "org"
    follows = (KnowledgeSource,)
    pace = Pace(settle_s=0, every_s=60)
    is_awaited = False

    def __init__(
        self, worktrees: Worktrees, ledger: Ledger, source: KnowledgeSource, startup: Startup
    ) -> None:
        self._is_served = startup.is_served
        """Whoever serves a repository shares it, whatever the settings list."""
        self._worktrees, self._ledger, self._source = worktrees, ledger, source
        self._lock = threading.RLock()
        self._settings: tuple[object, OrgSettings | None] = (None, None)
        self._name: tuple[object, str] = (None, "")
        self._asker: Asker | None = None
        self._sync: StreamSync | None = None

    def settings(self) -> OrgSettings | None:
        """Read again whenever they change, so that nothing is sent after `org leave`."""
        with self._lock:
            if (mark := signature(personal_settings_path())) != self._settings[0]:
                former, now = self._settings[1], load_settings()[0].org
                self._settings = (mark, now)
                if not (now and former and replace(former, repositories=now.repositories) == now):
                    self.close()
                elif self._asker:
                    self._asker.bus.settings = now
                self.worker.request()
            return self._settings[1]

    @property
    def is_following(self) -> bool:
        """The stream may bring a change at any time."""
        return self._sync is not None

    def repository(self) -> str:
        config = signature(self._worktrees.common_dir / "config")
        mark = (config, bool(self._source.reach.default))
        if self._name[0] != mark:
            self._name = (mark, repository_name(self._worktrees.main().root))
        return self._name[1]

    def asker(self) -> "Asker":
        """It holds the one connection."""
        with self._lock:
            if (settings := self.settings()) is None:
                raise not_joined()
            if self._asker is None:
                require_extra()
                from loregraph.daemon.org.asking import Asker

                self._asker = Asker(settings)
            return self._asker

    def close(self) -> None:
        with self._lock:
            if self._asker is not None:
                self._asker.bus.close()
            self._asker = self._sync = None

    def interrupt(self) -> None:
        self.worker.stop()
        self.close()

    def problems(self, checkout: str) -> Iterable[Problem]:
        troubles = sync.problems if (sync := self._sync) else []
        return [Problem(str(personal_settings_path()), text) for text in troubles]

    def settle(self) -> None:
        """Exchange all that there is with the stream, unless that cannot be reached soon."""
        self._source.worker.run_to_end()
        self.worker.run_to_end()
        deadline = time.monotonic() + _STATUS_PATIENCE_S
        while (sync := self._sync) and sync.feed.held is None:
            if sync.feed.trouble or time.monotonic() > deadline:
                break
            time.sleep(0.01)
        self.worker.run_to_end()
        self._source.worker.wait_briefly(deadline)

    def status(self) -> OrgStatus:
        self.settle()
        status = self.asker().status() if self.settings() else OrgStatus()
        status.repository = self.repository()
        status.subjects = subject("*", status.repository, "*")
        if sync := self._sync:
            sync.describe(self._git(), status)
        return status

    def withdraw(self, files: Sequence[str]) -> None:
        self.settle()
        if (sync := self._sync) is None:
            raise LoregraphError("not_joined", "This repository is not shared; see `org status`.")
        with self.worker.running:
            sync.withdraw(files)

    def _git(self) -> Git:
        return Git(self._worktrees.main().root)

    def scan(self) -> None:
        if not self._source.has_scanned:
            return
        if (sync := self._current_sync()) is None:
            if self._ledger.state.knowledge.heard:
                self._source.hear({}, lambda _: ("", b""), self.worker)
                self._source.worker.request()
            return
        if sync.receive():
            self._source.worker.request()
        sync.publish(self._git())

    def _current_sync(self) -> "StreamSync | None":
        with self._lock:
            settings = self.settings()
            name = self.repository() if settings else ""
            patterns = settings.repositories if settings else ()
            is_listed = any(fnmatch.fnmatchcase(name, one.lower()) for one in patterns)
            is_shared = settings is not None and (self._is_served or is_listed)
            if self._sync and not (is_shared and self._sync.feed.name == name):
                self._sync.feed.close()
                self._sync = None
            if is_shared and self._sync is None:
                bus = self.asker().bus
                from loregraph.daemon.org.sync import StreamSync

                self._sync = StreamSync(bus, name, self._source, self._ledger, self.worker)
            return self._sync
