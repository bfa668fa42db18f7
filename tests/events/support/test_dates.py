import pytest

from loregraph.events.support.dates import iso, parse_date


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T12:30:00Z",
        "2026-03-14t12:30z",
        " 2026-03-14 14:30+02:00 ",
        "2026/03/14 12:30",
        "14.03.2026 12:30",
        "3/14/2026, 12:30:00 PM",
        "Sat, 14 Mar 2026 07:30:00 -0500",
        "March 14, 2026 12:30 UTC",
        "Sat Mar 14 2026 14:30:00 GMT+0200",
        "14 March 2026 7:30 UTC-5",
    ],
)
def test_ordinary_spellings_give_one_instant(text):
    assert iso(parse_date(text, day_end=True)) == "2026-03-14T12:30:00Z"


def test_a_bare_day_is_its_start_or_its_end():
    assert iso(parse_date("2026-03-14")) == "2026-03-14T00:00:00Z"
    assert iso(parse_date("14 March 2026", day_end=True)) == "2026-03-14T23:59:59.999Z"


def test_relative_dates_count_back_from_now():
    now_ms = parse_date("2026-03-14T12:00Z")
    assert iso(parse_date("2 weeks ago", now_ms=now_ms)) == "2026-02-28T12:00:00Z"


@pytest.mark.parametrize(
    "text", ["01/02/2026", "soon", "", "12", "2026-13-45", "2026-03-14 9:00 XYZ"]
)
def test_what_is_no_date_or_could_be_two_is_refused(text):
    with pytest.raises(ValueError, match="date"):
        parse_date(text)
