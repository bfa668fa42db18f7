"""Aider's chats: one markdown file at the top of a checkout, with a heading for each launch.

Aider's own lines and the user's end in two spaces, which tells them from the model's markdown.
"""

import contextlib
import hashlib
import itertools
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from loregraph.daemon.formats.chats.base import UNREAD, AgentFormat, KnownChat, ParsedChat
from loregraph.daemon.formats.chats.builder import ChatBuilder, ChatContext
from loregraph.daemon.formats.chats.records import Record, moment
from loregraph.daemon.formats.chats.stores import ChatStore
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, signature
from loregraph.events.support.limits import TRANSCRIPT_BYTES
from loregraph.events.support.paths import AIDER_HISTORY
from loregraph.projections.text.fences import in_fence

_VERSION = 1
_MOST_FILES = 200
_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *$", re.MULTILINE)
_MODEL = re.compile(r"^> (?:Main model|Models?): (\S+)", re.MULTILINE)
_THOUGHT = re.compile(r"\A<(think(?:ing-content-\w+)?)>(.*?)</\1>", re.DOTALL)
_FENCE = r"(?:`{3,}.*|</?(?:source|code|pre|codeblock|sourcecode)>)"
# The file's name stands above the fence or inside it, and may be left out for a second edit.
_REPLACEMENT = re.compile(
    rf"^(?:(?P<above>.*)\n(?={_FENCE}\n<{{5}}))?(?:{_FENCE}\n)?(?:(?P<inside>[^<\n].*)\n)?"
    r"<{5,9} (?:SEARCH|ORIGINAL|HEAD)>? *\n(?P<old>(?:(?!<{5,9} |={5,9} *$).*\n)*+)={5,9} *\n"
    rf"(?P<new>(?:(?![<>]{{5,9}} ).*\n)*+)>{{5,9}} .*(?:\n{_FENCE}$)?",
    re.MULTILINE,
)
_FENCED = re.compile(
    r"^(?:(.*)\n)?(`{3,})(\w*).*\n((?:(?!\2 *$).*\n)*+)(?:\2 *$|.*\Z)", re.MULTILINE
)
_DIFF_HEAD = re.compile(r"^--- .*\n\+\+\+ (?:b/)?(.*)\n", re.MULTILINE)
_RUN = re.compile(r"(?:/run |/test |!|/(?=git ))(.+)", re.DOTALL)
_ASKED = re.compile(r"/(?:ask|code|architect|context|help) +(?=\S)")
_CHATTER = re.compile(
    r"Tokens: |Cost: |(?:Added|Removed) .* the chat|You can use /undo|\^C|Applied edit to "
    r"|Aider v\d|(?:\w+ m|M)odels?: |Git repo: |Repo-map: |Committing "
    r"|.*\? (?:\(Y\)es/|\[[Yy]/n\])"
)
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,64}) (.*)", re.DOTALL)


class Launch(NamedTuple):
    first_line: int
    text: str


_last_read: dict[str, tuple[object, dict[str, Launch]]] = {}
"""A file is split once, not once for each of its chats."""


def launches(history: bytes) -> dict[str, Launch]:
    """By names that are made of their times. One in which nothing was asked is left out."""
    text, line = decode_text(history), 1
    found: dict[str, Launch] = {}
    starts = list(_START.finditer(text))
    line += text.count("\n", 0, starts[0].start()) if starts else 0
    for start, after in itertools.zip_longest(starts, starts[1:]):
        part = text[start.start() : after.start() if after else len(text)]
        name = re.sub("[ :]", "-", start[1])
        if "\n#### " in part:
            name += f"-{len(found)}" if name in found else ""
            found[name] = Launch(line, part.rstrip("\n"))
        line += part.count("\n")
    return found


def launches_in(file: str) -> dict[str, Launch]:
    if (mark := signature(file)) is None:
        return {}
    # A cloned repository's may lead anywhere.
    if os.path.islink(file):
        raise LoregraphError("unreadable", "It is a link, which is not followed.")
    if _last_read.get(file, (None,))[0] != mark:
        raw = read_limited(Path(file), TRANSCRIPT_BYTES, within=Path(file).parent)
        if not (found := launches(raw)) and b"\n#### " in raw:
            raise LoregraphError("unreadable", "It has no line `# aider chat started at TIME`.")
        _last_read[file] = mark, found
    return _last_read[file][1]


