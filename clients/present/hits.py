"""A hit as an item of a list, and the pages that are only lists of hits."""

from collections.abc import Callable

from loregraph.clients.present.inline import (
    Code,
    Either,
    OwnWords,
    Quote,
    Styled,
    Text,
    joined,
    within_budget,
)
from loregraph.clients.present.lesson_facts import lesson_facts
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import cited, nothing, person
from loregraph.events.replies import Group, Hit, Results
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.values import Evidence

PRIVATE = Either(person="private", agent="private: do not publish")

_GROUPS: dict[Group | None, str] = {
    "failure": "Failures that recur",
    "solution": "Fixes that recur",
    "context": "Where problems gather",
    "temporal": "When problems come",
    "work": "Recent work",
    "rule": "Rules",
    "open": "Unfinished work",
    "lesson": "Lessons",
    "knowledge": "Recorded knowledge",
}


def results_page(
    answer: Results,
    asking: str,
    asked: str,
    if_none: str = "Nothing matches. Try fewer or other words.",
    item: Callable[[Hit], Item] | None = None,
) -> Page:
    items = list(map(item or result, answer.results))
    blocks: list[Block] = [
        None if items else nothing(answer, if_none),
        Section(Either(agent="Results"), items, has_more=answer.truncated),
    ]
    return Page(blocks, Either(agent=(asking, " ", Quote(asked, 100))))


def grouped(hits: list[Hit], item: Callable[[Hit], Item] | None = None) -> list[Section]:
    """In the order of each group's best hit."""
    groups = grouped_by(hits, lambda hit: _GROUPS.get(hit.group, "Results"))
    return [
        Section(name, list(map(item or result, groups[name])), is_selection=True) for name in groups
    ]


def result(hit: Hit, most_chars: int = 240) -> Item:
    """All that it has to say."""
    if hit.group == "rule":
        return _rule(hit)
    item = described(hit, most_chars)
    item.kind = hit.kind
    if hit.kind == "lesson" and hit.outcome is not None:
        # Its places are among the evidence.
        item.place, item.text, item.facts = None, None, dict(lesson_facts(hit))
    if hit.related:
        related = within_budget([OwnWords(relation, 160) for relation in hit.related], 3, "; ")
        item.facts[""] = [Styled(related, "dim")]
    return item


def _rule(hit: Hit) -> Item:
    """In one line, as a brief has several. Its id leads to where it was said."""
    item = named(hit)
    if hit.kind == "entity":
        item.text, item.details = Quote(hit.snippet, 240), ()
    else:
        times = f"said in {hit.count} chats" if (hit.count or 0) > 1 else None
        item.title, item.place = Quote(hit.snippet, 240), None
        item.details = [hit.time and hit.time[:10], times, _short_id(hit)]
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
    elif hit.kind in ("symbol", "file", "command"):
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
        hit.superseded_by and ("superseded by ", Code(hit.superseded_by, 200)),
        "guessed" if hit.confidence == "guessed" else None,
    ]
    commit = hit.commit and Code(hit.commit[:10])
    return Item(title, place=joined(" ", [commit, place]), details=details, marks=marks)


def _short_id(hit: Hit) -> Text:
    """What `show` and `forget` take for a lesson, a rule or a chat. Others go by their names."""
    if hit.kind == "session":
        return Code(hit.id)
    kind, _, name = hit.id.partition(":")
    return Code(f"{kind}:{name[:8]}") if kind in ("lesson", "rule", "command") else None
