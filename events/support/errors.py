"""The one kind of failure that users see."""


class LoregraphError(Exception):
    """A failure with a stable `code` for programs and a message with cause and remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def bad_request(message: str) -> LoregraphError:
    return LoregraphError("bad_request", message)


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
