from loregraph.daemon.sources.store_upkeep import SMALL_WAL_BYTES
from support.watching import wait_until


def test_a_store_at_rest_keeps_no_long_wal_and_status_tells_its_size(repo, lore):
    def size(pattern):
        return sum(file.stat().st_size for file in repo.store.rglob(pattern) if file.is_file())

    repo.add_history(400)
    lore.update()
    wait_until(lambda: max(size("events.db-wal"), size("search.db-wal")) <= SMALL_WAL_BYTES)
    wait_until(lambda: lore.status().store_bytes == size("*"))
