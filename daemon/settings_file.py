"""Validates settings files."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from loregraph.events.replies import Problem
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, encoding_fault, read_limited
from loregraph.events.support.toml import parse_toml
from loregraph.events.support.values import as_number

_VERSION = 1
_MOST_BAD_LINES = 20
_AT_LINE = re.compile(r"\(at line (\d+),")
_KEY = re.compile(r"\s*[\w.-]+\s*=")
_NOT_TOML = "not_toml_at_line"


class SettingsFile(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True):
    version: int = pydantic.Field(_VERSION, ge=_VERSION, le=_VERSION)


def _any_case(value: object) -> object:
    if isinstance(value, list):
        return list(map(_any_case, value))
    return value.strip().lower() if isinstance(value, str) else value


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


class _Table(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _any_spelling(cls, table: object) -> object:
        return _plain_keys(table) if isinstance(table, dict) else table


class ProviderTable(_Table):
    base_url: str | None = None
    model: str | None = pydantic.Field(None, min_length=1)
    embedding_model: str | None = pydantic.Field(None, min_length=1)
    api_key: str | None = None

    @pydantic.field_validator("base_url")
    @classmethod
    def _is_plain_url(cls, text: str) -> str:
        url = pydantic.AnyHttpUrl(text)
        if url.username or url.password or url.query:
            raise ValueError("a URL may have no login or query: a key goes in `api_key`")
        return str(url)


class LlmTable(_Table):
    providers: list[Literal["groq", "gemini", "custom", "anthropic", "openai"]] | None = None
    allow_private: bool | None = None
    timeout_seconds: float | None = pydantic.Field(None, ge=0.1, le=3600)
    max_calls: int | None = pydantic.Field(None, ge=0)
    max_tokens: int | None = pydantic.Field(None, ge=0)
    max_reply_tokens: int | None = pydantic.Field(None, ge=1)
    groq: ProviderTable | None = None
    gemini: ProviderTable | None = None
    custom: ProviderTable | None = None
    anthropic: ProviderTable | None = None
    openai: ProviderTable | None = None

    _in_any_case = pydantic.field_validator("providers", mode="before")(_any_case)

    @pydantic.model_validator(mode="after")
    def _custom_has_url(self) -> "LlmTable":
        is_named = self.custom or "custom" in (self.providers or ())
        if is_named and not (self.custom and self.custom.base_url):
            raise ValueError("`llm.custom` needs a `base_url`")
        return self


_Server = Annotated[str, pydantic.Field(pattern=r"^(nats|tls)://[^\s/@?#]+$")]
_File = Annotated[str | None, pydantic.Field(pattern="^[/~]")]


class OrgTable(_Table):
    servers: list[_Server] = pydantic.Field(min_length=1)
    repositories: list[str] | None = None
    user: str | None = None
    password: str | None = None
    token: str | None = None
    creds: _File = None
    nkey: _File = None
    ca: _File = None
    cert: _File = None
    key: _File = None
    inbox: str | None = pydantic.Field(None, pattern=r"^_INBOX[\w-]*(\.[\w-]+)*$")
    timeout_seconds: float | None = pydantic.Field(None, ge=0.1, le=10)


class PersonalFile(SettingsFile):
    watch: Literal["auto", "poll"] | None = None
    rescan_seconds: float | None = pydantic.Field(None, ge=0.1, le=86_400)
    web_search: bool | None = None
    web_search_url: str | None = pydantic.Field(None, pattern=r"^https?://\S+$")
    embeddings: bool | None = None
    model_folder: str | None = pydantic.Field(None, pattern="^[/~]")
    agent_transcripts: list[Literal["claude", "codex"]] | None = None
    llm: LlmTable | None = None
    org: OrgTable | None = None

    _in_any_case = pydantic.field_validator("watch", "agent_transcripts", mode="before")(_any_case)


def _usable_pattern(pattern: str) -> str:
    import pathspec

    # Many wildcards in one pattern would take its regular expression for ever.
    if len(pattern) > 200 or pattern.count("*") > 6:
        raise ValueError("a pattern may have 200 characters and 6 stars at most")
    if _rival_wildcards(pattern) > 2:
        raise ValueError(f"{pattern!r} has too many wildcards that can match the same text")
    try:
        pathspec.GitIgnoreSpec.from_lines([pattern])
    except re.error as error:
        raise ValueError(f"{pattern!r} has a {error.msg}") from None
    return pattern


_Pattern = Annotated[str, pydantic.AfterValidator(_usable_pattern)]


class TeamFile(SettingsFile):
    """Comes with a clone, so it may never name a command, an endpoint or a path."""

    team: str | None = pydantic.Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
    default_branch: str | None = pydantic.Field(None, min_length=1, max_length=250)
    exclude: list[_Pattern] | None = pydantic.Field(None, max_length=1000)

    @pydantic.field_validator("exclude", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


def _rival_wildcards(pattern: str) -> int:
    """Each one multiplies the time of a match by the length of the path."""
    parts = pattern.split("/")
    counts = [parts.count("**"), *(len(re.findall(r"\*+", part)) for part in parts)]
    return sum(count - 1 for count in counts if count)


def read_settings(
    path: Path, shown_as: str, model: type[SettingsFile], *, root: Path | None = None
) -> tuple[dict[str, Any], list[Problem]]:
    """The valid settings that the file gives, and a problem for each other one."""
    try:
        raw = read_limited(path, limits.SETTINGS_BYTES, within=root)
        table = _parse_what_can_be(decode_text(raw))
    except (OSError, LoregraphError, ValueError) as error:
        return {}, [Problem(shown_as, f"Not read, so the defaults apply: {error}")]
    table = _plain_keys(table)
    version = table.get("version")
    if (version if isinstance(version, int) else as_number(version) or 0) > _VERSION:
        message = "Not read: its `version` is not the number 1, which this loregraph reads."
        return {}, [Problem(shown_as, message)]
    problems = []
    while True:
        try:
            valid = model.model_validate(table)
            break
        except pydantic.ValidationError as error:
            problems += [Problem(shown_as, said) for said in _drop_faulty(table, error)]
    if fault_in_text := encoding_fault(raw):
        problems.append(Problem(shown_as, f"Some letters were lost at {fault_in_text}."))
    return valid.model_dump(exclude_none=True, exclude={"version"}), problems


def _parse_what_can_be(text: str) -> dict[str, Any]:
    """A value that is not TOML becomes one that no setting takes, and fails as any other would."""
    lines = text.split("\n")
    for _ in range(_MOST_BAD_LINES):
        try:
            return parse_toml("\n".join(lines) + "\n")
        except ValueError as error:
            number = int(found[1]) if (found := _AT_LINE.search(str(error))) else 0
            key = _KEY.match(lines[number - 1]) if 0 < number <= len(lines) else None
            if key is None or _NOT_TOML in lines[number - 1]:
                break
            lines[number - 1] = f"{key[0]} {{ {_NOT_TOML} = {number} }}"
    return parse_toml(text)


def _drop_faulty(table: dict[str, Any], error: pydantic.ValidationError) -> list[str]:
    """A list loses only its bad items. A table goes whole, as half of one could misdirect a key."""
    said: dict[tuple[str, int | None], str] = {}
    for fault in error.errors():
        key, *within = fault["loc"]
        is_unknown = fault["type"] == "extra_forbidden"
        why = "there is no such setting here" if is_unknown else fault["msg"]
        if isinstance(given := fault["input"], dict) and _NOT_TOML in given:
            why = f"line {given[_NOT_TOML]} is not TOML, in which a text needs quotes around it"
        if within and isinstance(item := within[0], int) and isinstance(table[str(key)], list):
            said[str(key), item] = f"Item {item + 1} of `{key}` is ignored: {why}."
        else:
            inner = ".".join(part for part in within if isinstance(part, str))
            said[str(key), None] = f"`{key}` is ignored: {f'`{inner}`: ' * bool(inner)}{why}."
    for name in {name for name, _ in said}:
        if (name, None) in said:
            del table[name]
        else:
            table[name] = [value for n, value in enumerate(table[name]) if (name, n) not in said]
    return list(said.values())
