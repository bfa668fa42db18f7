"""Parse one file and run its language's query over the tree."""

import gc
import re
from functools import cache
from importlib import import_module, resources

import msgspec
import tree_sitter

from loregraph.daemon.analysers.code.languages import LANGUAGES, MANIFESTS
from loregraph.daemon.analysers.code.manifests import read_manifest
from loregraph.daemon.analysers.code.repair import repaired
from loregraph.daemon.analysers.code.trees import MAX_DEPTH, parse
from loregraph.daemon.analysers.code.walk import ROLES, Match, Walk
from loregraph.events.types.code_facts import FileFacts


def extract(text: str, language: str) -> FileFacts:
    """Return the facts of `text`. Broken code gives what could be read, as `partly_parsed`."""
    if language in MANIFESTS:
        return read_manifest(text, language)
    row = LANGUAGES[language]
    if row.disguise and re.search(row.disguise[0], text):
        return extract(text, row.disguise[1])
    source = text.removeprefix("\ufeff").encode(errors="replace")
    if row.ignored:
        source = re.sub(row.ignored, lambda found: b" " * len(found[0]), source)
    # Nodes and matches are made by the ten thousand and form no cycles. Collecting among them
    # is wasted work.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _read_or_repair(source, language)
    finally:
        if collecting:
            gc.enable()


def _read_or_repair(source: bytes, language: str) -> FileFacts:
    facts = _read(source, language)
    if not facts.partly_parsed:
        return facts
    mended = repaired(_load(language)[0], source)
    second = facts if mended == source else _read(mended, language)
    before, after = _outline(facts), _outline(second)
    if after - before and len(after) + 1 >= len(before):
        return msgspec.structs.replace(second, partly_parsed=True)
    return facts


def _outline(facts: FileFacts) -> set[str]:
    return {symbol.qualname for symbol in facts.symbols if not symbol.local}


def _read(source: bytes, language: str) -> FileFacts:
    grammar, query = _load(language)
    root, partly_parsed = parse(grammar, source)
    cursor = tree_sitter.QueryCursor(query)
    cursor.set_max_start_depth(MAX_DEPTH)
    roles: dict[int, str] = {}
    matches: dict[str, list[Match]] = {}
    for pattern, captures in cursor.matches(root):
        role = roles.get(pattern)
        if role is None:
            role = next(name for name in captures if name in ROLES or name.startswith("def."))
            roles[pattern] = role
        matches.setdefault(role, []).append((pattern, captures[role][0], captures))
    return Walk(source, LANGUAGES[language], matches).facts(language, partly_parsed=partly_parsed)


@cache
def _load(language: str) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    row = LANGUAGES[language]
    module, _, function = row.grammar.partition(".")
    grammar = tree_sitter.Language(getattr(import_module(module), function)())
    folder = resources.files(__package__) / "queries"
    text = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in row.queries)
    return grammar, tree_sitter.Query(grammar, text)
