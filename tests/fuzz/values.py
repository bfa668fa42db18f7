"""Secrets, dates and requests."""

import contextlib

import msgspec

from loregraph.daemon.formats.chats.specstory.timestamps import find_time, time_in_name
from loregraph.events.log.drafts import without_secrets
from loregraph.events.requests.catalog import REQUESTS
from loregraph.events.secrets import mask_secrets
from loregraph.events.support.dates import as_position, iso, parse_date
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import frames


def _secrets(data, _):
    text = data.decode(errors="replace")
    masked = mask_secrets(text)
    assert masked.count("\n") == text.count("\n"), "lines moved"
    assert mask_secrets(masked) == masked, "masking twice differs"
    assert without_secrets(text) == masked, "the quick check let a secret pass"


def _dates(data, _):
    text = data.decode(errors="replace")
    times = [find_time(text), time_in_name(text), as_position(text)]
    try:
        times.append(parse_date(text, day_end=True, now_ms=1_774_173_600_000))
    except ValueError as error:
        assert "date" in str(error), "the message does not say what is wrong"
    for time_ms in filter(None, times):
        assert abs(time_ms) < 2**63 and iso(time_ms)


def _wire(data, _):
    try:
        envelope = frames.decode_request(data)
    except LoregraphError as error:
        frames.encode_reply(error, msgpack=frames.is_msgpack(data))
        return
    if kind := REQUESTS.get(envelope.op):
        with contextlib.suppress(msgspec.ValidationError):
            # Any of its values may end up in an event.
            msgspec.json.encode(msgspec.convert(envelope.args, kind))


_RANDOM = "a1B2c3D4e5" * 4
_DASHES = "-" * 5
_SECRETS = [
    f"use gh{'p'}_{_RANDOM} or sk-{'ant'}-{_RANDOM}, ey{'J'}{_RANDOM}.ey{'J'}{_RANDOM}.{_RANDOM}\n",
    f"{_DASHES}BEGIN PRIVATE KEY{_DASHES}\n{(_RANDOM * 2)[:64]}\nAb==\n"
    f"{_DASHES}END PRIVATE KEY{_DASHES}\n",
    f"curl -u ann:{_RANDOM} -H 'Authorization: Bearer {_RANDOM}' https://a:{_RANDOM}@example.com",
    f'DB_PASSWORD=hunter22\n"api_key": "{_RANDOM}", token = config.token --secret {_RANDOM}',
]
_DATES = [
    "2026-03-01T14:30:00.5+01:00",
    "Sun, 22 Mar 2026 2:30 PM GMT+1",
    "3 weeks ago",
    "22/3/2026",
]
_CALLS = [
    {"v": 1, "op": "search", "args": {"query": "café", "limit": 5, "at": 3}, "cwd": "/a"},
    {"v": 1, "op": "add", "args": {"name": "a", "observations": ["b"]}, "request_id": 7},
    {"v": 1, "op": "update", "args": {"parameters": {"a": {"b": [1.5, None]}}}},
]

TARGETS = {
    "secrets": (_secrets, _SECRETS),
    "dates": (_dates, _DATES),
    "wire": (_wire, [*map(msgspec.json.encode, _CALLS), *map(msgspec.msgpack.encode, _CALLS)]),
}