class _Histories(ChatStore):
    """A chat's location is the file's path, then the chat's time."""

    def __init__(self) -> None:
        self._marks: dict[str, tuple[int, ...]] = {}

    def chats(self, roots: Sequence[Path]) -> list[tuple[str, list[str]]]:
        marks: dict[str, tuple[int, ...]] = {}
        faults, found, seen = {}, [], set[str]()
        for root in roots:
            try:
                listed = launches_in(file := f"{root}/{AIDER_HISTORY}")
            except (OSError, LoregraphError) as error:
                faults[file] = error.message if isinstance(error, LoregraphError) else str(error)
                continue
            # Each worktree has a copy of what is committed.
            own = {f"{file}/{name}": one for name, one in listed.items() if one.text not in seen}
            seen.update(one.text for one in own.values())
            marks |= {location: _mark(launch) for location, launch in own.items()}
            found.append((str(root), list(own)))
        self._marks, self.faults = marks, faults
        return found

    def watched(self, roots: Sequence[Path]) -> list[str]:
        return []

    def signature(self, location: str) -> tuple[int, ...] | None:
        return self._marks.get(location)

    def time_ms(self, location: str) -> int:
        name = location.rpartition("/")[2]
        return moment(f"{name[:10]}T{name[11:19].replace('-', ':')}") or 0

    def load(self, location: str) -> bytes:
        file, _, name = location.rpartition("/")
        if (launch := launches_in(file).get(name)) is None:
            raise LoregraphError("unreadable", "It is no longer in the file.")
        return f"{launch.first_line}\n{launch.text}".encode()


def _mark(launch: Launch) -> tuple[int, ...]:
    return launch.first_line, len(launch.text), hash(launch.text)


class _Piece(NamedTuple):
    speaker: str
    """`####` for the user, `>` for Aider, and nothing for the model."""
    line: int
    lines: list[str]


def _pieces(lines: list[str], first_line: int) -> Iterator[_Piece]:
    """All of a prompt, all of an answer, or one of Aider's notices."""
    # An editor, or a hook before a commit, may have taken the spaces away.
    has_spaces = any(line.endswith("  ") and line.startswith("#### ") for line in lines)
    piece, is_open, former = _Piece(">", first_line, []), False, ""
    for number, (line, is_code) in enumerate(zip(lines, in_fence(lines), strict=True), first_line):
        mark, _, rest = line.partition(" ")
        is_closed = line.endswith("  ") if has_spaces else not is_code
        # Only the last line of a long notice has the spaces, and a blank one precedes an answer.
        is_notice = mark == ">" and (is_closed or (has_spaces and bool(piece.speaker and former)))
        speaker = mark if is_notice or (mark == "####" and is_closed) else ""
        if is_open:
            piece.lines.append(line)
        elif speaker or line or not piece.speaker:
            if speaker != piece.speaker or is_notice or (speaker and not former):
                yield piece
                piece = _Piece(speaker, number, [])
            piece.lines.append(rest.removesuffix("  ") if speaker else line)
        is_open, former = (is_open or is_notice) and has_spaces and not is_closed, line
    yield piece


