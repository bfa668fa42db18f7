"""The code view that is saved for the next start."""

import sqlite3

from loregraph.clients import Client
from loregraph.events.support.compression import compressed, decompressed
from support.shops import FILES, build_shop, names
from support.watching import running_daemon, stored_bytes

PRICES = "shop/prices.py"


def picture(repo):
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        space = daemon.code.workspaces[""]
        return {
            path: (
                key,
                list(space.view.links.edges_from(path)),
                space.file_history.companions(path),
            )
            for path, key in space.view.keys.items()
        }


def saved_paths(repo):
    with running_daemon(repo) as daemon:
        return set(daemon.code.saved.load("").view.keys)


def rewrite_saved(repo, change):
    with sqlite3.connect(repo.store / "cache/search.db") as index:
        [(packed,)] = index.execute("SELECT packed FROM contents WHERE key = '/view/'")
        changed = compressed(change(decompressed(packed)))
        index.execute("UPDATE contents SET packed = ? WHERE key = '/view/'", (changed,))
    index.close()


def test_a_resumed_view_equals_a_new_one(repo):
    before = picture(build_shop(repo))
    assert saved_paths(repo) == set(FILES)
    for meanwhile in (
        lambda: repo.write(PRICES, FILES[PRICES].replace("total_price", "grand_total")),
        lambda: repo.commit("more", {"shop/basket.py": None, "shop/till.py": "import shop\n"}),
        lambda: repo.git("reset", "--hard", "HEAD~3"),
    ):
        meanwhile()
        resumed = picture(repo)
        rewrite_saved(repo, lambda _: b"")
        assert before != resumed == picture(repo)
        before = resumed
    rewrite_saved(repo, lambda packed: packed.replace(b"shop/till.py", b"shop/toll.py"))
    assert picture(repo) == before, "a damaged one is made anew"


def test_an_erasure_leaves_nothing_in_it(repo, lore):
    build_shop(repo).commit("more", {"okapi_plans.py": "from shop import prices\n"})
    lore.update()
    lore.daemon("stop")
    lore.erase("okapi_plans", yes=True)
    assert names(lore.explain("currency").callers) == ["label"]
    lore.daemon("stop")
    assert b"okapi_plans" not in stored_bytes(repo.store)


def test_a_merge_puts_older_commits_in_their_places(repo, lore):
    repo.commit("base", {"a.py": "0", "b.py": "0", "c.py": "0"}, date="2019-01-01T00:00:00Z")
    repo.git("switch", "-c", "old")
    repo.commit("long ago", {"b.py": "1", "d.py": "1"}, date="2020-01-01T00:00:00Z")
    repo.git("switch", "main")
    for year in (2024, 2025):
        repo.commit(
            f"in {year}", {"a.py": f"{year}", "c.py": f"{year}"}, date=f"{year}-01-01T00:00Z"
        )
    lore.update()
    repo.git("merge", "--no-edit", "old")
    merged = lore.impact("a.py").results
    assert names(lore.explain(".").history) == ["in 2025", "in 2024", "long ago", "base"]
    lore.daemon("stop")
    rewrite_saved(repo, lambda _: b"")
    assert lore.impact("a.py").results == merged


def test_a_deepened_clone_gains_its_past(repo, tmp_path):
    clone = build_shop(repo).clone(tmp_path / "shallow", "--depth=1")
    with Client(clone, timeout=60) as lore:
        lore.update()
        assert "config/rates.toml" not in names(lore.impact(PRICES).results)
        clone.git("fetch", "--unshallow")
        lore.update(dry_run=True)
        assert "config/rates.toml" in names(lore.impact(PRICES).results)


def test_what_changed_in_the_rules_or_the_log_meanwhile_is_noticed(repo):
    before = picture(build_shop(repo))
    (attributes := repo.root / ".git/info/attributes").write_text(f"{PRICES} linguist-generated\n")
    assert picture(repo).keys() == before.keys() - {PRICES}
    attributes.unlink()
    assert picture(repo) == before
    older = []
    rewrite_saved(repo, lambda packed: older.append(packed) or packed)
    repo.commit("more", {"shop/till.py": "import shop\n"})
    picture(repo)
    # As after a kill: the log has a commit that the saved view lacks, and that is then undone.
    rewrite_saved(repo, lambda _: older[0])
    repo.git("reset", "--hard", "HEAD~")
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        assert daemon.ledger.state.code.of("").files.keys() == before.keys()
