"""A lesson as queries see it, whether an analyser drew it or somebody recorded it."""

from collections.abc import Iterable

import msgspec

from loregraph.events.replies import Hit
from loregraph.events.support.dates import iso_or_none
from loregraph.events.types.lessons import DrawnKind
from loregraph.events.types.values import Evidence, Outcome
from loregraph.projections.text.sentences import finished
from loregraph.projections.text.shortening import shorten

_WORDS_CHARS = 600


class Lesson(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """Of another `kind`, `fix` has the words or the command, and `problem` has the reason."""

    id: str
    """Its hit's id."""
    kind: DrawnKind = "lesson"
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
    chats: int = 1
    """How many said it. Its time and session are the latest's. A lesson has only one."""
    author: str | None = None
    stale: bool = False
    is_reverted: bool = False
    """Its fix failed in that somebody took it back."""
    origin: str = ""
    """Of a recorded one, the id of the drawn lesson that it was made from."""
    is_reported: bool = False
    """A person brought it up in a chat, where others are an agent's own mishaps on the way."""
    is_mishap: bool = False
    """As in `LessonDrawn`."""
    edits: tuple[str, ...] = ()
    """The turns that made its fix."""
    open_tests: tuple[str, ...] = ()
    private: bool = False
    """Teammates do not have all that it tells."""

    def hit(self) -> Hit:
        first = self.evidence[0] if self.evidence else Evidence()
        hit = Hit(
            self.id,
            "rule" if self.kind == "rule" else "lesson",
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
            count=self.chats,
            private=self.private,
        )
        if self.kind != "lesson":
            reason = "" if self.problem in self.fix else self.problem
            parts = [part for part in (self.fix, reason, self.template) if part]
            hit.snippet = shorten(" ".join([*map(finished, parts[:-1]), *parts[-1:]]), _WORDS_CHARS)
            return hit
        hit.problem, hit.fix, hit.outcome = self.problem, self.fix, self.outcome
        told = " ".join([self.problem, self.fix, *self.failed_attempts])
        hit.about = [path for path in self.files if path.rpartition("/")[2] in told]
        hit.basis, hit.failed_attempts = self.basis or None, list(self.failed_attempts)
        hit.success_rate, hit.template = success_rate([self]), self.template or None
        return hit

    def observations(self) -> list[str]:
        """As `show` prints it, and as its entity has it."""
        said = [
            ("Problem", self.problem),
            *(("Error", line) for line in self.error.split("\n") if line not in self.problem),
            *(("Failed", attempt) for attempt in self.failed_attempts),
            ("Fix" if self.outcome == "fixed" else "Last tried", self.fix),
            ("Outcome", f"{self.outcome}. {self.basis}".strip()),
        ]
        if self.kind != "lesson":
            said = [(self.kind.capitalize(), self.fix), ("Reason", self.problem)]
        return [f"{label}: {text}" for label, text in said if text]


def success_rate(tries: Iterable[Lesson]) -> float | None:
    """Of those whose outcome is known."""
    checked = [one.outcome == "fixed" for one in tries if one.outcome != "unknown"]
    return round(sum(checked) / len(checked), 3) if checked else None
