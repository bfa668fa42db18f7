"""Runs speed.py with this installation and with another, in turns, and compares each figure.

    python benchmarks/compare.py OTHER_PYTHON [--turns N] -- ARGUMENTS_OF_SPEED_PY

OTHER_PYTHON is the interpreter of an environment that has another loregraph, and psutil. Each run's
own report goes to standard error.
"""

import argparse
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import machine

_FIGURE = re.compile(r"(?P<median>median )?(?P<number>\d[\d,.]*) ?(?P<unit>s CPU|ms CPU|ms|s|MB|%)")
# How many answers a p95 is of differs from run to run.
_COUNT = re.compile(r" of \d+ | over [\d,]+ s")


def figures(report: str) -> Iterator[tuple[tuple[str, ...], float]]:
    """Each by its table, its row and its unit."""
    table = ""
    for line in report.splitlines():
        if line.endswith(f"({machine()})"):
            table = line.rpartition(" (")[0].partition(":")[0]
        elif line.startswith("| "):
            name, ours = line.split(" | ")[:2]
            for found in _FIGURE.finditer(ours):
                number, unit = float(found["number"].replace(",", "")), found["unit"]
                if unit.startswith("s"):
                    number, unit = 1000 * number, f"m{unit}"
                yield (table, _COUNT.sub(" ", name[2:]), (found["median"] or "") + unit), number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", metavar="OTHER_PYTHON")
    parser.add_argument("--turns", type=int, default=3, help="runs of each")
    parser.add_argument("arguments", nargs="+")
    options = parser.parse_args()
    samples: dict[tuple[str, ...], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    sides = list(enumerate((sys.executable, options.other)))
    for turn in range(options.turns):
        for side, python in sides[:: -1 if turn % 2 else 1]:
            command = [python, Path(__file__).with_name("speed.py"), *options.arguments]
            report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            print(python, report, file=sys.stderr, flush=True)
            for key, number in figures(report):
                samples[key][side].append(number)
    print(f"Medians of {options.turns} ({machine()})\n")
    print("| Input | Measure | Unit | This | Other | Ratio | Ranges |\n" + "|---" * 7 + "|")
    for key, both in samples.items():
        if all(both):
            ours, theirs = map(statistics.median, both)
            ratio = f"{ours / theirs:.2f}" if theirs else ""
            ranges = "; ".join(f"{min(side):g} to {max(side):g}" for side in both)
            print(f"| {' | '.join(key)} | {ours:g} | {theirs:g} | {ratio} | {ranges} |")


if __name__ == "__main__":
    main()
