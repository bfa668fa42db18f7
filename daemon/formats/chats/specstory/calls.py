"""Reads a tool call in markdown: where its output begins, and the files and commands it names."""

import html
import re

from loregraph.daemon.formats.chats.tools import Action, Touched, cut_command, unescape

_MAX_PATH_CHARS = 1024

_RESULT_LABEL = r"(?:\*\*)?(?:Result|Output|Error|Error output):|\[Tool Result\]"
_FIRST_PART = re.compile(
    rf"\n(?:(?P<result>{_RESULT_LABEL})|(?P<input>(?:\*\*)?Input[^\n`]{{1,16}})?```++(?P<info>.*))"
)
_AFTER_INPUT = re.compile(rf"\n```++(?=(\n++)(?:```++(?:text)?\n|{_RESULT_LABEL}))")

_STRING = r'"((?:[^"\\\n]++|\\.)*+)'
_PATH_KEY = r"(?:file_?[pP]ath|path|(?:absolute|relative|notebook)_path|target_file|TargetFile)"
_PATH_ARGUMENT = re.compile(rf'"{_PATH_KEY}": ?{_STRING}"|\n- {_PATH_KEY}: `([^`\n]+)`')
_PATH_IN_HEAD = re.compile(
    r"(?:(?:Read|Edit|Write|Create|Delete) file:|Apply patch for|\n(?:Path|File):) `?([^`\n<]+)"
    r"|(?:\*\* |\n ?)`([^`\n]+)`"
)
# Copilot's gives no folder.
_NAME_IN_SUMMARY = re.compile(r"<summary>(?:Notebook e|E)dit: \*\*([^*\n]+)\*\*")
_PATH_IN_DIFF = re.compile(r"diff\n--- [^\n]++\n\+\+\+ (?:b/)?([^\n\t]++)")
_PATH_IN_PATCH = re.compile(
    r"\n\*\*(?:Add|Update|Delete|Move to): `([^`\n]+)`"
    r"|(?:\n|\\n)\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\]+)"
)
_PATH_IN_RESULT = re.compile(
    r"^(?:The file (.{1,1024}?) has been (?:updated|overwritten)"
    r"|File created successfully at: (.+?)(?: \(file state .*)?$"
    r"|Applied \d+ edits? to (.+):$)",
    re.MULTILINE,
)
_FAILED = ("<tool_use_error>", "The user doesn't want to proceed", "**Result:** ❌")
_COMMAND_ARGUMENT = re.compile(rf'(?:"(?:command|cmd|CommandLine)"|\bcmd): ?{_STRING}')
_COMMAND_FENCE = re.compile(r"\n(```++)(?:bash|sh|shell|zsh|powershell)\n")
_COMMAND_LINE = re.compile(r"(?:\n ?|\*\* |\n- (?:command|cmd): )(`++)")
_COMMAND_SUMMARY = re.compile(r"Run command: ([^\n<]+)")
# Early Cursor chats mention their calls in the answer itself.
_MENTION = re.compile(r"^(?:Read file: (\S+)$| *<summary>Edit file: ([^\n<]+)<)", re.MULTILINE)


def output_start(text: str, start: int, end: int, action: Action) -> int:
    """Return where the output begins in the call `text[start:end]`, or `end` if it has none."""
    first = _FIRST_PART.search(text, start, end)
    if first is None or (action == "write" and text.find("\n@@ lines ", start, first.start()) >= 0):
        return end
    plain = first["input"] is None and first["info"] in ("", "text")
    if first["result"] or (plain and action != "write"):
        return first.start() + 1
    split = None
    for found in _AFTER_INPUT.finditer(text, first.end(), end):
        split = found.end(1)
        # A written file may hold fences of its own, so there the last split is the true one.
        if action != "write" or first["input"]:
            break
    if split is not None:
        return split
    return first.start() + 1 if plain or (action == "read" and not first["input"]) else end


def note_call(touched: Touched, action: Action, call: str, output_head: str) -> None:
    if action == "read":
        touched.read += _paths(_named_path(call))
    elif action == "write" and not any(sign in output_head for sign in _FAILED):
        touched.written += _paths(
            _PATH_IN_PATCH.findall(call)
            or _named_path(call)
            or _PATH_IN_RESULT.findall(output_head)[:1]
        )
    elif action == "shell":
        commands = (command.strip() for command in _commands(call))
        touched.commands += (cut_command(command) for command in commands if command)
        if "*** Begin Patch" in call:
            touched.written += _paths(_PATH_IN_PATCH.findall(call))


def note_mentions(touched: Touched, prose: str) -> None:
    if " file: " in prose:
        for read, written in _MENTION.findall(prose):
            (touched.read if read else touched.written).extend(_paths([(read, written)]))


def _named_path(call: str) -> list[tuple[str, ...]]:
    head, _, fenced = call.partition("\n```")
    if found := _PATH_ARGUMENT.search(head):
        return [(unescape(found[1]) if found[1] else found[2] or "",)]
    if found := _PATH_IN_HEAD.search(head.partition("Input:")[0]):
        return [(html.unescape(found[1]) if found[1] else found[2],)]
    if found := _NAME_IN_SUMMARY.search(head) or _PATH_IN_DIFF.match(fenced):
        return [(found[1],)]
    # A JSON fence holds the arguments, unless it is the content of a written file.
    is_input = head.rstrip("*\n ").endswith("Input:") or 'type="write"' not in head
    if fenced.startswith("json") and is_input and (found := _PATH_ARGUMENT.search(fenced)):
        return [(unescape(found[1] or ""),)]
    return []


def _paths(groups: list[tuple[str, ...]]) -> list[str]:
    paths = ("".join(group).strip() for group in groups)
    return [path for path in paths if 0 < len(path) <= _MAX_PATH_CHARS and "://" not in path[:8]]


def _commands(call: str) -> list[str]:
    if fence := _COMMAND_FENCE.search(call):
        close = call.rfind("\n" + fence[1], fence.end() - 1)
        return [call[fence.end() : close if close >= 0 else len(call)]]
    line = _COMMAND_LINE.search(call)
    if line and len(line[1]) < 3 and (close := call.rfind(line[1], line.end())) >= 0:
        if line[0].startswith("\n- "):
            return [call[line.end() :].partition("`\n")[0].removesuffix("`")]
        return [call[line.end() : close]]
    if arguments := _COMMAND_ARGUMENT.findall(call):
        return [unescape(argument) for argument in arguments]
    return [html.unescape(command) for command in _COMMAND_SUMMARY.findall(call)]
