"""`show`: an entity, or whatever an answer gave an id to."""

from loregraph.daemon.handlers.call import Call, CodeUse
from loregraph.daemon.handlers.declared import declared_commands
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.source_text import source_text
from loregraph.events import replies
from loregraph.events.requests.knowledge import Show
from loregraph.events.support import limits
from loregraph.projections.queries.by_id import CODE_KINDS, code_named, named, with_text
from loregraph.projections.queries.commands import working_commands


@handles
def show(request: Show, call: Call) -> replies.Shown:
    name = call.ledger.as_stored(request.name[: 10 * limits.NAME_CHARS])
    kind = name.partition(":")[0]
    code: CodeUse = "needed" if kind in (*CODE_KINDS, "declared") else "wanted"
    view, log = call.view(request, code), call.ledger.log
    declared = declared_commands(call, view) if kind == "declared" else []
    with call.ledger.reading():
        commands = working_commands(view, declared) if declared else []
        hit = next((one for one in commands if one.id == name), None) or code_named(view, name)
    if hit is None or hit.path is None:
        return call.answer_from(view, lambda view: replies.Shown(entity=named(view, log, name)))
    text = hit.snippet
    if hit.kind != "command" and hit.path in view.code.files:
        first, last = hit.lines or (1, None)
        text = "\n".join(source_text(call, view, hit.path).split("\n")[first - 1 : last])
    return call.answer_from(view, lambda _: replies.Shown(entity=with_text(hit, [text])))
