"""The pages of search and recall."""

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import result, results_page
from loregraph.clients.present.inline import Either, Quote
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import nothing
from loregraph.events.replies import Found, Hit
from loregraph.events.requests.search import Recall, Search

_PASSAGE_CHARS = 900


@presents(Search)
def search(request: Search, reply: Found) -> Page:
    return results_page(reply, "Search for", request.query)


@presents(Recall)
def recall(request: Recall, reply: Found) -> Page:
    advice = Either(agent=" If you solve it, record the error and its fix with remember.")
    unknown = "Nothing is known to answer this." if reply.leads else "Nothing is known about this."
    results, leads = list(map(_answer, reply.results)), list(map(_answer, reply.leads))
    blocks: list[Block] = [
        None if results else nothing(reply, (unknown, advice)),
        Section(Either(agent="Results"), results, has_more=reply.truncated),
        Section("Leads: near, but perhaps no answer", leads, is_selection=True),
    ]
    return Page(blocks, Either(agent=("Recall of ", Quote(request.text[:1000], 100))))


def _answer(hit: Hit) -> Item:
    """With all of its passage, but for what a lesson's facts say."""
    item = result(hit, _PASSAGE_CHARS)
    if item.text is None and hit.fix:
        known = f"{hit.title} {hit.problem} {hit.fix}".lower()
        parts = (part for run in hit.snippet.split(" … ") for part in run.split(". "))
        more = [part for part in parts if part.lower().rstrip(".…") not in known]
        said = " ".join(part if part[-1:] in ".:!?…" else f"{part}." for part in more)
        item.facts["Also said"] = [said and Quote(said, _PASSAGE_CHARS)]
    return item
