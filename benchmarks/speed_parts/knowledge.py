"""Import, one write, a pull, and a query at an old position."""

import itertools
import json
import random
import time
from pathlib import Path

from harness import git, medians, report, report_under, row, scratch_repository, seconds, verdict

from loregraph.clients import Client
from speed_parts.costs import Cost, Meter
from speed_parts.indexing import await_idle, client
from speed_parts.tenfold import report_tenfold

_numbers = itertools.count()
_EMBEDDINGS = ("embeddings",)


def write_export(path: Path, count: int) -> Path:
    """In UKB's shape: three observations of 12 words, and one relation, for each entity."""
    chance = random.Random(count)
    words = [f"word{number}" for number in range(5000)]
    entities = [
        {
            "name": f"Entity{number}",
            "entityType": "Pattern",
            "observations": [" ".join(chance.choices(words, k=12)) for _ in range(3)],
            "metadata": {"last_updated": "2026-01-01T00:00:00Z"},
        }
        for number in range(count)
    ]
    relations = [
        {
            "from": f"Entity{number}",
            "to": f"Entity{chance.randrange(count)}",
            "relationType": "uses",
        }
        for number in range(count)
    ]
    path.write_text(json.dumps({"entities": entities, "relations": relations}))
    return path


def import_cost(repository: Path, count: int) -> Cost:
    """From the daemon's start until the import is acknowledged, searchable and exported."""
    lore, export = client(repository), write_export(repository.parent / "export.json", count)
    with Meter() as meter:
        lore.import_(export)
        assert await_idle(lore, but=_EMBEDDINGS).counts.entities == count
        return meter.so_far()


def add_s(lore: Client) -> float:
    return seconds(lambda: lore.add(f"New {next(_numbers)}", observation="one more"))


def measure_entities(count: int, rounds: int) -> None:
    with scratch_repository() as repository:
        small = import_cost(repository, count // 10)
    with scratch_repository() as large, scratch_repository() as empty:
        cost, name = import_cost(large, count), f"Import of {count:,} entities"
        is_met = cost.wall_s < 15 and cost.peak_mb < 700
        row(name, str(cost), target=f"15 s and 700 MB for 100,000: {verdict(is_met)}")
        report_tenfold(name, cost, f"{count // 10:,}", small)
        full, blank = Client(large, timeout=300), Client(empty)
        blank.init()
        full_s, blank_s = medians(8 * rounds, lambda: add_s(full), lambda: add_s(blank))
        report("One `add` to that graph", full_s, "to an empty one", blank_s, 2)
        export = large / ".data/knowledge-export/coding.json"

        def lag_s() -> float:
            await_idle(full, but=_EMBEDDINGS)
            before = export.stat().st_mtime_ns
            began = time.perf_counter()
            add_s(full)
            while export.stat().st_mtime_ns == before:
                time.sleep(0.01)
            return time.perf_counter() - began

        report_under("Its export, after an `add`", *medians(rounds, lag_s), 5)


def measure_pull(lore: Client, rounds: int) -> None:
    with scratch_repository(lore.cwd) as theirs:
        teammate = Client(theirs)
        teammate.init()

        def pull_s() -> float:
            add_s(lore)
            git(lore.cwd, "add", ".data")
            git(lore.cwd, "commit", "-m", "Share")
            git(theirs, "pull", "--ff-only")
            digest, began = lore.status().digests.shared, time.perf_counter()
            while teammate.status().digests.shared != digest:
                time.sleep(0.005)
            return time.perf_counter() - began

        report_under("Equal digests after a pull", *medians(rounds, pull_s), 2)


def measure_past(lore: Client, rounds: int) -> None:
    half = lore.status().position // 2
    assert lore.search("fix", at=half).results
    at_s, replay_s = medians(
        rounds,
        lambda: seconds(lambda: lore.search("fix warning", at=half)),
        lambda: seconds(lore.replay),
    )
    report("`search --at` the middle of the log", at_s, "`replay`", replay_s, 0.2)
