"""`publishes`: what sharing something would give the team."""

from loregraph.daemon.handlers.adopting import Adopting
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import Editor, author_of, label
from loregraph.events import replies
from loregraph.events.requests.knowledge import PreviewShare, Share
from loregraph.projections.queries.knowledge.entities import published
from loregraph.projections.view import View


@handles
def publishes(
    request: PreviewShare, call: Call, editor: Editor, adopting: Adopting
) -> replies.Publication:
    name = label(call, request.name)
    who = author_of(call, Share(name))

    def preview(view: View) -> replies.Publication:
        edits = adopting.unwritten(view, editor.author(who), name)
        return replies.Publication(author=who, entities=published(view, edits))

    return call.answer(request, preview)
