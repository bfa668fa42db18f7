"""What every event has in common."""

from typing import ClassVar, Literal

import msgspec

Visibility = Literal["private", "shared"]


class Event(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A fact in the past tense. Its tag and field names are a stored format."""

    version: ClassVar[int] = 1

    def occurred_ms(self) -> int | None:
        """When it happened, where that can differ from when it was recorded."""
        return None

    def visibility(self) -> Visibility:
        return "private"

    def quotes(self) -> bool:
        """Whether its text is copied from other events, and so may have been cut short."""
        return False


def type_of(event: Event | type[Event]) -> str:
    return str(event.__struct_config__.tag)
