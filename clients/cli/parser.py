"""Makes the command line's arguments and help from the verbs' declarations."""

import argparse
import contextlib
import functools
import inspect
import os
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

import msgspec
from msgspec.inspect import BoolType, DictType, IntType, LiteralType
from msgspec.structs import FieldInfo

from loregraph import __version__
from loregraph.clients.cli.invocation import Command
from loregraph.clients.client.client import DEFAULT_TIMEOUT_S
from loregraph.events.requests.verb import Argument, HelpGroup, Option, Verb, options_of, shape_of
from loregraph.events.support.errors import LoregraphError

_HUGE = 2**62


class _UsageParser(argparse.ArgumentParser):
    def __init__(self, formatter: Any = argparse.HelpFormatter, **options: Any) -> None:
        # Left to find the width itself, a formatter loads `shutil` and three compressors.
        sized = functools.partial(formatter, width=_help_width())
        super().__init__(**options, formatter_class=sized, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise LoregraphError("usage", f"{message}. See `{self.prog} --help`.")


@functools.cache
def _help_width() -> int:
    try:
        return (os.get_terminal_size().columns or 80) - 2
    except OSError:
        return 78


def build_parser(
    commands: Mapping[str, Command], mentioned: Collection[str]
) -> argparse.ArgumentParser:
    """Only the verbs that are `mentioned` get a parser, which saves start-up time."""
    overview = _overview(commands) if "-h" in mentioned or "--help" in mentioned else None
    parser = _UsageParser(
        argparse.RawDescriptionHelpFormatter, prog="loregraph", description=overview
    )
    parser.add_argument("--version", action="version", version=f"loregraph {__version__}")
    _add_common_arguments(parser)
    about = "one of those above; `loregraph VERB --help` tells more"
    verbs: Any = parser.add_subparsers(dest="verb", metavar="VERB", required=True, help=about)
    for name in sorted(commands.keys() & mentioned):
        verb = _add_verb(verbs, name, commands[name].kind)
        if commands[name].actions:
            actions = verb.add_subparsers(dest="action", metavar="ACTION", required=True)
            for action, kind in commands[name].actions.items():
                _add_verb(actions, action, kind)
    # A refusal of another word names them all.
    verbs.choices = dict.fromkeys(sorted(commands)) | verbs.choices
    return parser


def verb_given(arguments: argparse.Namespace) -> Verb:
    kind: type[Verb] = arguments.declaration
    given = {name: getattr(arguments, name, None) for name in kind.__struct_fields__}
    return kind(**{name: value for name, value in given.items() if value is not None})


def _overview(commands: Mapping[str, Command]) -> str:
    lines = ["A repository's memory. Start with `loregraph init`."]
    for group in HelpGroup:
        kinds = {name: one.kind for name, one in commands.items() if one.kind.group is group}
        lines += ["", f"{group.value}:"]
        lines += [f"  {name:<12}{_summary(kinds[name])}" for name in sorted(kinds)]
    return "\n".join(lines)


def _summary(kind: type[Verb]) -> str:
    return (inspect.getdoc(kind) or "").partition("\n")[0]


def _add_verb(verbs: Any, name: str, kind: type[Verb]) -> argparse.ArgumentParser:
    parser: _UsageParser = verbs.add_parser(
        name, help=_summary(kind), description=inspect.getdoc(kind)
    )
    parser.set_defaults(declaration=kind)
    exclusive = functools.cache(lambda _: parser.add_mutually_exclusive_group())
    for field, option in options_of(kind):
        into = exclusive(option.one_of) if option.one_of else parser
        settings = _settings(field, option)
        if isinstance(option, Argument):
            into.add_argument(field.name, **settings)
        else:
            flags = option.flags or [f"--{field.name.replace('_', '-')}"]
            into.add_argument(*flags, dest=field.name, required=field.required, **settings)
    _add_common_arguments(parser)
    return parser


def _settings(field: FieldInfo, option: Option) -> dict[str, Any]:
    """How `argparse` is to read a field."""
    shape, repeats = shape_of(field.type)
    if isinstance(shape, BoolType):
        return {"action": "store_true", "help": option.help}
    settings: dict[str, Any] = {"metavar": option.metavar or field.name.upper()}
    if choices := (shape.values if isinstance(shape, LiteralType) else option.choices):
        settings = {"type": str.lower, "choices": choices}
    elif isinstance(shape, IntType):
        settings["type"] = functools.partial(_whole_number, shape.ge or 0, shape.le or _HUGE)
    about = [option.help]
    if isinstance(option, Argument):
        if option.is_phrase:
            settings |= {"nargs": "+", "action": _JoinWords}
        elif repeats:
            settings["nargs"] = "+" if field.required else "*"
        elif not field.required:
            settings["nargs"] = "?"
    elif repeats or isinstance(shape, DictType):
        settings["action"] = "append" if repeats else _SetParameter
        settings["nargs"] = len(option.metavar) if isinstance(option.metavar, tuple) else None
        about.append("Repeatable.")
    if field.default and isinstance(field.default, int | str):
        about.append(f"Default: {field.default}.")
    return settings | {"help": " ".join(about)}


class _JoinWords(argparse.Action):
    def __call__(self, parser: object, into: object, words: Any, flag: object = None) -> None:
        setattr(into, self.dest, " ".join(words).encode(errors="replace").decode())


class _SetParameter(argparse.Action):
    """`STEP.KEY=VALUE`, where the value is JSON, or else text."""

    def __call__(self, parser: object, into: object, text: Any, flag: object = None) -> None:
        name, equals, value = text.partition("=")
        step, _, key = name.partition(".")
        if not (step and key and equals):
            raise argparse.ArgumentError(self, f"{text[:80]!r} is not of the form {self.metavar}")
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(value)
        by_step = getattr(into, self.dest) or {}
        by_step.setdefault(step, {})[key] = value
        setattr(into, self.dest, by_step)


def _whole_number(least: int, most: int, text: str) -> int:
    if not (text.isascii() and text.isdigit() and least <= int(text[:30]) <= most):
        span = f"from {least} to {most}" if most < _HUGE else f"of {least} or more"
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {span}")
    return int(text)


def _add_common_arguments(parser: argparse.ArgumentParser) -> None:
    # With no default, a verb's parser leaves alone what was given before the verb.
    common = parser.add_argument_group("common options", argument_default=argparse.SUPPRESS)
    common.add_argument("-C", dest="folder", metavar="DIR", help="Run as if started in DIR.")
    common.add_argument("--json", action="store_true", help="Print one JSON object.")
    about = f"How long the daemon may stay silent. Default: {DEFAULT_TIMEOUT_S:g}."
    common.add_argument("--timeout", type=_seconds, metavar="SECONDS", help=about)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if (seconds := float(text)) > 0:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
