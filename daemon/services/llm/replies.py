"""Reads what a server sent, and the JSON in what its model said."""

import itertools
import json
import re
from typing import TypeVar

import pydantic

from loregraph.daemon.services.llm.failures import invalid_reply

Reply = TypeVar("Reply", bound=pydantic.BaseModel)

_MOST_STARTS = 50


class _Usage(pydantic.BaseModel):
    total_tokens: pydantic.NonNegativeInt = 0


class _Message(pydantic.BaseModel):
    content: str | None = None


class _Choice(pydantic.BaseModel):
    message: _Message
    finish_reason: str | None = None


class Completion(pydantic.BaseModel):
    choices: list[_Choice] = pydantic.Field(min_length=1)
    usage: _Usage | None = None


class _Vector(pydantic.BaseModel):
    index: int = 0
    embedding: list[pydantic.FiniteFloat] = pydantic.Field(min_length=1)


class Embeddings(pydantic.BaseModel):
    data: list[_Vector]


def envelope(received: bytes, shape: type[Reply]) -> Reply:
    try:
        return shape.model_validate_json(received)
    except pydantic.ValidationError:
        raise invalid_reply("was cut off, or is not in OpenAI's format") from None


def reply_in(text: str, shape: type[Reply]) -> Reply | None:
    """The first object of that shape, whatever fence, thinking or chatter is around it."""
    if "</think>" in text and not text.lstrip().startswith("{"):
        text = text.partition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    for start in itertools.islice(re.finditer(r'\{\s*"', text), _MOST_STARTS):
        try:
            value = decoder.raw_decode(text, start.start())[0]
            # Through JSON again, which refuses the half characters that the log cannot hold.
            reply = shape.model_validate_json(json.dumps(value))
        except (ValueError, RecursionError):
            continue
        # A part of a cut-off reply would pass for a shape whose fields all have defaults.
        if reply.model_fields_set:
            return reply
    return None
