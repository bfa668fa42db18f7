"""Zstandard, for all that the store compresses.

No dictionary is used: one that was trained on a user's text would keep erased words.
"""

import sys
from collections.abc import Iterable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["FRAME_START", "compressed", "compressed_pieces", "decompressed", "zstd"]

FRAME_START = b"\x28\xb5\x2f\xfd"
# The next levels take three times as long, for a twentieth less.
_LEVEL = 3


def compressed(plain: bytes | bytearray, level: int = _LEVEL) -> bytes:
    return zstd.compress(plain, level)


def compressed_pieces(pieces: Iterable[bytes], level: int = _LEVEL) -> bytes:
    """One frame, with only one piece in memory at a time."""
    compressor = zstd.ZstdCompressor(level)
    return b"".join([*map(compressor.compress, pieces), compressor.flush()])


def decompressed(frame: bytes | memoryview, most_bytes: int = -1) -> bytes | None:
    """None if it is damaged, or holds more than that."""
    decompressor = zstd.ZstdDecompressor()
    try:
        plain = decompressor.decompress(frame, most_bytes)
    except zstd.ZstdError:
        return None
    return plain if decompressor.eof else None
