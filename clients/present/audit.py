"""The pages of log, diff, verify, replay and erase."""

from typing import Any

import msgspec

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import described
from loregraph.clients.present.inline import Code, Styled, Text, option
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import holdings, moment, nothing, person, work
from loregraph.events.replies import Diff, Erased, Events, Hit, LoggedEvent, Replayed, Verified
from loregraph.events.requests.audit import Erase, GetDiff, ReadLog, Replay, Verify
from loregraph.events.support.wording import counted, flat

_GIST_CHARS = 110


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
    gist = _gist(event.type, event.body if isinstance(event.body, dict) else {})
    when, kind = Styled(moment(event.occurred), "dim"), Styled(f"{event.type:<19}", "cyan")
    return (f"{event.position:>7} ", when, " ", kind, " ", gist[:_GIST_CHARS])


def _gist(kind: str, body: dict[str, Any]) -> str:
    match kind:
        case "commit.seen":
            return f"{body.get('sha', '')[:10]} {body.get('message', '').partition(chr(10))[0]}"
        case "ref.moved":
            return f"{body.get('name')} → {(body.get('target') or 'deleted')[:10]}"
        case "checkout.changed":
            at = f"{(body.get('head') or 'no commit')[:10]} on {body.get('branch') or 'no branch'}"
            return f"{body.get('checkout') or 'main checkout'} at {at}"
        case "turn.seen":
            opening = " ".join(block[2][:200] for block in body.get("blocks", [])[:2])
            return f"{body.get('role')}: {flat(opening)}"
        case "transcript.read":
            return f"{body.get('path')} (+{counted(len(body.get('placed', ())), 'turn')})"
        case "entity.edited":
            fields = dict.fromkeys(write.get("field", "") for write in body.get("writes", ()))
            author = person(body.get("author", ""))
            return f"{body.get('key')} by {author}: {', '.join(fields)}"
        case "blob.parsed":
            key = body.get("key", "")
            return f"{key[:10]} {key.partition(':')[2]}"
        case "code.indexed":
            return counted(len(body.get("files", ())), "file")
        case "changes.kept":
            return str(body.get("file") or "private")
        case "changes.heard":
            return counted(len(body.get("ranks", ())), "file")
        case "changes.moved":
            return ", ".join(f"{len(v)} {k}" for k, v in body.items() if isinstance(v, list))
        case "text.erased":
            return f"from {counted(len(body.get('masked', ())), 'event')}, by {body.get('author')}"
        case "identities.mapped":
            return counted(len(body.get("canonical", ())), "identity", "identities")
        case "update.completed":
            return work(body.get("commits", 0), body.get("sessions", 0))
        case "run.started":
            return f"{body.get('run')} {body.get('workflow', {}).get('name')}"
        case "step.started" | "step.ended":
            return f"{body.get('step')} {body.get('output', {}).get('summary', '')}"
        case "route.decided" | "workflow.modified":
            return f"{body.get('step')}: {body.get('decision', 'changed')}. {body.get('reason')}"
        case "findings.kept":
            return counted(len(body.get("held", ())), "finding")
        case _:
            own = (value for key, value in body.items() if key not in ("type", "previous"))
            texts = [text[:_GIST_CHARS] for text in own if isinstance(text, str)]
            return flat(" ".join(texts[:4]))
