import resource
import sys

import pytest

from loregraph.clients import LoregraphError
from loregraph.events.support.files import abandoned_in, write_atomically
from loregraph.events.support.paths import INSIGHTS_FOLDER
from support.teams import CHANGES


def test_a_killed_daemons_files_are_finished_or_removed(repo, lore, tmp_path):
    tracked = repo.write(f"{CHANGES}/.theirs.json.0123abcd4567ef89.tmp", "{}")
    repo.commit("base")
    promised, halved = (repo.root / lore.add(name).file for name in ("Promised", "Halved"))
    lore.daemon("stop")
    content = promised.read_bytes()
    for file, left in ((promised, content), (halved, halved.read_bytes()[:40])):
        file.unlink()
        repo.write(file.with_name(f".{file.name}.0123abcd4567ef89.tmp"), left)
    litter = [
        repo.write(f"{folder}/.{name}.0123abcd4567ef89.tmp", content)
        for folder, name in (
            (CHANGES, "never-logged.json"),
            (".data/knowledge-export", "coding.json"),
            (".git/loregraph/cache", "state.snapshot"),
        )
    ]
    outside = repo.write(tmp_path / "outside" / ".a.md.0123abcd4567ef89.tmp", "not ours")
    (repo.root / INSIGHTS_FOLDER).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / INSIGHTS_FOLDER).symlink_to(outside.parent)

    lore.show("Promised")
    assert set((repo.root / CHANGES).iterdir()) == {promised, tracked}
    assert promised.read_bytes() == content
    assert [file for file in (*litter, outside) if file.exists()] == [outside]


def test_a_file_that_is_being_written_is_not_abandoned(tmp_path):
    seen = []
    write_atomically(
        tmp_path / "a", b"", before_replacing=lambda _: seen.append(abandoned_in(tmp_path))
    )
    assert seen == [[]]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process, with prlimit")
def test_a_change_whose_file_finds_no_room_is_not_recorded(repo, lore):
    repo.commit("base")
    first = repo.root / lore.add("First").file
    resource.prlimit(lore.status().daemon.pid, resource.RLIMIT_FSIZE, (50, resource.RLIM_INFINITY))
    with pytest.raises(LoregraphError, match=f"not recorded, as {CHANGES}/.*free space"):
        lore.add("Second")
    assert lore.status().counts.entities == 1
    assert list(first.parent.iterdir()) == [first]


def test_a_persons_file_with_a_date_in_its_name_stays(repo, lore):
    notes = repo.write(".data/.notes.20261225.tmp", "mine")
    lore.update()
    assert notes.exists()
