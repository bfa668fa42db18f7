"""What a provider's error means for the next request."""

import email.utils
import re
import time
from typing import Literal

from loregraph.daemon.services.llm.providers import Provider

Kind = Literal["lasting", "passing", "format", "prompt"]
"""It holds for the run; may pass; comes of `response_format`; or is about this prompt alone."""

_SHOWN_CHARS = 200
# Most of these come with 429 or 400, as a rate limit or a bad prompt does.
_BILLING = (
    *("insufficient_quota", "credit balance", "credit_balance", "spend_limit"),
    *("usage_limit_exceeded", "API usage limits", "FAILED_PRECONDITION"),
)
_NO_MODEL = ("model_not_found", "model_decommissioned")
_FORMAT = ("response_format", "response format", "json_schema", "response_schema")
_CREDENTIAL = re.compile(r"\b(?:api|auth\w*)[ _-](?:key|header|credential)", re.IGNORECASE)


class LlmFailure(Exception):
    def __init__(self, kind: Kind, cause: str, remedy: str, wait_s: float | None = None) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.kind, self.wait_s = kind, wait_s


def invalid_reply(why: str) -> LlmFailure:
    return LlmFailure("prompt", f"its reply {why}", "A larger `model` may do better.")


def failure_of(provider: Provider, status: int, body: str, retry_after: str | None) -> LlmFailure:
    # Groq adds what the model wrote, which may speak of keys or credit.
    body = re.sub(r'"failed_generation"\s*:\s*"(?:[^"\\]|\\.)*"', "", provider.without_key(body))

    def says(codes: tuple[str, ...]) -> bool:
        return any(code in body for code in codes)

    # Gemini answers a wrong key with 400, in many wordings. They may quote a part of the key.
    if status == 401 or (status == 400 and _CREDENTIAL.search(body) and not says(_BILLING)):
        remedy = f"Check `llm.{provider.name}.api_key` or {provider.key_variable}."
        return LlmFailure("lasting", f"it refused the key (HTTP {status})", remedy)
    if status == 403:
        remedy = f"Check that the key of `llm.{provider.name}` may use this model, in this country."
        return LlmFailure("lasting", "it refused access (HTTP 403)", remedy)
    message = re.search(r'"(?:message|error)"\s*:\s*"((?:[^"\\]|\\.)*)', body)
    said = " ".join((message[1] if message else body).split())[:_SHOWN_CHARS]
    cause = f"HTTP {status}, “{''.join(filter(str.isprintable, said))}”"
    if status == 402 or says(_BILLING):
        return LlmFailure("lasting", cause, "Check the account's billing.")
    if status < 400 or status in (404, 405) or says(_NO_MODEL):
        return LlmFailure(
            "lasting", cause, f"Check `model` and `base_url` in `llm.{provider.name}`."
        )
    if status != 429 and says(_FORMAT):
        return LlmFailure("format", cause, "Try another `model`.")
    if status in (408, 409, 429, 498) or status >= 500:
        in_body = re.search(r'"retryDelay"\s*:\s*"([\d.]+)s"', body)
        wait_s = _seconds(retry_after or (in_body[1] if in_body else ""))
        return LlmFailure("passing", cause, "Try again later.", wait_s)
    return LlmFailure("prompt", cause, "Try another `model`.")


def _seconds(retry_after: str) -> float | None:
    if retry_after.strip().replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        date = email.utils.parsedate_tz(retry_after)
        return max(email.utils.mktime_tz(date) - time.time(), 0) if date else None
    except (ValueError, OverflowError):
        return None
