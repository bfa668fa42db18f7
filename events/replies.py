"""What the daemon answers. Each reply is also the verb's `--json` object."""

from typing import Annotated, Any, Literal

import msgspec

from loregraph.events.run_replies import Run, Tally, Unmasked
from loregraph.events.types.fields import Id, Verbatim
from loregraph.events.types.values import Evidence as Evidence
from loregraph.events.types.values import Outcome as Outcome

Freshness = Literal["fresh", "dirty", "stale", "unknown"]
SearchedKind = Literal[
    "commit", "session", "turn", "file", "symbol", "doc", "entity", "lesson", "rule"
]
Kind = Literal[SearchedKind, "command"]
Group = Literal[
    "failure", "solution", "context", "temporal", "rule", "work", "open", "lesson", "knowledge"
]
Purpose = Literal["setup", "build", "test", "lint", "run", "release"]


class SymbolSpan(msgspec.Struct, frozen=True):
    name: str
    lines: tuple[int, int]


class Hit(msgspec.Struct, omit_defaults=True):
    id: str
    kind: Kind
    title: str
    snippet: str
    score: float
    evidence: list[Evidence]
    path: str | None = None
    lines: tuple[int, int] | None = None
    commit: Id | None = None
    author: str | None = None
    time: Unmasked | None = None
    branch: str | None = None
    session: str | None = None
    confidence: Literal["resolved", "guessed"] | None = None
    """Of a code edge."""
    related: list[str] = []
    """One hop of relations, each in a few words."""
    worktree: str | None = None
    """Set when `path` is in another checkout than the one that asked."""
    repository: str | None = None
    """Set in an answer from several."""
    stale: bool = False
    """The code that it is about has changed since, or is gone."""
    link_confidence: float | None = None
    """Of a turn that is tied to a commit, from 0 to 1."""
    problem: str | None = None
    """This and the rest are a lesson's."""
    fix: str | None = None
    outcome: Outcome | None = None
    basis: str | None = None
    """What shows the outcome."""
    failed_attempts: list[str] | None = None
    success_rate: float | msgspec.UnsetType | None = msgspec.UNSET
    """Of the times that this fix was tried and checked; None if it never was."""
    count: int | None = None
    """How many times it was tried."""
    template: str | None = None
    """What to do the next time."""
    group: Group | None = None
    """Which kind of pattern it is, or which part of a brief."""
    private: bool = False
    """It quotes recorded knowledge that teammates do not have."""
    purpose: Purpose | None = None
    """Of a working command, whose `title` is the command."""
    superseded_by: str | None = None
    """What replaced it, as `show` takes it: an entity's name, or a lesson's or a rule's id."""
    symbols: list[SymbolSpan] = []
    """What to open in a file that `locate` found, the likeliest first. Of a changed file, what
    changes; of a user, each symbol that uses it, at that line. The top level has no name."""
    about: list[str] = []
    """Places in the code, as PATH or PATH:SYMBOL, that it is about or that its words name. Of a
    changed file, what changes and is not among its `symbols`."""


class Answer(msgspec.Struct, kw_only=True):
    """What every query says about itself."""

    freshness: Freshness = "unknown"
    pending: Tally = {}
    position: int = 0
    truncated: bool = False
    notes: list[str] = []
    """What limits this answer, such as a shallow clone."""


class Results(Answer, kw_only=True):
    results: list[Hit]


class Remembered(Hit, omit_defaults=True):
    type: str | None = None
    """Of an entity."""
    shared: Literal["partly", "wholly"] | None = None
    """How much of it is in change files."""
    confirmed: bool = False
    new: bool = False
    """The log did not hold it at the position that was asked about."""


class Listed(Answer, kw_only=True):
    results: list[Remembered]
    total: int
    new: int = 0
    """How many of `total` are."""


class Unanswered(msgspec.Struct, frozen=True):
    repository: str
    """`*` if the organisation could not be asked at all."""
    reason: str


class Found(Results, kw_only=True):
    """Of `search` and `recall`, which can ask several repositories."""

    leads: list[Hit] = []
    """Of `recall`: what is near, but not believed to answer. The best first."""
    approximate: bool = False
    """Nothing has the words as they were given. The first note says what was done."""
    repositories: list[str] = []
    """Those that answered, if more than this one were asked."""
    unanswered: list[Unanswered] = []


def room_for_leads(results: int, limit: int) -> int:
    """They fill what results leave of the first five places."""
    return max(min(limit, 5) - results, 0)


