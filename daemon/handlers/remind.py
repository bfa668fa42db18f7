"""`remind`: what a hook tells an agent unasked."""

from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.lessons import brief
from loregraph.daemon.handlers.search import Here
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events import replies
from loregraph.events.requests.base import several
from loregraph.events.requests.lessons import Brief, Remind
from loregraph.events.requests.search import Recall
from loregraph.projections.queries.knowledge.hits import hits_about


@handles
def remind(
    request: Remind, call: Call, here: Here, edits: Edits, team: TeamSettings
) -> replies.Results:
    check_query_size(request.text)
    if request.moment in ("start", "compacted"):
        return brief(Brief(limit=12), call, edits, team)
    if request.moment == "edit":
        paths = set(map(call.in_checkout, several(request.paths)))
        return call.answer(Brief(), lambda view: replies.Results(results=hits_about(view, paths)))
    found = here.recall(Recall(request.text)).results if request.text.strip() else []
    return replies.Results(results=[hit for hit in found if hit.fix][:2])
