"""Where the sockets are, and the files by which a user's processes find each other.

A socket's path may have only about 100 bytes, so they cannot be in the store. Clients learn the
place from the lock file, and need no agreement on any environment variable.
"""

import contextlib
import hashlib
import os
import stat
import tempfile
from pathlib import Path

from loregraph.events.support.paths import Store


def socket_stem(store: Store) -> Path:
    """A short path, the same at each start, in a folder that only this user can enter."""
    return _private_folder() / short_name(store.path)


def users_file(name: str) -> Path:
    """Processes that were started with another home, as in a test, have files of their own."""
    return _private_folder() / f"{short_name(os.path.expanduser('~'))}-{name}"


def users_files(pattern: str) -> list[Path]:
    found = users_file(pattern)
    return sorted(found.parent.glob(found.name))


def short_name(path: str | Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:20]


def make_private(folder: Path) -> bool:
    """Create the folder if need be. False if it is someone else's, or a link."""
    with contextlib.suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    info = folder.lstat()
    if not stat.S_ISDIR(info.st_mode) or info.st_uid != os.getuid():
        return False
    if stat.S_IMODE(info.st_mode) != 0o700:
        folder.chmod(0o700)
    return True


def _private_folder() -> Path:
    if make_private(usual := Path(f"/tmp/loregraph-{os.getuid()}")):
        return usual
    earlier = filter(make_private, sorted(usual.parent.glob(f"{usual.name}-*")))
    return next(earlier, None) or Path(tempfile.mkdtemp(prefix=f"{usual.name}-", dir=usual.parent))
