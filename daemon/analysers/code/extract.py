"""Parse one file and run its language's query over the tree."""

import gc
import re
from functools import cache
from importlib import resources

import msgspec
import tree_sitter

from loregraph.daemon.analysers.code.components import script_of
from loregraph.daemon.analysers.code.languages import LANGUAGES, MANIFESTS
from loregraph.daemon.analysers.code.manifests import read_manifest
from loregraph.daemon.analysers.code.python_manifests import of_setup_script
from loregraph.daemon.analysers.code.script_walk import ScriptWalk
from loregraph.daemon.analysers.code.trees import MAX_DEPTH, grammar_of, parse, repaired
from loregraph.daemon.analysers.code.walk import ROLES, Match, Walk
from loregraph.events.types.code_facts import FileFacts


def extract(text: str, language: str) -> FileFacts:
    """Return the facts of `text`. Broken code gives what could be read, as `partly_parsed`."""
    if language in MANIFESTS:
        return read_manifest(text, language)
    row = LANGUAGES[language]
    if row.is_component:
        script = script_of(text, language)
        facts = extract(script.text, script.language)
        partly_parsed = facts.partly_parsed or not script.is_whole
        return msgspec.structs.replace(facts, language=language, partly_parsed=partly_parsed)
    if row.disguise and re.search(row.disguise[0], text):
        return extract(text, row.disguise[1])
    source = text.encode(errors="replace")
    if row.ignored:
        source = re.sub(row.ignored, lambda found: b" " * len(found[0]), source)
    # Nodes and matches are made by the ten thousand and form no cycles. Collecting among them
    # is wasted work.
    collecting = gc.isenabled()
    gc.disable()
    try:
        facts = _read_or_repair(source, language)
    finally:
        if collecting:
            gc.enable()
    if language == "python" and (packaging := of_setup_script(text)):
        return msgspec.structs.replace(facts, bindings=facts.bindings + packaging)
    return facts


def _read_or_repair(source: bytes, language: str) -> FileFacts:
    facts = _read(source, language)
    if not facts.partly_parsed:
        return facts
    if implied := LANGUAGES[language].semicolons:
        spelt_out = _read(re.sub(implied, b";", source), language)
        if not spelt_out.partly_parsed:
            return spelt_out
    mended = repaired(grammar_of(language), source)
    second = facts if mended == source else _read(mended, language)
    before, after = ({s.qualname for s in each.symbols if not s.local} for each in (facts, second))
    if after - before and len(after) + 1 >= len(before):
        return msgspec.structs.replace(second, partly_parsed=True)
    return facts


def _read(source: bytes, language: str) -> FileFacts:
    root, partly_parsed = parse(grammar_of(language), source)
    cursor = tree_sitter.QueryCursor(_query(language))
    cursor.set_max_start_depth(MAX_DEPTH)
    roles: dict[int, str] = {}
    matches: dict[str, list[Match]] = {}
    for pattern, captures in cursor.matches(root):
        role = roles.get(pattern)
        if role is None:
            role = next(name for name in captures if name in ROLES or name.startswith("def."))
            roles[pattern] = role
        matches.setdefault(role, []).append((pattern, captures[role][0], captures))
    row = LANGUAGES[language]
    walk = ScriptWalk(source, row, matches, root) if row.is_script else Walk(source, row, matches)
    return walk.facts(language, partly_parsed=partly_parsed)


@cache
def _query(language: str) -> tree_sitter.Query:
    folder, names = resources.files(__package__) / "queries", LANGUAGES[language].queries
    text = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in names or [language])
    return tree_sitter.Query(grammar_of(language), text)
