"""Measure the call edges of a Python project against jedi and against a traced run of its tests.

    python benchmarks/call_edges.py path/to/flask [--trace path/to/its/python] [--show]

Python's `ast` finds every call and the definition around it. Then jedi says what is called, or
the trace shows what ran, so neither reference shares code with loregraph. An edge is a distinct
pair of caller and callee, where the callee is a function, method or class of the project.

Precision is the share of our `resolved` edges that the reference has: an edge on which it is silent
counts as wrong. Recall is the share of the reference's edges that we have as `resolved`. The trace
counts a function that ran below a call spelling its name, so not callbacks, properties or classes.
"""

import argparse
import ast
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jedi

from loregraph.daemon.analysers.code.extract import extract
from loregraph.projections.code.linking.linker import Linker

# The caller's path and qualname, then the callee's.
Pair = tuple[str, str, str, str]

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def walk(tree: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """Yield each node with its definition's qualname. Decorators belong to what they decorate."""
    stack = [(tree, "")]
    while stack:
        node, qualname = stack.pop()
        if isinstance(node, DEFINITIONS):
            qualname = f"{qualname}.{node.name}".lstrip(".")
        yield node, qualname
        stack.extend((child, qualname) for child in ast.iter_child_nodes(node))


def jedi_edges(root: Path, texts: dict[str, str]) -> set[Pair]:
    nodes = {path: list(walk(ast.parse(text))) for path, text in texts.items()}
    defined = {
        (root / path, node.lineno, node.name): (path, qualname)
        for path, found in nodes.items()
        for node, qualname in found
        if isinstance(node, DEFINITIONS)
    }
    project = jedi.Project(root, added_sys_path=[str(root / "src")])
    edges = set()
    for path, text in texts.items():
        script = jedi.Script(text, path=root / path, project=project)
        lines = text.encode().split(b"\n")
        for node, caller in nodes[path]:
            if not isinstance(node, ast.Call) or not isinstance(
                node.func, ast.Name | ast.Attribute
            ):
                continue
            line = node.func.end_lineno
            column = len(lines[line - 1][: node.func.end_col_offset].decode()) - 1
            names = script.goto(line, column, follow_imports=True)
            if not any(name.type in ("function", "class") for name in names):
                # A variable or a field is called, so ask what it holds.
                names = script.infer(line, column)
            for name in names:
                callee = defined.get((name.module_path, name.line, name.name))
                if callee and name.type in ("function", "class"):
                    edges.add((path, caller, *callee))
    return edges


def traced_edges(root: Path, texts: dict[str, str], python: str) -> set[Pair]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        settings = {"CALL_TRACE": str(trace), "PYTHONPATH": str(Path(__file__).resolve().parent)}
        command = [os.path.abspath(python), "-m", "pytest", "-q", "--tb=no", "-p", "call_tracer"]
        run = subprocess.run(command, cwd=root, env=os.environ | settings, capture_output=True)
        print("traced tests:", (run.stdout or run.stderr).decode().splitlines()[-1])
        calls = json.loads(trace.read_text("utf-8"))
    defined, written = {}, {}
    for path, text in texts.items():
        for node, qualname in walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(part.lineno for part in (node, *node.decorator_list))
                defined[path, first, node.name] = qualname
            elif isinstance(node, ast.Call):
                name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
                for line in range(node.lineno, node.func.end_lineno + 1):
                    written[path, line, name] = qualname
    edges = set()
    for path, first, name, *callers in calls:
        sites = [(*caller, name) for caller in callers if (*caller, name) in written]
        if sites and (path, first, name) in defined:
            edges.add((sites[0][0], written[sites[0]], path, defined[path, first, name]))
    return edges


def our_edges(texts: dict[str, str]) -> dict[str, set[Pair]]:
    facts = {path: extract(text, "python") for path, text in texts.items()}
    linker = Linker()
    linker.update(facts)
    constants = {
        (path, symbol.qualname)
        for path, file in facts.items()
        for symbol in file.symbols
        if symbol.kind == "constant"
    }
    edges: dict[str, set[Pair]] = {"resolved": set(), "guessed": set(), "to constants": set()}
    for path in facts:
        for edge in linker.edges_from(path):
            if edge.kind == "calls":
                # The reference knows no constants, and does not number namesakes.
                caller = "" if (path, edge.source) in constants else edge.source
                caller, callee = (re.sub(r"#\d+", "", name) for name in (caller, edge.target))
                to_constant = (edge.target_path, edge.target) in constants
                group = "to constants" if to_constant else edge.confidence
                edges[group].add((path, caller, edge.target_path, callee))
    return edges


def share(part: set[Pair], whole: set[Pair]) -> str:
    return f"{len(part & whole) / max(len(whole), 1):.1%} ({len(part & whole)} of {len(whole)})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure call edges against jedi.")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--trace", metavar="PYTHON", help="an interpreter that can run its tests")
    parser.add_argument("--show", action="store_true", help="list the disagreements")
    options = parser.parse_args()
    root = options.checkout.resolve()
    listed = subprocess.check_output(["git", "ls-files", "-z", "*.py"], cwd=root, text=True)
    texts = {path: (root / path).read_text("utf-8") for path in listed.split("\0") if path}
    ours = our_edges(texts)
    references = {"jedi": jedi_edges(root, texts)}
    reference = references["jedi"]
    if options.trace:
        references["trace"] = traced_edges(root, texts, options.trace)
        references["either"] = reference = reference | references["trace"]
    print(f"{len(texts)} files, jedi {jedi.__version__}")
    for name, edges in references.items():
        for label, prefix in (("all callers", ""), ("callers in src/", "src/")):
            resolved, expected = (
                {pair for pair in pairs if pair[0].startswith(prefix)}
                for pairs in (ours["resolved"], edges)
            )
            precision, recall = share(expected, resolved), share(resolved, expected)
            print(f"{name}, {label}: precision {precision}, recall {recall}")
    print(f"guessed edges that the reference has: {share(reference, ours['guessed'])}")
    print(f"calls to constants, which are not scored: {len(ours['to constants'])}")
    if options.show:
        for label, pairs in (
            ("only ours", ours["resolved"] - reference),
            ("only theirs", reference - ours["resolved"]),
        ):
            for pair in sorted(pairs):
                print(label, *pair)


if __name__ == "__main__":
    main()
