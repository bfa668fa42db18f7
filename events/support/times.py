"""Times are stored as UTC milliseconds and shown in ISO 8601."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_MS = -62_135_596_800_000
LAST_MS = 253_402_300_799_999


def iso(time_ms: int) -> str:
    # git accepts dates far outside the years 1 to 9999.
    moment = _EPOCH + timedelta(milliseconds=min(max(time_ms, _FIRST_MS), LAST_MS))
    precision = "milliseconds" if moment.microsecond else "seconds"
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")


def iso_or_none(time_ms: int | None) -> str | None:
    return None if time_ms is None else iso(time_ms)
