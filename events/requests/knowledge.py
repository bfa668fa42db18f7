"""Reading and writing entities."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from loregraph.events.replies import Edited, History, Listed, Outcome, Publication, Shown, Visited
from loregraph.events.requests.base import (
    AnyLimit,
    Position,
    Private,
    Query,
    Request,
    Texts,
    Unranked,
    Writing,
)
from loregraph.events.requests.methods import Methods, method
from loregraph.events.requests.verb import Argument, HelpGroup, Option, Tool
from loregraph.events.support import limits

Name = Annotated[str, Argument("An entity's name, in any letter case, or an id.")]
Significance = Annotated[
    Annotated[int, msgspec.Meta(ge=1, le=10)] | None, Option("10 matters most.", "1-10")
]
Tags = Annotated[Texts | None, Option("Replaces its tags.", "T", tool_name="tags")]


class Add(Writing[Edited], frozen=True):
    """Create or amend an entity, or correct a lesson or rule.

    Given an id, an observation that starts with Title:, Problem:, Fix:, Outcome: or Rule: replaces
    that part.
    """

    op = "add"
    group = HelpGroup.EVERYDAY
    http = "POST"
    tool = Tool(
        "remember",
        "Record knowledge",
        "Record a decision, lesson or pattern, or amend one; only the fields given are set. Unless "
        "private, it writes a small file that shares it with the team once committed. Given a "
        "lesson's or rule's id, observations that start with Title:, Fix:, Outcome: or Rule: "
        "correct it.",
        advice="After a decision, or a fix that the code does not explain",
        effect="adds",
    )

    name: Annotated[str, Argument("A short, specific title. A known name or id is amended.")]
    type: Annotated[str | None, Option("Such as Decision, Lesson or Pattern.", "T")] = None
    observation: Annotated[
        Texts,
        Option(
            "Facts to add, each able to stand alone. Say why.", "TEXT", tool_name="observations"
        ),
    ] = ()
    significance: Significance = None
    tag: Tags = None
    about: Annotated[
        Texts | None, Option("Replaces the code that it is about: PATH or PATH:SYMBOL.", "PATH")
    ] = None
    evidence: Annotated[Texts, Option("What shows it: commits, or PATH:LINES.", "REV|PATH")] = ()
    private: Private = False
    insight: str | None = None
    """Its insight document, as markdown."""
    only_new: bool = False
    """Refuse a name that is taken."""
    supersedes: Annotated[Texts, Option("What it replaces, by name or id.", "NAME")] = ()


class Correct(Writing[Edited], frozen=True):
    """Only what somebody changed of an entity, lesson, rule or chat that they read."""

    op = "correct"
    http = "POST"

    name: str
    type: str | None = None
    significance: Significance = None
    add_observation: Texts = ()
    remove_observation: Texts = ()
    reword: tuple[tuple[str, str], ...] = ()
    """Each an observation as it was, and as it is to be."""
    add_tag: Texts = ()
    remove_tag: Texts = ()
    add_about: Texts = ()
    remove_about: Texts = ()


class Relate(Writing[Edited], frozen=True, rename={"source": "from", "target": "to"}):
    """Relate one entity to another."""

    op = "relate"
    group = HelpGroup.KNOWLEDGE
    http = "POST"

    source: Annotated[str, Argument("An entity; letter case does not matter.", "FROM")]
    type: Annotated[str, Argument("Such as replaces or depends_on.")]
    target: Annotated[str, Argument("Another entity.", "TO")]


class Forget(Writing[Edited], frozen=True):
    """Forget an entity or a part of it; dismiss a lesson, rule or chat."""

    op = "forget"
    group = HelpGroup.KNOWLEDGE
    http = "POST"
    tool = Tool(
        "forget",
        "Forget knowledge",
        "Forget a recorded entity, or only some of its observations. If it was shared, this writes "
        "a file that makes the team forget it too. Its history stays. The id of a wrong "
        "lesson, rule or chat dismisses it.",
        effect="removes",
    )

    name: Name
    observation: Annotated[
        Texts,
        Option(
            "Forget only these, given word for word, and keep the entity.",
            "TEXT",
            tool_name="observations",
        ),
    ] = ()
    relation: Annotated[
        Sequence[tuple[str, str]],
        Option("Forget only this relation.", ("TYPE", "TO"), in_tool=False),
    ] = ()


class Share(Writing[Edited], frozen=True):
    """Share a private entity, a lesson or a rule with the team."""

    op = "share"
    group = HelpGroup.KNOWLEDGE
    http = "POST"

    name: Name


class PreviewShare(Query[Publication], frozen=True):
    """What `share` would publish. It writes nothing."""

    op = "publishes"
    http = "GET"

    name: str


class Confirm(Writing[Edited], frozen=True):
    """Vouch for a lesson, rule or entity, in this clone only."""

    op = "confirm"
    group = HelpGroup.KNOWLEDGE
    http = "POST"

    name: Name


class Visit(Request[Visited], frozen=True):
    """How far the user has read what is remembered."""

    op = "visit"
    http = "POST"

    seen: Position | None = None
    """Keep this position for the next visit."""


class Show(Query[Shown], frozen=True):
    """Show the whole text of an entity, or of any result."""

    op = "show"
    group = HelpGroup.KNOWLEDGE
    http = "GET"
    tool = Tool(
        "show",
        "Read a result whole",
        "The whole text of an entity, or of any result by its id: a lesson, rule, chat, commit or "
        "code. Also a chat's cited lines, even if its file is gone.",
    )

    name: Annotated[str, Argument("An entity's name, an id, or a chat's PATH:LINES.")]


ListedKind = Literal["lesson", "rule", "entity", "session", "command"]


class ListMemory(Unranked[Listed], frozen=True):
    """List lessons, rules, entities and chats, newest first."""

    op = "list"
    group = HelpGroup.KNOWLEDGE
    http = "GET"
    tool = Tool(
        "list",
        "List what is remembered",
        "Lessons, rules, recorded entities and chats, newest first, with the ids that show, "
        "remember and forget take.",
        advice="Reviewing what is remembered",
    )

    kind: Annotated[ListedKind | Sequence[ListedKind], Option("Only these kinds.")] = ()
    type: Annotated[str | None, Option("Only this type, such as Decision.", "T")] = None
    since: Annotated[str | None, Option("Only from this date on.", "DATE")] = None
    until: Annotated[str | None, Option("Only up to this date.", "DATE")] = None
    outcome: Annotated[Outcome | None, Option("Only lessons that ended so.", in_tool=False)] = None
    file: Annotated[
        str | None, Option("Only what concerns this file or folder.", "PATH", in_tool=False)
    ] = None
    new_since: Annotated[
        Position | None,
        Option("Only what the log did not hold at this position.", "POSITION", in_tool=False),
    ] = None
    seen: Position | None = None
    """As `new_since`, but it only marks what is new."""


class _Unabridged(Query[History], frozen=True, kw_only=True):
    limit: AnyLimit = limits.RESULTS


class GetHistory(_Unabridged, frozen=True):
    """Every write to an entity, and whether it won."""

    op = "history"
    group = HelpGroup.KNOWLEDGE
    http = "GET"
    tool = Tool(
        "history",
        "History of an entity",
        "Every write to a recorded entity, newest first: who made it, when, and whether it still "
        "holds. For the history of code, use understand_explain.",
        fetches_all=True,
    )

    name: Name


class KnowledgeMethods(Methods):
    add = method(Add)
    relate = method(Relate)
    forget = method(Forget)
    share = method(Share)
    confirm = method(Confirm)
    show = method(Show)
    history = method(GetHistory)
    list = method(ListMemory)