class Relation(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    source: str
    target: str
    type: str


class Entity(msgspec.Struct, kw_only=True):
    name: str
    type: str
    observations: list[str] = []
    significance: int | None = None
    tags: list[str] = []
    about: list[str] = []
    relations: list[Relation] = []
    evidence: list[Evidence] = []
    private: bool
    updated: Unmasked | None = None
    fields: dict[str, Any] = {}
    """What another tool kept with it."""
    stale: bool = False
    stale_because: list[str] = []
    superseded_by: str | None = None
    confirmed: Unmasked | None = None
    """When, if it still says what it did then."""
    forgotten: bool = False
    private_observations: list[str] = []
    """This and the rest list what teammates do not have; of a private entity, that is all."""
    private_tags: list[str] = []
    private_about: list[str] = []
    private_relations: list[Relation] = []
    private_evidence: list[Evidence] = []
    private_fields: list[str] = []
    """`type`, `significance`, and keys of `fields`."""


class Shown(Answer, kw_only=True):
    entity: Entity


class Edited(msgspec.Struct):
    entity: Entity
    position: int
    file: str | None
    """The change file to commit; None if nothing shared was written."""
    notes: list[str] = []
    documents: list[str] = []
    """The insight documents that were written."""
    private: bool = False
    """It was recorded, and all of it stays in this clone."""


class Published(msgspec.Struct, frozen=True):
    name: str
    """Its entity's."""
    values: list[tuple[str, Any]]
    """Each a field, and what teammates get for it. None takes an observation back."""


class Publication(Answer, kw_only=True):
    author: str
    entities: list[Published]


class Visited(msgspec.Struct):
    seen: int
    """The position that the visit before had seen; at the first, the log's newest."""


class Written(msgspec.Struct, frozen=True, kw_only=True):
    field: str
    value: Any
    removed: Any
    """What an emptied register last held."""
    author: str
    time: Unmasked
    origin: str
    rank: str
    visibility: str
    position: int
    counts: bool
    """False if its change file is out of reach, as after a revert."""
    won: bool
    hidden: bool
    """It won, but the entity is forgotten, or was since added anew or replaced."""


class History(Answer, kw_only=True):
    writes: list[Written]


class Diff(Answer, kw_only=True):
    added: list[Hit]
    changed: list[Hit]
    removed: list[Hit]
    totals: Tally


class Rejected(msgspec.Struct, frozen=True):
    name: str
    reason: str
    path: str = ""


class HiddenObservation(msgspec.Struct, frozen=True):
    entity: str
    observation: str


class Imported(msgspec.Struct):
    """The numbers count records: versions of entities, and relations."""

    applied: int
    superseded: int
    known: int
    rejected: list[Rejected]
    hidden: list[HiddenObservation]
    files: list[str]
    position: int
    notes: list[str] = []


class Erased(msgspec.Struct):
    erased: int
    """How many events held the text."""
    positions: list[int]
    files: Annotated[list[str], Verbatim]
    """The files of the checkout that still hold it."""
    notes: Annotated[list[str], Verbatim]


class Unshared(msgspec.Struct, frozen=True):
    path: str
    entities: list[str]
    state: Literal["uncommitted", "elsewhere"]
    """`elsewhere`: the file is in no checkout; it is on another branch, stashed, or lost."""


class Counts(msgspec.Struct, frozen=True):
    events: int
    commits: int
    sessions: int
    user_turns: int
    files: int
    symbols: int
    entities: int
    relations: int


class Digests(msgspec.Struct, frozen=True):
    history: Id
    sessions: Id
    code: Id
    knowledge: Id
    shared: Id


class Problem(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    message: str
    notice: bool = False
    """It was left out on purpose, and needs no mending."""


class DaemonInfo(msgspec.Struct, frozen=True):
    pid: int
    endpoint: Unmasked
    announce: Unmasked
    version: Unmasked
    watching: Unmasked
    """`events`, `polling` or `starting`."""


class Progress(msgspec.Struct, frozen=True):
    done: int
    total: int | None


class Model(msgspec.Struct, frozen=True):
    """The embedding model. Until it is `ready`, keywords alone are searched."""

    name: str = ""
    state: Literal["off", "absent", "downloading", "failed", "ready"] = "absent"
    embedded: int = 0
    """Passages so far."""
    message: str = ""


class Status(msgspec.Struct):
    freshness: Freshness
    head: Id | None
    branch: str | None
    position: int
    counts: Counts
    digests: Digests
    pending: Tally
    progress: Annotated[dict[str, Progress], Verbatim]
    """Of long work only."""
    unshared: list[Unshared]
    problems: list[Problem]
    store: Unmasked
    daemon: DaemonInfo
    model: Model = msgspec.field(default_factory=Model)
    joined: bool = False
    """The user has joined an organisation, so `org` queries work."""
    chats: Tally = {}
    """`counts.sessions` by agent. One whose chats are looked for is listed even with none."""
    store_bytes: int = 0
    """Of all the files in `store`."""


class Stats(msgspec.Struct, rename="camel"):
    commits_analyzed: int
    sessions_analyzed: int
    entities_created: int
    relations_created: int
    insights_generated: int
    total_entities: int
    total_relations: int
    duration_seconds: float


class Updated(msgspec.Struct):
    stats: Stats
    counts: Counts
    position: int
    problems: list[Problem]
    dry_run: bool = False
    questions: list[str] = []
    """From `init`: commands worth trying on this repository."""
    notes: list[str] = []
    run: Run | None = None
    """None if there was nothing to analyse."""
    export: str | None = None
    checkpoint: str | None = None
    chats: Tally = {}
    """As in `status`."""

    @property
    def ok(self) -> bool:
        return not (self.run and self.run.is_stopped)


class LoggedEvent(msgspec.Struct, frozen=True):
    position: int
    id: str
    type: str
    version: int
    occurred: str
    recorded: str
    visibility: str
    chain: Id
    body: Any


class Events(msgspec.Struct):
    events: Annotated[list[LoggedEvent], Verbatim]
    position: int
    """The log's newest position."""
    next: int
    """Pass this as `since` to go on."""
    truncated: bool


class Verified(msgspec.Struct):
    ok: bool
    position: int
    """The last position checked or, when `ok` is false, the first bad one."""
    chain: Id
    """The chain hash of the last good event."""
    log: Unmasked
    message: str


class Replayed(msgspec.Struct):
    position: int
    chain: Id
    counts: Counts
    digests: Digests
    paths: list[str] = []


class Exported(msgspec.Struct):
    paths: list[str]
    notes: list[str] = []


class Viewing(msgspec.Struct):
    url: str


class DaemonState(msgspec.Struct):
    running: bool
    pid: int | None = None
    unit: str | None = None
    notes: list[str] = []
    resting: bool = False


class ListedDaemon(msgspec.Struct, frozen=True):
    root: str
    pid: int
    state: str
    """`awake`, `resting`, `stopped` just now, or `stuck`, of which `message` says more."""
    message: str = ""


class Daemons(msgspec.Struct):
    ok: bool
    running: bool
    daemons: list[ListedDaemon]
    models: list[int]
    """The pids of the model processes: one for each version that is in use."""


class Named(msgspec.Struct):
    repository: str


class OrgStatus(msgspec.Struct):
    joined: bool = False
    servers: list[str] = []
    connected: bool = False
    repository: str | None = None
    """The name of this one."""
    subjects: str | None = None
    """The pattern of its subjects, for NATS's permissions."""
    sharing: bool = False
    """Its change files are published and received."""
    published: int = 0
    """Change files of it that the stream holds."""
    unsent: int | None = None
    """What the stream has yet to acknowledge; None while it cannot be compared."""
    ahead: list[str] = []
    """The change files that the stream holds, and this clone's default branch does not."""
    shares: list[str] = []
    """The patterns of the names that the user shares."""
    served: list[str] = []
    unanswered: list[Unanswered] = []
    problems: list[str] = []


class Check(msgspec.Struct, frozen=True):
    name: str
    ok: bool
    message: str


class Gap(msgspec.Struct, frozen=True):
    """Positions that could not be read, and when the events around them were recorded."""

    first: int
    last: int
    after: str | None
    before: str | None


class Repair(msgspec.Struct):
    cause: str
    set_aside: str
    """The folder that holds the damaged log."""
    saved: int
    lost: int
    gaps: list[Gap]
    redone: int
    """Events that were whole but built on lost ones. They are worked out again."""
    from_snapshot: int
    """Lost writes of knowledge that the snapshot still held."""
    knowledge_at_risk: bool
    """A write of knowledge may be among the lost events."""
    erasure_lost: bool
    notes: list[str] = []


class Diagnosis(msgspec.Struct):
    ok: bool
    checks: list[Check]
    repair: Repair | None = None
    """Set if a repair was asked for, and the log needed it."""


class Running(msgspec.Struct):
    """Stands in for the reply of long work; the `job` request follows it."""

    job: Unmasked
    progress: Annotated[dict[str, Progress], Verbatim]
