"""The pages of log, diff, verify, replay and erase."""

import msgspec

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import described
from loregraph.clients.present.inline import Code, Styled, Text, option
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import holdings, moment, nothing
from loregraph.events.log.gist import gist
from loregraph.events.replies import Diff, Erased, Events, Hit, LoggedEvent, Replayed, Verified
from loregraph.events.requests.audit import Erase, GetDiff, ReadLog, Replay, Verify
from loregraph.events.support.wording import counted


@presents(GetDiff)
def diff(_: GetDiff, reply: Diff) -> Page:
    if not any(reply.totals.values()):
        return Page([nothing(reply, "Nothing changed.")])
    changes = {"added": reply.added, "changed": reply.changed, "removed": reply.removed}
    sections = (
        Section(name.capitalize(), list(map(_changed, hits)), reply.totals[name])
        for name, hits in changes.items()
    )
    return Page(list(sections))


def _changed(hit: Hit) -> Item:
    item = described(hit)
    item.title = (Styled(f"{hit.kind:<8}", "cyan"), Styled(item.title, "bold"))
    item.has_text_below = True
    return item


@presents(Verify)
def verify(_: Verify, reply: Verified) -> Page:
    chain = f"Chain hash at position {reply.position}: {reply.chain}" if reply.ok else None
    return Page([Styled(reply.message, "green" if reply.ok else "red"), chain])


@presents(Replay)
def replay(_: Replay, reply: Replayed) -> Page:
    blocks: list[Block] = [
        f"At position {reply.position} the log holds {holdings(reply.counts)}.",
        msgspec.structs.asdict(reply.digests),
        *(("Wrote ", Code(path)) for path in reply.paths),
    ]
    return Page(blocks)


@presents(Erase)
def erase(_: Erase, reply: Erased) -> Page:
    done = f"Erased from {counted(reply.erased, 'event')}" if reply.erased else "No event holds it"
    remains = ((Styled("Still in ", "yellow"), Code(path)) for path in reply.files)
    return Page([f"{done}. It is masked from now on.", *remains])


@presents(ReadLog)
def log(_: ReadLog, reply: Events) -> Page:
    lines = list(map(_event, reply.events)) or ["No events match."]
    go_on = ("Go on with ", option("since"), f" {reply.next}.")
    return Page([*lines], has_more=reply.truncated, for_more=go_on)


def _event(event: LoggedEvent) -> Text:
    when, kind = Styled(moment(event.occurred), "dim"), Styled(f"{event.type:<19}", "cyan")
    return (f"{event.position:>7} ", when, " ", kind, " ", gist(event.type, event.body))
