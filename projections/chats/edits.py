"""The text that a chat turn wrote to a file, as far as its transcript shows it."""

import html
import itertools
import json
import re
from collections.abc import Iterable, Iterator

import msgspec

from loregraph.events.types.observed import TurnSeen

FEWEST_CHARS = 16
"""A shorter line could be anybody's."""

_LAYOUT = str.maketrans("", "", " \t\r\n\"'(),;\\")
_NEW_TEXT = r'"(?:new_?[sS]tr(?:ing)?|contents?|code_edit|file_text)": ?("(?:[^"\\]++|\\.)*+")'
_OLD_TEXT = r'"old_?[sS]tr(?:ing)?": ?("(?:[^"\\]++|\\.)*+")'
_NUMBERED = r"(?m)^ *\d+[→\t](.*)"


class WrittenLines(msgspec.Struct, frozen=True):
    """Distinctive lines, without their layout."""

    added: frozenset[str] = frozenset()
    around: frozenset[str] = frozenset()
    """What the tool showed of the file afterwards: the new lines among old ones."""


def bare(text: str) -> str:
    """What a formatter leaves alone. Operators stay, as changing one is no formatting."""
    return text.translate(_LAYOUT)


def file_name(mention: str) -> str:
    return mention.replace("\\", "/").rpartition("/")[2]


def written_by(turn: TurnSeen, name: str) -> WrittenLines:
    """`name` is the last part of the file's path."""
    added: set[str] = set()
    around: set[str] = set()
    for block, after in itertools.zip_longest(turn.blocks, turn.blocks[1:]):
        output = after.text if after is not None and after.kind == "output" else ""
        if block.kind == "prose" and "<summary>Edit file: " in block.text:
            for call in block.text.split("<summary>Edit file: ")[1:]:
                if name in call.partition("\n")[0]:
                    added |= _added(call.partition("</details>")[0], name)
        elif block.kind == "call" and _writes(turn, block.text, output, name):
            added |= _added(block.text, name)
            if "has been updated" in output[:1200]:
                around |= distinctive(re.findall(_NUMBERED, output))
    return WrittenLines(frozenset(added), frozenset(around))


def _writes(turn: TurnSeen, call: str, output: str, name: str) -> bool:
    if "*** Begin Patch" in call:
        return name in call
    if any(command in call for command in turn.commands):
        return False
    return len(turn.written) == 1 or name in call or name in output[:1200]


def _added(call: str, name: str) -> set[str]:
    head, _, fenced = call.partition("\n```")
    if "*** Begin Patch" in call or fenced.startswith("diff"):
        patch = call if "\n+" in call else call.replace("\\n", "\n")
        lines = list(_part_for(html.unescape(patch) if "&#96;" in patch else patch, name))
        new, old = ([line[1:] for line in lines if line.startswith(sign)] for sign in "+-")
        return distinctive(new) - distinctive(old)
    if 'path"' in call.lower() and (texts := re.findall(_NEW_TEXT, call)):
        return distinctive(_decoded(texts)) - distinctive(_decoded(re.findall(_OLD_TEXT, call)))
    return set() if "Input" in head else distinctive(fenced.split("\n")[1:])


def _part_for(patch: str, name: str) -> Iterator[str]:
    """One patch may change several files."""
    is_wanted = True
    for line in patch.split("\n"):
        if line.startswith(("**Add: ", "**Update: ", "*** Add File: ", "*** Update File: ")):
            is_wanted = name in line
        elif is_wanted and not line.startswith("+++ "):
            yield line


def _decoded(literals: list[str]) -> Iterator[str]:
    for literal in literals:
        try:
            yield from json.loads(literal, strict=False).split("\n")
        except ValueError:
            continue


def distinctive(lines: Iterable[str]) -> set[str]:
    return {text for line in lines if len(text := bare(line)) >= FEWEST_CHARS}
