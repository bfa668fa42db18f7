"""One request to one provider, which ends at its deadline or as soon as the run is cancelled."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import httpx2

from loregraph import __version__
from loregraph.daemon.services.llm.failures import LlmFailure, failure_of, invalid_reply
from loregraph.daemon.services.llm.providers import Provider
from loregraph.events.support.limits import MB

_POLL_S = 0.05
_MOST_REPLY_BYTES = 16 * MB

# They would write each address, which may hold a login, into the daemon's log.
for _name in ("httpx2", "httpcore2"):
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
    headers = {"accept": "application/json", "user-agent": f"loregraph/{__version__}"}
    if provider.key:
        headers["authorization"] = f"Bearer {provider.key}"
    path = "chat/completions" if "messages" in body else "embeddings"
    # A proxy that the environment names could read what is not encrypted.
    is_encrypted = provider.base_url.lower().startswith("https:")
    received = bytearray()
    try:
        async with (
            httpx2.AsyncClient(
                base_url=provider.base_url, timeout=None, trust_env=is_encrypted
            ) as client,
            client.stream("POST", path, json=body, headers=headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > _MOST_REPLY_BYTES:
                    raise invalid_reply(f"was over {_MOST_REPLY_BYTES // MB} MB")
    except LlmFailure:
        raise
    except Exception as error:
        # The text of the HTTP library's errors may hold headers.
        cause = f"the connection failed ({type(error).__name__})"
        raise LlmFailure("passing", cause, f"Check that {provider.base_url} is up.") from None
    if not response.is_success:
        said, retry_after = received.decode(errors="replace"), response.headers.get("retry-after")
        raise failure_of(provider, response.status_code, said, retry_after)
    return bytes(received)
