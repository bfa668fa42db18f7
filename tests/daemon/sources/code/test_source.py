import contextlib
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from loregraph.clients import Client, LoregraphError
from loregraph.projections.code.view import CodeView
from support.repos import Repo
from support.shops import FILES, build_shop, names
from support.watching import bodies, fresh_digests, running_daemon, stored_bytes, wait_until

PRICES = "shop/prices.py"
EXTRA = "\n\ndef refund_all():\n    return total_price([])\n"


def test_a_saved_edit_shows_at_once_and_is_never_logged(shop, asked):
    asked.update()
    before = asked.status()
    shop.write(PRICES, EXTRA, mode="a")
    shop.write("shop/returns.py", "from shop.prices import refund_all\n\nrefund_all()\n")
    (shop.root / "shop/basket.py").unlink()
    answer = asked.explain("total_price")
    assert (names(answer.callers), answer.freshness) == (["refund_all", "test_empty"], "dirty")
    assert names(asked.explain("refund_all").callers) == ["shop/returns.py"]
    assert names(asked.search("returns", kind="file").results) == ["shop/returns.py"]
    assert asked.search("basket.py", kind="file").results == []
    assert (asked.status().position, asked.status().digests) == (before.position, before.digests)
    shop.git("checkout", ".")
    assert names(asked.explain("total_price").callers) == ["Basket.checkout", "test_empty"]


def test_a_branch_switch_parses_only_unseen_blobs(shop, asked):
    parsed = len(bodies(asked, "blob.parsed"))
    shop.git("switch", "-c", "side")
    shop.commit(
        "more", {PRICES: FILES[PRICES] + EXTRA + "# side\n", "shop/copy.py": FILES["shop/till.py"]}
    )
    for branch, count in (("side", 3), ("main", 2), ("side", 3)):
        shop.git("switch", branch)
        assert len(asked.explain(PRICES).children) == count
    assert len(bodies(asked, "blob.parsed")) == parsed + 1


def test_each_worktree_has_its_own_view(shop, asked, tmp_path):
    shop.git("worktree", "add", "--detach", tmp_path / "side")
    Repo(tmp_path / "side").write(PRICES, EXTRA, mode="a")
    with Client(tmp_path / "side") as side:
        assert side.explain("refund_all").node.path == PRICES
    assert asked.search("refund_all").results == []
    shop.git("worktree", "remove", "--force", tmp_path / "side")


def test_as_of_and_at_show_the_code_as_it_was(shop, asked):
    position = asked.update().position
    shop.commit("rename it", {PRICES: FILES[PRICES].replace("total_price", "grand_total")})
    assert asked.explain("grand_total").callers == []
    logged = asked.update().position
    for moment in ({"as_of": "HEAD~"}, {"at": position}):
        assert names(asked.explain("total_price", **moment).callers) == [
            "Basket.checkout",
            "test_empty",
        ]
        assert asked.search("grand_total", **moment).results == []
    assert asked.explain("total_price", as_of="HEAD~3").node.path == "prices.py"
    assert asked.status().position == logged


def test_files_that_are_meant_to_stay_private_are_not_read(shop, asked):
    shop.commit("oops", {"local.cfg": "x"})
    shop.git("rm", "--cached", "local.cfg")
    shop.write(".gitignore", "local.cfg\n")
    for path in ("local.cfg", ".env.production", "prod.env", ".env.example"):
        shop.write(path, "okapi\n")
    assert [hit.path for hit in asked.search("okapi").results] == [".env.example"]
    shop.write("draft.py", '"""About the okapi."""\n')
    assert b"okapi" not in (shop.root / asked.export(format="ua").paths[0]).read_bytes()


def test_a_secret_is_masked_before_a_docstring_is_cut(shop, asked):
    url = "postgres://admin:" + "OkapiPassw0rd" + "9xyz12345@db.example.com/x"
    shop.commit("doc", {"a.py": f'def f():\n    """{"word " * 192}{url}"""\n'})
    asked.update()
    parsed = bodies(asked, "blob.parsed")[-1]
    assert ("postgres://admin" in str(parsed), "OkapiPass" in str(parsed)) == (True, False)


def test_an_empty_repository_can_be_asked(lore):
    assert (lore.explain(".").children, lore.onboard().tour, lore.impact().risk) == ([], [], "none")


def test_after_any_edits_and_switches_the_graph_equals_a_fresh_one(repo, tmp_path):
    def graph(daemon):
        daemon.catch_up()
        view = daemon.code.workspaces[""].view
        return view.keys, {path: list(view.links.edges_from(path)) for path in view.files}

    def fresh_graph():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        shutil.copytree(repo, tmp_path / "copy", ignore=shutil.ignore_patterns("loregraph"))
        with running_daemon(tmp_path / "copy") as fresh:
            return graph(fresh), fresh.ledger.state.digests().code

    chance, root = random.Random(0), build_shop(repo).root
    callee_steps = [
        lambda: repo.write(PRICES, EXTRA, mode="a"),
        lambda: (root / PRICES).rename(root / "shop/costs.py"),
        lambda: (root / "shop/costs.py").unlink(),
    ]
    other_steps = [
        lambda: repo.commit("save"),
        lambda: repo.git("switch", "-f", "-C", "side", f"main~{chance.randrange(3)}"),
        lambda: repo.git("switch", "-f", "main"),
        lambda: repo.write(path := chance.choice(list(FILES)), FILES[path] + "\n# edited\n"),
    ]
    with running_daemon(repo) as daemon:
        for step in [*callee_steps, *other_steps, *chance.choices(other_steps, k=6)]:
            step()
            assert (graph(daemon), daemon.ledger.state.digests().code) == fresh_graph()


