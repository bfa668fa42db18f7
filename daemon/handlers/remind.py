"""`remind`: what a hook tells an agent unasked."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from loregraph.daemon.analysers.lessons.runs import faults_shown
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.git.patches import patches_of
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.heard import Hearings
from loregraph.daemon.handlers.lessons import brief
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.replies import Hit, Results
from loregraph.events.requests.base import several
from loregraph.events.requests.lessons import Brief, Remind
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.projections.queries.brief import LEFT_OUT
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.reminders.failures import with_error
from loregraph.projections.queries.reminders.guards import PlannedEdit, guarding
from loregraph.projections.queries.reminders.listener import Listener
from loregraph.projections.queries.reminders.topics import about_topic
from loregraph.projections.queries.search.filters import SearchContext
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.text.error_signatures import faults_in
from loregraph.projections.view import View

_STARTS = ("start", "compacted")
_MOST_TOLD = 2
_BRIEF_ITEMS = 10
_MOST_PATHS = 10
_ASKED_CHARS, _MOST_ASKED = 1200, 2
# The agent's own chat grows all the time, and nothing in it is worth waiting for.
_PATIENCE_S = 0.03

Finder = Callable[[View, Listener], Iterable[Hit]]


@dataclass
class Finders:
    """Gathers what the world must supply for a moment. There may be nothing to look for."""

    call: Call
    indexer: Indexer
    embedder: Embedder
    edits: Edits
    team: TeamSettings

    def __post_init__(self) -> None:
        self.notes: list[str] = []

    def default_tips(self) -> list[str]:
        return self.team.default_tips(self.call.git)

    def of(self, request: Remind) -> Finder | None:
        match request.moment:
            case "start" | "compacted":
                return self._start()
            case "prompt":
                return self._about(request.text, faults_in(request.text))
            case "edit":
                return self._edit(request)
            case "command":
                errors = faults_shown(request.command, request.text, failed=request.failed)
                return self._about("", errors)

    def _start(self) -> Finder:
        whole = brief(Brief(limit=_BRIEF_ITEMS), self.call, self.edits, self.team)
        self.notes = [note for note in whole.notes if note.startswith(LEFT_OUT)]
        return lambda _, listener: filter(listener.may_hear_at_start, whole.results)

    def _about(self, asked: str, errors: list[str]) -> Finder | None:
        """The very error comes before what only has its words or its meaning.

        A pasted log is asked by its errors, as its other lines are in every log of that program.
        """
        asked = "\n".join(errors[:_MOST_ASKED]) or asked
        if not (question := read_question(asked[:_ASKED_CHARS])).terms:
            return None
        vector = self.embedder.embed(question.gist)

        def find(view: View, listener: Listener) -> list[Hit]:
            def near(index: SearchIndex) -> list[Hit]:
                matcher = Matcher(view, index, SearchContext())
                return about_topic(matcher, question, vector, self.embedder.embed, listener)

            return with_error(view, errors, listener) or self.indexer.read(near)

        return find

    def _edit(self, request: Remind) -> Finder | None:
        edits = list(self._planned(request))
        patches, log = functools.partial(patches_of, self.call.git), self.call.ledger.log

        def find(view: View, listener: Listener) -> Iterator[Hit]:
            return (hit for one in edits for hit in guarding(view, log, one, patches, listener))

        return find if edits else None

    def _planned(self, request: Remind) -> Iterator[PlannedEdit]:
        """A file outside the checkout has no guard. A new one has those of its folder."""
        root = self.call.project.root
        replaced, written = (text.replace("\r\n", "\n") for text in (request.text, request.written))
        for named in several(request.paths)[:_MOST_PATHS]:
            path, text = "", ""
            with contextlib.suppress(LoregraphError, OSError):
                path = self.call.in_checkout(named)
                text = decode_text(read_limited(root / path, limits.SOURCE_BYTES, within=root))
            if request.is_made and written and replaced:
                text = text.replace(written, replaced, 1)
            if path:
                yield PlannedEdit(self.call.ledger.as_stored(path), text, replaced, written)


def _few(hits: Collection[Hit]) -> list[Hit]:
    """A second drawn lesson is mostly the first one again, from a later turn or another chat."""
    first = next((hit for hit in hits if hit.id.startswith("lesson:")), None)
    return [hit for hit in hits if hit is first or not hit.id.startswith("lesson:")][:_MOST_TOLD]


@handles
def remind(request: Remind, call: Call, finders: Finders, hearings: Hearings) -> Results:
    check_query_size(request.text)
    name = request.session and f"{request.session} {request.subagent}"
    is_start, is_compacted = request.moment in _STARTS, request.moment == "compacted"
    if (find := finders.of(request)) is None:
        return Results(results=[])
    if not is_compacted and (heard := hearings.of(name)):
        call.settle(_PATIENCE_S)
    else:
        call.settle()
        heard = hearings.begin(name, is_compacted=is_compacted)

    def query(view: View) -> Results:
        listener = Listener(view, request.session, heard, finders.default_tips)
        successors, found = Successors(view), find(view, listener)
        news = {hit.id: hit for hit in found if not (heard.has(hit.id) or successors.of(hit.id))}
        return Results(results=list(news.values()) if is_start else _few(news.values()))

    answer = call.answer_from(call.with_code_at_hand(call.view_at(None, None)), query)
    answer.results, answer.notes = hearings.tell(name, answer.results), finders.notes
    return answer
