"""`python -m loregraph.daemon ROOT [--detached] [--served]`, as clients and `org serve` run it."""

import logging
import os
import sys

from loregraph.events.support.paths import find_project
from loregraph.events.wire import environment
from loregraph.events.wire.daemon_lock import ALREADY_RUNNING_STATUS, WriterLock


def main(arguments: list[str]) -> int:
    detached = "--detached" in arguments[1:]
    try:
        project = find_project(arguments[0])
        # Hold no folder busy, and resolve nothing against the checkout by accident.
        os.chdir("/")
        if (lock := WriterLock.acquire(project.store)) is None:
            print(f"A daemon already serves {project.root}.", file=sys.stderr)
            return ALREADY_RUNNING_STATUS
        environment.restore(project.store)
        # Imported under the lock, so that the losers of a race to start cost little.
        from loregraph.daemon.lifecycle import run

        run(project, lock, detached=detached, is_served="--served" in arguments[1:])
    except Exception as cause:
        from loregraph.daemon.core.diagnostics import last_line, log_and_explain

        print(last_line(log_and_explain(cause)), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    status = main(sys.argv[1:])
    logging.shutdown()
    sys.stderr.flush()
    # All is saved by now; freeing a large state object by object would only delay a restart.
    os._exit(status)
