"""Where the log holds the reply to each prompt."""

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.types.runs import LlmReplied


class LlmReplies(msgspec.Struct):
    positions: dict[str, int] = {}
    """By the prompt's hash."""

    def fold_reply(self, event: LlmReplied, record: Record) -> None:
        self.positions[event.prompt_hash] = record.position
