"""Tool calls: what each tool does, and a call's text.

A call is written out as SpecStory would, so that whatever reads turns knows one shape.
"""

import difflib
import json
import posixpath
import re
import shlex
from typing import Literal

import msgspec

from loregraph.daemon.formats.chats.records import Record, parts_of, text_at
from loregraph.events.types.observed import Block, Role, TurnSeen
from loregraph.projections.text.fences import fenced

Action = Literal["read", "write", "shell", "other"]

_NAMES: dict[Action, str] = {
    "read": "read readfile readfilev2 readmanyfiles view viewfile viewimage notebookread openfile",
    "write": (
        "write writefile writetofile create createfile edit editfile editfilev2 multiedit replace"
        " strreplace searchreplace strreplaceeditor replaceinfile replacestringinfile reapply"
        " replacefilecontent multireplacefilecontent multireplacestringinfile inserteditintofile"
        " notebookedit editnotebook applypatch applydiff delete deletefile editor"
    ),
    "shell": (
        "bash shell powershell exec execute execcommand execshell executecommand shellcommand"
        " localshell runcommand runshellcommand runinterminal runterminalcmd runterminalcommand"
        " runterminalcommandv2"
    ),
    # SpecStory files these under a type that promises a path or a command; they have none.
    "other": (
        "ls listdir listdirectory glob grep webfetch fetchurl readurlcontent websearch todowrite"
        " todoread taskoutput bashoutput killbash killshell writestdin readlints commandstatus"
    ),
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_TYPES: dict[str, Action] = {"read": "read", "write": "write", "shell": "shell"}
_NEW_TEXT = str.split(
    "new_string newString new_str new_text content contents code new_source file_text"
)
_MAX_COMMAND_CHARS = 8192
# Comparing lines can take the square of their number.
_MOST_COMPARED_LINES = 500

_NAME = re.compile(r'(?:data-tool-name="|Tool use: \*\*|\*\*Tool:\*\* |\[Tool: )([\w.:-]+)')
_PATCH_HEADER = re.compile(r"^\*\*\* (?:(Add|Update|Delete) File|(Move to)): (.+)\n?", re.MULTILINE)
_COMMAND_IN_SCRIPT = re.compile(r'\b(?:cmd|command)"?: ?("(?:[^"\\\n]++|\\.)*+")')


class Touched(msgspec.Struct):
    """What some calls named, in order."""

    read: list[str] = []
    written: list[str] = []
    commands: list[str] = []

    def turn(self, role: Role, blocks: tuple[Block, ...]) -> TurnSeen:
        read, written = tuple(dict.fromkeys(self.read)), tuple(dict.fromkeys(self.written))
        return TurnSeen(role, blocks, read=read, written=written, commands=tuple(self.commands))


def action_of(head: str) -> Action:
    """Say what a call does, given its first lines."""
    found = _NAME.search(head)
    name = found[1].lower().replace("_", "") if found else ""
    if action := _ACTIONS.get(name):
        return action
    declared, quote, _ = head.partition('data-tool-type="')[2].partition('"')
    return _TYPES.get(declared, "other") if quote else "other"


def describe(name: str, arguments: Record, cwd: str) -> tuple[str, Touched]:
    head = f"<summary>Tool use: **{name}**</summary>"
    action = action_of(head)
    cwd = posixpath.join(cwd, text_at(arguments, "workdir", "dir_path"))
    path = text_at(arguments, "file_path", "filePath", "absolute_path", "notebook_path", "path")
    path = path and _from(cwd, path)
    if action == "shell" and (command := _command(arguments)):
        about = text_at(arguments, "description")
        text = "\n".join(filter(None, [head, about, fenced("bash", command)]))
        written = _patched(command, cwd)[1] if "*** Begin Patch" in command else []
        return text, Touched(written=written, commands=[cut_command(command)])
    if action == "read" and path:
        return f"{head} `{path}`", Touched(read=[path])
    if action == "write" and path:
        diff = "\n".join(map(_diff, parts_of(arguments.get("edits")) or [arguments]))
        return f"{head} `{path}`\n\n{fenced('diff', diff)}", Touched(written=[path])
    if action == "write" and (patch := text_at(arguments, "input", "patch", "patchText")):
        sections, written = _patched(patch, cwd)
        return f"{head}\n\n{sections or patch}", Touched(written=written)
    lines = (f"{key}: {_plain(value)}" for key, value in arguments.items())
    spelled = _COMMAND_IN_SCRIPT.findall(text_at(arguments, "input")) if action == "shell" else []
    commands = [cut_command(unescape(literal[1:-1]).strip()) for literal in spelled]
    return "\n".join([head, *lines]), Touched(commands=commands)


def cut_command(command: str) -> str:
    if len(command) <= _MAX_COMMAND_CHARS:
        return command
    # Cutting between words leaves no half of a credential, which masking would miss.
    return command[:_MAX_COMMAND_CHARS].rsplit(None, 1)[0]


def unescape(literal: str) -> str:
    try:
        decoded: str = json.loads(f'"{literal}"', strict=False)
    except ValueError:
        return literal
    # JSON can spell half a surrogate pair, which no event could be encoded with.
    return decoded.encode(errors="replace").decode()


def _from(cwd: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(cwd, path))


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _command(arguments: Record) -> str:
    if not isinstance(words := arguments.get("command"), list):
        return text_at(arguments, "command", "cmd").strip()
    words = list(map(str, words))
    is_script = len(words) == 3 and words[1].lower() in ("-c", "-lc", "-command")
    return words[2].strip() if is_script else shlex.join(words)


def _diff(edit: Record) -> str:
    if made := text_at(edit, "unified_diff"):
        return made.rstrip("\n")
    old = text_at(edit, "old_string", "oldString", "old_str", "old_text").splitlines()
    new = text_at(edit, *_NEW_TEXT).splitlines()
    if not old or len(old) + len(new) > _MOST_COMPARED_LINES:
        return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])
    # The first three lines would name the two files and the only hunk.
    return "\n".join([*difflib.unified_diff(old, new, n=_MOST_COMPARED_LINES)][3:])


def _patched(patch: str, cwd: str) -> tuple[str, list[str]]:
    """A patch in Codex's format as a section for each file, and those files."""
    pieces = _PATCH_HEADER.split(patch.partition("\n*** End Patch")[0])[1:]
    sections, paths = [], []
    for start in range(0, len(pieces), 4):
        verb, move, name, diff = pieces[start : start + 4]
        paths.append(_from(cwd, name.strip()))
        sections.append(f"**{verb or move}: `{paths[-1]}`**")
        if diff.strip():
            sections.append(fenced("diff", diff.rstrip("\n")))
    return "\n\n".join(sections), paths
