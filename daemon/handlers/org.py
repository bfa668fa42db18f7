"""This repository's place in the organisation, and questions to the others in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.org.member import Member
from loregraph.daemon.org.questions import Question, question_frame
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.events import replies
from loregraph.events.requests.base import several
from loregraph.events.requests.org import GetName, GetOrg, Withdraw
from loregraph.events.requests.search import Search
from loregraph.events.wire.merging import merge
from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.search.ranking import has_meaning


@handles
def name(_: GetName, member: Member) -> replies.Named:
    return replies.Named(member.repository())


@handles
def status(_: GetOrg, member: Member, knowledge: KnowledgeSource) -> replies.OrgStatus:
    knowledge.worker.run_to_end()
    return member.status()


@handles
def withdraw(request: Withdraw, member: Member, knowledge: KnowledgeSource) -> replies.OrgStatus:
    knowledge.worker.run_to_end()
    member.withdraw(several(request.files))
    return member.status()


@dataclass
class Organisation:
    call: Call
    member: Member
    embedder: Embedder

    def ask(self, request: Question, ask_here: Callable[[Any], replies.Found]) -> replies.Found:
        """This repository is asked here, where it has the private knowledge and the edits too."""
        bus, asker = self.member.link()
        from loregraph.daemon.org.bus import outcome

        own = self.member.repository()
        asking = bus.start(
            asker.ask(request.op, question_frame(self._for_others(request)), but=own)
        )
        try:
            here = ask_here(request)
            answers, unanswered = outcome(asking)
        finally:
            asking.cancel()
        merged = merge({own: here, **answers}, unanswered, request.limit)
        if not (answers or unanswered):
            merged.notes.append("No other repository is served to you; see `loregraph org serve`.")
        return merged

    def _for_others(self, request: Question) -> Question:
        """Masked, as a piped log may hold a secret."""
        embedder, masked = self.embedder, self.call.ledger.as_stored
        files = tuple(map(self.call.in_checkout, several(request.file)))
        if isinstance(request, Search):
            embedding = (
                embedder.signed(query) if has_meaning(query := masked(request.query)) else b""
            )
            return replace(request, query=query, file=files, embedding=embedding)
        embedding = embedder.signed(read_question(text := masked(request.text)).gist)
        return replace(request, text=text, file=files, embedding=embedding)
