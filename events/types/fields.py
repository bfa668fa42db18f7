"""What a string in an event or a reply is: somebody's text, unless its type says otherwise."""

import functools
import re
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import msgspec


class Shape(NamedTuple):
    """A value of this pattern is ours, and masking it would break a link. Any other is text."""

    pattern: str


class Verbatim:
    """Marks a field of a reply that is never masked, such as an address to connect to."""


class Disposable:
    """Marks a field that is of no use once it is masked, and so becomes None."""


class Quoted:
    """Marks a field that is copied from elsewhere, and so may have been cut short."""


def one_of(words: str) -> Shape:
    return Shape("|".join(map(re.escape, words.split())))


_HEX = "[0-9a-f]{4,64}"
Id = Annotated[str, Shape(_HEX)]
"""A hash, or the id of an event, a commit, a blob or a run."""
ContentKey = Annotated[str, Shape(rf"{_HEX}:[a-z._]{{1,16}}:\d+")]
BatchName = Annotated[
    str, Shape(rf"{_HEX}(?:-{_HEX})?(?:-private|-draft)?|[\d-]{{18}}{_HEX}\.json")
]
"""A version of a file of knowledge, or the name of a change file."""

# What our own formats call the keys of the objects that have no type: relations, evidence,
# observations, foreign graphs, workflows and the classes of findings.
_OUR_KEYS = frozenset(
    "agent blob class commit confidence content description edges filePath folder from hash is"  # noqa: SIM905
    " layers lines name needs nodeIds nodes ontology parameters path properties relationType scope"
    " source steps summary target title to tour type version".split()
)

Mask = Callable[[str], str]
Screen = Callable[[bytes], bool]


def mask_fields(
    value: Any, mask: Mask, *, quoted: Mask | None = None, suspect: Screen | None = None
) -> Any:
    """`value` with all its text masked, keys included.

    `quoted` is for the fields that are marked so, and `suspect` first screens each encoded part.
    """

    def masked(part: Any, kind: Any) -> Any:
        if not isinstance(part, str | msgspec.Struct | tuple | list | dict):
            return part
        if suspect and not suspect(msgspec.json.encode(part)):
            return part
        kind, marks = unwrapped(kind)
        if typing.get_origin(kind) is Literal and part in typing.get_args(kind):
            return part
        if quoted and Quoted in marks:
            whole = mask_fields(part, quoted)
            return None if Disposable in marks and whole != part else whole
        if isinstance(part, str):
            is_ours = any(isinstance(m, Shape) and re.fullmatch(m.pattern, part) for m in marks)
            return part if is_ours else mask(part)
        if isinstance(part, msgspec.Struct):
            fields = _text_fields(type(part))
            changed = {name: masked(getattr(part, name), fields[name]) for name in fields}
            whole = msgspec.structs.replace(part, **changed)
            return None if Disposable in marks and whole != part else whole
        inner = typing.get_args(kind)
        if isinstance(part, dict):
            of_key, of_item = inner or (Any, Any)
            return {
                key if key in _OUR_KEYS else masked(key, of_key): masked(item, of_item)
                for key, item in part.items()
            }
        if len(inner) != len(part) or ... in inner:
            inner = (inner[0] if inner else Any,) * len(part)
        return type(part)(map(masked, part, inner))

    return masked(value, Any)


def texts_in(value: Any) -> set[str]:
    """All that `mask_fields` could change, and our own words too. It is several times faster."""
    found, left = set(), [value]
    while left:
        if isinstance(part := left.pop(), str):
            found.add(part)
        elif isinstance(part, list | tuple):
            left += part
        elif isinstance(part, dict):
            left += [*part, *part.values()]
        elif isinstance(part, msgspec.Struct):
            left += filter(None, [getattr(part, name) for name in _text_fields(type(part))])
    return found


@functools.cache
def _text_fields(struct: type[msgspec.Struct]) -> dict[str, Any]:
    fields = fields_of(struct).items()
    return {name: kind for name, kind in fields if Verbatim not in unwrapped(kind)[1]}


@functools.cache
def fields_of(struct: type[msgspec.Struct]) -> dict[str, Any]:
    hints = typing.get_type_hints(struct, include_extras=True)
    return {name: hints[name] for name in struct.__struct_fields__}


@functools.cache
def unwrapped(kind: Any) -> tuple[Any, tuple[object, ...]]:
    """The type without `None` and its annotations, and those annotations."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return unwrapped(inner[0])[0], inner[1:]
    if origin in (types.UnionType, typing.Union):
        choices = [choice for choice in inner if choice is not types.NoneType]
        return unwrapped(choices[0]) if len(choices) == 1 else (Any, ())
    return kind, ()
