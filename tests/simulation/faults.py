"""The faults. Each takes a machine whose daemon runs, and ends with the cause removed."""

import contextlib
import functools
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from loregraph.clients.client.launcher import daemon_command
from loregraph.events.support.files import signature
from loregraph.projections.search.index import INDEX_NAME
from loregraph.projections.snapshot_file import SNAPSHOT_NAME
from simulation import disks, writes
from simulation.machine import PATIENCE_S
from simulation.work import WORK, commit
from simulation.writes import WRITES

_JUMPS_S = (2, 3600, 86_400, 400 * 86_400)


def take_steps(world, machine, choices, count):
    for step in world.random.choices(choices, k=count):
        world.note(machine, step.__name__)
        world.counts[f"step: {step.__name__.rstrip('_')}"] += 1
        step(world, machine)


def kill_at_random(world, machine):
    delay_s = world.random.uniform(0, 0.15)
    with _killed_after(machine, lambda: time.sleep(delay_s)):
        take_steps(world, machine, WORK + WRITES, 4)


def kill_mid_write(world, machine):
    """Within a millisecond or so of the log's file being written."""
    wal = machine.store / "events.db-wal"
    before, delay_s = signature(wal), world.random.choice((0, 0, 0.0003, 0.001))

    def await_append():
        deadline = time.monotonic() + PATIENCE_S
        while signature(wal) == before and time.monotonic() < deadline:
            time.sleep(0.0001)
        time.sleep(delay_s)

    with _killed_after(machine, await_append):
        take_steps(world, machine, WRITES, 2)


def kill_mid_start(world, machine):
    """At some time after it takes the lock: while it loads, or catches up on what it missed."""
    _end_either_way(world, machine)
    take_steps(world, machine, WORK, 2)
    before = signature(machine.store / "daemon.lock")
    with subprocess.Popen([*daemon_command(machine.lore.project), "--detached"]) as daemon:
        while signature(machine.store / "daemon.lock") == before and daemon.poll() is None:
            time.sleep(0.002)
        time.sleep(world.random.uniform(0, 0.5))
        assert daemon.poll() is None, "the daemon ended at its start"
        daemon.kill()


def file_size_limit(world, machine):
    written = (machine.store / "events.db-wal").stat().st_size
    limit = world.random.choice((0, 200, written // 2, written + world.random.randrange(40_000)))
    with _short_of_room(world, machine, disks.file_size_limited(machine.daemon, limit)):
        take_steps(world, machine, WRITES, 3)


def disk_full(world, machine):
    spare_pages = world.random.choice((0, 0, 1, 2, 5, 12))
    with _short_of_room(world, machine, disks.filled(world.disk, spare_pages)):
        take_steps(world, machine, WRITES, 3)
        if world.random.random() < 0.3:
            _end_either_way(world, machine)
            take_steps(world, machine, WRITES, 1)


def damage_cache(name, damage, world, machine):
    file = machine.store / "cache" / name
    if name == SNAPSHOT_NAME:
        machine.stop()
    else:
        _end_either_way(world, machine)
    # After a kill, the index's newest pages are in its WAL.
    file = world.random.choice([file, *file.parent.glob(f"{name}-wal")])
    whole = file.read_bytes()
    at = int(world.random.random() * len(whole))
    world.note(machine, f"  {file.name} at {at} of {len(whole)}")
    file.write_bytes(damage(world.random, whole, at))
    take_steps(world, machine, WORK, 1)


def clock_jump(direction, world, machine):
    take_steps(world, machine, WRITES, 1)
    machine.set_clock(machine.offset_s + direction * world.random.choice(_JUMPS_S))
    world.note(machine, f"  the clock is off by {machine.offset_s} s")
    began_s, position = machine.now_s(), machine.lore.status().position
    take_steps(world, machine, [writes.add], 2)
    recorded = machine.lore.log(since=position).events[-1].recorded
    recorded_s = datetime.fromisoformat(recorded).timestamp()
    assert began_s - 1 <= recorded_s <= machine.now_s() + 1, "the daemon's clock did not jump"
    take_steps(world, machine, WORK + WRITES, 2)


def _truncated(_, whole, at):
    return whole[:at]


def _garbled(random, whole, at):
    noise = random.randbytes(random.choice((1, 16, 4096)))[: len(whole) - at]
    return whole[:at] + noise + whole[at + len(noise) :]


PORTABLE_FAULTS = {
    "kill -9 at random": kill_at_random,
    "kill -9 mid-write": kill_mid_write,
    "kill -9 mid-start": kill_mid_start,
    "file size limit": file_size_limit,
    "snapshot truncated": functools.partial(damage_cache, SNAPSHOT_NAME, _truncated),
    "snapshot garbled": functools.partial(damage_cache, SNAPSHOT_NAME, _garbled),
    "index truncated": functools.partial(damage_cache, INDEX_NAME, _truncated),
    "index garbled": functools.partial(damage_cache, INDEX_NAME, _garbled),
    "clock back": functools.partial(clock_jump, -1),
    "clock forward": functools.partial(clock_jump, 1),
}
FAULTS = {**PORTABLE_FAULTS, "disk full": disk_full}


def _end_either_way(world, machine):
    world.random.choice((machine.kill, machine.stop))()


@contextlib.contextmanager
def _killed_after(machine, wait):
    def strike():
        wait()
        machine.kill()

    with ThreadPoolExecutor(1) as killer:
        struck = killer.submit(strike)
        yield
        struck.result()


@contextlib.contextmanager
def _short_of_room(world, machine, shortage):
    """git has no room either, so its work comes first, and the daemon finds it too late."""
    with contextlib.ExitStack() as stack:
        with machine.paused():
            take_steps(world, machine, WORK, 1)
            take_steps(world, machine, [commit], 1)
            stack.enter_context(shortage)
        world.is_short_of_room = True
        yield
        world.is_short_of_room = False
