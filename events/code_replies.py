"""Answers about code. Each list is cut to the request's limit, and `totals` has its full length."""

from typing import Literal

import msgspec

from loregraph.events.replies import Answer, Evidence, Hit, Results
from loregraph.events.run_replies import Tally


class Node(Hit, kw_only=True):
    """A file, a folder or a symbol."""

    type: str
    """`file`, `folder`, `class`, `function`, `method` and so on."""
    summary: str
    signature: str
    language: str | None
    complexity: int
    """Cyclomatic: one, and one more for each branch. Of a file or class, its worst function's."""
    layer: str | None
    tags: list[str]
    partly_parsed: bool


class Owner(msgspec.Struct, frozen=True):
    name: str
    commits: int
    share: float
    """Of the commits in `history`, with recent ones weighing more."""


class Unread(msgspec.Struct, frozen=True):
    path: str
    message: str


class Explained(Answer, kw_only=True):
    node: Node
    children: list[Hit]
    callers: list[Hit]
    callees: list[Hit]
    imports: list[Hit]
    imported_by: list[Hit]
    bases: list[Hit]
    subclasses: list[Hit]
    tests: list[Hit]
    changes_with: list[Hit]
    history: list[Hit]
    """Its own commits, newest first, across renames and moves."""
    owners: list[Owner]
    knowledge: list[Hit]
    totals: Tally
    unread: list[Unread] = []
    """The files that may hide a user of it, and were not understood."""
    unfinished: bool = False
    """Asking again gives more of `history`."""


class Asked(Results, kw_only=True):
    unread: list[Unread] = []
    """As `explain` has it, if the question is for users."""


Risk = Literal["none", "low", "medium", "high"]


class Impact(Answer, kw_only=True):
    """Each hit's `snippet` is the reason why it is there."""

    changed: list[Hit]
    results: list[Hit]
    users: list[Hit]
    """The code that uses it directly, tests apart."""
    tests: list[Hit]
    docs: list[Hit]
    knowledge: list[Hit]
    layers: list[str]
    risk: Risk
    risk_reasons: list[str]
    totals: Tally
    unread: list[Unread] = []
    """What changes or may hide a user, and was not understood. With any, the risk is not low."""


Threat = Literal["undoes", "repeats", "contradicts", "concerns", "rewrites"]
"""The gravest first."""


class AtRisk(Hit, kw_only=True):
    """A fix, a failed approach, a decision or a rule."""

    threat: Threat
    reason: str
    """What the change does to it, in a sentence."""
    where: list[Evidence]
    """The places of the change that do so."""
    error: str | None = None
    """The error that may return."""


class Review(Impact, kw_only=True):
    at_risk: list[AtRisk]


class Layer(msgspec.Struct, frozen=True):
    name: str
    description: str
    files: int
    key_files: list[str]
    depends_on: list[str]


class TourStep(msgspec.Struct, frozen=True):
    order: int
    title: str
    description: str
    paths: list[str]


class Folder(msgspec.Struct, frozen=True):
    path: str
    files: int
    role: str
    """`source`, `tests`, `docs`, `examples`, `tooling` or `other`."""
    summary: str


class Onboarding(Answer, kw_only=True):
    overview: str
    layers: list[Layer]
    concepts: list[Hit]
    tour: list[TourStep]
    file_map: list[Folder]
    hotspots: list[Hit]
    knowledge: list[Hit]
    commands: list[Hit] = []
