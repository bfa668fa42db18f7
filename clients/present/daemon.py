"""The pages of status, doctor, view and daemon."""

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.inline import Code, Either, OwnWords, Quote, Styled
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import (
    FRESHNESS,
    chats_found,
    holdings,
    model_state,
    work_left,
)
from loregraph.events.replies import Daemons, DaemonState, Diagnosis, Problem, Status, Viewing
from loregraph.events.requests.daemon import GetStatus
from loregraph.events.support.wording import counted
from loregraph.events.wire.pending import lacking

_UNSHARED = {
    "uncommitted": None,
    "elsewhere": "in no checkout; if it is lost, `loregraph export` writes it again",
}


@presents(GetStatus)
def status(_: GetStatus, reply: Status) -> Page:
    daemon = reply.daemon
    watching = "watching for changes" if daemon.watching == "events" else daemon.watching
    branch = Code(reply.branch) if reply.branch else "no branch"
    is_looking = "transcripts" in reply.pending and not reply.counts.sessions
    unshared = [
        Item(Code(change.path), Quote(", ".join(change.entities)), marks=[_UNSHARED[change.state]])
        for change in reply.unshared
    ]
    blocks: list[Block] = [
        {
            "State": FRESHNESS[reply.freshness],
            "HEAD": (Code(reply.head[:10]), " on ", branch) if reply.head else "no commit",
            "Holds": holdings(reply.counts) + (" so far" if lacking(reply) else ""),
            "Chats": None if is_looking else chats_found(reply.chats),
            "Log": counted(reply.position, "event"),
            "Pending": work_left(reply.pending),
            "Model": model_state(reply.model),
            "Daemon": f"pid {daemon.pid}, version {daemon.version}, {watching}",
            "Store": (Code(reply.store), f", {reply.store_bytes / 1e6:,.1f} MB"),
        },
        Section("Knowledge to commit", unshared),
        *problems(reply.problems),
    ]
    return Page(blocks, Either(agent="Status"), for_more="`loregraph status` lists them all.")


def problems(found: list[Problem]) -> list[Section]:
    """Those that need mending, and those that do not."""
    faults: list[Item] = []
    notices: list[Item] = []
    for problem in found:
        item = Item(Code(problem.path), OwnWords(problem.message, 300))
        (notices if problem.notice else faults).append(item)
    return [Section(Styled("Problems", "yellow"), faults), Section("Left out", notices)]


def doctor(reply: Diagnosis, *, repair: bool) -> Page:
    blocks: list[Block] = []
    if reply.repair:
        blocks += [reply.repair.cause, *reply.repair.notes]
    elif repair:
        blocks.append("The log needs no repair.")
    for check in reply.checks:
        mark = Styled("ok  ", "green") if check.ok else Styled("FAIL", "red")
        blocks.append((mark, f" {check.name:<8} ", check.message))
    return Page(blocks)


def daemon(reply: DaemonState, *, was_stopped: bool = False) -> Page:
    state = "The daemon has stopped." if was_stopped else "No daemon is running."
    if reply.running:
        state = f"The daemon is running, pid {reply.pid}."
    if reply.resting:
        state += " It is resting, and wakes for a question or a change."
    return Page([reply.unit and ("Unit: ", Code(reply.unit)), *reply.notes, state])


def daemons(reply: Daemons, *, was_stopped: bool) -> Page:
    items = [
        Item(Code(one.root), OwnWords(f"pid {one.pid}, {one.state}. {one.message}".strip(), 300))
        for one in reply.daemons
    ]
    done = "has stopped" if was_stopped else "is running"
    models = [f"The model process {done}, pid {pid}." for pid in reply.models]
    return Page([Section("Daemons", items) if items else "No daemon is running.", *models])


def view(reply: Viewing) -> Page:
    return Page([reply.url, "Press Ctrl-C to stop."])
