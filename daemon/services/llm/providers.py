"""The providers, each at its OpenAI-compatible endpoint."""

import os
from typing import Literal

import msgspec

from loregraph.daemon.settings import LlmSettings, ProviderSettings

Format = Literal["json_schema", "json_object", "text"]


class Provider(msgspec.Struct, frozen=True):
    name: str
    base_url: str
    model: str
    format: Format = "json_schema"
    """The strictest that is worth asking it for."""
    limit_field: str = "max_tokens"
    embedding_model: str | None = None
    key: str = ""

    def __repr__(self) -> str:
        return f"Provider({self.name})"

    @property
    def key_variable(self) -> str:
        return "LOREGRAPH_LLM_API_KEY" if self.name == "custom" else f"{self.name.upper()}_API_KEY"

    def without_key(self, text: str) -> str:
        # A shorter one is a local server's placeholder, and may be a common word.
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


_GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai/"
_NEWER = "max_completion_tokens"
_KNOWN = (
    Provider("groq", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b", limit_field=_NEWER),
    Provider("gemini", _GEMINI, "gemini-flash-latest"),
    Provider("custom", "", "default"),
    Provider("anthropic", "https://api.anthropic.com/v1/", "claude-haiku-4-5", format="text"),
    Provider("openai", "https://api.openai.com/v1", "gpt-5.4-mini", limit_field=_NEWER),
)


def chain_of(settings: LlmSettings) -> list[Provider]:
    """Those that the settings list or, with no list, those that they have a table for."""
    known = {provider.name: provider for provider in _KNOWN}
    names = settings.providers
    if names is None:
        names = tuple(name for name in known if getattr(settings, name) is not None)
    return [
        _configured(known[name], getattr(settings, name) or ProviderSettings())
        for name in dict.fromkeys(names)
    ]


def _configured(provider: Provider, given: ProviderSettings) -> Provider:
    return msgspec.structs.replace(
        provider,
        base_url=given.base_url or provider.base_url,
        model=given.model or provider.model,
        embedding_model=given.embedding_model,
        key=(given.api_key or os.environ.get(provider.key_variable, "")).strip(),
    )
