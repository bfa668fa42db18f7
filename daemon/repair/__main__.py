"""`python -m loregraph.daemon.repair ROOT`, as `doctor --repair` runs it. Prints its report."""

import sys

import msgspec

from loregraph.daemon.core.diagnostics import last_line
from loregraph.daemon.repair.procedure import damage_in, repair
from loregraph.events.support.errors import explain
from loregraph.events.support.paths import find_project
from loregraph.events.wire.daemon_lock import ALREADY_RUNNING_STATUS, WriterLock


def main(root: str) -> int:
    try:
        store, report = find_project(root).store, None
        if WriterLock.acquire(store):
            report = repair(store)
        elif damage_in(store):
            return ALREADY_RUNNING_STATUS
    except Exception as cause:
        print(last_line(explain(cause)), file=sys.stderr)
        return 1
    sys.stdout.buffer.write(msgspec.json.encode(report))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
