"""One provider for the length of one run: its retries, and when to give up on it."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from loregraph.daemon.services.llm.failures import Failure
from loregraph.daemon.services.llm.providers import Format, Provider

T = TypeVar("T")

_RETRIES = 2
_FIRST_WAIT_S = 0.25
_LONGEST_WAIT_S = 30
_POLL_S = 0.05
_MOST_MISSES = 3
_LOOSER: dict[Format, Format] = {"json_schema": "json_object", "json_object": "text"}


class Link:
    def __init__(
        self, provider: Provider, timeout_s: float, check_cancelled: Callable[[], None]
    ) -> None:
        self.provider = provider
        self.is_given_up = False
        self.trouble = ""
        """Why it last failed."""
        self._timeout_s, self._check_cancelled = timeout_s, check_cancelled
        self._format = provider.format
        self._misses = 0
        remedy = f"Set `llm.{provider.name}.api_key`, or {provider.key_variable} for the daemon."
        if not provider.key and provider.name != "custom":
            self._note(Failure("lasting", "it has no key", remedy))
        elif not (provider.key.isascii() and provider.key.isprintable()):
            self._note(Failure("lasting", "its key has characters that no key has", remedy))

    def request(
        self, body: Callable[[Format], dict[str, Any]], read: Callable[[bytes], T]
    ) -> T | None:
        # Imported here because the client is slow to load, and a reused reply does not need it.
        from loregraph.daemon.services.llm.transport import post

        retries = 0
        while not self.is_given_up:
            asked = self._format
            try:
                result = read(
                    post(self.provider, body(asked), self._timeout_s, self._check_cancelled)
                )
            except Failure as failure:
                wait_s = _FIRST_WAIT_S * 2**retries if failure.wait_s is None else failure.wait_s
                if failure.kind == "format" and asked in _LOOSER:
                    self._format = _LOOSER[asked]
                elif failure.kind == "passing" and retries < _RETRIES and wait_s <= _LONGEST_WAIT_S:
                    retries += 1
                    self._wait(wait_s)
                else:
                    self._note(failure)
                    return None
            else:
                self._misses = 0
                return result
        return None

    def _note(self, failure: Failure) -> None:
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
