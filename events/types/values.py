"""The values that both stored events and replies hold. They are a stored format."""

from typing import Literal

import msgspec

from loregraph.events.types.fields import Id

Outcome = Literal["fixed", "failed", "unknown"]
Decision = Literal["proceed", "retry", "skip", "escalate"]
RunState = Literal["running", "interrupted", "completed", "escalated", "cancelled", "failed"]
StepState = Literal["waiting", "running", "done", "skipped", "failed"]


class Evidence(msgspec.Struct, frozen=True, omit_defaults=True):
    commit: Id | None = None
    path: str | None = None
    lines: tuple[int, int] | None = None
    author: str | None = None
    gone: bool = False
    """The chat's file is gone, and `show` reads it from the log."""
