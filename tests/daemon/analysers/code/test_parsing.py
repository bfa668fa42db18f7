import subprocess
import sys
from textwrap import dedent

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.languages import LANGUAGES, MANIFESTS, language_of
from loregraph.events.types.code_facts import FileFacts

# Each defines a documented `pick` with one branch, which holds a string that must not be stored.
SAMPLES = {
    "python": 'def pick(a):\n    """Picks."""\n    if a:\n        return log("hunter2")\n',
    "javascript": '/** Picks. */\nexport function pick(a) {\n  if (a) log("hunter2");\n}\n',
    "typescript": '// Picks.\nexport const pick = (a: A) => {\n  if (a) log("hunter2");\n};\n',
    "tsx": '// Picks.\nfunction pick(a: A) {\n  return a ? <B c="hunter2" /> : null;\n}\n',
    "vue": '<script>\n// Picks.\nfunction pick(a) {\n  if (a) log("hunter2");\n}\n</script>\n',
    "svelte": '<script>\n// Picks.\nfunction pick(a) {\n  if (a) log("hunter2");\n}\n</script>\n',
    "go": 'package p\n\n// Picks.\nfunc pick(a bool) {\n\tif a {\n\t\tlog("hunter2")\n\t}\n}\n',
    "rust": '/// Picks.\n#[inline]\nfn pick(a: bool) {\n    if a { log("hunter2"); }\n}\n',
    "java": 'class A {\n  /** Picks. */\n  @B void pick(int a) { if (a > 0) log("hunter2"); }\n}\n',
    "c": '/* Picks. */\nstatic char *pick(int a) {\n  if (a) log("hunter2");\n}\n',
    "cpp": '// Picks.\ntemplate <class T>\nT& A<T>::pick(int a) {\n  if (a) log("hunter2");\n}\n',
    "csharp": 'class A {\n  /// <summary>Picks.</summary>\n  void pick() { if (a) L("hunter2"); }}',
    "kotlin": '/** Picks. */\nfun pick(a: Boolean) {\n  if (a) log("hunter2")\n}\n',
    "swift": '/// Picks.\nfunc pick(a: Bool) {\n  if a { log(path: "hunter2") }\n}\n',
    "ruby": '# Picks.\ndef pick(a)\n  log("hunter2") if a\nend\n',
    "php": '<?php\n/** Picks. */\nfunction pick($a) {\n  if ($a) log("hunter2");\n}\n',
    "bash": '# Picks.\npick() {\n  if true; then log "hunter2"; fi\n}\n',
}


def symbols(text, language="python"):
    return {symbol.qualname: symbol for symbol in extract(dedent(text), language).symbols}


@pytest.mark.parametrize(
    ("path", "head", "language"),
    [
        ("src/App.PY", b"", "python"),
        ("types.d.ts", b"", "typescript"),
        ("Rakefile", b"", "ruby"),
        ("web/Cargo.toml", b"", "cargo.toml"),
        ("bin/run", b"#!/usr/bin/env -S python3.12 -u\n", "python"),
        ("bin/run", b"#!/bin/sh\n", "bash"),
        ("bin/run", b"#!/usr/bin/perl\n", None),
        ("py", b"", None),
        ("a.py/README.md", b"", None),
    ],
)
def test_language_of(path, head, language):
    assert language_of(path, head) == language


