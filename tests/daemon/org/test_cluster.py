"""Three servers, and the leader dies."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from support.nats_servers import await_leader, cluster
from support.organisations import publish
from support.watching import wait_until

WRITERS, ROUNDS = 10, 3


def test_no_change_is_lost_when_the_leader_is_killed_while_ten_daemons_write(
    team, nats_server, personal_settings, tmp_path
):
    servers = cluster(nats_server, tmp_path)
    with contextlib.ExitStack() as stack:
        for server in servers:
            stack.callback(server.kill)
            server.start()
        await_leader(servers)
        # None of them fetches, so the stream is the only way between them.
        leaver, *clones = (team.clone() for _ in range(WRITERS + 1))
        leaver.lore.org("join", *(server.url for server in servers))
        leader = servers[0].stream()["cluster"]["leader"]
        under_way = threading.Barrier(WRITERS + 1, timeout=120)

        def write(number):
            assert clones[number].lore.org().sharing
            for turn in range(ROUNDS):
                publish(clones[number], f"Choice {number} {turn}")
                if turn == 0:
                    under_way.wait()

        with ThreadPoolExecutor(WRITERS) as threads:
            writing = threads.map(write, range(WRITERS))
            # Nobody is left to send this one again, so only the replicas can keep it.
            publish(leaver, "Parting word")
            wait_until(lambda: leaver.lore.org().unsent == 0, 60)
            leaver.lore.daemon("stop")
            under_way.wait()
            next(server for server in servers if server.name == leader).kill()
            list(writing)

        everyone, total = [*clones, team.clone()], WRITERS * ROUNDS + 1
        for clone in everyone:
            wait_until(lambda c=clone: c.lore.status().counts.entities == total, 90)
        assert len({clone.shared() for clone in everyone}) == 1
        assert everyone[-1].knows("Parting word")
        survivor = next(server for server in servers if server.name != leader)
        assert survivor.stream()["state"]["messages"] == total
