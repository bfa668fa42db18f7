"""Verbs that record and show knowledge."""

import argparse

from loregraph.clients.cli.stdin import piped_text
from loregraph.clients.cli.verb import (
    Invocation,
    Verb,
    add_query_arguments,
    add_repeatable,
    whole_number,
)
from loregraph.clients.present import render_knowledge as render
from loregraph.events.support import limits


def _writing_arguments(parser: argparse.ArgumentParser, name: str = "NAME") -> None:
    parser.add_argument("name", metavar=name, help="an entity; letter case does not matter")
    parser.add_argument("--author", help="who says so (default: git's user)")


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    _writing_arguments(parser)
    parser.add_argument("--type", metavar="T", help="such as Decision, Lesson or Pattern")
    add_repeatable(parser, "--observation", "TEXT", "something true of it")
    parser.add_argument("--significance", type=whole_number(1, 10), metavar="1-10")
    add_repeatable(parser, "--tag", "T", "replaces its tags")
    add_repeatable(parser, "--about", "PATH[:SYMBOL]", "replaces the code that it is about")
    add_repeatable(parser, "--evidence", "REV|PATH[:LINES]", "a commit or a place that shows it")
    parser.add_argument("--private", action="store_true", help="keep it in this clone")


def _add(run: Invocation) -> int:
    given = run.arguments
    reply = run.client().add(
        given.name,
        type=given.type,
        observation=given.observation or (),
        significance=given.significance,
        tag=given.tag,
        about=given.about,
        evidence=given.evidence or (),
        private=given.private,
        author=given.author,
    )
    return run.show(reply, render.edited)


def _relate_arguments(parser: argparse.ArgumentParser) -> None:
    _writing_arguments(parser, "FROM")
    parser.add_argument("type", metavar="TYPE", help="such as replaces or depends_on")
    parser.add_argument("target", metavar="TO", help="another entity")


def _relate(run: Invocation) -> int:
    given = run.arguments
    reply = run.client().relate(given.name, given.type, given.target, author=given.author)
    return run.show(reply, render.edited)


def _forget_arguments(parser: argparse.ArgumentParser) -> None:
    _writing_arguments(parser)
    add_repeatable(parser, "--observation", "TEXT", "forget only this observation")
    parser.add_argument(
        "--relation",
        action="append",
        nargs=2,
        metavar=("TYPE", "TO"),
        help="forget only this relation; repeatable",
    )


def _forget(run: Invocation) -> int:
    given = run.arguments
    parts = {"observation": given.observation or (), "relation": given.relation or ()}
    return run.show(run.client().forget(given.name, author=given.author, **parts), render.edited)


def _share(run: Invocation) -> int:
    reply = run.client().share(run.arguments.name, author=run.arguments.author)
    return run.show(reply, render.edited)


def _reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an entity; letter case does not matter")
    add_query_arguments(parser, limits.RESULTS)


def _show(run: Invocation) -> int:
    return run.show(run.client().show(run.arguments.name, **run.moment), render.shown)


def _history(run: Invocation) -> int:
    reply = run.client().history(run.arguments.name, limit=run.arguments.limit, **run.moment)
    return run.show(reply, render.history)


def _import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="an export, a change file, or a folder of them"
    )


def _import(run: Invocation) -> int:
    return run.show(run.client().import_(run.arguments.path), render.imported)


def _capture_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a session record, a JUnit XML report or TaskMaster's tasks; - reads stdin",
    )
    parser.add_argument("--task", metavar="ID", help="which of TaskMaster's tasks")
    parser.add_argument("--private", action="store_true", help="keep it in this clone")
    parser.add_argument("--author", help="who says so (default: git's user)")


def _capture(run: Invocation) -> int:
    given, client = run.arguments, run.client()
    path, text = given.file, None
    if path == "-":
        path, text = None, piped_text(limits.REQUEST_BYTES, "Save it, and name the file.")
    reply = client.capture(
        path, text=text, task=given.task, private=given.private, author=given.author
    )
    return run.show(reply, render.edited)


def _prune_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only say what would go, and why")


def _prune(run: Invocation) -> int:
    dry_run = run.arguments.dry_run
    reply = run.client().prune(dry_run=dry_run)
    return run.show(reply, lambda _: render.pruned(reply, dry_run=dry_run))


VERBS = {
    "add": Verb("create or amend an entity", _add, _add_arguments),
    "relate": Verb("relate one entity to another", _relate, _relate_arguments),
    "forget": Verb("forget an entity, or a part of it", _forget, _forget_arguments),
    "share": Verb("share a private entity with the team", _share, _writing_arguments),
    "show": Verb("show one entity", _show, _reading_arguments),
    "history": Verb("every write to an entity, and whether it won", _history, _reading_arguments),
    "capture": Verb("record a troubleshooting session as a lesson", _capture, _capture_arguments),
    "prune": Verb("retire outdated knowledge that no person wrote", _prune, _prune_arguments),
    "import": Verb("take in an export of ours or of another tool's", _import, _import_arguments),
}
