"""A review: the impact of a change, and what it puts at risk."""

from collections.abc import Iterable
from typing import get_args

import msgspec

from loregraph.events.code_replies import AtRisk, Impact, Review, Threat
from loregraph.events.support.wording import counted
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import View

_GRAVEST_FIRST: tuple[Threat, ...] = get_args(Threat)
_REASONS: dict[Threat, tuple[str, str, str]] = {
    "undoes": ("It takes back {}.", "past fix", "past fixes"),
    "repeats": ("It repeats {} that failed before.", "approach", "approaches"),
    "contradicts": ("It goes against {}.", "decision", "decisions"),
    "concerns": ("Its code is the subject of {}.", "recorded statement", "recorded statements"),
    "rewrites": ("It rewrites lines of {}.", "past fix", "past fixes"),
}
_FEWEST_LISTED = 30
_CUT_HISTORY = "It may be higher: this clone lacks the history that holds earlier fixes."


def review(impact: Impact, risks: list[AtRisk], limit: int, *, lacks_history: bool) -> Review:
    threats = [one.threat for one in risks]
    reasons = [
        text.format(counted(threats.count(threat), one, many))
        for threat, (text, one, many) in _REASONS.items()
        if threat in threats
    ]
    answer = Review(**msgspec.structs.asdict(impact), at_risk=risks[: max(limit, _FEWEST_LISTED)])
    answer.totals["at_risk"] = len(risks)
    if reasons := reasons + [_CUT_HISTORY] * lacks_history:
        is_calm = impact.risk in ("none", "low")
        answer.risk = "high" if "undoes" in threats else "medium" if is_calm else impact.risk
        answer.risk_reasons = reasons + ([] if is_calm else impact.risk_reasons)
    return answer


def each_once(view: View, found: Iterable[AtRisk]) -> list[AtRisk]:
    """With its gravest threat, and every place of that. What was superseded is at no risk."""
    successors, once = Successors(view), dict[str, AtRisk]()
    newest_first = sorted(found, key=lambda one: one.time or "", reverse=True)
    for one in sorted(newest_first, key=lambda one: _GRAVEST_FIRST.index(one.threat)):
        first = once.setdefault(one.id, one)
        if first.threat == one.threat:
            first.where = list(dict.fromkeys([*first.where, *one.where]))
    return [one for one in once.values() if not successors.of(one.id)]
