"""What can be asked of the daemon. A request's fields are the wire's `args`."""

from typing import Annotated, Any, ClassVar, Literal, TypeVar

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request

Limit = Annotated[int, msgspec.Meta(ge=1, le=limits.RESULTS)]
Position = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
ExportFormat = Literal["ukb", "ua", "cckms", "graphml"]
Moment = Position | str
"""A position, or a date."""
Texts = str | tuple[str, ...]


class Request(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    op: ClassVar[str]
    is_job: ClassVar[bool] = False
    """Long work: the daemon answers with a job, which the client follows."""


RequestT = TypeVar("RequestT", bound=Request)


class Query(Request, frozen=True, kw_only=True):
    limit: Limit = 10
    as_of: str | None = None
    at: Moment | None = None


class Writing(Request, frozen=True, kw_only=True):
    author: str | None = None
    """By default, git's user in the checkout that asks."""


def parse_request(kind: type[RequestT], arguments: dict[str, Any]) -> RequestT:
    if unknown := arguments.keys() - set(kind.__struct_encode_fields__):
        takes = ", ".join(kind.__struct_encode_fields__) or "none"
        raise bad_request(f"`{kind.op}` has no argument {min(unknown)[:80]!r}; it takes: {takes}.")
    try:
        return msgspec.convert(arguments, kind)
    except msgspec.ValidationError as error:
        raise bad_request(f"Bad arguments for `{kind.op}`: {str(error)[:300]}.") from error


def several(value: Texts) -> tuple[str, ...]:
    """A repeatable argument may be given bare."""
    return (value,) if isinstance(value, str) else value
