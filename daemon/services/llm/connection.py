"""One provider for the length of one run: what it is sent, its replies, and when to give up."""

import itertools
import json
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pydantic
from pydantic import AliasPath, Field

from loregraph.daemon.services.llm.failures import LlmFailure, invalid_reply
from loregraph.daemon.services.llm.providers import Format, Provider
from loregraph.daemon.settings import LlmSettings

T = TypeVar("T")
Reply = TypeVar("Reply", bound=pydantic.BaseModel)

_RETRIES = 2
_FIRST_WAIT_S = 0.25
_LONGEST_WAIT_S = 30
_POLL_S = 0.05
_MOST_MISSES = 3
_MOST_STARTS = 50
_LOOSER: dict[Format, Format] = {"json_schema": "json_object", "json_object": "text"}


class _Completion(pydantic.BaseModel, defer_build=True):
    message: dict[str, Any] = Field(validation_alias=AliasPath("choices", 0, "message"))
    said: str | None = Field(None, validation_alias=AliasPath("choices", 0, "message", "content"))
    ending: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    tokens: int = Field(0, ge=0, validation_alias=AliasPath("usage", "total_tokens"))


class _Vector(pydantic.BaseModel, defer_build=True):
    index: int = 0
    embedding: list[pydantic.FiniteFloat] = Field(min_length=1)


class _Embeddings(pydantic.BaseModel, defer_build=True):
    data: list[_Vector]


class LlmConnection:
    """Its requests return None when they have failed for good."""

    def __init__(
        self, provider: Provider, settings: LlmSettings, check_cancelled: Callable[[], None]
    ) -> None:
        self.provider = provider
        self.is_given_up = False
        self.trouble = ""
        """Why it last failed."""
        self._settings, self._check_cancelled = settings, check_cancelled
        self._format = provider.format
        self._misses = 0
        remedy = f"Set `llm.{provider.name}.api_key`, or {provider.key_variable}."
        if not provider.key and provider.name != "custom":
            self._note(LlmFailure("lasting", "it has no key", remedy))
        elif not (provider.key.isascii() and provider.key.isprintable()):
            self._note(LlmFailure("lasting", "its key has characters that no key has", remedy))

    def chat(
        self, system: str, user: str, shape: type[Reply], spend: Callable[[int], int]
    ) -> tuple[Reply, int] | None:
        """The reply and its cost. `spend` is told each reply's tokens, and returns its cost."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body: dict[str, Any] = {"model": self.provider.model, "messages": messages}
        body[self.provider.limit_field] = self._settings.max_reply_tokens

        def attempt(asked: Format) -> tuple[Reply, int]:
            completion = self._post(body | _response_format(asked, shape), _Completion)
            tokens = spend(completion.tokens)
            if reply := _reply_in(self.provider.without_key(completion.said or ""), shape):
                return reply, tokens
            if completion.ending == "length":
                raise invalid_reply("was cut off at `llm.max_reply_tokens`, or by a small context")
            raise invalid_reply("was not the JSON that was asked for")

        return self._with_retries(attempt)

    def embed(self, texts: list[str], earlier: list[list[float]]) -> list[list[float]] | None:
        """A vector for each text, as long as the `earlier` ones."""
        body = {"model": self.provider.embedding_model, "input": texts, "encoding_format": "float"}

        def attempt(_: Format) -> list[list[float]]:
            items = sorted(self._post(body, _Embeddings).data, key=lambda item: item.index)
            vectors = [item.embedding for item in items]
            if len(vectors) != len(texts) or len(set(map(len, earlier[:1] + vectors))) != 1:
                raise invalid_reply("did not have one vector of the same length for each text")
            return vectors

        return self._with_retries(attempt)

    def _post(self, body: dict[str, Any], shape: type[Reply]) -> Reply:
        # Imported here because the client is slow to load, and a reused reply does not need it.
        from loregraph.daemon.services.llm.transport import post

        received = post(self.provider, body, self._settings.timeout_seconds, self._check_cancelled)
        try:
            return shape.model_validate_json(received)
        except pydantic.ValidationError:
            raise invalid_reply("was cut off, or is not in OpenAI's format") from None

    def _with_retries(self, attempt: Callable[[Format], T]) -> T | None:
        retries = 0
        while not self.is_given_up:
            try:
                result = attempt(asked := self._format)
            except LlmFailure as failure:
                wait_s = _FIRST_WAIT_S * 2**retries if failure.wait_s is None else failure.wait_s
                if failure.kind == "format" and asked in _LOOSER:
                    self._format = _LOOSER[asked]
                elif failure.kind == "passing" and retries < _RETRIES and wait_s <= _LONGEST_WAIT_S:
                    retries += 1
                    self._wait(wait_s)
                else:
                    self._note(failure)
                    break
            else:
                self._misses = 0
                return result
        return None

    def _note(self, failure: LlmFailure) -> None:
        self._misses += 1
        self.trouble = f"The LLM provider {self.provider.name} failed: {failure}"
        # Asking again before the time that it named would only prolong a rate limit.
        if failure.kind == "lasting" or failure.wait_s or self._misses >= _MOST_MISSES:
            self.is_given_up = True

    def _wait(self, span_s: float) -> None:
        until = time.monotonic() + span_s
        while (left_s := until - time.monotonic()) > 0:
            self._check_cancelled()
            time.sleep(min(left_s, _POLL_S))


def _response_format(asked: Format, shape: type[pydantic.BaseModel]) -> dict[str, Any]:
    wanted: dict[str, Any] = {"type": asked}
    if asked == "json_schema":
        wanted[asked] = {"name": "reply", "schema": shape.model_json_schema()}
    return {} if asked == "text" else {"response_format": wanted}


def _reply_in(text: str, shape: type[Reply]) -> Reply | None:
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
