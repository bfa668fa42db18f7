"""Finds the times that stand among other words in transcripts, and in their names."""

import re

from loregraph.events.support.dates import to_ms

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_CLOCK = (
    r"(?:(?:T|_|,? (?:at )?)(?P<hour>\d\d?)[:-](?P<minute>\d\d)"
    r"(?:[:-](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"(?:[ \u202f\xa0]?(?P<half>[AaPp])\.?[Mm]\b\.?)?"
    r"(?: ?(?:Z|UTC|GMT))?"
    r"(?: ?(?P<sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?\b)?)?"
)
_SPELLINGS = [
    re.compile(day + _CLOCK, re.ASCII)
    for day in (
        r"(?<![\w.-])(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?<![\w.-])(?P<month>\d\d?)(?P<slash>/)(?P<day>\d\d?)/(?P<year>\d{4})",
        r"(?<![\w.-])(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        rf"\b(?P<month>{_MONTH}) (?P<day>\d\d?),? (?P<year>\d{{4}})",
        rf"(?<![\w.-])(?P<day>\d\d?) (?P<month>{_MONTH}),? (?P<year>\d{{4}})",
    )
]
_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
    r"(?:[_T ](?P<hour>\d\d)(?P<dash>[-:]?)(?P<minute>\d\d)"
    # In `2100-2200` the second half ends a period; it is neither seconds nor a zone.
    r"(?:(?P=dash)(?P<second>\d\d)"
    r"(?:(?P<sign>[+-])(?P<zone_hour>0\d|1[0-4])(?P<zone_minute>00|30|45)(?!\w))?)?)?(?!\d)",
    re.ASCII,
)


def split_time(text: str) -> tuple[str, int | None]:
    """Return `text` without the time it holds, and that time unless it is impossible."""
    for spelling in _SPELLINGS:
        if found := spelling.search(text):
            return text[: found.start()] + text[found.end() :], _from_parts(found.groupdict(""))
    return text, None


def find_time(text: str) -> int | None:
    return split_time(text)[1]


def time_in_name(name: str) -> int | None:
    """Return when a transcript began, going by its file name."""
    found = _IN_NAME.search(name.rpartition("/")[2])
    return _from_parts(found.groupdict("")) if found else None


def _from_parts(parts: dict[str, str]) -> int | None:
    """By way of ISO 8601, which is parsed many times faster than the other spellings."""
    spelt, day, hour = parts["month"], int(parts["day"]), int(parts["hour"] or 0)
    month = int(spelt) if spelt.isdigit() else _MONTHS.index(spelt[:3].lower()) + 1
    if month > 12 and "slash" in parts:  # 22/6/2025 can only be day first.
        month, day = day, month
    if parts.get("half") and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] in "Pp" else 0)
    clock = f"{hour:02}:{parts['minute']:0>2}:{parts['second']:0>2}.{parts.get('fraction') or 0}"
    zone = f"{parts['sign'] or '+'}{parts['zone_hour']:0>2}:{parts['zone_minute']:0>2}"
    try:
        return to_ms(f"{parts['year']}-{month:02}-{day:02}T{clock}{zone}")
    except ValueError:
        return None
