"""What was learnt, and recording more of it."""

from typing import Annotated, Literal

from loregraph.events.replies import Edited, Results
from loregraph.events.requests.base import Private, Query, Request, Texts, Writing
from loregraph.events.requests.methods import FilePath, Methods, as_text, method
from loregraph.events.requests.verb import HelpGroup, Option, Tool


class Brief(Query[Results], frozen=True):
    """What to know on starting work on this branch."""

    op = "brief"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "brief",
        "Brief for this branch",
        "What to know on starting work: the user's rules, unfinished work, this branch's recent "
        "commits and chats, and the lessons and decisions about the files that it changes.",
        advice="Starting work",
    )


class Remind(Request[Results], frozen=True):
    """What an agent should be told unasked at this moment, and has not been told yet."""

    op = "remind"

    moment: Literal["start", "compacted", "prompt", "edit", "command"]
    session: str = ""
    """The agent's own id of its chat. Without one, nothing counts as told."""
    text: str = ""
    """The prompt, the text that an edit replaces, or a command's output."""
    command: str = ""
    paths: Texts = ()
    """The files to be edited: absolute, or relative to the caller's folder."""
    failed: bool | None = None
    """Of a command; None if the agent does not say."""
    subagent: str = ""
    """The id of one within the session. It has not heard what its parent was told."""
    written: str = ""
    """What an edit puts in place of `text`."""
    is_made: bool = False
    """The edit is in the file already."""


class GetPatterns(Query[Results], frozen=True):
    """The failures and fixes that recur."""

    op = "patterns"
    group = HelpGroup.ANALYSIS
    http = "GET"


class Capture(Writing[Edited], frozen=True):
    """Record a troubleshooting session as a lesson."""

    op = "capture"
    group = HelpGroup.KNOWLEDGE

    path: str | None = None
    text: str | None = None
    """The record itself, in place of `path`."""
    task: Annotated[str | None, Option("Which of TaskMaster's tasks.", "ID")] = None
    private: Private = False


class Prune(Request[Results], frozen=True):
    """Retire outdated knowledge that no person wrote."""

    op = "prune"
    group = HelpGroup.KNOWLEDGE
    is_job = True

    dry_run: Annotated[bool, Option("Only say what would go, and why.")] = False


class LessonMethods(Methods):
    brief = method(Brief)
    remind = method(Remind)
    patterns = method(GetPatterns)
    prune = method(Prune)

    def capture(
        self,
        path: FilePath | None = None,
        *,
        text: str | None = None,
        task: str | None = None,
        private: bool = False,
        author: str | None = None,
    ) -> Edited:
        """A session record, a JUnit report or a TaskMaster file: by its `path`, or as `text`."""
        return self.call(Capture(as_text(path), text, task, private, author=author))
