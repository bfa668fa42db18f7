"""The lock that makes one daemon the only writer, and tells clients where it listens.

The kernel drops the lock when its holder dies, so a held lock is the only proof of life used:
a pid or a socket file proves nothing after `kill -9`.
"""

import fcntl
import os
import time

import msgspec

from loregraph.events.support.paths import Store

ALREADY_RUNNING_STATUS = 3
"""The exit status of a daemon that found the lock taken."""
RESUME = "--resume"
"""An argument. Then come the descriptors of the lock and, if there is one, of a handover. A daemon
says this to whichever release is installed by then, so it must not change."""

# A client that looks holds the lock for a moment, which must not turn a daemon away.
_ACQUIRE_PATIENCE_S = 0.3


class Presence(msgspec.Struct, frozen=True):
    pid: int
    version: str
    endpoint: str
    announce: str
    format: int = 1
    environment: int = 0
    """Its fingerprint."""
    opened_ns: int = 0
    """When it made its sockets, as it does anew to rest. A request just then must be sent again."""
    resting: bool = False


class WriterLock:
    def __init__(self, store: Store, descriptor: int) -> None:
        self._path = store.lock
        self.descriptor = descriptor

    @classmethod
    def acquire(cls, store: Store) -> "WriterLock | None":
        """Take the lock, creating the store; None if a daemon holds it."""
        store.path.mkdir(mode=0o700, exist_ok=True)
        store.path.chmod(0o700)
        descriptor = os.open(store.lock, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + _ACQUIRE_PATIENCE_S
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                os.close(descriptor)
                return None
            time.sleep(0.005)
        os.ftruncate(descriptor, 0)
        return cls(store, descriptor)

    @classmethod
    def resume(cls, store: Store, descriptor: int) -> "WriterLock | None":
        """The one that this process held before it started anew, if it is still that store's."""
        os.set_inheritable(descriptor, False)
        return lock if (lock := cls(store, descriptor)).is_in_place() else None

    def publish(self, presence: Presence) -> None:
        # It may cover an earlier one that is a little longer.
        os.pwrite(self.descriptor, msgspec.json.encode(presence) + b" ", 0)

    def withdraw(self) -> None:
        os.ftruncate(self.descriptor, 0)

    def is_in_place(self) -> bool:
        """False once the store was deleted or moved from under us."""
        try:
            return os.path.samestat(os.stat(self._path), os.fstat(self.descriptor))
        except OSError:
            return False


def look_for_daemon(store: Store) -> tuple[bool, Presence | None]:
    """Whether a daemon is alive and, unless it is starting or stopping, where it listens."""
    try:
        descriptor = os.open(store.lock, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return False, None
    try:
        if _try_lock(descriptor, fcntl.LOCK_SH):
            return False, None
        return True, msgspec.json.decode(os.read(descriptor, 4096), type=Presence)
    except msgspec.DecodeError:
        return True, None
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
