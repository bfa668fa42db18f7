"""The daemon's own diagnostic log."""

import logging
import logging.handlers
from collections.abc import Callable

from loregraph.events.secrets import mask_secrets
from loregraph.events.support.control_characters import inert
from loregraph.events.support.errors import LoregraphError, explain
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import Store

_FILE_BYTES = 1 * MB
_OLDER_FILES = 2


class _Masking(logging.Formatter):
    mask: Callable[[str], str] = staticmethod(mask_secrets)

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        text = self.mask(text) if record.levelno > logging.INFO else text
        return inert(text, keep_layout=True)


_FORMATTER = _Masking("%(asctime)s %(process)d %(levelname)s %(message)s")


def mask_logs_with(mask: Callable[[str], str]) -> None:
    """Only the ledger knows what was erased, and it opens after logging has begun."""
    _FORMATTER.mask = mask


def log_and_explain(cause: Exception) -> LoregraphError:
    """A caller's own mistakes are not logged, as their text could be anything."""
    error = explain(cause)
    if error.code == "internal":
        logging.error("Unexpected failure", exc_info=cause)
    elif error.code in ("git", "io", "log_damaged", "storage"):
        logging.warning("%s", error)
    return error


def last_line(error: LoregraphError) -> str:
    """From it, the client that started this process reads why it failed."""
    return f"{error.code}: {' '.join(error.message.splitlines())}"


def start_logging(store: Store, *, also_stderr: bool) -> None:
    # A full disk is reported to callers; here it would only add noise.
    logging.raiseExceptions = False
    handlers: list[logging.Handler] = [
        logging.handlers.RotatingFileHandler(
            store.daemon_log,
            maxBytes=_FILE_BYTES,
            backupCount=_OLDER_FILES,
            encoding="utf-8",
            errors="backslashreplace",
        ),
        *([logging.StreamHandler()] if also_stderr else []),
    ]
    for handler in handlers:
        handler.setFormatter(_FORMATTER)
    logging.basicConfig(level=logging.INFO, handlers=handlers)
    logging.captureWarnings(True)
