"""Round trips of many different queries, which are drawn from the repository itself."""

import itertools
import random
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import psutil
from harness import LOREGRAPH, duration, git, medians, report, row, run, seconds, verdict

from loregraph.clients import Client, LoregraphError
from speed_parts.indexing import client, is_answerable, python_files, start_init

Queries = dict[str, list[str]]
"""By verb."""

_PAUSE_S = 0.01
_IDLE_PERCENT = 5
_LONGEST_BUSY_S = 30
_SUBJECTS = 20_000


def draw_queries(repository: Path, count: int, seed: int) -> Queries:
    """Up to `count` for each verb, no two alike. Words come as often as commits use them."""
    chance, files = random.Random(seed), python_files(repository)
    subjects = git(repository, "log", f"-{_SUBJECTS}", "--format=%s").splitlines()
    searches = []
    for number, subject in enumerate(chance.choices(subjects, k=4 * count)):
        words, length = re.findall(r"[A-Za-z_]\w{2,}", subject), 1 + number % 3
        first = chance.randrange(max(len(words) - length, 0) + 1)
        searches.append(" ".join(words[first : first + length]))

    def some(items: list[str], most: int) -> list[str]:
        return chance.sample(items, min(most, len(items)))

    defined = Counter(
        f"{path}:{name}"
        for path in some(files, count)
        for name in re.findall(
            r"^(?:def|class) (\w+)", (repository / path).read_text(errors="replace"), re.M
        )
    )
    symbols = [symbol for symbol, times in defined.items() if times == 1]
    return {
        "search": list(dict.fromkeys(filter(None, searches)))[:count],
        "explain": some(some(files, count // 2) + some(symbols, count // 2), count),
        "impact": some(files, count),
    }


def measure_idle(lore: Client, queries: Queries, search_limit_s: float) -> None:
    # The upkeep that follows a first index is never pending.
    daemon = psutil.Process(lore.daemon("status").pid)
    while daemon.cpu_percent(interval=1) > _IDLE_PERCENT:
        pass
    for verb, texts in queries.items():
        limit_s = search_limit_s if verb == "search" else 0.01
        _report(f"`{verb}`", *_ask_each(lore, [(verb, text) for text in texts])[verb], limit_s)


def measure_busy(repository: Path, queries: Queries) -> None:
    """In a clone with no store. The verbs take turns until all is answerable, or for 30 s."""

    def while_indexing():
        deadline = time.monotonic() + _LONGEST_BUSY_S
        for texts in zip(*map(itertools.cycle, queries.values()), strict=True):
            if is_answerable(lore.status()) or time.monotonic() > deadline:
                return
            for asked in zip(queries, texts, strict=True):
                time.sleep(_PAUSE_S)
                yield asked

    with start_init(repository) as init, client(repository) as lore:
        try:
            outcomes = _ask_each(lore, while_indexing())
        finally:
            init.kill()
    for verb in queries:
        _report(f"`{verb}` during a first index", *outcomes[verb], 0.05)


def measure_command_line(repository: Path, queries: Queries, rounds: int) -> None:
    texts = itertools.cycle(queries["search"])
    query_s, floor_s = medians(
        rounds,
        lambda: seconds(lambda: run(LOREGRAPH, "search", next(texts), cwd=repository)),
        lambda: seconds(lambda: run(sys.executable, "-c", "import zmq, msgspec")),
    )
    report("CLI `search`, whole process", query_s, "`import zmq, msgspec`", floor_s, 1.5)


def _ask_each(lore: Client, asked) -> dict[str, tuple[list[float], dict[str, list[float]]]]:
    """For each verb, the times of its answers, and of its refusals by their code."""
    outcomes = defaultdict(lambda: ([], defaultdict(list)))
    for verb, text in asked:
        answers, refusals = outcomes[verb]
        began = time.perf_counter()
        try:
            getattr(lore, verb)(text)
        except LoregraphError as error:
            refusals[error.code].append(time.perf_counter() - began)
        else:
            answers.append(time.perf_counter() - began)
    return outcomes


def _report(
    name: str, answers: list[float], refusals: dict[str, list[float]], limit_s: float
) -> None:
    for kind, spans in (
        ("answers", answers),
        *((f"`{c}` refusals", s) for c, s in refusals.items()),
    ):
        if not spans:
            row(f"{name}, p95", "no answers")
            continue
        p95 = sorted(spans)[int(0.95 * len(spans))]
        ours = f"{duration(p95)} (median {duration(statistics.median(spans))})"
        target = f"under {duration(limit_s)}: {verdict(p95 < limit_s)}" if spans is answers else ""
        row(f"{name}, p95 of {len(spans)} {kind}", ours, target=target)
