"""Verbs that ask a question."""

import argparse
import os
from typing import Any, get_args

from loregraph.clients.cli.stdin import piped_text
from loregraph.clients.cli.verb import Invocation, Verb, add_query_arguments, add_repeatable
from loregraph.clients.client.client import Client
from loregraph.clients.present import render, render_code
from loregraph.events.replies import Kind
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError


def _search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="words, a name or an error")
    parser.add_argument(
        "--kind",
        action="append",
        default=[],
        type=str.lower,
        choices=get_args(Kind),
        metavar="KIND",
        help=f"only this kind; repeatable ({', '.join(get_args(Kind))})",
    )
    _add_filters(parser)


def _add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--branch", metavar="B", help="only what belongs to this branch")
    add_repeatable(parser, "--file", "PATH", "only what concerns this file or folder")
    parser.add_argument("--since", metavar="DATE", help="only what occurred then or later")
    add_query_arguments(parser)
    wider = parser.add_mutually_exclusive_group()
    wider.add_argument("--org", action="store_true", help="also ask the organisation")
    about = "also ask this repository; repeatable"
    wider.add_argument("--repo", action="append", default=[], metavar="PATH", help=about)


def _asking_client(run: Invocation) -> Client:
    """Outside any repository, the first that is named asks the others."""
    given = run.arguments
    given.repo = [(run.folder / os.path.expanduser(path)).absolute() for path in given.repo]
    try:
        return run.client()
    except LoregraphError as error:
        if given.org:
            remedy = "--org asks through a repository's daemon, so run it in one, or add -C DIR."
            raise LoregraphError(error.code, remedy) from error
        if not given.repo:
            raise
        run.folder = given.repo[0]
        return run.client()


def _filters(run: Invocation) -> dict[str, Any]:
    given = run.arguments
    where = {"branch": given.branch, "file": given.file or (), "since": given.since}
    return {**where, "limit": given.limit, "org": given.org, "repo": given.repo, **run.moment}


def _joined(words: list[str]) -> str:
    return " ".join(words).encode(errors="replace").decode()


def _search(run: Invocation) -> int:
    given = run.arguments
    reply = _asking_client(run).search(_joined(given.query), kind=given.kind, **_filters(run))
    return run.show(reply, render.results)


def _recall_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", nargs="+", metavar="TEXT", help="a question or an error; - reads a log from stdin"
    )
    _add_filters(parser)


def _recall(run: Invocation) -> int:
    client = _asking_client(run)
    if (text := _joined(run.arguments.text)) == "-":
        remedy = "Send the log's end: pipe it through `tail -n 2000`."
        text = piped_text(limits.QUERY_BYTES, remedy)
    return run.show(client.recall(text, **_filters(run)), render.recalled)


def _brief(run: Invocation) -> int:
    return run.show(run.client().brief(limit=run.arguments.limit, **run.moment), render.brief)


def _patterns(run: Invocation) -> int:
    return run.show(run.client().patterns(limit=run.arguments.limit, **run.moment), render.patterns)


def _explain_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH[:SYMBOL]", help="or a folder, PATH:LINE, or a symbol")
    add_query_arguments(parser)


def _explain(run: Invocation) -> int:
    given = run.arguments
    reply = run.client().explain(given.path, limit=given.limit, **run.moment)
    return run.show(reply, render_code.explained)


def _impact_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH[:SYMBOL]", help="by default, the uncommitted change"
    )
    parser.add_argument("--staged", action="store_true", help="only what is staged")
    parser.add_argument("--base", metavar="REF", help="all that changed since branching from REF")
    add_query_arguments(parser)


def _impact(run: Invocation) -> int:
    given = run.arguments
    reply = run.client().impact(
        given.paths, staged=given.staged, base=given.base, limit=given.limit, **run.moment
    )
    return run.show(reply, render_code.impact)


def _why_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="PATH[:SYMBOL|:LINE]", help="or a symbol's name")
    add_query_arguments(parser)


def _why(run: Invocation) -> int:
    reply = run.client().why(run.arguments.target, limit=run.arguments.limit, **run.moment)
    return run.show(reply, render.results)


def _locate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="+", metavar="TASK", help="what you mean to do, in words")
    add_query_arguments(parser)


def _locate(run: Invocation) -> int:
    reply = run.client().locate(
        " ".join(run.arguments.task), limit=run.arguments.limit, **run.moment
    )
    return run.show(reply, render.results)


def _ask_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", nargs="+", metavar="QUESTION", help='such as "who calls X?"')
    add_query_arguments(parser)


def _ask(run: Invocation) -> int:
    given = run.arguments
    reply = run.client().ask(_joined(given.question), limit=given.limit, **run.moment)
    return run.show(reply, render.results)


def _onboard(run: Invocation) -> int:
    reply = run.client().onboard(limit=run.arguments.limit, **run.moment)
    return run.show(reply, render_code.onboarding)


VERBS = {
    "search": Verb("search knowledge, code, docs, commits and chats", _search, _search_arguments),
    "recall": Verb("have we met this before, and what came of it", _recall, _recall_arguments),
    "brief": Verb("what to know on starting work on this branch", _brief, add_query_arguments),
    "patterns": Verb("the failures and fixes that recur", _patterns, add_query_arguments),
    "explain": Verb(
        "what a file or symbol is, and what it is tied to", _explain, _explain_arguments
    ),
    "impact": Verb("what a change may break, and which tests to run", _impact, _impact_arguments),
    "why": Verb("the commits, chats and decisions behind some code", _why, _why_arguments),
    "locate": Verb("the files to open for a task", _locate, _locate_arguments),
    "ask": Verb("a question in plain words about the code's structure", _ask, _ask_arguments),
    "onboard": Verb("a guide for someone new to the project", _onboard, add_query_arguments),
}
