"""What can be asked of the daemon. A request's fields are the wire's `args`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Generic, Literal, get_args

import msgspec
from typing_extensions import TypeVar

from loregraph.events.requests.verb import Option, Verb
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request

ReplyT = TypeVar("ReplyT", default=Any)

_LIMIT = Option("Items per list. Raise it for a longer answer.", "N")
Limit = Annotated[int, msgspec.Meta(ge=1, le=limits.RESULTS), _LIMIT]
AnyLimit = Annotated[int, msgspec.Meta(ge=1, le=2**31), _LIMIT]
Position = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
ExportFormat = Literal["ukb", "ua", "cckms", "graphml", "agents"]
Moment = str | Position
"""A date, or a position."""
Texts = str | Sequence[str]
Private = Annotated[bool, Option("Keep it in this clone, unshared.")]

USUAL_LIMIT = 10


class Request(Verb, Generic[ReplyT], frozen=True):
    """A verb that the daemon answers, with a `ReplyT`."""

    is_job: ClassVar[bool] = False
    """Long work: the daemon answers with a job, which the client follows."""
    http: ClassVar[Literal["GET", "POST"] | None] = None
    """Gives it a route in the viewer, where GET allows POST too. Never give one to a verb that
    names a file to read or write, erases, or stops the daemon."""
    patience_s: ClassVar[float] = 10.0
    """How long a client waits for a first index, unless it was told otherwise."""
    client_only: ClassVar[tuple[str, ...]] = ()
    """The fields that a client acts on itself, and never sends."""

    @classmethod
    def loaded(cls) -> Iterator[type["Request"]]:
        """The requests of the subjects that have been imported."""
        for kind in cls.__subclasses__():
            if "op" in vars(kind):
                yield kind
            yield from kind.loaded()

    @classmethod
    def reply_type(cls) -> type[ReplyT]:
        reply: type[ReplyT] = get_args(cls.__orig_bases__[0])[0]  # type: ignore[attr-defined]
        return reply

    @classmethod
    def wire_fields(cls) -> list[str]:
        return [name for name in cls.__struct_encode_fields__ if name not in cls.client_only]


RequestT = TypeVar("RequestT", bound=Request)


class Query(Request[ReplyT], frozen=True, kw_only=True):
    limit: Limit = USUAL_LIMIT
    as_of: Annotated[
        str | None,
        Option(
            "Answer as of this date ('1 month ago') or git revision.", "DATE|REV", one_of="time"
        ),
    ] = None
    at: Annotated[
        Moment | None,
        Option("Exactly what this log held then.", "POSITION|DATE", one_of="time", in_tool=False),
    ] = None


class Unranked(Query[ReplyT], frozen=True, kw_only=True):
    """A list that can be read to its end."""

    limit: AnyLimit = USUAL_LIMIT


class Writing(Request[ReplyT], frozen=True, kw_only=True):
    author: Annotated[str | None, Option("Who says so. Default: git's user.", in_tool=False)] = None


def parse_request(
    kind: type[RequestT], arguments: Mapping[str, Any], *, strict: bool = True
) -> RequestT:
    """Unless `strict`, a text may stand for a number, as in a URL."""
    if unknown := arguments.keys() - set(kind.wire_fields()):
        takes = ", ".join(kind.wire_fields()) or "none"
        raise bad_request(f"`{kind.op}` has no argument {min(unknown)[:80]!r}; it takes: {takes}.")
    try:
        request: RequestT = msgspec.convert(arguments, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise bad_request(f"Bad arguments for `{kind.op}`: {str(error)[:300]}.") from error
    return request


def several(value: Texts) -> tuple[str, ...]:
    """A repeatable argument may be given bare."""
    return (value,) if isinstance(value, str) else tuple(value)
