"""`verify` and `replay` on the daemon's own log."""

from pathlib import Path

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call
from loregraph.events import replies
from loregraph.events.log.database import LogReader
from loregraph.events.requests.audit import Replay, Verify
from loregraph.projections import audit
from loregraph.projections.snapshot import encode_snapshot


def verify(call: Call, request: Verify, job: Job) -> replies.Verified:
    engine = call.engine
    engine.settle(call.project)
    with engine.ledger.lock:
        projection = (engine.ledger.state.position, encode_snapshot(engine.ledger.state))
    verified = audit.verify(engine.store.log, request.expect, projection, job.report)
    engine.ledger.damage = None if verified.ok or request.expect else verified.message
    if verified.ok:
        engine.indexer.suspect()
        engine.workers["index"].run_to_end()
    return verified


def replay(call: Call, request: Replay, job: Job) -> replies.Replayed:
    call.engine.settle(call.project)
    out = None if request.out is None else call.locate(request.out)
    at = None if request.at is None else call.engine.ledger.log.position_at(request.at, now_ms())
    with LogReader(call.engine.store.log) as log:
        replayed = audit.replay(log, at, out, call.checkout, job.report)
    replayed.paths = [call.shown(Path(path)) for path in replayed.paths]
    return replayed
