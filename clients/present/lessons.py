"""The pages of brief, patterns, capture and prune. `lesson_facts` words each lesson."""

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import grouped
from loregraph.clients.present.inline import Either, Quote
from loregraph.clients.present.knowledge import edited_page
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import nothing
from loregraph.events.replies import Edited, Results
from loregraph.events.requests.lessons import Brief, Capture, GetPatterns, Prune
from loregraph.events.support.wording import counted


@presents(Brief)
def brief(_: Brief, reply: Results) -> Page:
    return _in_groups(reply, "Brief", "There is nothing to report on this branch.")


@presents(GetPatterns)
def patterns(_: GetPatterns, reply: Results) -> Page:
    return _in_groups(reply, "Patterns", "No failure or fix is known to recur.")


def _in_groups(reply: Results, title: str, if_none: str) -> Page:
    blocks: list[Block] = [
        None if reply.results else nothing(reply, if_none),
        *grouped(reply.results),
    ]
    return Page(blocks, Either(agent=title), has_more=reply.truncated)


@presents(Capture)
def capture(_: Capture, reply: Edited) -> Page:
    return edited_page("Captured", reply)


@presents(Prune)
def prune(request: Prune, reply: Results) -> Page:
    if not reply.results:
        return Page(["Nothing is outdated."])
    items = [Item(Quote(hit.title), hit.snippet, hit.kind) for hit in reply.results]
    done = "Would retire" if request.dry_run else "Retired"
    return Page(
        [Section(Either(agent="Outdated"), items), f"{done} {counted(len(items), 'item')}."]
    )
