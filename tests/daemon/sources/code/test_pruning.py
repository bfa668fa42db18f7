"""What no checkout holds any more leaves memory and the cache, and is still found in the past."""

import contextlib
import gc
import json
import sqlite3
import weakref
from unittest import mock

import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.structure.outline import outline_of
from loregraph.daemon.sources.code import pruning
from loregraph.daemon.sources.code.upkeep import Upkeep
from loregraph.events.log.drafts import draft
from loregraph.events.secrets import mask_secrets
from loregraph.events.support.paths import find_project
from loregraph.events.types.derived import BlobParsed
from support.watching import running_daemon

VERSIONS = 8
LASTING = "".join(f"def lasting{n}():\n    return heron({n})\n" for n in range(30))
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def files(number):
    word = f"version{number}marker"
    cell = {"cell_type": "code", "source": [f"def cell():\n    return '{word}'\n"]}
    metadata = {"kernelspec": {"language": "python"}}
    return {
        "a.py": f"def f():\n    {word}('{SECRET}')\n" + "\n" * number + LASTING,
        "notes.md": f"# Notes\n\nDogs need walks, says {word}.\n",
        "book.ipynb": json.dumps({"nbformat": 4, "metadata": metadata, "cells": [cell]}),
    }


def scan(daemon):
    for name in ("git", "edits", "code", "index"):
        daemon.workers[name].run_to_end()


def prune(daemon):
    with mock.patch.object(pruning, "FEWEST_SPARE", 0):
        daemon.parts.get(pruning.Pruning).worker.run_to_end()


def holding(daemon, view, word):
    """The files of the view in which the index finds it."""
    matches = daemon.indexer.read(lambda index: index.match(word, (), 100))
    return {path for match in matches for path, _ in view.sections.get(match.key, ())}


@pytest.fixture
def aged(repo):
    """A daemon that has seen each version, and the position after each."""
    with running_daemon(repo) as daemon:
        positions = []
        for number in range(VERSIONS):
            repo.commit(f"Step {number}", files(number))
            scan(daemon)
            positions.append(daemon.ledger.position)
        yield daemon, positions


def test_old_versions_leave_the_index_and_come_back_when_asked_for(repo, aged):
    daemon, positions = aged
    project, present = find_project(repo.root), daemon.code.workspaces[""].view
    being_read = daemon.code.others.at(project, present, positions[1], 0)
    daemon.code.others.kept = {}
    prune(daemon)
    with contextlib.closing(sqlite3.connect(repo.store / "cache/search.db")) as index:
        index.execute("CREATE VIRTUAL TABLE temp.seen USING fts5vocab (main, words, instance)")
        assert not index.execute("SELECT doc FROM seen EXCEPT SELECT id FROM documents").fetchall()
        left = index.execute("SELECT DISTINCT term FROM seen WHERE term GLOB 'version?mark*'")
        assert [int(term[7]) for (term,) in left] == [1, 5, 6, 7]
    # Six are on show, and three quarters as many are spare.
    assert len(daemon.indexer.write(lambda index: index.content_keys())) == 6 + 4
    assert holding(daemon, present, "heron") == {"a.py"}
    assert holding(daemon, being_read, "version1marker") == {*files(1)}
    first = daemon.code.others.at(project, present, positions[0], 0)
    assert holding(daemon, first, "version0marker") == {*files(0)}

    parsed = daemon.ledger.state.code.parsed
    facts_then = extract(mask_secrets(files(3)["a.py"]), "python")
    # The log still has the facts of a version that git has since lost.
    repo.git("checkout", "-q", "--orphan", "anew")
    repo.commit("Start anew", files(VERSIONS))
    repo.git("branch", "-D", "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    lost = daemon.code.others.at(project, present, positions[3], 0)
    assert lost.files["a.py"].facts == facts_then
    record = daemon.ledger.log.at([at := parsed[lost.keys["a.py"]].position])[at]
    whole = draft(BlobParsed(lost.keys["a.py"], facts_then))
    assert (record.type, record.id) == ("blob.edited", whole.id)
    assert parsed[lost.keys["a.py"]].symbols == len(facts_then.symbols) == 31
    assert lost.skipped == {"notes.md": "this clone does not have its content"}
    assert lost.lost == 3


def test_the_versions_of_rewritten_commits_stay(repo, aged):
    daemon, positions = aged
    repo.git("reset", "-q", "--hard", "HEAD~5")
    scan(daemon)
    prune(daemon)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    project, present = find_project(repo.root), daemon.code.workspaces[""].view
    for number, position in enumerate(positions):
        then = daemon.code.others.at(project, present, position, 0)
        assert holding(daemon, then, f"version{number}marker") == {*files(number)}


def test_a_switch_frees_the_former_view_with_no_help_from_the_collector(repo):
    repo.commit("Start", {"a.py": "x = 1\n"})
    repo.git("checkout", "-q", "-b", "many")
    repo.commit("Add many", {f"m{n}.py": f"def f{n}(): pass\n" for n in range(35)})
    with running_daemon(repo) as daemon:
        scan(daemon)
        daemon.parts.get(Upkeep).worker.run_to_end()
        space = daemon.code.workspaces[""]
        copy = daemon.code.others.at(find_project(repo.root), space.view, daemon.ledger.position, 0)
        assert outline_of(copy).packages == outline_of(space.view).packages
        parts = (copy, copy.links, space.view, space.view.links, space.file_history)
        former = list(map(weakref.ref, parts))
        del copy, parts
        # Upkeep would collect what is left.
        with daemon.parts.get(Upkeep).worker.running:
            gc.disable()
            try:
                repo.git("checkout", "-q", "main")
                scan(daemon)
                assert [held() for held in former] == [None] * len(former)
            finally:
                gc.enable()
