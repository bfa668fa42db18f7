"""What each release stored must open, and what was written against it must run."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from loregraph.clients import Client
from support.repos import Repo
from support.watching import stored_bytes

HERE = Path(__file__).parent
RELEASES = sorted(file.parent for file in HERE.glob("*/files.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def shop(release, tmp_path, monkeypatch):
    repo = Repo.create(tmp_path / "shop")
    repo.git("fetch", "--update-head-ok", release / "repository.bundle", "refs/*:refs/*")
    repo.git("reset", "--hard")
    with tarfile.open(release / "files.tar.xz") as files:
        files.extractall(tmp_path, filter="data")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return repo


def test_its_store_opens_with_the_same_digests(release, shop):
    then = json.loads((release / "replayed.json").read_text())
    export = shop.root / ".data/knowledge-export/shop.json"
    exported = json.loads(export.read_text())
    with Client(shop, timeout=60) as lore:
        stored = (log := shop.store / "events.db").read_bytes()
        replayed = lore.replay(log=log)
        assert lore.verify(log=log, expect=then["chain"]).ok and log.read_bytes() == stored
        assert replayed.chain == then["chain"]
        for part in ("counts", "digests"):
            now = {name: getattr(getattr(replayed, part), name) for name in then[part]}
            assert now == then[part]

        assert lore.verify(expect=then["chain"]).ok
        assert lore.export().paths == [".data/knowledge-export/shop.json"]
        assert json.loads(export.read_text())["entities"] == exported["entities"]
        status = lore.status()
        assert status.problems == []
        # A newer analyser may read the code anew.
        for name in ("history", "sessions", "knowledge", "shared"):
            assert getattr(status.digests, name) == then["digests"][name]
        assert [change.entities for change in status.unshared] == [["Receipts"]]
        assert lore.search("oolong").results[0].path == ".specstory/history/stock.md"
        supplier = lore.add("Supplier", observation="Try heron-4417.", private=True).entity
        assert supplier.private
        assert set(supplier.observations) == {"The door code is [erased].", "Try [erased]."}
    assert b"heron-4417" not in stored_bytes(shop.store)


def offered_in(shop):
    """The client checks its own answers."""
    script = [sys.executable, HERE / "client.py", "--all"]
    done = subprocess.run(script, cwd=shop.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines())


@pytest.mark.parametrize("release", RELEASES[:1], ids=["oldest"])
def test_a_client_gets_its_answers_from_an_old_store(shop):
    assert offered_in(shop)


@pytest.mark.parametrize("release", [HERE / "0.4.0"], ids=["0.4.0"])
def test_a_stored_run_keeps_the_counts_that_no_step_makes_any_more(shop):
    with Client(shop, timeout=60) as lore:
        runs = [lore.runs(run.id).runs[0] for run in lore.runs().runs]
    assert {"abstractions", "components"} <= {n for r in runs for s in r.steps for n in s.counts}


@pytest.mark.parametrize("release", RELEASES[-1:], ids=["newest"])
def test_a_client_is_offered_all_that_any_release_offered(shop):
    assert set((HERE / "surface.txt").read_text().splitlines()) - offered_in(shop) == set()
