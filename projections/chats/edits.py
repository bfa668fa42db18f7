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
# A rule sets a call apart from the answer, in which a diff is only quoted.
_PATCH_FENCE = "\n---\n\n```diff\n"

_Sides = tuple[list[str], list[str]]
"""The old lines and the new."""


class WrittenLines(msgspec.Struct, frozen=True):
    """Distinctive lines, without their layout."""

    added: frozenset[str] = frozenset()
    around: frozenset[str] = frozenset()
    """What the tool showed of the file afterwards: the new lines among old ones."""
    swaps: frozenset[tuple[str, str]] = frozenset()
    """Each old text with the new one in its place, however short. It may be a part of a line."""
    removed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, edits: list[_Sides], around: Iterable[str] = ()) -> "WrittenLines":
        added = (line for old, new in edits for line in distinctive(new) - distinctive(old))
        pairs = (
            (bare(before), bare(after))
            for old, new in edits
            if len(old) == len(new)
            for before, after in zip(old, new, strict=True)
        )
        swaps = frozenset((old, new) for old, new in pairs if old and old != new)
        removed = (line for old, new in edits for line in distinctive(old) - distinctive(new))
        return cls(frozenset(added), frozenset(distinctive(around)), swaps, frozenset(removed))

    def has_part_of(self, line: str) -> bool:
        swapped = (new for old, new in self.swaps if old in new or old not in line)
        return any(len(part) > 1 and part in line for part in (*self.added, *swapped))


def bare(text: str) -> str:
    """What a formatter leaves alone. Operators stay, as changing one is no formatting."""
    return text.translate(_LAYOUT)


def file_name(mention: str) -> str:
    return mention.replace("\\", "/").rpartition("/")[2]


def written_by(turn: TurnSeen, name: str) -> WrittenLines:
    """`name` is the last part of the file's path."""
    edits, around = _unnamed(turn), []
    for block, after in itertools.zip_longest(turn.blocks, turn.blocks[1:]):
        output = after.text if after is not None and after.kind == "output" else ""
        if block.kind == "prose" and "<summary>Edit file: " in block.text:
            for call in block.text.split("<summary>Edit file: ")[1:]:
                if name in call.partition("\n")[0]:
                    edits.append(_sides(call.partition("</details>")[0], name))
        elif block.kind == "call" and _writes(turn, block.text, output, name):
            edits.append(_sides(block.text, name))
            if "has been updated" in output[:1200]:
                around += re.findall(_NUMBERED, output)
    return WrittenLines.of(edits, around)


def unnamed_edits(turn: TurnSeen) -> list[WrittenLines]:
    """Diffs that stand in an agent's answer and name no file, as Cursor's did in early 2025."""
    return [WrittenLines.of([sides]) for sides in _unnamed(turn)]


def has_unnamed_edits(turn: TurnSeen) -> bool:
    return next(_unnamed_patches(turn), None) is not None


def _unnamed(turn: TurnSeen) -> list[_Sides]:
    return [_signed(patch.split("\n")) for patch in _unnamed_patches(turn)]


def _unnamed_patches(turn: TurnSeen) -> Iterator[str]:
    for block in turn.blocks if turn.role == "agent" and not turn.written else ():
        if block.kind == "prose":
            for rest in f"\n---\n\n{block.text}".split(_PATCH_FENCE)[1:]:
                yield rest.partition("\n```")[0]


def _writes(turn: TurnSeen, call: str, output: str, name: str) -> bool:
    if "*** Begin Patch" in call:
        return name in call
    if any(command in call for command in turn.commands):
        return False
    return len(turn.written) == 1 or name in call or name in output[:1200]


def _sides(call: str, name: str) -> _Sides:
    head, _, fenced = call.partition("\n```")
    if "*** Begin Patch" in call or fenced.startswith("diff"):
        patch = call if "\n+" in call else call.replace("\\n", "\n")
        return _signed(list(_part_for(html.unescape(patch) if "&#96;" in patch else patch, name)))
    if 'path"' in call.lower() and (texts := re.findall(_NEW_TEXT, call)):
        return list(_decoded(re.findall(_OLD_TEXT, call))), list(_decoded(texts))
    return [], [] if "Input" in head else fenced.split("\n")[1:]


def _signed(patch: list[str]) -> _Sides:
    changed = [line for line in patch if not line.startswith(("--- ", "+++ "))]
    old, new = ([line[1:] for line in changed if line.startswith(sign)] for sign in "-+")
    return old, new


def _part_for(patch: str, name: str) -> Iterator[str]:
    """One patch may change several files."""
    is_wanted = True
    for line in patch.split("\n"):
        if line.startswith(("**Add: ", "**Update: ", "*** Add File: ", "*** Update File: ")):
            is_wanted = name in line
        elif is_wanted:
            yield line


def _decoded(literals: list[str]) -> Iterator[str]:
    for literal in literals:
        try:
            yield from json.loads(literal, strict=False).split("\n")
        except ValueError:
            continue


def distinctive(lines: Iterable[str]) -> set[str]:
    return {text for line in lines if len(text := bare(line)) >= FEWEST_CHARS}
