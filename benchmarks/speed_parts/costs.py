"""Wall time, CPU and peak memory of whole process trees."""

import contextlib
import os
import threading
import time
from typing import NamedTuple, Self

import psutil
from harness import duration

_SAMPLE_EVERY_S = 0.1


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{duration(self.wall_s)} ({duration(self.cpu_s)} CPU, {self.peak_mb:,.0f} MB)"


def tree(process: psutil.Process) -> set[psutil.Process]:
    try:
        return {process, *process.children(recursive=True)}
    except psutil.NoSuchProcess:
        return set()


def cpu_s(processes: set[psutil.Process]) -> float:
    """Each one's own, and that of its children that have ended."""
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def resident_mb(processes: set[psutil.Process]) -> float:
    """A page that two of them share counts twice."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += 0 if _is_starting(process) else process.memory_info().rss
    return total / 1e6


def _is_starting(process: psutil.Process) -> bool:
    """Between `vfork` and `exec` it shows its parent's memory, and has none of its own."""
    if any(process.cpu_times()[:2]) or (parent := process.parent()) is None:
        return False
    return process.cmdline() == parent.cmdline()


class Meter:
    """Follows every process that is started inside it, and theirs, even those that detach."""

    def __enter__(self) -> Self:
        self._others = tree(psutil.Process())
        self._followed: set[psutil.Process] = set()
        self._peak_mb = 0.0
        self._sampling, self._done = threading.Lock(), threading.Event()
        self._sampler = threading.Thread(target=self._keep_sampling)
        self._began, self._ended_cpu_s = time.perf_counter(), _ended_children_cpu_s()
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def so_far(self) -> Cost:
        wall_s = time.perf_counter() - self._began
        used_s = cpu_s(self._sample()) + _ended_children_cpu_s() - self._ended_cpu_s
        return Cost(wall_s, used_s, self._peak_mb)

    def _keep_sampling(self) -> None:
        while not self._done.wait(_SAMPLE_EVERY_S):
            self._sample()

    def _sample(self) -> set[psutil.Process]:
        with self._sampling:
            # Each look at a tree reads every process of the machine, so take as few as will do.
            found = tree(psutil.Process()) - self._others
            for process in self._followed:
                if process not in found and process.is_running():
                    found |= tree(process)
            self._followed = found
            self._peak_mb = max(self._peak_mb, resident_mb(found))
            return found


def _ended_children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system
