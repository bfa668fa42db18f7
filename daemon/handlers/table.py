"""Routes a frame to the handler of its request type."""

import importlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.logs import log_and_explain
from loregraph.daemon.handlers import asking, searching
from loregraph.daemon.handlers.call import Call, Services
from loregraph.daemon.handlers.masking import masked
from loregraph.events import replies
from loregraph.events.requests.audit import Erase, GetDiff, ReadLog, Replay, Verify
from loregraph.events.requests.base import Request, parse_request
from loregraph.events.requests.code import Ask, Explain, GetImpact, Locate, Onboard, Why
from loregraph.events.requests.daemon import FollowJob, GetStatus, Shutdown
from loregraph.events.requests.files import Export, Import
from loregraph.events.requests.knowledge import (
    Add,
    Correct,
    Forget,
    GetHistory,
    Relate,
    Share,
    Show,
)
from loregraph.events.requests.lessons import Brief, Capture, GetPatterns, Prune
from loregraph.events.requests.org import GetName, GetOrg, Withdraw
from loregraph.events.requests.search import Recall, Search
from loregraph.events.requests.viewer import (
    GetCensus,
    GetDiagrams,
    GetGraph,
    GetOntology,
    GetTimeline,
    ListEntities,
    ListRelations,
    ReadChat,
    ReadSource,
)
from loregraph.events.requests.workflows import CancelRun, GetRuns, GetWorkflows, Init, Update
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import frames

Handler = Callable[[Call, Any], object]


def _in(module: str, name: str) -> Callable[..., object]:
    """A handler that is imported when first needed, which a restart need not wait for."""

    def handler(*arguments: object) -> object:
        found = importlib.import_module(f"{__package__}.{module}")
        return getattr(found, name)(*arguments)

    return handler


def _as_job(handler: Callable[[Call, Any, Job], object]) -> Handler:
    return lambda call, request: call.services.jobs.start(
        lambda job: handler(call, request, job), call.request_id and (request.op, call.request_id)
    )


def _here_or_everywhere(handler: Handler) -> Handler:
    everywhere = _in("organisation", "ask_everywhere")
    return lambda call, request: (
        everywhere(call, request, handler) if request.org else handler(call, request)
    )


def _init(call: Call, request: Init, job: Job) -> object:
    # Loading the analysis would hold up the first index, which shares the interpreter.
    began = time.monotonic()
    call.engine.catch_up()
    return _in("updating", "init")(call, request, job, began)


def _follow(call: Call, request: FollowJob) -> object:
    return call.services.jobs.follow(request.job)


def _shutdown(call: Call, request: Shutdown) -> replies.DaemonState:
    pid = call.services.presence.pid
    if request.pid not in (None, pid):
        return replies.DaemonState(running=True, pid=pid)
    call.services.stop()
    return replies.DaemonState(running=False, pid=pid)


HANDLERS: dict[type[Request], Handler] = {
    Add: _in("writing", "add"),
    Ask: _in("code", "ask"),
    CancelRun: _in("analysing", "cancel"),
    GetRuns: _in("analysing", "list_runs"),
    GetWorkflows: _in("analysing", "list_workflows"),
    Brief: _in("digests", "brief"),
    Capture: _in("capturing", "capture"),
    Correct: _in("writing", "correct"),
    Erase: _as_job(_in("erasing", "erase")),
    Explain: _in("code", "explain"),
    Export: _as_job(_in("updating", "export")),
    FollowJob: _follow,
    Forget: _in("writing", "forget"),
    GetDiff: asking.diff,
    GetHistory: asking.history,
    GetImpact: _in("impact", "impact"),
    GetName: _in("organisation", "name"),
    GetOrg: _in("organisation", "status"),
    GetPatterns: _in("digests", "patterns"),
    GetStatus: asking.status,
    GetCensus: _in("viewing", "census"),
    GetDiagrams: _in("viewing", "diagrams"),
    GetGraph: _in("viewing", "graph"),
    GetOntology: _in("viewing", "ontology"),
    GetTimeline: _in("viewing", "timeline"),
    ListEntities: _in("viewing", "entities"),
    ListRelations: _in("viewing", "relations"),
    ReadChat: _in("viewing", "chat"),
    ReadSource: _in("viewing", "source"),
    Import: _as_job(_in("importing", "import_files")),
    Init: _as_job(_init),
    Locate: _in("memory", "locate"),
    Onboard: _in("code", "onboard"),
    Prune: _as_job(_in("pruning", "prune")),
    ReadLog: asking.read_log,
    Recall: _here_or_everywhere(_in("recalling", "recall")),
    Relate: _in("writing", "relate"),
    Replay: _as_job(_in("auditing", "replay")),
    Search: _here_or_everywhere(searching.search),
    Share: _in("writing", "share"),
    Show: asking.show,
    Shutdown: _shutdown,
    Update: _as_job(_in("updating", "update")),
    Withdraw: _in("organisation", "withdraw"),
    Why: _in("memory", "why"),
    Verify: _as_job(_in("auditing", "verify")),
}
_BY_OP = {kind.op: kind for kind in HANDLERS}


def respond(services: Services, frame: bytes) -> bytes:
    """The reply to any frame at all."""
    msgpack, mask = frames.is_msgpack(frame), services.engine.ledger.as_stored
    try:
        reply = _handle(services, frames.decode_request(frame))
        return frames.encode_reply(masked(reply, mask), msgpack=msgpack)
    except Exception as cause:
        return frames.encode_reply(masked(log_and_explain(cause), mask), msgpack=msgpack)


def _handle(services: Services, envelope: frames.Envelope) -> object:
    if (kind := _BY_OP.get(envelope.op)) is None:
        raise LoregraphError(
            "unknown_op", f"There is no op {envelope.op[:80]!r}. The ops: {', '.join(_BY_OP)}."
        )
    request = parse_request(kind, envelope.args)
    project = services.engine.worktrees.asking(envelope.cwd)
    cwd = project.root if envelope.cwd is None else Path(envelope.cwd).resolve()
    request_id = None if envelope.request_id is None else str(envelope.request_id)
    return HANDLERS[kind](Call(services, project, cwd, request_id), request)
