"""The daemon itself: its status, its jobs and its end."""

from loregraph.daemon.core.jobs import Jobs
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.server import Server
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.problems import Problems
from loregraph.daemon.org.member import Member
from loregraph.daemon.sources.chats.listing import ChatListing
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.events import replies
from loregraph.events.requests.daemon import FollowJob, GetStatus, Shutdown
from loregraph.events.support.files import bytes_under
from loregraph.events.wire.daemon_lock import Presence


@handles
def status(
    _: GetStatus,
    call: Call,
    scheduler: Scheduler,
    presence: Presence,
    problems: Problems,
    sharing: Sharing,
    folders: Folders,
    embedder: Embedder,
    member: Member,
    listing: ChatListing,
) -> replies.Status:
    pending, freshness = scheduler.pending(), call.freshness()
    is_joined = member.settings() is not None
    store_bytes = bytes_under(call.project.store.path)
    daemon = replies.DaemonInfo(
        presence.pid, presence.endpoint, presence.announce, presence.version, folders.mode
    )
    with call.ledger.reading():
        state = call.ledger.state
        checkout = call.checked_out()
        return replies.Status(
            freshness=freshness,
            head=checkout.head,
            branch=checkout.branch,
            position=state.position,
            counts=state.counts(call.checkout),
            digests=state.digests(call.checkout),
            pending=pending,
            progress=scheduler.progress(),
            unshared=sharing.unshared(),
            problems=problems.all(),
            store=str(call.project.store.path),
            store_bytes=store_bytes,
            daemon=daemon,
            model=embedder.describe(),
            joined=is_joined,
            chats=listing.counts(),
        )


@handles
def follow(request: FollowJob, jobs: Jobs) -> object:
    return jobs.follow(request.job)


@handles
def shutdown(request: Shutdown, presence: Presence, server: Server) -> replies.DaemonState:
    if is_meant := request.pid in (None, presence.pid):
        server.stop()
    return replies.DaemonState(running=not is_meant, pid=presence.pid)
