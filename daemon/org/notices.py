"""The stream's message about one change file."""

import zlib

import msgspec

from loregraph.daemon.git.blobs import blob_id
from loregraph.daemon.sources.knowledge.ranks import is_present
from loregraph.events.support import limits
from loregraph.events.support.paths import CHANGES_FOLDER

NOTICE_VERSION = 1


class Notice(msgspec.Struct, frozen=True):
    version: int
    rank: int = 0
    publisher: str = ""
    path: str = ""
    packed: bytes = b""
    """The file, compressed, while it is on the default branch."""

    @property
    def content(self) -> bytes:
        return zlib.decompressobj().decompress(self.packed, limits.IMPORT_BYTES)


class _Versioned(msgspec.Struct):
    version: int


def new_notice(rank: int, publisher: str, path: str, content: bytes) -> Notice:
    return Notice(NOTICE_VERSION, rank, publisher, path, zlib.compress(content) if content else b"")


def read_notice(blob: str, raw: bytes) -> Notice:
    """One that is not sound has no rank, so that a clone with the file replaces it."""
    try:
        if (version := msgspec.msgpack.decode(raw, type=_Versioned).version) > NOTICE_VERSION:
            return Notice(version)
        notice = msgspec.msgpack.decode(raw, type=Notice)
        algorithm = "sha1" if len(blob) == 40 else "sha256"
        if 0 <= notice.rank < 2**31 and (
            not is_present(notice.rank)
            or (_is_change_file(notice.path) and blob_id(notice.content, algorithm) == blob)
        ):
            return notice
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, zlib.error):
        pass
    return Notice(NOTICE_VERSION)


def _is_change_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder == CHANGES_FOLDER and 0 < len(name) <= 251 and not name.startswith(".")