def test_the_table_loads_no_grammar():
    code = (
        "import sys, loregraph.daemon.analysers.code.languages;"
        "sys.exit('tree_sitter' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_function_in_each_language(language):
    facts = extract(SAMPLES[language], language)
    pick = next(symbol for symbol in facts.symbols if symbol.name == "pick")
    assert (pick.doc, pick.complexity, facts.partly_parsed) == ("Picks.", 2, False)
    assert "pick" in pick.signature
    stored = msgspec.json.encode(facts)
    assert b"hunter2" not in stored
    assert msgspec.json.decode(stored, type=FileFacts) == facts


def test_python_definitions():
    found = symbols(
        '''\
        KEY: str = "hunter2"
        class Box(Base):
            """Holds."""
            @overload
            def get(self, key: int) -> int: ...
            def get(
                self,  # the box
                key,
            ): pass
            @property
            def size(self): return 1
            @size.setter
            def size(self, value): pass
        def twice(): pass
        def twice(): pass
        '''
    )
    assert [(name, s.kind, s.first_line, s.last_line, s.parent) for name, s in found.items()] == [
        ("KEY", "constant", 1, 1, -1),
        ("Box", "class", 2, 13, -1),
        ("Box.get", "method", 4, 9, 1),
        ("Box.size", "method", 10, 13, 1),
        ("twice", "function", 14, 14, -1),
        ("twice#2", "function", 15, 15, -1),
    ]
    assert found["KEY"].signature == "KEY: str"
    assert found["Box.get"].signature == "def get(self, key)"


def test_a_prototype_merges_with_its_definition():
    found = symbols("int f(int);\n\n\n\n\nint g() {}\nint f(int a) { return a; }\n", "c")
    assert [(s.qualname, s.first_line, s.stub) for s in found.values()] == [
        ("g", 6, False),
        ("f", 7, False),
    ]


def test_a_header_with_classes_is_read_as_cpp():
    assert "Box.size" in symbols("class LIB_EXPORT Box {\n int size();\n};\n", "c")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", '#!/usr/bin/env python\n# Copyright A\n"""Tools."""\n'),
        ("go", "// Copyright 2020 A\n\n// Tools.\npackage tools\n"),
        ("c", "/* SPDX-License-Identifier: MIT */\n\n/* Tools. */\n\nint a;\n"),
    ],
)
def test_a_licence_is_not_the_doc(language, text):
    assert extract(text, language).doc == "Tools."


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "def a(): pass\n\ndef b(:\n    x = = 1\n\ndef c(): pass\n"),
        ("python", "class K:\n  def a(): pass\n  def b():\n    f(1, [\n  def c():\n    pass\n"),
        ("javascript", "function a() {}\nfunction b() {\n  if (x) {\n}\nfunction c() {}\n"),
        ("go", "package p\nfunc a() {}\nfunc b() {\n\tif x {\n}\nfunc c() {}\n"),
        ("java", "class K {\n  void a() {}\n  void b() {\n    if (x) {\n  }\n  void c() {}\n}\n"),
        ("php", "<?php\nfunction a() {}\nfunction b() {\n  f([\n}\nfunction c() {}\n"),
    ],
)
def test_good_functions_survive_a_broken_one(language, text):
    facts = extract(text, language)
    assert facts.partly_parsed
    assert {"a", "c"} <= {symbol.name for symbol in facts.symbols if not symbol.local}


@pytest.mark.parametrize("language", LANGUAGES)
def test_deep_and_unbalanced_text_overflows_nothing(language):
    good, depth = SAMPLES[language] + "\n", 20_000
    deep = extract(good + "x = " + "(" * depth + "1" + ")" * depth + ";\n", language)
    assert "pick" in {symbol.name for symbol in deep.symbols}
    extract(good + "(" * 5 * depth, language)
    extract(good + "a" + ".b()" * depth, language)


@pytest.mark.parametrize("language", [*LANGUAGES, *sorted(MANIFESTS)])
@settings(derandomize=True, max_examples=30, deadline=None)
@given(data=st.data())
def test_damaged_text_gives_sound_facts(language, data):
    text = SAMPLES.get(language, '{"name": "a", "compilerOptions": {"paths": {"@/*": ["b"]}}}')
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, min(len(text), start + 9)))
    damage = data.draw(st.text("(){}<>:.@#\"' \n\0é\ud800=", max_size=4))
    facts = extract(text[:start] + damage + text[end:], language)
    assert len({symbol.qualname for symbol in facts.symbols}) == len(facts.symbols)
    assert msgspec.json.decode(msgspec.json.encode(facts), type=FileFacts) == facts
