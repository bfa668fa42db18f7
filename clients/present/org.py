"""The page of org."""

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.inline import Code, Styled, names
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.events.replies import OrgStatus
from loregraph.events.requests.org import GetOrg, Withdraw
from loregraph.events.support.wording import counted

_MOST_NAMED = 8
_ALONE = "You are in no organisation, and nothing is sent. `loregraph org join URL` joins one."


@presents(GetOrg, Withdraw)
def org(_: GetOrg | Withdraw, reply: OrgStatus) -> Page:
    state = "connected" if reply.connected else "not connected"
    ahead = [Item(Code(path), "is not on your default branch yet") for path in reply.ahead]
    silent = [Item(Code(one.repository), one.reason) for one in reply.unanswered]
    blocks: list[Block] = [
        None if reply.joined else _ALONE,
        {
            "Servers": f"{', '.join(reply.servers)} ({state})" if reply.joined else None,
            "You share": ", ".join(reply.shares),
            "Name": reply.repository,
            "Subjects": reply.subjects,
            "Changes": _changes(reply) if reply.joined and reply.repository else None,
            "Served": (names(reply.served, _MOST_NAMED) or "none") if reply.connected else None,
        },
        Section(Styled("Ahead", "yellow"), ahead).first(_MOST_NAMED),
        Section(Styled("Silent", "yellow"), silent),
        Section(Styled("Problems", "yellow"), [Item(problem) for problem in reply.problems]),
    ]
    return Page(blocks, for_more="--json has them all.")


def _changes(reply: OrgStatus) -> str:
    if not reply.sharing:
        return "not shared; `loregraph org join` here shares them"
    if reply.unsent is None:
        return "the stream cannot be read now, so nothing is sent or received"
    unsent = f"{reply.unsent:,}" if reply.unsent else "nothing"
    return f"{counted(reply.published, 'change file')} in the stream, {unsent} to send"
