"""Questions about code."""

import math
from typing import Annotated, Literal

from loregraph.events.code_replies import Asked, Explained, Impact, Onboarding, Review
from loregraph.events.replies import Results
from loregraph.events.requests.base import Query, ReplyT, Texts
from loregraph.events.requests.methods import Methods, method
from loregraph.events.requests.verb import Argument, HelpGroup, Option, Tool


class Onboard(Query[Onboarding], frozen=True):
    """A guide for someone new to the project."""

    op = "onboard"
    group = HelpGroup.CODE
    http = "GET"
    tool = Tool(
        "understand_onboard",
        "Guide to the repository",
        "A newcomer's guide: overview, the commands that build, test and run it, what to read in "
        "which order, layers, key concepts, folders and hotspots.",
        advice="New to the repository",
    )


class Locate(Query[Results], frozen=True):
    """The files to open for a task."""

    op = "locate"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "locate",
        "Files for a task",
        "The files and functions to open for a task or bug, with lines and reasons. Give the "
        "whole issue, with its traces and code.",
        advice="Which files to open for a task",
    )

    task: Annotated[str, Argument("The task or bug, with any names and errors.", is_phrase=True)]


class Why(Query[Results], frozen=True):
    """The commits, chats and decisions behind some code."""

    op = "why"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "why",
        "Why the code is so",
        "The commits that wrote some code, past moves and reformatting; the AI chat "
        "turns that asked for it and made the edit; and decisions recorded about it.",
        advice="Before you remove or rewrite code that looks odd",
    )

    target: Annotated[
        str | None, Argument("PATH:LINE, PATH:FIRST-LAST, PATH:SYMBOL, a file or a name.")
    ] = None
    base: Annotated[
        str | None, Option("Of all lines removed since this revision, such as main.", "REF")
    ] = None


class Explain(Query[Explained], frozen=True):
    """What a file or symbol is, and what it is tied to."""

    op = "explain"
    group = HelpGroup.CODE
    http = "GET"
    tool = Tool(
        "understand_explain",
        "Explain a file or symbol",
        "What a file, folder or symbol is and how it connects: callers, callees, imports, tests, "
        "files that change with it, recent commits, owners and recorded decisions.",
        advice="Before you change a file or symbol",
    )

    path: Annotated[
        str, Argument("A file or folder, PATH:SYMBOL, PATH:LINE, or a name such as Class.method.")
    ]


class OfChange(Query[ReplyT], frozen=True):
    # CI asks a fresh clone, and has nobody to ask again.
    patience_s = math.inf

    paths: Annotated[
        Texts, Argument("A change yet to be made: files, or PATH:SYMBOL.", "PATH")
    ] = ()
    staged: Annotated[bool, Option("Only what is staged.")] = False
    tracked: Annotated[
        bool, Option("Without the files that git does not track.", in_tool=False)
    ] = False
    base: Annotated[
        str | None, Option("All that changed since this revision, such as main.", "REF")
    ] = None


class GetImpact(OfChange[Impact], frozen=True):
    """What a change may break, and which tests to run.

    By default, of the uncommitted change.
    """

    op = "impact"
    group = HelpGroup.CODE
    http = "GET"


class GetReview(OfChange[Review], frozen=True):
    """A change's impact, and the past fixes, decisions and rules that it puts at risk.

    By default, of the uncommitted change. A daemon that it had to start is stopped again.
    """

    op = "review"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "understand_diff",
        "Review a change",
        "What a change may break: past fixes that it undoes, decisions at risk, affected files, "
        "tests to run, and the risk. By default, of the uncommitted change.",
        advice="Before a risky change, and before you commit",
        fetches_all=True,
    )

    format: Annotated[
        Literal["text", "markdown"],
        Option("markdown is a comment for a pull request, with nothing private.", in_tool=False),
    ] = "text"


class Ask(Query[Asked], frozen=True):
    """A question in plain words about the code's structure."""

    op = "ask"
    group = HelpGroup.CODE
    http = "GET"
    tool = Tool(
        "ask",
        "Ask about the code's structure",
        'A question in plain words, such as "who calls X?" or "what imports Y?", answered from '
        "the code graph.",
        advice="A question about the code's structure",
    )

    question: Annotated[str, Argument('Such as "who calls X?".', is_phrase=True)]


class CodeMethods(Methods):
    onboard = method(Onboard)
    locate = method(Locate)
    why = method(Why)
    explain = method(Explain)
    impact = method(GetImpact)
    review = method(GetReview)
    ask = method(Ask)
