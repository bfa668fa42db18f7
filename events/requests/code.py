"""Questions about code."""

from loregraph.events.requests.base import Query, Texts


class Explain(Query, frozen=True, kw_only=True):
    op = "explain"
    path: str
    """`PATH`, `PATH:SYMBOL`, `PATH:LINE`, or a symbol's name alone."""


class Ask(Query, frozen=True, kw_only=True):
    op = "ask"
    question: str
    """About the code's structure, in plain words."""


class GetImpact(Query, frozen=True, kw_only=True):
    op = "impact"
    paths: Texts = ()
    staged: bool = False
    base: str | None = None


class Onboard(Query, frozen=True, kw_only=True):
    op = "onboard"


class Why(Query, frozen=True, kw_only=True):
    op = "why"
    target: str
    """As `Explain.path`, but no folder."""


class Locate(Query, frozen=True, kw_only=True):
    op = "locate"
    task: str
