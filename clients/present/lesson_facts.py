"""What is said of one lesson, wherever it is listed: its fix, outcome and success rate."""

from loregraph.clients.present.inline import Quote, Text, joined
from loregraph.clients.present.wording import cited
from loregraph.events.replies import Hit
from loregraph.events.support.wording import and_more

_MOST_LISTED = 4
_OUTCOMES = {"fixed": "fixed", "failed": "not fixed", "unknown": "unconfirmed"}


def lesson_facts(hit: Hit) -> dict[str, list[Text]]:
    places: list[Text] = [place for place in dict.fromkeys(map(cited, hit.evidence)) if place]
    failed: list[Text] = [Quote(attempt) for attempt in hit.failed_attempts or ()]
    is_advice_news = hit.template and not (hit.fix and hit.fix in hit.template)
    fix = "Former fix" if hit.superseded_by else "Fix" if hit.outcome == "fixed" else "Tried"
    return {
        "Problem": [hit.problem and Quote(hit.problem, 300)] if hit.problem != hit.title else [],
        fix: [hit.fix and Quote(hit.fix, 500)],
        "Outcome": [joined(": ", [_verdict(hit), hit.basis and Quote(hit.basis)])],
        "Did not work": _first(failed),
        "Next time": [hit.template and Quote(hit.template, 400)] if is_advice_news else [],
        "Evidence": _first(places),
    }


def _first(items: list[Text]) -> list[Text]:
    more = and_more(len(items) - _MOST_LISTED)
    return [*items[: _MOST_LISTED - 1], (items[_MOST_LISTED - 1], more)] if more else items


def _verdict(hit: Hit) -> str:
    """A lesson's outcome and, if it was tried more than once, its record."""
    outcome, rate = _OUTCOMES[hit.outcome or "unknown"], hit.success_rate
    if hit.superseded_by:
        return f"{outcome} at the time, and since superseded"
    if (hit.count or 1) == 1:
        return outcome
    if not isinstance(rate, float):
        return f"{outcome} (tried {hit.count:,} times, never checked)"
    if hit.group == "failure":
        return f"{outcome} (a fix worked in {rate:.0%} of the times checked)"
    return f"{outcome} (tried {hit.count:,} times; worked in {rate:.0%} of those checked)"
