"""A lesson as queries see it, whether an analyser drew it or somebody recorded it."""

from collections.abc import Iterable

import msgspec

from loregraph.events.replies import Hit
from loregraph.events.support.dates import iso_or_none
from loregraph.events.types.values import Evidence, Outcome
from loregraph.projections.text.shortening import shorten


class Lesson(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    id: str
    """Its hit's id."""
    title: str
    problem: str
    fix: str
    """What was last done about it; empty if nothing was."""
    outcome: Outcome
    basis: str = ""
    """What shows the outcome, in a sentence."""
    failed_attempts: tuple[str, ...] = ()
    error: str = ""
    """The error's own lines, if there was one."""
    signatures: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Those that the fix changed, relative to the root."""
    time_ms: int | None = None
    minutes: float | None = None
    branch: str | None = None
    template: str = ""
    """Its author's advice for the next time."""
    evidence: tuple[Evidence, ...] = ()
    """Where the fix is told comes first."""
    session: str | None = None
    author: str | None = None
    stale: bool = False
    is_reverted: bool = False
    """Its fix failed in that somebody took it back."""
    open_tests: tuple[str, ...] = ()
    private: bool = False
    """Teammates do not have all that it tells."""

    def hit(self) -> Hit:
        first = self.evidence[0] if self.evidence else Evidence()
        return Hit(
            self.id,
            "lesson",
            self.title,
            shorten(self.fix or self.problem),
            0,
            list(self.evidence),
            path=first.path,
            lines=first.lines,
            commit=first.commit,
            author=self.author,
            time=iso_or_none(self.time_ms),
            branch=self.branch,
            session=self.session,
            stale=self.stale,
            problem=self.problem,
            fix=self.fix,
            outcome=self.outcome,
            basis=self.basis or None,
            failed_attempts=list(self.failed_attempts),
            success_rate=success_rate([self]),
            count=1,
            private=self.private,
        )


def success_rate(tries: Iterable[Lesson]) -> float | None:
    """Of those whose outcome is known."""
    checked = [one.outcome == "fixed" for one in tries if one.outcome != "unknown"]
    return round(sum(checked) / len(checked), 3) if checked else None
