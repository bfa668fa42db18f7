"""Verbs that read, check and export the record."""

import argparse
import sys
from typing import get_args

from loregraph.clients.cli.verb import Invocation, Verb, add_limit_argument, whole_number
from loregraph.clients.client.client import LogFilter
from loregraph.clients.present import render, render_knowledge
from loregraph.events.replies import Events
from loregraph.events.requests.base import ExportFormat
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text


def _log_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--follow", "-f", action="store_true", help="print events as they come")
    parser.add_argument(
        "--type",
        action="append",
        default=[],
        metavar="T",
        help="only this type, such as commit.seen or commit; repeatable",
    )
    parser.add_argument(
        "--since",
        type=whole_number(0),
        metavar="POSITION",
        help="start after this position (default: 0, or the newest with --follow)",
    )
    parser.add_argument("--author", metavar="TEXT", help="only by this person; a part is enough")
    parser.add_argument("--entity", metavar="NAME", help="only writes to this entity")
    parser.add_argument("--after", metavar="DATE", help="only what occurred then or later")
    parser.add_argument("--before", metavar="DATE", help="only what occurred then or earlier")
    parser.add_argument("--limit", type=whole_number(1), metavar="N", help="stop after N events")


def _log(run: Invocation) -> int:
    given, client = run.arguments, run.client()
    only = {name: getattr(given, name) for name in LogFilter.__annotations__}
    if given.follow:
        since = client.status().position if given.since is None else given.since
        for number, event in enumerate(client.subscribe(since, **only), start=1):
            run.show(Events([event], event.position, event.position, False), render.events)
            if number == given.limit:
                break
        return 0
    wanted = {"since": given.since or 0, "limit": given.limit, **only}
    if given.json:
        return run.show(client.log(**wanted), render.events)
    pages = client.log_pages(**wanted)
    page = next(pages)
    for following in pages:
        print("\n".join(map(render.event, page.events)))
        page = following
    return run.show(page, render.events)


def _add_log_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--log", metavar="FILE", help="use this copy of a log, with no daemon or repository"
    )


def _verify_arguments(parser: argparse.ArgumentParser) -> None:
    _add_log_option(parser)
    parser.add_argument("--expect", metavar="HASH", help="a chain hash that was noted earlier")


def _verify(run: Invocation) -> int:
    given = run.arguments
    if given.log is None:
        return run.show(run.client().verify(expect=given.expect), render.verified)
    from loregraph.clients import offline

    reply = offline.verify((run.folder / given.log).absolute(), given.expect, run.bars.show)
    return run.show(reply, render.verified)


def _replay_arguments(parser: argparse.ArgumentParser) -> None:
    _add_log_option(parser)
    parser.add_argument("--at", metavar="POSITION|DATE", help="stop here")
    parser.add_argument("--out", metavar="DIR", help="write the state and the graph here")


def _replay(run: Invocation) -> int:
    given = run.arguments
    if given.log is None:
        return run.show(run.client().replay(at=given.at, out=given.out), render.replayed)
    from loregraph.clients import offline

    out = None if given.out is None else run.folder / given.out
    reply = offline.replay(run.folder / given.log, given.at, out, run.bars.show)
    return run.show(reply, render.replayed)


def _export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", type=str.lower, choices=get_args(ExportFormat), default="ukb")
    parser.add_argument("--out", metavar="PATH", help="write a copy here instead")


def _export(run: Invocation) -> int:
    reply = run.client().export(format=run.arguments.format, out=run.arguments.out)
    return run.show(reply, render.exported)


def _diff_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", metavar="FROM", help="a position, a date or a revision")
    parser.add_argument(
        "end", metavar="TO", nargs="?", default="now", help="the same (default: now)"
    )
    add_limit_argument(parser, 100)


def _diff(run: Invocation) -> int:
    given = run.arguments
    return run.show(
        run.client().diff(given.start, given.end, limit=given.limit), render_knowledge.diff
    )


def _erase_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="- reads it from standard input")
    parser.add_argument("--yes", action="store_true", help="confirm; this cannot be undone")


def _erase(run: Invocation) -> int:
    given = run.arguments
    text = (
        decode_text(sys.stdin.buffer.read(limits.REQUEST_BYTES))
        if given.text == "-"
        else given.text
    )
    return run.show(run.client().erase(text, yes=given.yes), render_knowledge.erased)


VERBS = {
    "diff": Verb("what changed between two positions or dates", _diff, _diff_arguments),
    "erase": Verb("remove a text from the log for good", _erase, _erase_arguments),
    "log": Verb("list the events", _log, _log_arguments),
    "verify": Verb("check the chain and the projections", _verify, _verify_arguments),
    "replay": Verb("rebuild everything from the log alone", _replay, _replay_arguments),
    "export": Verb(
        "write the shared knowledge, or the whole graph, now", _export, _export_arguments
    ),
}
