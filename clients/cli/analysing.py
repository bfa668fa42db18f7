"""Verbs that run workflows, and look at their runs."""

import argparse
from typing import Any

import msgspec

from loregraph.clients.cli.verb import Invocation, Verb, add_limit_argument
from loregraph.clients.present import render_runs
from loregraph.clients.present.run_wording import is_stopped
from loregraph.events import replies


def show_update(run: Invocation, reply: replies.Updated) -> int:
    return run.show(reply, render_runs.updated) or int(is_stopped(reply.run))


def _update_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="go over everything again")
    parser.add_argument(
        "--dry-run", action="store_true", help="only say what it would analyse, create and cost"
    )
    parser.add_argument("--workflow", metavar="NAME", help="one that `loregraph workflows` lists")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="STEP.KEY=VALUE",
        help="a step's parameter, for this run; repeatable",
    )
    parser.add_argument("--resume", metavar="RUN", help="go on with a run that did not end")


def _setting(text: str) -> tuple[str, str, Any]:
    name, equals, value = text.partition("=")
    step, _, key = name.partition(".")
    if not (step and key and equals):
        raise argparse.ArgumentTypeError(f"{text[:80]!r} is not of the form STEP.KEY=VALUE")
    try:
        return step, key, msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError):
        return step, key, value


def _update(run: Invocation) -> int:
    given = run.arguments
    parameters: dict[str, dict[str, Any]] = {}
    for step, key, value in given.set:
        parameters.setdefault(step, {})[key] = value
    reply = run.client().update(
        full=given.full,
        dry_run=given.dry_run,
        workflow=given.workflow,
        parameters=parameters,
        resume=given.resume,
    )
    return show_update(run, reply)


def _runs_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run's id, or its first digits")
    add_limit_argument(parser, 10)


def _runs(run: Invocation) -> int:
    given = run.arguments
    reply = run.client().runs(given.run, limit=given.limit)
    return run.show(reply, render_runs.runs if given.run is None else render_runs.audit)


def _cancel_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="by default, the one under way")


def _cancel(run: Invocation) -> int:
    return run.show(run.client().cancel(run.arguments.run), render_runs.cancelled)


def _workflows(run: Invocation) -> int:
    return run.show(run.client().workflows(), render_runs.workflows)


VERBS = {
    "update": Verb("catch up, analyse what is new, and export", _update, _update_arguments),
    "runs": Verb("the latest analyses, or the steps and decisions of one", _runs, _runs_arguments),
    "cancel": Verb("stop the analysis that is under way", _cancel, _cancel_arguments),
    "workflows": Verb("the workflows that update can run", _workflows),
}
