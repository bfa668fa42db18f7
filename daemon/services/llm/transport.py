"""One request to one provider, which ends at its deadline or as soon as the run is cancelled."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import openai
from openai.resources.chat import AsyncCompletions
from openai.resources.embeddings import AsyncEmbeddings

from loregraph.daemon.services.llm.failures import LlmFailure, failure_of, invalid_reply
from loregraph.daemon.services.llm.providers import Provider
from loregraph.events.support.limits import MB
from loregraph.projections.text.words import word_list

_POLL_S = 0.05
_MOST_REPLY_BYTES = 16 * MB
_HEADERS = word_list(
    "host accept accept-encoding content-length content-type user-agent x-stainless-raw-response"
)

# At OPENAI_LOG=debug they would write prompts into the daemon's log.
for _name in ("openai", "httpx", "httpx2", "httpcore", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.WARNING)


def post(
    provider: Provider, body: dict[str, Any], timeout_s: float, check_cancelled: Callable[[], None]
) -> bytes:
    async def watched() -> bytes:
        request = asyncio.ensure_future(_post(provider, body))
        try:
            # The client's own time-out starts again with each byte, so a trickle outlasts it.
            async with asyncio.timeout(timeout_s):
                while not request.done():
                    check_cancelled()
                    await asyncio.wait([request], timeout=_POLL_S)
            return request.result()
        finally:
            request.cancel()

    try:
        return asyncio.run(watched())
    except TimeoutError:
        remedy = "Raise `llm.timeout_seconds` if it is only slow."
        raise LlmFailure("prompt", f"it did not answer within {timeout_s:g} s", remedy) from None


async def _post(provider: Provider, body: dict[str, Any]) -> bytes:
    async def only_our_headers(request: Any) -> None:
        # The client adds headers from OPENAI_* variables, which are not this provider's to see.
        for name in [name for name in request.headers if name.lower() not in _HEADERS]:
            del request.headers[name]
        request.headers["host"] = request.url.netloc.decode()
        if provider.key:
            request.headers["authorization"] = f"Bearer {provider.key}"

    try:
        http = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            # A proxy that the environment names could read what is not encrypted.
            trust_env=provider.base_url.lower().startswith("https:"),
            event_hooks={"request": [only_our_headers]},
        )
        async with openai.AsyncOpenAI(
            api_key="unused",
            base_url=provider.base_url,
            max_retries=0,
            timeout=None,
            http_client=http,
        ) as client:
            api: Any = (AsyncCompletions if "messages" in body else AsyncEmbeddings)(client)
            async with api.with_streaming_response.create(**body) as response:
                received = bytearray()
                async for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > _MOST_REPLY_BYTES:
                        raise invalid_reply(f"was over {_MOST_REPLY_BYTES // MB} MB")
                return bytes(received)
    except openai.APIStatusError as error:
        answer = error.response
        retry_after = answer.headers.get("retry-after")
        raise failure_of(provider, answer.status_code, answer.text, retry_after) from None
    except LlmFailure:
        raise
    except Exception as error:
        # A body that breaks off raises the HTTP library's own errors, whose text may hold headers.
        cause = f"the connection failed ({type(error.__cause__ or error).__name__})"
        raise LlmFailure("passing", cause, f"Check that {provider.base_url} is up.") from None
