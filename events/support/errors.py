"""The one kind of failure that users see."""

from loregraph.events.support.wording import first_few


class LoregraphError(Exception):
    """A failure with a stable `code` for programs and a message with cause and remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    def as_reply(self) -> dict[str, object]:
        """As the wire, `--json` and the viewer all give it."""
        # A path that is not UTF-8 must not cost the caller the whole message.
        message = self.message.encode(errors="replace").decode()
        return {"error": {"code": self.code, "message": message}}


def bad_request(message: str) -> LoregraphError:
    return LoregraphError("bad_request", message)


def ambiguous(name: str, things: str, ids: list[str]) -> LoregraphError:
    return bad_request(f"{name!r} names {len(ids)} {things}. Give one id: {first_few(ids, 5)}.")


def explain(cause: Exception) -> LoregraphError:
    """Any failure as one that a user can read."""
    if isinstance(cause, LoregraphError):
        return cause
    if isinstance(cause, OSError):
        where = f"{cause.filename}: " if cause.filename else ""
        return LoregraphError("io", f"{where}{cause.strerror or cause}.")
    if isinstance(cause, MemoryError):
        return LoregraphError("too_large", "Memory ran out. Split the input, or free some memory.")
    return LoregraphError(
        "internal",
        f"loregraph failed unexpectedly ({type(cause).__name__}). This is a bug; "
        "daemon.log in the store may have the details.",
    )
