"""Where the log holds the reply to each prompt."""

import msgspec

from loregraph.events.types.llm import LlmReplied


class Replies(msgspec.Struct):
    positions: dict[str, int] = {}
    """By the prompt's hash."""

    def fold(self, event: LlmReplied, position: int) -> None:
        self.positions[event.prompt_hash] = position
