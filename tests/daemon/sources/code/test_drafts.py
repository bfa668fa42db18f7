"""The cache keeps only the present version of what is not committed."""

import contextlib
import sqlite3

from loregraph.daemon.services.embedding.cache import CACHE_NAME
from loregraph.daemon.sources.code.upkeep import Upkeep
from support.watching import running_daemon, stored_bytes, wait_until

KEPT = "def lasting():\n    return 'heron'\n\n\n"


def save(repo, number):
    word = f"version{number}marker"
    repo.write("a.py", f'{KEPT}def f():\n    """About {word}."""\n')
    repo.write("notes.md", f"# Notes\n\nDogs need walks, says {word}.\n")
    (repo.root / f"swap{number - 1}.txt").unlink(missing_ok=True)
    repo.write(f"swap{number}.txt", "Scratch space of an editor.\n")


def rows(repo):
    counts = {}
    for name in ("search.db", CACHE_NAME):
        with contextlib.closing(sqlite3.connect(repo.store / "cache" / name)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            for (table,) in tables.fetchall():
                if not table.endswith("words") or table == "draft_words":
                    counts[table] = database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
    return counts


def test_saves_leave_the_cache_as_large_as_it_was(with_model, repo):
    def settled(daemon, number):
        save(repo, number)
        for name in ("edits", "code", "index"):
            daemon.workers[name].run_to_end()
        daemon.embedder.worker.run_to_end()
        daemon.parts.get(Upkeep).scan()
        return rows(repo), daemon.embedder.describe().embedded

    repo.commit("Start", {"a.py": KEPT})
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        early = [settled(daemon, number) for number in range(3)][-1]
        assert [settled(daemon, number) for number in range(3, 25)][-1] == early
        daemon.indexer.write(lambda index: index.check())
    stored = stored_bytes(repo.store)
    assert [n for n in range(25) if f"version{n}marker".encode() in stored] == [24]


def test_what_a_commit_or_another_file_needs_outlasts_the_draft(with_model, repo, lore):
    def found(word, **options):
        return {hit.path for hit in lore.search(word, **options).results}

    repo.commit("Start", {"b.py": "x = 1\n"})
    save(repo, 0)
    repo.write("copy.py", KEPT)
    assert found("heron") == {"a.py", "copy.py"}
    (repo.root / "copy.py").unlink()
    assert found("heron") == {"a.py"}
    repo.commit("Keep it")
    for number in (1, 2, 1):
        save(repo, number)
        assert found(f"version{number}marker") == {"a.py", "notes.md"}
    assert found("version0marker", as_of="HEAD") == {"a.py", "notes.md"}
    assert found("swap0.txt", as_of="HEAD", kind="file") == {"swap0.txt"}
    before = wait_until(lambda: not (now := lore.status()).pending and now.model.embedded)
    lore.daemon("stop")
    assert wait_until(lambda: not (now := lore.status()).pending and now.model.embedded) == before
    assert lore.verify().ok
