"""`python -m loregraph.daemon ROOT [--detached] [--kept] [--served]`, as others run it."""

import logging
import os
import sys

from loregraph.events.support.paths import find_project
from loregraph.events.wire import environment
from loregraph.events.wire.daemon_lock import ALREADY_RUNNING_STATUS, RESUME, WriterLock


def main(arguments: list[str]) -> int:
    resumed = arguments[arguments.index(RESUME) + 1 :] if RESUME in arguments else []
    handover = int(resumed[1]) if resumed[1:] else None
    try:
        project = find_project(arguments[0])
        # Hold no folder busy, and resolve nothing against the checkout by accident.
        os.chdir("/")
        if resumed:
            lock = WriterLock.resume(project.store, int(resumed[0]))
        else:
            lock = WriterLock.acquire(project.store)
        if lock is None:
            print(f"A daemon already serves {project.root}.", file=sys.stderr)
            return ALREADY_RUNNING_STATUS
        environment.restore(project.store)
        # Imported under the lock, so that the losers of a race to start cost little.
        from loregraph.daemon.lifecycle import run
        from loregraph.daemon.post import Options

        run(project, lock, Options.among(arguments[1:]), handover)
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
