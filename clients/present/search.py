"""The pages of search and recall."""

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import results_page
from loregraph.clients.present.inline import Either
from loregraph.clients.present.page import Page
from loregraph.events.replies import Found
from loregraph.events.requests.search import Recall, Search


@presents(Search)
def search(request: Search, reply: Found) -> Page:
    return results_page(reply, "Search for", request.query)


@presents(Recall)
def recall(request: Recall, reply: Found) -> Page:
    advice = Either(agent=" If you solve it, record the fix with capture_session.")
    if_none = ("Nothing is known about this.", advice)
    return results_page(reply, "Recall of", request.text[:1000], if_none)