def test_bundles_and_vendored_trees_are_left_out_with_a_reason(repo, lore):
    shop = build_shop(repo)
    lore.update()
    definition = "def total_price(items):\n    pass\n"
    shop.commit(
        "other people's code",
        {
            "static/bundle.js": "function f(){};" * 200_000,
            "static/small.js": "function g(){};" * 2000,
            "vendor/lib/prices.py": definition,
            "api/client.py": f"# Code generated by a tool. DO NOT EDIT.\n{definition}",
            "marked/by_attribute.py": definition,
            "legacy/old.py": definition,
            ".gitattributes": "marked/** linguist-generated\n",
            ".gitignore": "build/\n",
            ".data/loregraph.toml": 'exclude = ["legacy/"]\n',
        },
    )
    shop.write("build/out.py", definition)
    problems = {problem.path: problem.message for problem in lore.update().problems}
    assert problems == {
        "static/bundle.js": "Not indexed: it is larger than 1 MB.",
        "static/small.js": "Not indexed: it is minified.",
        "vendor": "Not indexed: it is vendored.",
    }
    assert lore.explain("total_price").notes == []
    for path, why in (
        ("api/client.py", "generated"),
        ("marked/by_attribute.py", "generated"),
        ("legacy/old.py", "exclude"),
    ):
        with pytest.raises(LoregraphError, match=why):
            lore.explain(path)
    assert lore.status().digests == fresh_digests(shop)
    (shop.root / ".data/loregraph.toml").unlink()
    assert lore.explain("legacy/old.py").children


def test_a_broken_or_absurd_file_costs_only_itself(shop, asked):
    broken = "def good():\n    pass\n\n\ndef broken(:\n    pass\n\n\ndef fine():\n    pass\n"
    shop.commit(
        "odd", {"broken.py": broken, "deep.py": "x = " + "(\n" * 20_000 + "1" + ")\n" * 20_000}
    )
    answer = asked.explain("broken.py")
    assert ({"good", "fine"} <= set(names(answer.children)), answer.node.partly_parsed) == (
        True,
        True,
    )
    assert (asked.update().problems, asked.explain("total_price").node.path) == ([], PRICES)


@pytest.mark.parametrize("others", [1, 100])
def test_a_file_that_crashes_its_grammar_costs_only_itself(repo, lore, others):
    pid = lore.status().daemon.pid
    files = {f"m{n}.py": f"def f{n}():\n    pass\n" for n in range(others)}
    repo.commit("odd", {**files, "stairs.py": "".join(f"{' ' * n}if 'x':\n" for n in range(900))})
    updated = lore.update()
    assert (updated.counts.symbols, lore.status().daemon.pid) == (others, pid)
    assert {problem.path for problem in updated.problems} <= {"stairs.py"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_how_a_source_file_was_saved_does_not_matter(shop, asked, encoding):
    before = asked.explain("total_price")
    shop.write(PRICES, FILES[PRICES].replace("\n", "\r\n").encode(encoding))
    after = asked.explain("total_price")
    assert (after.node, after.callers) == (before.node, before.callers)


def test_links_secrets_and_erased_text_stay_out(repo, lore):
    shop = build_shop(repo)
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    (shop.root / "link.py").symlink_to(shop.write("../outside.py", "def classified():\n    pass\n"))
    shop.write("notes.md", f"Log in with {token} as quokka.\n")
    shop.write("login.py", f'def login(key="{token}"):\n    """As quokka."""\n')
    assert lore.search("classified").results == []
    shop.commit("notes")
    assert len(lore.search("quokka").results) == 2
    lore.erase("quokka", yes=True)
    assert lore.explain("login").node.summary == "As [erased]."
    stored = stored_bytes(shop.store).lower()
    assert (token.lower().encode() in stored, b"quokka" in stored) == (False, False)


def test_many_files_are_parsed_in_workers_and_survive_a_lost_cache(repo, lore):
    repo.commit("many", {f"pkg/m{n}.py": f"def f{n}():\n    pass\n" for n in range(300)})
    assert lore.update().counts.symbols == 300
    position = lore.status().position
    shutil.rmtree(repo.store / "cache")
    lore.update()

    def found():
        with contextlib.suppress(LoregraphError):
            return names(lore.search("f299").results) == ["f299"]

    wait_until(found)
    assert (lore.status().position, lore.replay().digests) == (position, lore.status().digests)


def test_many_changes_are_linked_in_a_copy_while_queries_go_on(repo, monkeypatch):
    build_shop(repo)
    users = {
        f"m{n}.py": f"from shop.prices import currency\n\nX{n} = currency()\n" for n in range(35)
    }
    link, meanwhile = CodeView.link, []

    def link_and_look(view):
        if view is not old and len(view.files) > len(FILES) and not meanwhile:
            with ThreadPoolExecutor() as pool:
                meanwhile.append(pool.submit(callers, old).result(timeout=20))
        link(view)

    def callers(view):
        with daemon.ledger.reading():
            return len(view.edges_to(PRICES, ["currency"]))

    with running_daemon(repo) as daemon:
        daemon.catch_up()
        old = daemon.code.workspaces[""].view
        monkeypatch.setattr(CodeView, "link", link_and_look)
        with daemon.workers["code"].running:
            repo.commit("more", users)
            for name in ("git", "edits"):
                daemon.workers[name].run_to_end()
        daemon.catch_up()
        assert meanwhile == [1]
        assert callers(daemon.code.workspaces[""].view) == 1 + 2 * len(users)
