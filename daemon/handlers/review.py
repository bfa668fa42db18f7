"""`review`: gathers a change's lines and the past fixes of its files, and compares them."""

import itertools
from collections.abc import Iterable, Mapping

import msgspec

from loregraph.daemon.git.patches import patches_of
from loregraph.daemon.git.runner import Git
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.impact import Impacts
from loregraph.daemon.handlers.shared_view import shared_view
from loregraph.daemon.sources.code.change import texts_of
from loregraph.daemon.sources.knowledge.exporter import Exporter
from loregraph.events.code_replies import Review
from loregraph.events.requests.code import GetReview
from loregraph.projections.code.content import Content
from loregraph.projections.code.patches import Patch, file_changes
from loregraph.projections.code.removals import renames
from loregraph.projections.code.roles import role_of
from loregraph.projections.queries.caveats import history_caveats
from loregraph.projections.queries.review.answer import each_once, review
from loregraph.projections.queries.review.precedents import FilePast, past_of, threatened
from loregraph.projections.queries.review.statements import concerned, contradicted
from loregraph.projections.support.recent import Recent
from loregraph.projections.view import View

_MOST_LINES_KEPT = 200_000
_NO_PATCH = Patch([], [])


class PastPatches:
    """Keeps those of the files that were reviewed last, as a change is reviewed many times."""

    def __init__(self) -> None:
        self._kept = Recent[str, dict[str, Patch]](_MOST_LINES_KEPT, _size)

    def of(self, git: Git, pasts: Mapping[str, FilePast]) -> dict[str, dict[str, Patch]]:
        """By path and commit."""
        found = {path: dict(self._kept.get(path) or {}) for path in pasts}
        unread = {path: past for path, past in pasts.items() if past.commits.keys() - found[path]}
        shas = {sha for path, past in unread.items() for sha in past.commits.keys() - found[path]}
        read = patches_of(git, sorted(shas), {n for past in unread.values() for n in past.names})
        for path, past in unread.items():
            for sha in past.commits.keys() - found[path]:
                own = (patch for name, patch in read[sha].items() if name in past.names)
                found[path][sha] = next(own, _NO_PATCH)
        for path, patches in found.items():
            # A partial clone may yet get what it lacked.
            self._kept.put(path, {sha: p for sha, p in patches.items() if p is not _NO_PATCH})
        return found


@handles
def answer_review(
    request: GetReview, call: Call, impacts: Impacts, known: PastPatches, exporter: Exporter
) -> Review:
    if request.format == "markdown" and request.base:
        request = msgspec.structs.replace(request, tracked=True)
    # A commit or a pull request holds the whole change, wherever the gate is run.
    asked = impacts.gather(request, is_whole=True)
    if request.format == "markdown":
        asked.view = shared_view(call, asked.view, exporter.hidden_in(call.project))
    view, change = asked.view, asked.change
    paths = [path for path, pair in asked.versions.items() if _can_break(path, pair)]
    texts = texts_of(call.project, change, paths) if change else {}
    changes = file_changes(texts, renames(texts))
    with call.ledger.reading():
        earlier = view.state.history.ancestors(change.base if change else None)
        pasts = {one.path: past_of(view, one, earlier) for one in changes}
    patches = known.of(call.git, pasts)

    def query(view: View) -> Review:
        log = call.ledger.log
        found = itertools.chain(
            *(threatened(view, log, c, pasts[c.path], patches[c.path], earlier) for c in changes),
            contradicted(view, changes),
            concerned(view, asked.changes),
        )
        is_old_code = any(one.before != [""] for one in changes)
        lacks = is_old_code and bool(view.state.history.partial)
        risks = each_once(view, found)
        impact = impacts.of(asked, request.limit, {one.id for one in risks})
        return review(impact, risks, request.limit, lacks_history=lacks)

    answer = call.answer_from(view, query)
    if request.format == "markdown":
        # A source's failure may name a private file.
        answer.notes = history_caveats(view.state)
    answer.notes = list(dict.fromkeys(answer.notes + asked.notes))
    return answer


def _can_break(path: str, versions: Iterable[Content | None]) -> bool:
    """A fix's test and its line in the changelog are not the fix."""
    contents = [content for content in versions if content]
    is_code = any(content.is_code for content in contents)
    role = role_of(path, is_code)
    is_prose = role == "docs" and not is_code
    return role != "tests" and not is_prose and not any(content.skipped for content in contents)


def _size(patches: Mapping[str, Patch]) -> int:
    return 1 + sum(1 + len(one.added) + len(one.removed) for one in patches.values())
