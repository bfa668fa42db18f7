"""All that is wrong or left out, as `status` and `update` list it."""

from dataclasses import dataclass

from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.startup import Startup
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events.replies import Problem
from loregraph.projections.queries.caveats import history_caveats, unread_events


@dataclass
class Problems:
    call: Call
    scheduler: Scheduler
    startup: Startup
    team: TeamSettings
    sharing: Sharing

    def all(self) -> list[Problem]:
        project, ledger = self.call.project, self.call.ledger
        common, log = str(project.common_dir), str(project.store.log)
        with ledger.reading():
            found = [Problem(common, text) for text in history_caveats(ledger.state)]
            found += [Problem(log, text) for text in unread_events(ledger.state)]
        found += [Problem(common, text) for text in self.scheduler.failures()]
        found += [*self.startup.problems, *self.team.problems, *self.sharing.checkpoint_problems]
        return found + self.scheduler.problems(self.call.checkout)
