"""Verbs that the daemon answers, but that need more: standard input, or work on this side."""

import os
from typing import Annotated, Literal, get_args

import msgspec
from msgspec.structs import replace

from loregraph.clients.cli.invocation import Command, Invocation, piped_text
from loregraph.clients.client.client import LogFilter
from loregraph.clients.present.catalog import page_for
from loregraph.events.code_replies import Risk
from loregraph.events.replies import Events
from loregraph.events.requests.audit import Erase, ReadLog, Replay, Verify
from loregraph.events.requests.base import Position
from loregraph.events.requests.code import GetReview
from loregraph.events.requests.lessons import Capture
from loregraph.events.requests.search import Lookup, Recall, Search
from loregraph.events.requests.verb import Argument, Option
from loregraph.events.requests.workflows import Curate, answers_in
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError

LogCopy = Annotated[
    str | None, Option("Use this copy of a log, with no daemon or repository.", "FILE")
]


def _look_up(run: Invocation, request: Lookup) -> int:
    """Outside any repository, the first that is named asks the others."""
    named = [(run.folder / os.path.expanduser(path)).absolute() for path in request.other_folders]
    try:
        client = run.client()
    except LoregraphError as error:
        if request.org:
            remedy = "--org asks through a repository's daemon, so run it in one, or add -C DIR."
            raise LoregraphError(error.code, remedy) from error
        if not named:
            raise
        run.folder = named[0]
        client = run.client()
    if isinstance(request, Recall) and request.text == "-":
        remedy = "Send the log's end: pipe it through `tail -n 2000`."
        request = replace(request, text=piped_text(limits.QUERY_BYTES, remedy))
    return run.show(client.call(replace(request, repo=named)), request)


class GatingReview(GetReview, frozen=True):
    fail_on: Annotated[
        Literal["low", "medium", "high", "undo"] | None,
        Option("Exit with 1 at this risk or above; with undo, only if a fix is taken back."),
    ] = None


def _review(run: Invocation, given: GatingReview) -> int:
    request = GetReview(**{name: getattr(given, name) for name in GetReview.__struct_fields__})
    client = run.client()
    was_running = client.daemon().running
    try:
        reply = client.call(request)
    finally:
        if not was_running:
            client.stop_daemon()
    if given.format == "markdown" and not run.as_json:
        from loregraph.clients.present import comment

        run.bars.close()
        print(comment.draw(page_for(request, reply)))
    else:
        run.show(reply, request)
    if given.fail_on == "undo":
        return int(any(one.threat == "undoes" for one in reply.at_risk))
    risks = get_args(Risk)
    return int(given.fail_on is not None and risks.index(reply.risk) >= risks.index(given.fail_on))


class CaptureFile(Capture, frozen=True, kw_only=True):
    file: Annotated[
        str, Argument("A session record, a JUnit XML report or TaskMaster's tasks; - reads stdin.")
    ]


def _capture(run: Invocation, given: CaptureFile) -> int:
    request = Capture(given.file, task=given.task, private=given.private, author=given.author)
    if given.file == "-":
        text = piped_text(limits.REQUEST_BYTES, "Save it, and name the file.")
        request = replace(request, path=None, text=text)
    return run.ask(request)


class CurateFile(Curate, frozen=True, kw_only=True):
    file: Annotated[str | None, Argument("A JSON list of answers; - reads stdin.")] = None


def _curate(run: Invocation, given: CurateFile) -> int:
    from loregraph.events.support.files import decode_text, read_limited

    if given.file is None:
        return run.ask(Curate(size=given.size))
    if given.file == "-":
        text = piped_text(limits.REQUEST_BYTES)
    else:
        text = decode_text(read_limited(run.folder / given.file, limits.REQUEST_BYTES))
    return run.ask(Curate(answers_in(text), given.size))


def _erase(run: Invocation, request: Erase) -> int:
    text = piped_text(limits.REQUEST_BYTES) if request.text == "-" else request.text
    return run.ask(replace(request, text=text))


class WholeLog(ReadLog, frozen=True):
    follow: Annotated[bool, Option("Print events as they come.", flags=("--follow", "-f"))] = False
    start: Annotated[
        Position | None,
        Option(
            "Start after this position. Default: 0, or the newest with --follow.",
            "POSITION",
            flags=("--since",),
        ),
    ] = None
    most: Annotated[
        Annotated[int, msgspec.Meta(ge=1)] | None,
        Option("Stop after N events.", "N", flags=("--limit",)),
    ] = None


def _log(run: Invocation, given: WholeLog) -> int:
    client = run.client()
    only = {name: getattr(given, name) for name in LogFilter.__annotations__}
    if given.follow:
        since = client.status().position if given.start is None else given.start
        for number, event in enumerate(client.subscribe(since, **only), start=1):
            run.show(Events([event], event.position, event.position, False), ReadLog())
            if number == given.most:
                break
        return 0
    wanted = {"since": given.start or 0, "limit": given.most, **only}
    if run.as_json:
        return run.show(client.log(**wanted), ReadLog())
    pages = client.log_pages(**wanted)
    page = next(pages)
    for following in pages:
        if page.events:
            run.show(replace(page, truncated=False), ReadLog())
        page = following
    return run.show(page, ReadLog())


class VerifyAnyLog(Verify, frozen=True):
    log: LogCopy = None


def _verify(run: Invocation, given: VerifyAnyLog) -> int:
    if given.log is None:
        return run.show(run.client().verify(expect=given.expect), Verify())
    from loregraph.clients import offline

    log = (run.folder / given.log).absolute()
    return run.show(offline.verify(log, given.expect, run.bars.show), Verify())


class ReplayAnyLog(Replay, frozen=True):
    log: LogCopy = None


def _replay(run: Invocation, given: ReplayAnyLog) -> int:
    if given.log is None:
        return run.ask(Replay(given.at, given.out))
    from loregraph.clients import offline

    out = None if given.out is None else run.folder / given.out
    return run.show(offline.replay(run.folder / given.log, given.at, out, run.bars.show), Replay())


COMMANDS = [
    Command(Search, _look_up),
    Command(Recall, _look_up),
    Command(GatingReview, _review),
    Command(CaptureFile, _capture),
    Command(CurateFile, _curate),
    Command(Erase, _erase),
    Command(WholeLog, _log),
    Command(VerifyAnyLog, _verify),
    Command(ReplayAnyLog, _replay),
]
