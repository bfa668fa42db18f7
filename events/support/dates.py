"""Times: stored as UTC milliseconds, shown in ISO 8601, and read as people spell them."""

import re
import warnings
from datetime import UTC, datetime, timedelta

from loregraph.events.support.errors import bad_request

DAY_MS = 86_400_000
_MILLISECOND = timedelta(milliseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_MS = -62_135_596_800_000
LAST_MS = 253_402_300_799_999
_AGO = re.compile(r"(\d{1,6}|an?)[ .]*(second|minute|hour|day|week|month|year)s?[ .]+ago")
_UNIT_S = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_UNIT_S |= {"month": 30 * 86_400, "year": 365 * 86_400}
_NAMED = {"now": "0 days ago", "today": "0 days ago", "yesterday": "1 day ago"}
_DAY_OR_MONTH_FIRST = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_YEAR = re.compile(r"(?<![\d:+])\d{4}(?!\d)")
# dateutil reads `GMT+0200` as POSIX does, as two hours behind. JavaScript and people mean ahead.
_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT|Z) ?(?=[+-]\d)", re.IGNORECASE)


def iso(time_ms: int) -> str:
    # git accepts dates far outside the years 1 to 9999.
    moment = _EPOCH + timedelta(milliseconds=min(max(time_ms, _FIRST_MS), LAST_MS))
    precision = "milliseconds" if moment.microsecond else "seconds"
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")


def iso_or_none(time_ms: int | None) -> str | None:
    return None if time_ms is None else iso(time_ms)


def parse_date(text: str, *, day_end: bool = False, now_ms: int | None = None) -> int:
    """UTC milliseconds. A bare day is its start, or its last moment with `day_end`.

    Raises ValueError, with the reason, for what is no date or could be two.
    """
    spelled = text.strip()
    ago = _AGO.fullmatch(_NAMED.get(spelled.lower(), spelled.lower()))
    if ago and now_ms is not None:
        return now_ms - (int(ago[1]) if ago[1].isdigit() else 1) * _UNIT_S[ago[2]] * 1000
    parts = _DAY_OR_MONTH_FIRST.match(spelled)
    if parts and int(parts[1]) != int(parts[2]) and max(int(parts[1]), int(parts[2])) <= 12:
        raise ValueError(f"{text!r} could be two dates; write it as YYYY-MM-DD")
    time_ms = to_ms(spelled)
    is_bare_day = not re.search(r":|\dT\d|[ap]m\b", spelled, re.IGNORECASE)
    return time_ms + DAY_MS - 1 if day_end and is_bare_day else time_ms


def to_ms(text: str) -> int:
    """With no zone it is UTC, and `01/02/2026` is in January. Raises ValueError."""
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        moment = _parse_loosely(text)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def date_argument(text: str, now_ms: int, *, day_end: bool) -> int:
    try:
        return parse_date(text, day_end=day_end, now_ms=now_ms)
    except ValueError as error:
        raise bad_request(f"{error}.") from error


def as_position(moment: int | str) -> int | None:
    """Where a position or a date may be given, digits alone are a position."""
    if isinstance(moment, int):
        return moment
    digits = moment.strip()
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) <= 18 else None


def _parse_loosely(text: str) -> datetime:
    from dateutil import parser

    try:
        if len(text) > 80 or not _YEAR.search(text):
            raise ValueError
        with warnings.catch_warnings():
            # It would otherwise drop a zone that it does not know, such as CEST.
            warnings.simplefilter("error", parser.UnknownTimezoneWarning)
            plain, default = _BEFORE_OFFSET.sub("", text), _EPOCH.replace(tzinfo=None)
            moment: datetime = parser.parse(plain, default=default)
            moment.utcoffset()  # Raises for a zone such as +99:00.
            return moment
    except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
        raise ValueError(f"{text[:80]!r} is not a date such as 2026-03-01 14:30+01:00") from None
