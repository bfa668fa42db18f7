"""Reduces a chat's turns to what lessons are made of: words, edits and runs."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from loregraph.daemon.analysers.lessons import runs
from loregraph.daemon.analysers.lessons.lesson import code_among
from loregraph.daemon.formats.chats.tools import action_of
from loregraph.events.types.lessons import Cited
from loregraph.events.types.observed import Block, TurnSeen

_PROSE_CHARS, _CALL_CHARS = 12_000, 4000
_MOST_CITED_LINES = 200
_INTERRUPTIONS = ("[Request interrupted", "<turn_aborted")
_BROKEN_OFF = "API Error: "

_NOT_SAID = re.compile(
    r"\s*(?:\[Request interrupted|<(?:command-|local-command|task-notification|environment_context"
    r"|turn_aborted|user_instructions|bash-|subagent)|This session is being continued|Caveat: The"
    r"|(?:\[Image[^\]\n]*\]\s*)+$|# AGENTS\.md|Base directory for this skill:)"
)
_INJECTED = re.compile(
    r"<(system-reminder|ide_\w+|additional_data|attached_files)>.*?(?:</\1>|\Z)|</?user_query>",
    re.S,
)
_OUR_TEXT = re.compile(
    r"^(?:[^\n]{0,80}hook[^\n]{0,40}: |[\s>]*)(?:loregraph:|\[loregraph\])", re.M
)
_OUR_COMMAND = re.compile(
    r"(?:^|[|;&$%\]] *|\b(?:run|uvx|-m) )(?:\S{0,200}/)?loregraph +[a-z-]", re.M
)
_BARE_EDIT = re.compile(r"\s*```text\nThe file ([^\n]{1,500}?) has been updated")
_BARE_RUN = re.compile(
    r"\s*([^\n]{0,200}[^\n.:])\n\n```bash\n((?:(?!```)[^\n]*\n)++)```\n\n```text\n(.*)", re.S
)
_OUR_TOOL = re.compile(r"(?:mcp[\w.-]{0,12}|Tool use: \*\*|Tool:\W{1,4})loregraph", re.I)


class Where(msgspec.Struct, frozen=True):
    index: int
    """Of the turn in its transcript."""
    cited: Cited
    is_timed: bool


class Said(msgspec.Struct, frozen=True, eq=False):
    """It equals only itself, as one turn may stand twice in a chat."""

    where: Where
    text: str
    by_person: bool = False


class FileEdit(msgspec.Struct, frozen=True):
    where: Where
    paths: tuple[str, ...]
    call: str = ""
    """The start of the tool's call, or the shell's command that changed something."""

    @property
    def changes_code(self) -> bool:
        return not self.paths or bool(code_among(self.paths))


class Ran(msgspec.Struct, frozen=True):
    where: Where
    run: runs.CommandRun


class Consulted(msgspec.Struct, frozen=True):
    """The agent asked loregraph."""

    where: Where


class Interrupted(msgspec.Struct, frozen=True):
    where: Where


Step = Said | FileEdit | Ran | Consulted | Interrupted


def steps_of(turns: Iterable[tuple[str, TurnSeen]], start: int) -> Iterator[Step]:
    waiting: tuple[Where, str, str] | None = None
    for index, (turn_id, turn) in enumerate(turns, start):
        if turn.role == "user" and not turn.sidechain and (said := _message(index, turn_id, turn)):
            waiting = None
            yield said
            continue
        unplaced = list(turn.written)
        for block in turn.blocks:
            if block.kind == "output" and not waiting and turn.role != "user":
                continue
            where = _where(index, turn_id, turn, block)
            # In some formats a call's output is a turn of its own.
            if block.kind == "output" and waiting:
                yield Ran(where, runs.read_run(waiting[1], waiting[2], block.text))
                waiting = None
            elif block.kind == "call":
                if waiting:
                    yield Ran(waiting[0], runs.read_run(waiting[1], waiting[2], ""))
                command, waiting = _command(turn, block.text), None
                if _is_ours(block.text[:200], command):
                    yield Consulted(where)
                elif paths := _written(turn, block.text):
                    unplaced = [path for path in unplaced if path not in paths]
                    yield FileEdit(where, paths, block.text[:_CALL_CHARS])
                elif command:
                    if runs.changes_things(command):
                        yield FileEdit(where, (), command[:_CALL_CHARS])
                    waiting = (where, command, block.text[:300])
            elif turn.role == "user" and block.text.startswith(_INTERRUPTIONS):
                yield Interrupted(where)
            elif block.kind == "prose" and turn.role == "agent" and not turn.sidechain:
                if waiting:
                    yield Ran(waiting[0], runs.read_run(waiting[1], waiting[2], ""))
                    waiting = None
                yield from _read_prose(where, _without_ours(block.text[:_PROSE_CHARS]))
        if unplaced and turn.blocks:
            yield FileEdit(_where(index, turn_id, turn, turn.blocks[0]), tuple(unplaced))


def _read_prose(where: Where, text: str) -> Iterator[Step]:
    """SpecStory at times saves a call and its result with nothing to mark them as such."""
    if edit := _BARE_EDIT.match(text):
        yield FileEdit(where, (edit[1],))
    elif text.startswith(_BROKEN_OFF):
        yield Interrupted(where)
    elif not (call := _BARE_RUN.match(text)):
        yield Said(where, text)
    elif _OUR_COMMAND.search(call[2]):
        yield Consulted(where)
    else:
        if runs.changes_things(call[2]):
            yield FileEdit(where, (), call[2][:_CALL_CHARS])
        yield Ran(where, runs.read_run(call[2], call[1], call[3]))


def _is_ours(call: str, command: str) -> bool:
    is_tool = "loregraph" in call.lower() and _OUR_TOOL.search(call)
    return bool(is_tool or ("loregraph" in command and _OUR_COMMAND.search(command)))


def _where(index: int, turn_id: str, turn: TurnSeen, block: Block) -> Where:
    last = block.offset + min(block.text.count("\n"), _MOST_CITED_LINES - 1)
    return Where(index, Cited(turn_id, block.offset, last), turn.time_ms is not None)


def _message(index: int, turn_id: str, turn: TurnSeen) -> Said | None:
    blocks = [block for block in turn.blocks if block.kind == "prose"]
    text = _INJECTED.sub("", "\n".join(block.text for block in blocks))
    if ours := _OUR_COMMAND.search(text) if "loregraph " in text else None:
        text = text[: ours.start()]
    text = _without_ours(text)
    if not text.strip() or _NOT_SAID.match(text[:2000]):
        return None
    return Said(_where(index, turn_id, turn, blocks[0]), text, by_person=True)


def _without_ours(text: str) -> str:
    """Nothing marks where a quoted answer ends, so all that follows it goes."""
    ours = _OUR_TEXT.search(text) if "loregraph" in text else None
    return text[: ours.start()] if ours else text


def _command(turn: TurnSeen, call: str) -> str:
    if not turn.commands:
        return ""
    if len(turn.commands) == 1 and action_of(call[:300]) == "shell":
        return turn.commands[0]
    # A call may spell its command as JSON or HTML, so only its plain beginning is looked for.
    named = [c for c in turn.commands if re.split(r'["\n\\<>&]', c[:200])[0] in call]
    is_other = action_of(call[:300]) in ("read", "write")
    return "" if is_other else max(named, key=lambda c: (c in call, len(c)), default="")


def _written(turn: TurnSeen, call: str) -> tuple[str, ...]:
    if not turn.written or (action := action_of(call[:300])) == "read":
        return ()
    if action == "shell" and "*** Begin Patch" not in call:
        return ()
    named = tuple(path for path in turn.written if re.split(r"[/\\]", path)[-1] in call)
    return named or (turn.written if action == "write" and len(turn.written) == 1 else ())
