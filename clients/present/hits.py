"""A hit as an item of a list, and the pages that are only lists of hits."""

from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.phrases import (
    Code,
    Either,
    OwnWords,
    Quote,
    Styled,
    Text,
    joined,
    within_budget,
)
from loregraph.clients.present.wording import nothing, person
from loregraph.events.replies import Group, Hit, Results
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import and_more
from loregraph.events.types.values import Evidence

PRIVATE = Either(person="private", agent="private: do not publish")

_MOST_CITED = 4
_GONE = " (file gone)"
_OUTCOMES = {"fixed": "fixed", "failed": "not fixed", "unknown": "unconfirmed"}
_GROUPS: dict[Group | None, str] = {
    "failure": "Failures that recur",
    "solution": "Fixes that recur",
    "context": "Where problems gather",
    "temporal": "When problems come",
    "work": "Recent work",
    "open": "Open failures",
    "lesson": "Lessons",
    "knowledge": "Recorded knowledge",
}


def results_page(answer: Results, asking: str, asked: str, if_none: Text = None) -> Page:
    items = [result(hit) for hit in answer.results]
    if_none = if_none or "Nothing matches. Try fewer or other words."
    blocks: list[Block] = [
        None if items else nothing(answer, if_none),
        Section(Either(agent="Results"), items, has_more=answer.truncated),
    ]
    return Page(blocks, Either(agent=(asking, " ", Quote(asked, 100))))


def grouped(hits: list[Hit]) -> list[Section]:
    """In the order of each group's best hit."""
    groups = grouped_by(hits, lambda hit: _GROUPS.get(hit.group, "Results"))
    return [Section(name, list(map(result, groups[name])), is_selection=True) for name in groups]


def result(hit: Hit) -> Item:
    """All that it has to say."""
    item = described(hit, 240)
    item.kind = hit.kind
    if hit.kind == "lesson" and hit.outcome is not None:
        # Its places are among the evidence.
        item.place, item.text, item.facts = None, None, dict(_lesson(hit))
    if hit.related:
        related = within_budget([OwnWords(relation, 160) for relation in hit.related], 3, "; ")
        item.facts[""] = [Styled(related, "dim")]
    return item


def described(hit: Hit, most_chars: int = 140) -> Item:
    """For a hit whose snippet is a piece of the repository."""
    item = named(hit)
    snippet = hit.snippet.removeprefix(f"{hit.title} — ").removeprefix(f"{hit.title}: ")
    if snippet not in ("", hit.title):
        item.text = Quote(snippet, most_chars)
    return item


def reasoned(hit: Hit) -> Item:
    """For a hit whose snippet is the daemon's reason for listing it."""
    item = named(hit)
    item.text = hit.snippet and OwnWords(hit.snippet)
    return item


def named(hit: Hit) -> Item:
    """What and where it is, without its snippet."""
    is_gone = any(item.gone and item.path == hit.path for item in hit.evidence)
    place = (
        None if hit.kind == "commit" else cited(Evidence(None, hit.path, hit.lines, gone=is_gone))
    )
    if place and hit.title == hit.path:
        title, place = place, None
    elif hit.kind in ("symbol", "file"):
        title = Code(hit.title, 160)
    else:
        title = Quote(hit.title.removeprefix(f"{hit.path}: ") if place else hit.title)
    details = [
        hit.repository and ("in ", Code(hit.repository)),
        hit.worktree and ("in worktree ", Code(hit.worktree)),
        hit.author and OwnWords(person(hit.author), 40),
        hit.time and hit.time[:10],
        None if hit.link_confidence is None else f"link {hit.link_confidence:.0%} sure",
        _short_id(hit),
    ]
    marks: list[Text] = [
        PRIVATE if hit.private else None,
        "stale: its code has changed since" if hit.stale else None,
        "guessed" if hit.confidence == "guessed" else None,
    ]
    commit = hit.commit and Code(hit.commit[:10])
    return Item(title, place=joined(" ", [commit, place]), details=details, marks=marks)


def cited(item: Evidence) -> Text:
    """Nothing for an author, who is no place to look."""
    if item.commit or not item.path:
        return item.commit and Code(item.commit[:10])
    lines = "-".join(map(str, dict.fromkeys(item.lines or ())))
    return (Code(f"{item.path}:{lines}" if lines else item.path), _GONE if item.gone else None)


def _short_id(hit: Hit) -> Text:
    """What `show` and `forget` take for a drawn lesson or a chat. Others go by their names."""
    if hit.kind == "session":
        return Code(hit.id)
    return Code(hit.id[: len("lesson:") + 8]) if hit.id.startswith("lesson:") else None


def _lesson(hit: Hit) -> dict[str, list[Text]]:
    places: list[Text] = [place for place in dict.fromkeys(map(cited, hit.evidence)) if place]
    if more := and_more(len(places) - _MOST_CITED):
        places[_MOST_CITED - 1 :] = [(places[_MOST_CITED - 1], more)]
    is_advice_news = hit.template and not (hit.fix and hit.fix in hit.template)
    return {
        "Problem": [hit.problem and Quote(hit.problem, 300)] if hit.problem != hit.title else [],
        "Fix" if hit.outcome == "fixed" else "Tried": [hit.fix and Quote(hit.fix, 500)],
        "Outcome": [joined(": ", [_verdict(hit), hit.basis and Quote(hit.basis)])],
        "Did not work": [Quote(attempt) for attempt in hit.failed_attempts or ()],
        "Next time": [hit.template and Quote(hit.template, 400)] if is_advice_news else [],
        "Evidence": places,
    }


def _verdict(hit: Hit) -> str:
    """A lesson's outcome and, if it was tried more than once, its record."""
    outcome, rate = _OUTCOMES[hit.outcome or "unknown"], hit.success_rate
    if (hit.count or 1) == 1:
        return outcome
    if not isinstance(rate, float):
        return f"{outcome} (tried {hit.count:,} times, never checked)"
    if hit.group == "failure":
        return f"{outcome} (a fix worked in {rate:.0%} of the times checked)"
    return f"{outcome} (tried {hit.count:,} times; worked in {rate:.0%} of those checked)"
