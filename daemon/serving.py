"""The whole daemon, from opening the log until it stops or rests."""

import gc
import logging
from collections.abc import Callable

from loregraph import __version__
from loregraph.daemon import assembly
from loregraph.daemon.core.diagnostics import mask_logs_with
from loregraph.daemon.core.jobs import Jobs
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.parts import Parts
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.server import Respond
from loregraph.daemon.git.runner import forget_git_environment
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.handlers.dispatch import respond
from loregraph.daemon.org.member import Member
from loregraph.daemon.post import Post
from loregraph.daemon.rest.idleness import Idleness
from loregraph.daemon.sources.embeddings import Embedder

logger = logging.getLogger(__name__)

_JOB_PATIENCE_S = 5.0


def serve(post: Post, on_waking: Callable[[Respond], None] | None) -> None:
    """After a rest, `on_waking` is told how to answer the requests that are waiting."""
    forget_git_environment()
    parts = assembly.assemble(post.project, is_served=post.options.served)
    gc.freeze()
    gc.enable()
    ledger, scheduler = parts.get(Ledger), parts.get(Scheduler)
    mask_logs_with(ledger.as_stored)
    post.has_log = ledger.is_in_place
    server = post.open(resting=False)
    parts.add(post, server, post.presence)
    idleness = parts.get(Idleness)

    def answer(frame: bytes) -> bytes:
        idleness.wake()
        return respond(parts, frame)

    def is_needed() -> bool:
        # A served one must answer the organisation at once.
        return post.is_needed() and (post.options.served or idleness.is_needed())

    ledger.on_append.append(server.wake)
    scheduler.on_scan.append(server.wake)
    try:
        logger.info("loregraph %s serves %s at %s", __version__, post.project.root, server.endpoint)
        assembly.start(parts)
        if on_waking:
            scheduler.wake()
            on_waking(answer)
        if post.options.served:
            _serve_organisation(parts, answer, server.stop)
        while not server.is_stopping and idleness.handover is None:
            server.serve(answer, idleness.announcement, is_needed)
    finally:
        post.withdraw()
        if idleness.handover is None:
            post.announce_end()
            scheduler.interrupt()
            server.drain(answer)
        server.close()
        parts.get(Jobs).cancel_all(_JOB_PATIENCE_S)
        if post.is_in_place():
            assembly.close(parts)
            logger.info("Stopped" if idleness.handover is None else "Resting")
    if idleness.handover is not None:
        post.start_anew(parts.get(Worktrees).main().root, idleness.handover)


def _serve_organisation(parts: Parts, answer: Respond, stop: Callable[[], None]) -> None:
    from loregraph.daemon.org.served import begin_serving
    from loregraph.daemon.org.sounding import Sounder

    def catch_up() -> None:
        parts.get(Scheduler).catch_up()
        parts.get(Embedder).fetch_model(again=True)

    begin_serving(parts.get(Member), catch_up, answer, parts.get(Sounder), stop)