class _Parser(ChatBuilder):
    def read(self, pieces: list[_Piece]) -> None:
        """Each prompt or answer is read with the notices after it. The first ones are a banner."""
        starts = [number for number, piece in enumerate(pieces) if piece.speaker != ">"]
        asked = ""
        for start, end in itertools.pairwise([*starts, len(pieces)]):
            piece, notices = pieces[start], pieces[start + 1 : end]
            self.context.line, text = piece.line, "\n".join(piece.lines).strip("\n")
            count, has_edited = len(self.turns), False
            if not piece.speaker:
                has_edited = self._read_answer(text, [_text(notice) for notice in notices])
            elif run := _RUN.match(text):
                self.call("", "shell", {"command": run[1]}, "user")
            # What follows `/ask` is written again as a prompt of its own.
            elif text.strip() not in ("<blank>", asked):
                self.prompt(_ASKED.sub("", text) if _ASKED.match(text) else text)
            asked = text[mode.end() :] if (mode := _ASKED.match(text)) else ""
            for turn in self.turns[count:]:
                turn.last_line = piece.line + text.count("\n")
            self._read_notices(notices, has_edited=has_edited)

    def _read_answer(self, text: str, notices: list[str]) -> bool:
        if thought := _THOUGHT.match(text):
            self.say("agent", "thinking", thought[2])
            text = text[thought.end() :]
        applied = [n.partition(" to ")[2] for n in notices if n.startswith("Applied edit to ")]
        del applied[_MOST_FILES:]
        errors = "\n".join(notices)
        # Aider names no file as changed if one edit of several failed, but quotes that one.
        is_partial = "applied successfully" in errors
        edits: list[Record] = []

        def take_replacement(found: re.Match[str]) -> str:
            named = [_file_name(found[key] or "") for key in ("inside", "above")]
            known = (path for path in applied for name in named if _is_named(path, name))
            former = edits[-1]["path"] if edits else "".join(applied[:1])
            path = next(known, "") or next((n for n in named if n and " " not in n), former)
            edits.append({"path": path, "old_string": found["old"], "new_string": found["new"]})
            return "" if any(_is_named(path, name) for name in named) else found["above"] or ""

        def take_file(found: re.Match[str]) -> str:
            above, (_, *diffs) = _file_name(found[1] or ""), _DIFF_HEAD.split(found[4])
            if found[3] == "diff" and diffs and applied:
                pairs = zip(diffs[::2], diffs[1::2], strict=True)
                edits.extend({"path": path, "unified_diff": diff} for path, diff in pairs)
                return found[1] or ""
            if path := next((path for path in applied if _is_named(path, above)), ""):
                edits.append({"path": path, "content": found[4]})
                return ""
            return found[0]

        if applied or "SEARCH" in errors:
            text = _REPLACEMENT.sub(take_replacement, text)
            text = text if edits else _FENCED.sub(take_file, text)
        self.say("agent", "prose", re.sub("\n{3,}", "\n\n", text) if edits else text)
        edits += [{"path": path} for path in applied if all(e["path"] != path for e in edits)]
        for edit in edits:
            is_done = is_partial and f"SEARCH\n{edit.get('old_string')}=====" not in errors
            self.call("", "edit", edit)
            self.answer("", "", failed=not (is_done or edit["path"] in applied))
        return bool(applied)

    def _read_notices(self, notices: list[_Piece], *, has_edited: bool) -> None:
        output: list[_Piece] = []
        for notice, after in itertools.zip_longest(notices, notices[1:]):
            text, has_run = _text(notice), False
            commit = _COMMIT.match(text) if has_edited else None
            if commit or (has_run := text.startswith("Running ")):
                self._tell(output)
                self.context.line = notice.line
            if commit:
                # As git would have shown it, which is how a chat is known to have made a commit.
                self.call("", "shell", {"command": ["git", "commit", "-m", commit[2]]})
                self.answer("", f"[aider {commit[1]}] {commit[2]}")
            elif has_run:
                self.call("", "shell", {"command": text.removeprefix("Running ")})
            # A question is preceded by what it is about.
            elif not (_CHATTER.match(text) or (after and _text(after).startswith("Run shell"))):
                output.append(notice)
            # One that is made before the edits holds the user's own changes.
            has_edited = has_edited and not text.startswith("Committing ")
            has_edited |= text.startswith("Applied edit to ")
        self._tell(output)

    def _tell(self, output: list[_Piece]) -> None:
        count = len(self.turns)
        if output:
            self.context.line = output[-1].line + len(output[-1].lines) - 1
        self.answer("", "\n".join(map(_text, output)))
        for turn in self.turns[count:]:
            turn.first_line = output[0].line
        output.clear()


def _text(piece: _Piece) -> str:
    return "\n".join(piece.lines).rstrip()


def _file_name(line: str) -> str:
    return line.strip().lstrip("#").strip(" *`:")


def _is_named(path: str, name: str) -> bool:
    return bool(name) and f"/{path}".endswith(f"/{name}")


def parse(raw: bytes, known: KnownChat = UNREAD) -> ParsedChat:
    first_line, _, text = decode_text(raw).partition("\n")
    if not (first_line.isdecimal() and (start := _START.match(text))):
        raise LoregraphError("unreadable", "It is no chat of Aider's.")
    model = _MODEL.search(text.partition("\n#### ")[0])
    context = ChatContext(model=model and model[1], cwd=known.cwd)
    with contextlib.suppress(ValueError, OverflowError):
        # It is the time of day where Aider ran, which is most likely here.
        context.time_ms = int(datetime.fromisoformat(start[1]).timestamp() * 1000)
    parser = _Parser(known, context)
    parser.read(list(_pieces(text.split("\n")[1:], int(first_line) + 1)))
    # Two people may begin in the same second.
    opening = text.partition("\n#### ")[2].partition("\n")[0].strip()
    context.session = f"aider-{known.file_name}-{zlib.crc32(opening.encode()):08x}"
    is_chat = any(turn.event.role == "agent" or turn.event.commands for turn in parser.turns)
    parser.turns = parser.turns if is_chat or context.first_words else []
    return parser.finish(hashlib.sha256(b"%d\n%b" % (_VERSION, raw)).hexdigest()[:32])


FORMAT = AgentFormat("Aider", _Histories, parse)
