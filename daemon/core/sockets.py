"""Where the daemon's sockets are.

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
    folder = Path(f"/tmp/loregraph-{os.getuid()}")
    if not make_private(folder):
        folder = Path(tempfile.mkdtemp(prefix="loregraph-", dir="/tmp"))
    return folder / hashlib.sha256(os.fsencode(store.path)).hexdigest()[:20]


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
