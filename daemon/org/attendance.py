"""Who is there, for `org status`."""

from loregraph.daemon.org.asking import ROLL_CALL, Asker
from loregraph.daemon.org.bus import Bus
from loregraph.events.replies import OrgStatus
from loregraph.events.wire.merging import EVERY_REPOSITORY


def call_the_roll(bus: Bus, asker: Asker, status: OrgStatus) -> None:
    answers, unanswered = bus.run(asker.ask(ROLL_CALL, b"", None))
    status.joined, status.servers = True, list(bus.settings.servers)
    status.connected, status.served = bus.client.is_connected, sorted(answers)
    status.shares = list(bus.settings.repositories)
    for one in unanswered:
        if one.repository == EVERY_REPOSITORY:
            status.problems.append(one.reason)
        else:
            status.unanswered.append(one)
