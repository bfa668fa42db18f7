"""Writes a tool call out as SpecStory would, so that whatever reads turns knows one shape."""

import difflib
import json
import posixpath
import re
import shlex

import msgspec

from loregraph.daemon.formats.chats import tools
from loregraph.daemon.formats.chats.jsonl.records import Record, parts_of, text_at

_PATCH_HEADER = re.compile(r"^\*\*\* (?:(Add|Update|Delete) File|(Move to)): (.+)\n?", re.MULTILINE)
_COMMAND_IN_SCRIPT = re.compile(r'\b(?:cmd|command)"?: ?("(?:[^"\\\n]++|\\.)*+")')
# Comparing lines can take the square of their number.
_MOST_COMPARED_LINES = 500


class Call(msgspec.Struct, frozen=True):
    text: str
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()


def describe(name: str, arguments: Record, cwd: str = "") -> Call:
    head = f"<summary>Tool use: **{name}**</summary>"
    action = tools.action_of(head)
    cwd = posixpath.join(cwd, text_at(arguments, "workdir"))
    path = text_at(arguments, "file_path", "notebook_path", "path")
    path = path and _from(cwd, path)
    if action == "shell" and (command := _command(arguments)):
        about = text_at(arguments, "description")
        text = "\n".join(filter(None, [head, about, _fenced("bash", command)]))
        written = _patched(command, cwd)[1] if "*** Begin Patch" in command else ()
        return Call(text, written=written, commands=(tools.cut_command(command),))
    if action == "read" and path:
        return Call(f"{head} `{path}`", read=(path,))
    if action == "write" and path:
        diff = "\n".join(map(_diff, parts_of(arguments.get("edits")) or [arguments]))
        return Call(f"{head} `{path}`\n\n{_fenced('diff', diff)}", written=(path,))
    if action == "write" and (patch := text_at(arguments, "input", "patch")):
        sections, written = _patched(patch, cwd)
        return Call(f"{head}\n\n{sections or patch}", written=written)
    lines = (f"{key}: {_plain(value)}" for key, value in arguments.items())
    spelled = _COMMAND_IN_SCRIPT.findall(text_at(arguments, "input")) if action == "shell" else []
    commands = (tools.unescape(literal[1:-1]).strip() for literal in spelled)
    return Call("\n".join([head, *lines]), commands=tuple(map(tools.cut_command, commands)))


def _from(cwd: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(cwd, path))


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fenced(language: str, text: str) -> str:
    fence = "`" * (max(map(len, re.findall("``+", text)), default=2) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _command(arguments: Record) -> str:
    if not isinstance(words := arguments.get("command"), list):
        return text_at(arguments, "command", "cmd").strip()
    words = list(map(str, words))
    is_script = len(words) == 3 and words[1].lower() in ("-c", "-lc", "-command")
    return words[2].strip() if is_script else shlex.join(words)


def _diff(edit: Record) -> str:
    old = text_at(edit, "old_string", "old_str").splitlines()
    new = text_at(edit, "new_string", "new_str", "content", "new_source", "file_text").splitlines()
    if not old or len(old) + len(new) > _MOST_COMPARED_LINES:
        return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])
    # The first three lines would name the two files and the only hunk.
    return "\n".join([*difflib.unified_diff(old, new, n=_MOST_COMPARED_LINES)][3:])


def _patched(patch: str, cwd: str) -> tuple[str, tuple[str, ...]]:
    """A patch in Codex's format as a section for each file, and those files."""
    pieces = _PATCH_HEADER.split(patch.partition("\n*** End Patch")[0])[1:]
    sections, paths = [], []
    for start in range(0, len(pieces), 4):
        verb, move, name, diff = pieces[start : start + 4]
        paths.append(_from(cwd, name.strip()))
        sections.append(f"**{verb or move}: `{paths[-1]}`**")
        if diff.strip():
            sections.append(_fenced("diff", diff.rstrip("\n")))
    return "\n\n".join(sections), tuple(dict.fromkeys(paths))
