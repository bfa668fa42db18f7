"""This repository's place in the organisation, and questions to the others in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.org.member import Member
from loregraph.daemon.org.questions import OrgQuery
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.events import replies
from loregraph.events.requests.base import several
from loregraph.events.requests.org import GetName, GetOrg, Withdraw
from loregraph.events.requests.search import Search
from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.search.ranking import has_meaning


@handles
def name(_: GetName, member: Member) -> replies.Named:
    return replies.Named(member.repository())


@handles
def status(_: GetOrg, member: Member) -> replies.OrgStatus:
    return member.status()


@handles
def withdraw(request: Withdraw, member: Member) -> replies.OrgStatus:
    member.withdraw(several(request.files))
    return member.status()


@dataclass
class Organisation:
    call: Call
    member: Member
    embedder: Embedder

    def ask(self, request: OrgQuery, ask_here: Callable[[Any], replies.Found]) -> replies.Found:
        asker, own = self.member.asker(), self.member.repository()
        for_others = self._for_others(request)
        return asker.ask(for_others, own, lambda: ask_here(request), self.embedder.signed)

    def _for_others(self, request: OrgQuery) -> OrgQuery:
        """Masked, as a piped log may hold a secret."""
        signed, masked = self.embedder.signed, self.call.ledger.as_stored
        files = tuple(map(self.call.in_checkout, several(request.file)))
        if isinstance(request, Search):
            query = masked(request.query)
            embedding = signed(query) if has_meaning(query) else b""
            return replace(request, query=query, file=files, embedding=embedding)
        text, also = masked(request.text), tuple(map(masked, several(request.also)))
        embedding = signed(read_question(text).gist)
        return replace(request, text=text, also=also, file=files, embedding=embedding)
