"""Cuts a turn into blocks of verbatim lines, and bounds their size."""

import re

from loregraph.daemon.formats.chats import tools
from loregraph.daemon.formats.chats.builder import MAX_OUTPUT_CHARS, MAX_TURN_CHARS, head_and_tail
from loregraph.daemon.formats.chats.specstory import calls
from loregraph.daemon.formats.chats.specstory.boundaries import Region
from loregraph.events.types.observed import Block, BlockKind

_BLANK_LINES = re.compile(r"(?:[ \t]*+\n)*+")
_OPENING_MARKUP = re.compile(
    r"(?:(?:<tool-use[^>\n]*+>|<think>|<details>|<summary>Thought Process</summary>|[ \t])*+\n)*+"
)
_CLOSING_MARKUP = re.compile(r"(?:</(?:details|think|tool-use)>|[ \t])*+(?:---)?")
_OUTPUT_MARKUP = re.compile(r"(?:(?:\*\*)?(?:Result|Output):(?:\*\*)?\n++)?(?:(```++)\w*+\n)?")
_FENCE_LINE = re.compile(r"\n```++(?=\n\n)")
# In early Cursor chats, a command and its output are two fences with no markup.
_FENCED = r"((?:(?!```)[^\n]*+\n)*+)```"
_BARE_COMMAND = re.compile(
    rf"^(```bash\n{_FENCED})\n\n```\n{_FENCED}(?=\n\n---$|\s*+\Z)", re.MULTILINE
)


def trim_end(text: str, start: int, end: int, markup: re.Pattern[str]) -> int:
    """Return the end of the last line of `text[start:end]` that is more than `markup`."""
    while end > start:
        line = max(text.rfind("\n", start, end) + 1, start)
        if line < end and not markup.fullmatch(text, line, end):
            return end
        end = line - 1
    return start


class TurnBlocks:
    """Collects the blocks of the turn whose first line holds `start`. Add them in order."""

    def __init__(self, text: str, start: int) -> None:
        self._text = text
        self._counted_to = start
        self._offset = 0
        self._room = MAX_TURN_CHARS
        self.blocks: list[Block] = []
        self.touched = tools.Touched()

    def add(self, kind: BlockKind, start: int, end: int) -> None:
        if start >= end:
            return
        start = _skip(_BLANK_LINES, self._text, start, end)
        end = trim_end(self._text, start, end, _CLOSING_MARKUP)
        room = MAX_OUTPUT_CHARS if kind == "output" else self._room
        if start >= end or room <= 0:
            return
        if kind != "output":
            self._room -= end - start
        for first, last in head_and_tail(self._text, start, end, room):
            self._offset += self._text.count("\n", self._counted_to, first)
            self._counted_to = first
            self.blocks.append(Block(kind, self._offset, self._text[first:last]))

    def add_answer(self, start: int, end: int, regions: list[Region]) -> None:
        """Add what an agent wrote: prose, with reasoning and tool calls in between."""
        regions = [region for region in regions if start <= region.start < end]
        for index, region in enumerate(regions):
            self._add_prose(start, region.start)
            start = min(region.end, end)
            if region.kind == "think":
                self.add("thinking", _skip(_OPENING_MARKUP, self._text, region.start, start), start)
                continue
            if region.kind == "bare_tool":
                limit = regions[index + 1].start if index + 1 < len(regions) else end
                start = self._bare_tool_end(region, limit)
            self._add_tool(region.start, start)
        self._add_prose(start, end)

    def _add_prose(self, start: int, end: int) -> None:
        has_command = self._text.find("```bash\n", start, end) >= 0
        for run in _BARE_COMMAND.finditer(self._text, start, end) if has_command else ():
            # Not an example in the middle of an answer.
            if self._text[start : run.start()].strip()[-4:] in ("", "---", "\n---"):
                self._add_words(start, run.start())
                self.add("call", *run.span(1))
                self.add("output", *run.span(3))
                self.touched.commands.append(tools.cut_command(run[2].strip()))
                start = run.end()
        self._add_words(start, end)

    def _add_words(self, start: int, end: int) -> None:
        if start < end:
            self.add("prose", start, end)
            calls.note_mentions(self.touched, self._text[start : min(end, start + MAX_TURN_CHARS)])

    def _bare_tool_end(self, region: Region, limit: int) -> int:
        """With no closing tag, a call runs to its last fence; what follows is prose again."""
        text = self._text
        if text.startswith("[", region.start):
            has_more = text.startswith(("\nInput", "\n```", "\n{"), region.end)
            if not has_more:
                return min(region.end, limit)
        last = text.rfind("\n```", region.end, limit)
        fence = _FENCE_LINE.match(text, last, limit) if last >= 0 else None
        if fence is None or text.startswith("\n\n**Result:", fence.end(), limit):
            return limit
        return fence.end()

    def _add_tool(self, start: int, end: int) -> None:
        text = self._text
        action = tools.action_of(text[start : min(end, start + 300)])
        end = trim_end(text, start, end, _CLOSING_MARKUP)
        split = calls.output_start(text, start, end, action)
        call = text[start : min(split, start + MAX_TURN_CHARS)]
        calls.note_call(self.touched, action, call, text[split : min(end, split + 1200)])
        self.add("call", _skip(_OPENING_MARKUP, text, start, split), split)
        markup = _OUTPUT_MARKUP.match(text, split, end)
        assert markup is not None
        if markup[1] and text.endswith("\n" + markup[1], split, end):
            end -= len(markup[1]) + 1
        self.add("output", markup.end(), end)


def _skip(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    found = pattern.match(text, start, end)
    return found.end() if found else start
