"""Takes a frame to the handler of its request, and the reply back."""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from loregraph.daemon.core.bulk_masking import respelled
from loregraph.daemon.core.diagnostics import log_and_explain
from loregraph.daemon.core.jobs import Job, Jobs
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.parts import Parts, needs
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.handlers.call import Caller
from loregraph.events.requests.base import Request, parse_request
from loregraph.events.requests.catalog import REQUESTS
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.fields import Mask, mask_fields, texts_in
from loregraph.events.wire import environment, frames

Handler = Callable[..., object]
HandlerT = TypeVar("HandlerT", bound=Handler)

_HANDLERS: dict[type, Handler] = {}


def handles(handler: HandlerT) -> HandlerT:
    """Its first parameter is the request. The others name the parts of the daemon that it needs."""
    _HANDLERS[needs(handler)[0]] = handler
    return handler


def respond(parts: Parts, frame: bytes) -> bytes:
    """The reply to any frame at all."""
    msgpack, mask = frames.is_msgpack(frame), parts.get(Ledger).as_stored
    try:
        reply = _handle(parts, frames.decode_request(frame))
        return frames.encode_reply(_masked(reply, mask), msgpack=msgpack)
    except Exception as cause:
        return frames.encode_reply(_masked(log_and_explain(cause), mask), msgpack=msgpack)


@functools.cache
def handler_of(kind: type[Request]) -> Handler:
    """It is in the module named as the verb, or else in the one named as the request's module.

    Each is imported when first needed, so that a restart waits for none but its own.
    """
    own, subject = (f"{__package__}.{n}" for n in (kind.op, kind.__module__.rpartition(".")[2]))
    module = own if importlib.util.find_spec(own) else subject
    if importlib.util.find_spec(module):
        importlib.import_module(module)
    if kind not in _HANDLERS:
        message = f"`{kind.op}` has no handler. A `@handles` function is expected in {module}."
        raise LoregraphError("internal", message)
    return _HANDLERS[kind]


def _handle(parts: Parts, envelope: frames.Envelope) -> object:
    if (kind := REQUESTS.get(envelope.op)) is None:
        raise LoregraphError(
            "unknown_op", f"There is no op {envelope.op[:80]!r}. The ops: {', '.join(REQUESTS)}."
        )
    request = parse_request(kind, envelope.args)
    project = parts.get(Worktrees).asking(envelope.cwd)
    cwd = project.root if envelope.cwd is None else Path(envelope.cwd).resolve()
    environment.borrow(envelope.env)
    request_id = None if envelope.request_id is None else str(envelope.request_id)

    def run(*job: Job) -> object:
        caller = Caller(project, cwd, request_id)
        return parts.within(request, caller, *job).call(handler_of(kind))

    return (
        parts.get(Jobs).start(run, request_id and (kind.op, request_id)) if kind.is_job else run()
    )


def _masked(reply: object, mask: Mask) -> object:
    """As the log would be, since paths and errors come straight from git and the disk."""
    if isinstance(reply, LoregraphError):
        return LoregraphError(reply.code, mask(reply.message))
    changes = respelled(texts_in(reply), mask)
    return mask_fields(reply, lambda text: changes.get(text, text)) if changes else reply
