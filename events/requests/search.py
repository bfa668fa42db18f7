"""Searching everything, and recalling a problem."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from loregraph.events.replies import Found, SearchedKind
from loregraph.events.requests.base import Query, Texts
from loregraph.events.requests.methods import FilePath, Methods, method
from loregraph.events.requests.verb import Argument, HelpGroup, Option, Tool

if TYPE_CHECKING:
    Folders = FilePath | Sequence[FilePath]
else:
    # msgspec reads this too, and knows no paths.
    Folders = Texts


class Lookup(Query[Found], frozen=True, kw_only=True):
    """A query that can be filtered, and can ask other repositories too."""

    client_only = ("repo",)

    branch: Annotated[str | None, Option("Only what belongs to this branch.", "B")] = None
    file: Annotated[
        Texts, Option("Only what concerns these files or folders.", "PATH", tool_name="files")
    ] = ()
    since: Annotated[str | None, Option("Only from this date on.", "DATE")] = None
    org: Annotated[bool, Option("Also ask the organisation's repositories.", one_of="more")] = False
    repo: Annotated[
        Folders,
        Option("Also ask the local repositories here.", "PATH", one_of="more", tool_name="repos"),
    ] = ()
    embedding: bytes = b""
    """The query's, from a daemon that asks many and spares each the work."""

    @property
    def other_folders(self) -> Sequence[FilePath]:
        return [self.repo] if isinstance(self.repo, str | os.PathLike) else self.repo


class Search(Lookup, frozen=True):
    """Search knowledge, code, docs, commits and chats."""

    op = "search"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "understand_search",
        "Search the repository",
        "Find symbols, files, docs, commits, past AI chats and recorded decisions by words or by "
        "name. Forgives typos. Gives each result's place and its closest relations, best first.",
        advice="Looking for where something is done, before grep",
    )

    query: Annotated[str, Argument("Words, a symbol's name or an error.", is_phrase=True)]
    kind: Annotated[
        SearchedKind | Sequence[SearchedKind], Option("Only results of these kinds.")
    ] = ()


class Recall(Lookup, frozen=True):
    """Have we met this before, and what came of it?

    With - as the text, a log is read from standard input.
    """

    op = "recall"
    group = HelpGroup.EVERYDAY
    http = "GET"
    tool = Tool(
        "recall",
        "Recall a problem or question",
        "Have we met this error or question before? Gives past fixes with their checked outcome "
        "and success rate, the attempts that failed, and the chats and commits that discuss it.",
        advice="A command fails, or you wonder what was decided",
    )

    text: Annotated[str, Argument("A question, an error or a whole log.", is_phrase=True)]
    also: Annotated[
        Texts, Option("Up to 3 other phrasings, such as in the words an answer might use.", "TEXT")
    ] = ()


class SearchMethods(Methods):
    search = method(Search)
    recall = method(Recall)
