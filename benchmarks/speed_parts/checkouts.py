"""One daemon through many checkouts, from a repository's early history back to its tip."""

from pathlib import Path

import psutil
from harness import git, heading, judged, row, scratch_repository, verdict

from speed_parts.costs import Meter, resident_mb, tree
from speed_parts.indexing import client
from speed_parts.store_size import files_mb, largest

_MOST_MB = 1000
_MOST_GROWTH = 1.25
_REPORT_EVERY = 10


def measure_checkouts(source: Path, count: int) -> None:
    """They are evenly spaced on the first-parent line, and end at the tip.

    The last two are also the first two. So the memory at the end is held to that at the same
    commit after the same switch, and not to that of a smaller checkout.
    """
    with scratch_repository(source) as clone, client(clone) as lore:
        heading(f"{source.resolve().name}: {count} checkouts, each followed by `update`")
        line = git(clone, "rev-list", "--first-parent", "--reverse", "HEAD").split()
        tour = [line[max(len(line) * n // (count - 2) - 1, 0)] for n in range(1, count - 1)]
        # A local clone also gets the objects that none of its refs reach.
        objects_mb = int(git(clone, "rev-list", "--all", "--objects", "--disk-usage")) / 1e6
        with Meter() as meter:
            lore.init()
            daemon = psutil.Process(lore.status().daemon.pid)

            def sample(name: str) -> float:
                all_mb, own_mb = resident_mb(tree(daemon)), resident_mb({daemon})
                memory = f"{all_mb:,.0f} MB ({own_mb:,.0f} MB without its workers)"
                store = f"a store of {files_mb(lore).total():,.0f} MB"
                row(name, f"{memory}, {store}, at {meter.so_far().wall_s:.0f} s")
                return own_mb

            own_mb = {0: sample("After `init`")}
            for number, commit in enumerate([*tour[-2:], *tour], start=1):
                git(clone, "checkout", "--force", "--detach", commit)
                lore.update()
                if number % _REPORT_EVERY == 0 or number in (2, count):
                    own_mb[number] = sample(f"After {number} checkouts")
            cost, all_mb = meter.so_far(), resident_mb(tree(daemon))
        status, sizes = lore.status(), files_mb(lore)
        assert status.daemon.pid == daemon.pid
        row("All of it, with the peak of all processes", str(cost))
        target = f"{_MOST_MB:,} MB: {verdict(all_mb <= _MOST_MB)}"
        row("The daemon then, with its workers", f"{all_mb:,.0f} MB", target=target)
        for number, after, most in ((0, "`init`", None), (2, "2 checkouts", _MOST_GROWTH)):
            compared = f"at the same commit after {after}: {own_mb[number]:,.0f} MB"
            judgement = judged(own_mb[count] / own_mb[number], most)
            row("Without them", f"{own_mb[count]:,.0f} MB", compared, *judgement)
        compared = f"git's objects: {objects_mb:,.0f} MB"
        store_mb = sizes.total()
        row("The store then", f"{store_mb:,.0f} MB", compared, *judged(store_mb / objects_mb, 1))
        row("Its files, in MB", largest(sizes))
        left = status.pending.get("embeddings", 0)
        row("Embeddings", f"{status.model.state}: {status.model.embedded:,}, {left:,} still to do")
