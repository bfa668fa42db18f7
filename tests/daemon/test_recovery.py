import os
import resource
import shutil
import signal
import sys

import pytest

from loregraph.clients import LoregraphError
from loregraph.events.log.drafts import Draft
from loregraph.events.log.reader import LogReader
from support import chats
from support.logs import write_log
from support.repos import HISTORY
from support.watching import bodies, fresh_digests, has_ended, titles, wait_until


def kill(lore):
    pid = lore.status().daemon.pid
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: has_ended(pid))


def test_kill_9_during_a_first_index_changes_nothing(repo, lore):
    repo.add_history(14_000)
    repo.write(f"{HISTORY}/a.md", chats.chat("alpha", "beta"))
    for seen in (1, 4000):
        wait_until(lambda seen=seen: lore.status().counts.commits >= seen)
        status = lore.status()
        kill(lore)
        assert status.counts.commits < 14_000, "the kill came too late to test anything"
        assert status.pending["git"]
    assert lore.update().counts.commits == 14_000
    assert lore.status().digests == fresh_digests(repo)
    assert len(bodies(lore, "commit.seen")) == 14_000
    assert titles(lore, "bulk change 12345") == ["bulk change 12345"]
    assert lore.verify().ok


def overwrite(cache, change):
    for file in cache.iterdir():
        file.write_bytes(change(file.read_bytes()))


DAMAGE = {
    "deleted": shutil.rmtree,
    "garbage": lambda cache: overwrite(cache, lambda raw: b"garbage" * 1000),
    "halved": lambda cache: overwrite(cache, lambda raw: raw[: len(raw) // 2]),
    "holed": lambda cache: overwrite(cache, lambda raw: raw[:-20_000] + bytes(len(raw[-20_000:]))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt_from_the_log(repo, lore, damage):
    repo.add_history(200)
    repo.write(f"{HISTORY}/a.md", chats.chat("alpha", "beta"))
    lore.update()
    before = lore.status()
    lore.daemon("stop")
    DAMAGE[damage](repo.store / "cache")
    assert (lore.status().digests, lore.status().position) == (before.digests, before.position)
    assert titles(lore, "change 199") == ["bulk change 199"]
    assert len(lore.search("alpha").results) == 1
    assert (lore.verify().ok, lore.status().problems) == (True, [])


def test_the_cache_may_be_deleted_under_a_running_daemon(repo, lore):
    repo.commit("before")
    lore.update()
    shutil.rmtree(repo.store / "cache")
    repo.commit("after")
    assert titles(lore, "before") + titles(lore, "after") == ["before", "after"]


@pytest.mark.parametrize("with_cache", [True, False])
def test_verify_names_the_position_of_a_flipped_byte(repo, lore, with_cache):
    for message in ("first", "the zeppelin", "third"):
        repo.commit(message)
    [position] = [e.position for e in lore.log().events if "zeppelin" in str(e.body)]
    lore.daemon("stop")
    log = repo.store / "events.db"
    with LogReader(log) as reader:
        salt = reader.at([position])[position].salt
    log.write_bytes(log.read_bytes().replace(salt, bytes([salt[0] ^ 1]) + salt[1:]))
    if not with_cache:
        shutil.rmtree(repo.store / "cache")
    verified = repo.json("verify", status=1)
    assert (verified["ok"], verified["position"], verified["log"]) == (False, position, str(log))
    assert f"position {position}" in repo.cli("verify").stdout
    assert repo.json("search", "zeppelin", status=1)["error"]["code"] == "log_damaged"
    assert not repo.json("doctor", status=1)["ok"]


def test_events_of_a_newer_release_are_listed_in_problems(repo, lore):
    lore.update()
    lore.daemon("stop")
    newer = Draft("1", "weather.seen", 1, None, "private", b'{"sky":"blue"}')
    write_log(repo.store / "events.db", [newer])
    assert "weather.seen came from a newer loregraph" in lore.status().problems[0].message
    assert bodies(lore, "weather.seen") == [{"sky": "blue"}]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process, with prlimit")
def test_a_full_disk_fails_the_caller_and_loses_nothing(repo, lore):
    repo.commit("before")
    position = lore.update().position
    pid, unlimited = lore.status().daemon.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1024, unlimited))
    repo.commit("while full")
    with pytest.raises(LoregraphError, match=r"events\.db.*free space"):
        lore.update()
    assert (lore.status().position, bool(lore.status().problems)) == (position, True)
    assert titles(lore, "before") == ["before"]

    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_until(lambda: lore.status().counts.commits == 2 and not lore.status().problems)
    assert (lore.verify().ok, lore.status().daemon.pid) == (True, pid)
