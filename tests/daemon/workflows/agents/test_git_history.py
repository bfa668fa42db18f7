import json

WEBSOCKETS = "Replace polling with websockets\n\nPolling hammered the API because each tab asked."


def test_a_revert_retires_a_decision_until_it_is_reverted(repo, lore):
    repo.commit("Start", {"shop/feed.py": "poll = 1\n"})
    repo.commit(WEBSOCKETS, {"shop/feed.py": "socket = 1\n"})
    for is_kept in (True, False, True):
        lore.update()
        shown = repo.cli("show", "Replace polling with websockets")
        assert ("hammered" in shown.stdout) == is_kept
        repo.git("revert", "--no-edit", "HEAD")


def test_later_commits_retire_what_they_overtake(repo, lore):
    def held():
        export = json.loads((repo.root / ".data/knowledge-export/coding.json").read_text())
        return {entity["name"] for entity in export["entities"]}

    why = "\n\nWe need this because the other is too slow."
    repo.commit("Start", {f"shop/{name}.py": "x = os.fspath\n" for name in "abcd"})
    repo.commit("Use ujson for orders instead of pickle" + why, {"shop/a.py": "import ujson\n"})
    repo.commit("Use a shim instead of os.fspath" + why, {"shop/b.py": "import shim\n"})
    repo.commit("Replace yaml with marshal" + why, {"shop/c.py": "import marshal\n"})
    repo.commit("Use Postgres 14 instead of MySQL" + why, {"shop/d.py": "x = 2\n"})
    assert lore.update().stats.entities_created == 4
    repo.commit("wip", {"shop/a.py": "y = 3\n", "shop/b.py": "shim = os.fspath\n"})
    repo.commit(
        "Use Postgres 16 instead of MySQL" + why, {"shop/d.py": "x = 3\n", "shop/c.py": None}
    )
    for is_full in (False, True):
        lore.update(full=is_full)
        assert held() == {"Use Postgres 16 instead of MySQL"}


def test_of_choices_committed_in_one_second_the_last_holds(repo, lore):
    repo.commit("Start", {"shop/db.py": "x = 0\n"})
    for version in range(11, 19):
        message = f"Use Postgres {version} instead of MySQL\n\nWe need it because MySQL is slow."
        repo.commit(message, {"shop/db.py": f"x = {version}\n"}, date="2026-01-01T00:00:00Z")
    lore.update()
    held = json.loads((repo.root / ".data/knowledge-export/coding.json").read_text())["entities"]
    assert [entity["name"] for entity in held] == ["Use Postgres 18 instead of MySQL"]
