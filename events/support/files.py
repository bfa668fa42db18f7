"""Reading other people's text files, and writing ours whole or not at all."""

import contextlib
import os
import re
import stat
from collections.abc import Callable
from pathlib import Path

import webencodings  # type: ignore[import-untyped]

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import real_path, stays_inside

# In the names of scratch files, to tell those being written from those of a process that died.
_BUFFER_BYTES = 1 << 20
_THIS_PROCESS = os.urandom(4).hex()


def read_limited(path: Path, limit_bytes: int, *, within: Path | None = None) -> bytes:
    """Read a regular file, refusing a larger one before reading any of it.

    No link leads out of `within`, though a branch switch has made one since the caller looked.
    """
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    flags = os.O_RDONLY | os.O_NONBLOCK
    descriptor = os.open(path, flags) if within is None else _open_within(within, path, flags)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise LoregraphError("unreadable", "It is not a regular file.")
        if info.st_size > limit_bytes:
            raise LoregraphError(
                "too_large",
                f"It is {info.st_size / MB:.1f} MB, and the limit is {limit_bytes // MB} MB.",
            )
        with open(descriptor, "rb", closefd=False) as file:
            return file.read()
    finally:
        os.close(descriptor)


def _open_within(root: Path, path: Path, flags: int) -> int:
    real = real_path(path)
    if real is None or not stays_inside(root, real):
        raise LoregraphError("unreadable", "It is a link that leads out of the checkout.")
    descriptor = os.open(root, flags)
    for name in real.relative_to(root).parts:
        folder = descriptor
        try:
            descriptor = os.open(name, flags | os.O_NOFOLLOW, dir_fd=folder)
        except OSError as error:
            error.filename = str(path)
            raise
        finally:
            os.close(folder)
    return descriptor


def decode_text(raw: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, or from UTF-16 with a byte order mark."""
    text: str = webencodings.decode(raw, "utf-8")[0]
    # Half a character at the end is left out, as its writer is probably still at work.
    text = text.removesuffix("\ufffd")
    if "\r" not in text:
        return text
    # Beside real line ends, a lone CR is a progress bar's, and editors count no line for it.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def encoding_fault(raw: bytes) -> str | None:
    """Where `decode_text` loses its first letter, if it does, and the remedy."""
    try:
        webencodings.decode(raw, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        if error.end < len(error.object):
            line = decode_text(raw[: error.start - len(error.object)]).count("\n") + 1
            return f"line {line}: it is not UTF-8 or UTF-16; save it as one of those"
    return None


def write_atomically(
    path: Path,
    content: bytes | bytearray | list[bytes],
    *,
    durable: bool = False,
    before_replacing: Callable[[Path], None] | None = None,
) -> None:
    """Replace `path` in one step. Its folder must exist. `before_replacing` may raise to refuse."""
    scratch = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}{_THIS_PROCESS}.tmp")
    try:
        # Each small write would wait its turn for the GIL anew.
        with open(scratch, "xb", buffering=_BUFFER_BYTES) as file:
            file.writelines(content if isinstance(content, list) else [content])
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if before_replacing:
            before_replacing(scratch)
        os.replace(scratch, path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            scratch.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def bytes_under(folder: Path) -> int:
    """The size of all its files, of which some may come and go meanwhile."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def sync_folder(folder: Path) -> None:
    """Make the names in it durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # Some file systems cannot, which SQLite puts up with too.
        with contextlib.suppress(OSError):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def abandoned_in(folder: Path) -> list[tuple[Path, Path]]:
    """The scratch files that other processes left there, each with the path it was to get."""
    try:
        names = [name for name in os.listdir(folder) if name.endswith(".tmp")]
    except OSError:
        return []
    found = (re.fullmatch(r"\.(.+)\.[0-9a-f]{8}([0-9a-f]{8})\.tmp", name) for name in names)
    return [(folder / m[0], folder / m[1]) for m in found if m and m[2] != _THIS_PROCESS]


def signature(path: str | Path) -> tuple[int, ...] | None:
    """A value that changes when the file does; None if there is no such file."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    return (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)


def remove_with_empty_folders(path: Path, root: Path) -> None:
    """Those between it and `root` that it leaves empty."""
    path.unlink()
    with contextlib.suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
