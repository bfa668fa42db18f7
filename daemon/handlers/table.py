"""Routes a frame to the handler of its request type."""

import importlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from loregraph.daemon.handlers import asking, searching
from loregraph.daemon.handlers.call import Call, Services
from loregraph.daemon.handlers.masking import masked
from loregraph.daemon.jobs import Job
from loregraph.daemon.logs import log_and_explain
from loregraph.events import replies, requests, wire
from loregraph.events.errors import LoregraphError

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


def _init(call: Call, request: requests.Init, job: Job) -> object:
    # Loading the analysis would hold up the first index, which shares the interpreter.
    began = time.monotonic()
    call.engine.catch_up()
    return _in("updating", "init")(call, request, job, began)


def _follow(call: Call, request: requests.FollowJob) -> object:
    return call.services.jobs.follow(request.job)


def _shutdown(call: Call, request: requests.Shutdown) -> replies.DaemonState:
    pid = call.services.presence.pid
    if request.pid not in (None, pid):
        return replies.DaemonState(running=True, pid=pid)
    call.services.stop()
    return replies.DaemonState(running=False, pid=pid)


HANDLERS: dict[type[requests.Request], Handler] = {
    requests.Add: _in("writing", "add"),
    requests.Ask: _in("code", "ask"),
    requests.CancelRun: _in("analysing", "cancel"),
    requests.GetRuns: _in("analysing", "list_runs"),
    requests.GetWorkflows: _in("analysing", "list_workflows"),
    requests.Brief: _in("digests", "brief"),
    requests.Capture: _in("capturing", "capture"),
    requests.Correct: _in("writing", "correct"),
    requests.Erase: _as_job(_in("erasing", "erase")),
    requests.Explain: _in("code", "explain"),
    requests.Export: _as_job(_in("updating", "export")),
    requests.FollowJob: _follow,
    requests.Forget: _in("writing", "forget"),
    requests.GetDiff: asking.diff,
    requests.GetHistory: asking.history,
    requests.GetImpact: _in("impact", "impact"),
    requests.GetName: _in("organisation", "name"),
    requests.GetOrg: _in("organisation", "status"),
    requests.GetPatterns: _in("digests", "patterns"),
    requests.GetStatus: asking.status,
    requests.GetCensus: _in("viewing", "census"),
    requests.GetDiagrams: _in("viewing", "diagrams"),
    requests.GetGraph: _in("viewing", "graph"),
    requests.GetOntology: _in("viewing", "ontology"),
    requests.GetTimeline: _in("viewing", "timeline"),
    requests.ListEntities: _in("viewing", "entities"),
    requests.ListRelations: _in("viewing", "relations"),
    requests.ReadChat: _in("viewing", "chat"),
    requests.ReadSource: _in("viewing", "source"),
    requests.Import: _as_job(_in("importing", "import_files")),
    requests.Init: _as_job(_init),
    requests.Locate: _in("memory", "locate"),
    requests.Onboard: _in("code", "onboard"),
    requests.Prune: _as_job(_in("pruning", "prune")),
    requests.ReadLog: asking.read_log,
    requests.Recall: _here_or_everywhere(_in("recalling", "recall")),
    requests.Relate: _in("writing", "relate"),
    requests.Replay: _as_job(_in("auditing", "replay")),
    requests.Search: _here_or_everywhere(searching.search),
    requests.Share: _in("writing", "share"),
    requests.Show: asking.show,
    requests.Shutdown: _shutdown,
    requests.Update: _as_job(_in("updating", "update")),
    requests.Withdraw: _in("organisation", "withdraw"),
    requests.Why: _in("memory", "why"),
    requests.Verify: _as_job(_in("auditing", "verify")),
}
_BY_OP = {kind.op: kind for kind in HANDLERS}


def respond(services: Services, frame: bytes) -> bytes:
    """The reply to any frame at all."""
    msgpack, mask = wire.is_msgpack(frame), services.engine.ledger.as_stored
    try:
        reply = _handle(services, wire.decode_request(frame))
        return wire.encode_reply(masked(reply, mask), msgpack=msgpack)
    except Exception as cause:
        return wire.encode_reply(masked(log_and_explain(cause), mask), msgpack=msgpack)


def _handle(services: Services, envelope: wire.Envelope) -> object:
    if (kind := _BY_OP.get(envelope.op)) is None:
        raise LoregraphError(
            "unknown_op", f"There is no op {envelope.op[:80]!r}. The ops: {', '.join(_BY_OP)}."
        )
    request = requests.parse_request(kind, envelope.args)
    project = services.engine.worktrees.asking(envelope.cwd)
    cwd = project.root if envelope.cwd is None else Path(envelope.cwd).resolve()
    request_id = None if envelope.request_id is None else str(envelope.request_id)
    return HANDLERS[kind](Call(services, project, cwd, request_id), request)
