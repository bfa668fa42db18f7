"""Reads a settings file into the struct that declares it, keeping all that is usable."""

import contextlib
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, encoding_fault, read_limited
from loregraph.events.support.parsing import as_number, parse_toml
from loregraph.events.support.spelling import numbers_in
from loregraph.events.types.fields import fields_of, unwrapped

_VERSION = 1
_MOST_BAD_LINES = 20
_KEY = re.compile(r"\s*[\w.-]+\s*=")
_NOT_TOML = "not_toml_at_line"
_REMEDY = "Mend the file, then run `loregraph daemon stop`."
_YES, _NO = ("true", "t", "yes", "y", "on"), ("false", "f", "no", "n", "off")
_SWITCHES = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)


class SettingsFile(msgspec.Struct, frozen=True):
    version: Annotated[int, msgspec.Meta(ge=_VERSION, le=_VERSION)] = _VERSION

    if_unusable: ClassVar[dict[str, Any]] = {}
    """These replace defaults that the user may have been trying to switch off."""


_BadItems = list[tuple[int, ValueError]]
File = TypeVar("File", bound=SettingsFile)


def read_settings(
    path: Path, shown_as: str, kind: type[File], *, root: Path | None = None
) -> tuple[File, list[Problem]]:
    """The valid settings that the file gives, and a problem for each other one."""
    try:
        raw = read_limited(path, limits.SETTINGS_BYTES, within=root)
        table = _plain_keys(_parse_what_can_be(decode_text(raw)))
    except (OSError, LoregraphError, ValueError) as error:
        return _unread(kind, shown_as, f"Not read, so the defaults apply: {error}")
    version = table.get("version")
    if (version if isinstance(version, int) else as_number(version) or 0) > _VERSION:
        message = "Not read: its `version` is not the number 1, which this loregraph reads."
        return _unread(kind, shown_as, message)
    valid, said = {}, []
    # A list loses only its bad items. A table goes whole, as half of one could misdirect a key.
    for key, value in table.items():
        bad_items: _BadItems = []
        try:
            valid[key] = checked(fields_of(kind).get(key), value, bad_items=bad_items)
        except ValueError as error:
            if key in kind.if_unusable:
                valid[key] = kind.if_unusable[key]
                said.append(f"`{key}` is off: {error}. {_REMEDY}")
            else:
                said.append(f"`{key}` is ignored: {error}.")
        said += [f"Item {number} of `{key}` is ignored: {why}." for number, why in bad_items]
    strays = list(_stray_keys(kind, table))
    for key, off in kind.if_unusable.items():
        # Any key that is no setting may be this one, misspelt or in the wrong table.
        suspects = [stray for stray in strays if key not in table or stray.endswith(f".{key}")]
        if suspects and valid.get(key) != off:
            valid[key] = off
            said[0] += (
                f" So `{key}` is off, in case `{suspects[0]}` was meant for it; its place is above "
                f"the first [table]. {_REMEDY}"
            )
    if fault := encoding_fault(raw):
        said.append(f"Some letters were lost at {fault}.")
    return kind(**valid), [Problem(shown_as, message) for message in said]


def _unread(kind: type[File], shown_as: str, why: str) -> tuple[File, list[Problem]]:
    for key in kind.if_unusable:
        why = f"{why.rstrip('.')}. Meanwhile `{key}` is off. {_REMEDY}"
    return kind(**kind.if_unusable), [Problem(shown_as, why)]


def _stray_keys(kind: Any, value: Any, within: str = "") -> Iterator[str]:
    """Those at any depth that are no setting, as in `llm.colour`."""
    fields = fields_of(kind) if hasattr(kind, "__struct_fields__") else {}
    for table in value if isinstance(value, list) else [value]:
        for key, inner in _plain_keys(table).items() if isinstance(table, dict) else ():
            if key in fields:
                yield from _stray_keys(unwrapped(fields[key])[0], inner, f"{within}{key}.")
            elif key != _NOT_TOML:
                yield within + key


def checked(kind: Any, value: Any, *, bad_items: _BadItems | None = None) -> Any:
    """`value` as a setting of that type, however it is spelled. Raises ValueError with the reason.

    A function among the type's annotations checks it further. With `bad_items`, those of a list are
    left out, and noted there by their numbers.
    """
    if isinstance(value, dict) and _NOT_TOML in value:
        number = value[_NOT_TOML]
        raise ValueError(f"line {number} is not TOML, in which a text needs quotes around it")
    if kind is None:
        raise ValueError("there is no such setting here")
    kind, marks = unwrapped(kind)
    if typing.get_origin(kind) is tuple:
        listed = [value] if isinstance(value, str) else value
        items = msgspec.convert(listed, Annotated[list, ..., *marks])
        return tuple(_checked_items(typing.get_args(kind)[0], items, bad_items))
    if isinstance(value, dict) and hasattr(kind, "__struct_fields__"):
        return _checked_table(kind, value)
    value = msgspec.convert(_respelled(kind, value), Annotated[kind, ..., *marks], strict=False)
    for check in filter(callable, marks):
        value = check(value)
    return value


def _checked_items(kind: Any, items: list[Any], bad_items: _BadItems | None) -> Iterator[Any]:
    for number, item in enumerate(items, start=1):
        try:
            yield checked(kind, item)
        except ValueError as error:
            if bad_items is None:
                raise
            bad_items.append((number, error))


def _checked_table(kind: Any, table: dict[str, Any]) -> Any:
    valid = {}
    for key, value in _plain_keys(table).items():
        try:
            valid[key] = checked(fields_of(kind).get(key), value)
        except ValueError as error:
            # A fault in a table within this one is named by both keys: `openai.base_url`.
            why = str(error)
            is_nested = why.startswith("`") and why[1:].partition("`")[2].startswith(": ")
            raise ValueError(f"`{key}.{why[1:]}" if is_nested else f"`{key}`: {why}") from None
    return msgspec.convert(valid, kind)


def _respelled(kind: Any, value: Any) -> Any:
    """Numbers and switches may be in quotes, and a text of digits need not be."""
    if not isinstance(value, str):
        return str(value) if kind is str and type(value) in (int, float) else value
    if kind in (int, float):
        with contextlib.suppress(ValueError):
            return float(value)
    return _SWITCHES.get(value.lower(), value) if kind is bool else value


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _parse_what_can_be(text: str) -> dict[str, Any]:
    """A value that is not TOML becomes one that no setting takes, and fails as any other would."""
    lines = text.split("\n")
    for _ in range(_MOST_BAD_LINES):
        try:
            return parse_toml("\n".join(lines) + "\n")
        except ValueError as error:
            number = next(iter(numbers_in(str(error).partition("(at line ")[2])), 0)
            key = _KEY.match(lines[number - 1]) if 0 < number <= len(lines) else None
            if key is None or _NOT_TOML in lines[number - 1]:
                break
            lines[number - 1] = f"{key[0]} {{ {_NOT_TOML} = {number} }}"
    return parse_toml(text)
