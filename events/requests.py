"""What can be asked of the daemon. A request's fields are the wire's `args`."""

from typing import Annotated, Any, ClassVar, Literal, TypeVar

import msgspec

from loregraph.events import limits
from loregraph.events.errors import bad_request
from loregraph.events.replies import Kind

Limit = Annotated[int, msgspec.Meta(ge=1, le=limits.RESULTS)]
Position = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
ExportFormat = Literal["ukb", "ua", "cckms", "graphml"]
Moment = Position | str
"""A position, or a date."""
Texts = str | tuple[str, ...]


class Request(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    op: ClassVar[str]


RequestT = TypeVar("RequestT", bound=Request)


class Query(Request, frozen=True, kw_only=True):
    limit: Limit = 10
    as_of: str | None = None
    at: Moment | None = None


class Search(Query, frozen=True, kw_only=True):
    op = "search"
    query: str
    kind: Kind | tuple[Kind, ...] = ()
    branch: str | None = None
    file: Texts = ()
    since: str | None = None
    org: bool = False
    embedding: bytes = b""
    """The query's, from a daemon that asks many and spares each the work."""


class Recall(Query, frozen=True, kw_only=True):
    op = "recall"
    text: str
    """A question, an error or a whole log."""
    branch: str | None = None
    file: Texts = ()
    since: str | None = None
    org: bool = False
    embedding: bytes = b""


class Brief(Query, frozen=True, kw_only=True):
    op = "brief"


class GetPatterns(Query, frozen=True, kw_only=True):
    op = "patterns"


class Show(Query, frozen=True, kw_only=True):
    op = "show"
    name: str


class GetHistory(Query, frozen=True, kw_only=True):
    op = "history"
    name: str
    limit: Limit = limits.RESULTS


class GetDiff(Request, frozen=True, kw_only=True, rename={"start": "from", "end": "to"}):
    op = "diff"
    start: Moment
    end: Moment
    limit: Limit = 100


class Explain(Query, frozen=True, kw_only=True):
    op = "explain"
    path: str
    """`PATH`, `PATH:SYMBOL`, `PATH:LINE`, or a symbol's name alone."""


class GetImpact(Query, frozen=True, kw_only=True):
    op = "impact"
    paths: Texts = ()
    staged: bool = False
    base: str | None = None


class Why(Query, frozen=True, kw_only=True):
    op = "why"
    target: str
    """As `Explain.path`, but no folder."""


class Locate(Query, frozen=True, kw_only=True):
    op = "locate"
    task: str


class Onboard(Query, frozen=True, kw_only=True):
    op = "onboard"


class Writing(Request, frozen=True, kw_only=True):
    author: str | None = None
    """By default, git's user in the checkout that asks."""


class Add(Writing, frozen=True, kw_only=True):
    op = "add"
    name: str
    type: str | None = None
    observation: Texts = ()
    significance: Annotated[int, msgspec.Meta(ge=1, le=10)] | None = None
    tag: Texts | None = None
    about: Texts | None = None
    evidence: Texts = ()
    insight: str | None = None
    """Its insight document, as markdown."""
    private: bool = False
    only_new: bool = False
    """Refuse a name that is taken."""


class Correct(Writing, frozen=True, kw_only=True):
    """Only what somebody changed of an entity that they read, as one write."""

    op = "correct"
    name: str
    type: str | None = None
    significance: Annotated[int, msgspec.Meta(ge=1, le=10)] | None = None
    add_observation: Texts = ()
    remove_observation: Texts = ()
    reword: tuple[tuple[str, str], ...] = ()
    """Each an observation as it was, and as it is to be."""
    add_tag: Texts = ()
    remove_tag: Texts = ()
    add_about: Texts = ()
    remove_about: Texts = ()


class Relate(Writing, frozen=True, kw_only=True, rename={"source": "from", "target": "to"}):
    op = "relate"
    source: str
    type: str
    target: str


class Forget(Writing, frozen=True, kw_only=True):
    op = "forget"
    name: str
    observation: Texts = ()
    relation: tuple[tuple[str, str], ...] = ()


class Share(Writing, frozen=True, kw_only=True):
    op = "share"
    name: str


class Capture(Writing, frozen=True, kw_only=True):
    op = "capture"
    path: str | None = None
    text: str | None = None
    """The record itself, in place of `path`."""
    task: str | None = None
    """Which task of a TaskMaster file."""
    private: bool = False


class Prune(Request, frozen=True):
    op = "prune"
    dry_run: bool = False


class Import(Request, frozen=True):
    op = "import"
    path: str


class Erase(Writing, frozen=True, kw_only=True):
    op = "erase"
    text: str
    yes: bool = False


class GetStatus(Request, frozen=True):
    op = "status"


class GetName(Request, frozen=True):
    op = "name"


class GetOrg(Request, frozen=True):
    op = "org"


class Withdraw(Request, frozen=True):
    op = "withdraw"
    files: Texts


class Joining(msgspec.Struct, frozen=True, kw_only=True):
    """What `org join` was given. No daemon takes it, as it changes the personal settings."""

    urls: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()
    user: str | None = None
    password: str | None = None
    creds: str | None = None
    nkey: str | None = None
    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    inbox: str | None = None


class Init(Request, frozen=True):
    op = "init"
    track_export: bool = False


class Update(Request, frozen=True):
    op = "update"
    full: bool = False
    dry_run: bool = False
    workflow: str | None = None
    parameters: dict[str, dict[str, Any]] = {}
    """By the name of a step."""
    resume: str | None = None
    """A run that was cancelled or cut off."""


class GetRuns(Request, frozen=True):
    op = "runs"
    run: str | None = None
    limit: Limit = 10


class CancelRun(Request, frozen=True):
    op = "cancel"
    run: str | None = None
    """By default, the one under way."""


class GetWorkflows(Request, frozen=True):
    op = "workflows"


class Ask(Query, frozen=True, kw_only=True):
    op = "ask"
    question: str
    """About the code's structure, in plain words."""


class GetGraph(Query, frozen=True, kw_only=True):
    op = "graph"
    expand: Texts = ()
    """The ids of the nodes that show all of their members."""
    reveal: Texts = ()
    """The ids of nodes to show, whatever else is hidden."""
    everything: bool = False
    since: str | None = None
    """A date or a revision. The files that differ from then are shown, and say how."""


class ReadSource(Query, frozen=True, kw_only=True):
    op = "source"
    path: str
    authors: bool = False


class ReadChat(Query, frozen=True, kw_only=True):
    op = "chat"
    path: str
    line: Annotated[int, msgspec.Meta(ge=1)] = 1
    """`limit` turns are given from the one that holds this line, and a few before it."""


class GetTimeline(Query, frozen=True, kw_only=True):
    op = "timeline"


class ListEntities(Query, frozen=True, kw_only=True):
    op = "entities"
    limit: Annotated[int, msgspec.Meta(ge=1, le=limits.GRAPH_NODES)] = 1000
    offset: Position = 0
    type: Texts = ()
    source: Literal["manual", "auto"] | None = None
    text: str = ""
    after: str | None = None
    before: str | None = None
    min_confidence: float = 0.0
    sort: Literal["updated", "created", "confidence", "significance", "name"] = "updated"
    ascending: bool = False


class ListRelations(Query, frozen=True, kw_only=True):
    op = "relations"
    limit: Annotated[int, msgspec.Meta(ge=1, le=limits.GRAPH_NODES)] = 1000
    entity: str | None = None
    type: str | None = None


class GetCensus(Query, frozen=True, kw_only=True):
    op = "census"


class GetDiagrams(Request, frozen=True):
    op = "diagrams"
    name: str


class GetOntology(Request, frozen=True):
    op = "ontology"


class ReadLog(Request, frozen=True):
    op = "log"
    since: Position = 0
    type: Texts = ()
    author: str | None = None
    entity: str | None = None
    after: str | None = None
    before: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=1)] = 1000


class Verify(Request, frozen=True):
    op = "verify"
    expect: str | None = None


class Replay(Request, frozen=True):
    op = "replay"
    at: Moment | None = None
    out: str | None = None


class Export(Request, frozen=True):
    op = "export"
    format: ExportFormat = "ukb"
    out: str | None = None


class FollowJob(Request, frozen=True):
    op = "job"
    job: str


class Shutdown(Request, frozen=True):
    op = "shutdown"
    pid: int | None = None
    """Stop only if this is the daemon that answers, and not one that has replaced it."""


def parse_request(kind: type[RequestT], arguments: dict[str, Any]) -> RequestT:
    if unknown := arguments.keys() - set(kind.__struct_encode_fields__):
        takes = ", ".join(kind.__struct_encode_fields__) or "none"
        raise bad_request(f"`{kind.op}` has no argument {min(unknown)[:80]!r}; it takes: {takes}.")
    try:
        return msgspec.convert(arguments, kind)
    except msgspec.ValidationError as error:
        raise bad_request(f"Bad arguments for `{kind.op}`: {str(error)[:300]}.") from error


def several(value: Texts) -> tuple[str, ...]:
    """A repeatable argument may be given bare."""
    return (value,) if isinstance(value, str) else value
