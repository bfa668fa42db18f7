"""Score a project's edges against what its own compiler or language server says.

    python benchmarks/edge_scores.py path/to/checkout oracle.json [--explain] [--show]

The oracle is written by a program that shares no code with loregraph. Paths are relative to the
checkout, lines count from 1, and only what is defined in the checkout is listed:

    {"tool": "typescript 5.9.3",
     "files": [every file that the tool has read],
     "imports": [{"path", "line", "targets": [the file, or any file of the package]}],
     "references": [{"path", "line", "target_path", "target_line", "name", "call": true or false}]}

`name` is the definition's own, and `target_line` any of its lines. A name that has several
definitions (overloads, an alias and what it stands for) is listed once for each.

Precision: a `resolved` edge is right if the oracle has a reference to that symbol in the edge's
source symbol, or an import of that file. Its silence counts against us. Imports: the share of the
oracle's for which the file has a `resolved` edge to a target. Recall: the share of its pairs of
caller and function that we have as `resolved`. With `--explain` a daemon is asked about every
function that the oracle sees called and we do not: a false "none" is an answer without `unread`.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from loregraph.clients import Client
from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.languages import NOTEBOOK, language_of
from loregraph.daemon.analysers.code.reader import why_skipped
from loregraph.events.support.files import decode_text
from loregraph.events.types.code_facts import FUNCTION_KINDS, FileFacts, Symbol
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.linking.linker import Linker

# A path and a qualname, which is "" for the file itself.
Place = tuple[str, str]


def read_project(root: Path) -> dict[str, FileFacts]:
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True).split("\0")
    facts = {}
    for path in (path for path in listed if (root / path).is_file()):
        raw = (root / path).read_bytes()
        language, text = language_of(path, raw), decode_text(raw)
        if language and language != NOTEBOOK and not why_skipped(text):
            facts[path] = extract(text, language)
    return facts


def around(facts: FileFacts, line: int) -> list[Symbol]:
    """The symbols that hold `line`, outermost first."""
    return [symbol for symbol in facts.symbols if symbol.first_line <= line <= symbol.last_line]


class Truth:
    """The oracle's references, between our symbols."""

    def __init__(self, oracle: dict[str, Any], facts: dict[str, FileFacts]) -> None:
        self._by_line: set[tuple[str, int, Place]] = set()
        self._by_source: set[tuple[Place, Place]] = set()
        self._files: set[tuple[str, str]] = set()
        self.calls: set[tuple[Place, Place]] = set()
        for found in oracle["imports"]:
            self._files.update((found["path"], target) for target in found["targets"])
        for found in oracle["references"]:
            path, target_path = found["path"], found["target_path"]
            if target_path not in facts:
                continue
            self._files.add((path, target_path))
            holders = around(facts[path], found["line"]) if path in facts else []
            source = path, holders[-1].qualname if holders else ""
            candidates = around(facts[target_path], found["target_line"])
            for symbol in [each for each in candidates if each.name == found["name"]][-1:]:
                target = target_path, symbol.qualname
                self._by_line.add((path, found["line"], target))
                self._by_source.add((source, target))
                if found["call"] and symbol.kind in FUNCTION_KINDS:
                    self.calls.add((source, target))

    def has(self, edge: Edge) -> bool:
        if not edge.target:
            return (edge.source_path, edge.target_path) in self._files
        on_its_line = (edge.source_path, edge.line, edge.end) in self._by_line
        return on_its_line or (edge.start, edge.end) in self._by_source


def false_nones(root: Path, functions: Iterable[Place]) -> list[Place]:
    """Those of `functions` for which `explain` gives neither a caller nor `unread`."""
    try:
        with Client(root) as lore:
            lore.update()
            answers = {place: lore.explain(":".join(place)) for place in functions}
    finally:
        stop = [sys.executable, "-m", "loregraph", "-C", str(root), "daemon", "stop"]
        subprocess.run(stop, capture_output=True, check=False)
    return [place for place, answer in answers.items() if not (answer.callers or answer.unread)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score edges against an oracle's.")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("oracle", type=Path)
    parser.add_argument("--explain", action="store_true", help="ask a daemon for `unread`")
    parser.add_argument("--show", action="store_true", help="list the disagreements")
    options = parser.parse_args()
    root, oracle = options.checkout.resolve(), json.loads(options.oracle.read_text("utf-8"))
    facts, linker = read_project(root), Linker()
    linker.update(facts)
    truth, files = Truth(oracle, facts), set(oracle["files"])
    edges = [edge for path in facts for edge in linker.edges_from(path)]
    resolved = [e for e in edges if e.confidence == "resolved" and e.source_path in files]

    def row(label: str, whole: Collection[Any], missed: Collection[Any]) -> None:
        good = len(whole) - len(missed)
        print(f"| {label} | {good / max(len(whole), 1):.1%} ({good:,} of {len(whole):,}) |")
        for each in sorted(missed) if options.show else ():
            print(f"{label}, not: {each}", file=sys.stderr)

    print(f"| {len(files):,} files, {oracle['tool']} | |\n|---|---|")
    row("`resolved` edges that are right", resolved, [e for e in resolved if not truth.has(e)])
    calls = [edge for edge in resolved if edge.kind == "calls"]
    row("`resolved` calls that are right", calls, [e for e in calls if not truth.has(e)])
    reached = defaultdict(set)
    for edge in resolved:
        if edge.kind == "imports":
            reached[edge.source_path].add(edge.target_path)
    imports = {
        (found["path"], *found["targets"])
        for found in oracle["imports"]
        if found["targets"] != [found["path"]]
    }
    lost = [each for each in imports if reached[each[0]].isdisjoint(each[1:])]
    row("Cross-file imports that resolve", imports, lost)
    row("Calls that are found", truth.calls, truth.calls - {(e.start, e.end) for e in resolved})
    called = {target for source, target in truth.calls if source != target}
    unseen = called - {edge.end for edge in edges if edge.kind != "imports"}
    row("Called functions that have a caller", called, unseen)
    if options.explain:
        row("The others that come with `unread`", unseen, false_nones(root, sorted(unseen)))


if __name__ == "__main__":
    main()
