from functools import cache
from textwrap import dedent

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.languages import language_of
from loregraph.projections.code.content import Content
from loregraph.projections.code.linking.linker import FoundLinks, Linker
from loregraph.projections.support.lazy import as_stored


@cache
def facts_of(path, text):
    return extract(dedent(text), language_of(path))


def link(files):
    linker = Linker()
    linker.update({path: facts_of(path, text) for path, text in files.items()})
    return linker


def targets(files, kind="calls"):
    """Return what the first file's edges of `kind` lead to. A guess ends with a question mark."""
    return {
        f"{edge.target_path}:{edge.target}{'?' * (edge.confidence == 'guessed')}"
        for edge in link(files).edges_from(next(iter(files)))
        if edge.kind == kind
    }


LIBRARY = {
    "src/lib/__init__.py": "from .core import load as load, Box\nfrom .extra import *",
    "src/lib/core.py": """
        class Base:
            def open(self): ...
        class Box(Base):
            def open(self): ...
            def pop(self): ...
            def is_dir(self): ...
            def seal_tightly(self): ...
            @property
            def inner(self) -> "Base | None": ...
        def load() -> Box: ...
        """,
    "src/lib/extra.py": "def load(): ...\ndef spare(): ...",
    "conftest.py": "import lib\n@pytest.fixture\ndef box():\n    yield lib.Box()",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def f(items): items.pop(); items.is_dir()", ""),
        ("def f(thing): thing.seal_tightly()", "core.py:Box.seal_tightly?"),
        ("import os\nos.seal_tightly()", ""),
        ("from lib.extra import load\nload()", "extra.py:load"),
        ("import lib as l\nl.load(); l.spare()", "core.py:load extra.py:spare"),
        ("import lib.extra\nlib.extra.load()", "extra.py:load"),
        ("from lib import load\ndef f(load): load()", ""),
        ("from lib import load\ndef f():\n  load()\n  load = 1", ""),
        ("from lib import load\n[load() for load in x]", ""),
        ("from lib import load\nclass A:\n  load = 1\n  def f(self): load()", "core.py:load"),
        ("from lib import load\ndef f():\n  b = load()\n  b.pop()", "core.py:load core.py:Box.pop"),
        ("from lib import Box\ndef f(b: Box): b.inner.open()", "core.py:Base.open"),
        ("from lib import Box\ndef f(b: list[Box]): b.pop()", ""),
        ("from lib import Box\ndef f(b: list[Box]):\n  for a in b: a.pop()", "core.py:Box.pop"),
        ("import lib\nclass A(lib.Box):\n  def open(self): super().open()", "core.py:Box.open"),
        (
            "import lib\nclass A:\n  def f(self): self.b.pop()\n  def g(self): self.b = lib.Box()",
            "core.py:Box core.py:Box.pop",
        ),
        ("import lib\nclass A:\n  def f(self):\n    cls = lib.Box\n    cls()", "core.py:Box"),
        ("def test_it(box): box.pop()", "core.py:Box.pop"),
        ("def helper(box): box.pop()", ""),
    ],
)
def test_python_calls(text, expected):
    found = targets({"main.py": text, **LIBRARY})
    assert found == {"src/lib/" + target for target in expected.split()}


def test_an_import_reaches_the_file_and_the_definition():
    files = {"main.py": "from lib import Box\nclass A(Box): ...\ndef f(b: Box): ...", **LIBRARY}
    assert targets(files, "imports") == {"src/lib/__init__.py:", "src/lib/core.py:Box"}
    assert targets(files, "inherits") == targets(files, "uses") == {"src/lib/core.py:Box"}


def test_cycles_and_long_lines_of_descent_end():
    classes = "".join(f"class C{n}(C{n + 1}): ...\n" for n in range(2000))
    files = {
        "a.py": "from b import x, B, C0\nclass A(B): ...\nx(); A().go(); C0().go()",
        "b.py": "from a import *\nfrom a import x, A\nclass B(A): ...\n" + classes,
    }
    assert targets(files) == {"a.py:A", "b.py:C0"}


SCRIPT_BOX = "export class Box { open() {} }\nexport default function load() { return new Box() }"

# The first file of each project makes exactly the calls listed.
PROJECTS = {
    "javascript": (
        {
            "a.js": "const { go } = require('./b'); const c = require('./c');\n"
            "go(); c(); [].map((go) => go());",
            "b/index.js": "function run() {}\nmodule.exports = { go: run };",
            "c.js": "function main() {}\nmodule.exports = main;",
        },
        "b/index.js:run c.js:main",
    ),
    "typescript": (
        {
            "a.ts": "import load, { Crate } from '@/all';\n"
            "class A { constructor(private b: Crate) {} f() { this.b.open(); load(); } }",
            "src/all.ts": "export { Box as Crate, default } from './box.js';",
            "src/box.ts": SCRIPT_BOX,
            "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["src/*"],}}} // c',
        },
        "src/box.ts:Box.open src/box.ts:load",
    ),
    "tsx": (
        {
            "a.tsx": "import { Box } from 'ui';\nconst div = () => <div><Box /></div>;",
            "ui/src/index.ts": SCRIPT_BOX,
            "ui/package.json": '{"name": "ui", "main": "dist/index.js"}',
        },
        "ui/src/index.ts:Box",
    ),
    "go": (
        {
            "main.go": 'package main\nimport "x.org/m/box"\n'
            "func main() { b, err := box.Load(); b.Open(); b.Shut() }",
            "box/a.go": "package box\ntype lid struct{}\ntype Box struct{ lid }\n"
            "func Load() (*Box, error) {}",
            "box/b.go": "package box\nfunc (b *Box) Open() {}\nfunc (l lid) Shut() {}",
            "other/a.go": "package other\ntype Box struct{}\nfunc (b Box) Open() {}",
            "go.mod": "module x.org/m\n",
        },
        "box/a.go:Load box/b.go:Box.Open box/b.go:lid.Shut",
    ),
    "rust": (
        {
            "src/a.rs": "use crate::b::{self, Crate as C};\nfn f() { C::new().unwrap().open(); }\n"
            "mod tests { use super::*; fn t() { assert!(f()); b::go(); } }",
            "src/lib.rs": "mod a; mod b; mod c;",
            "src/b/mod.rs": "pub struct Crate;\nimpl Crate { fn new() -> Option<Self> {} }\n"
            "pub fn go() {}",
            "src/c.rs": "use super::b::Crate;\nimpl Crate { fn open(&self) {} }",
        },
        "src/b/mod.rs:Crate.new src/c.rs:Crate.open src/a.rs:f src/b/mod.rs:go",
    ),
    "java": (
        {
            "p/A.java": "package p; import q.*;\n"
            "class A extends B { void f(int put) { put(1, 2); next.next().put(1); } }",
            "q/B.java": "package q; public class B { B next; B next() {}\n"
            "void put(int a) {} void put(int a, int b) {} }",
            "r/B.java": "package r; public class B { void put(int a) {} }",
        },
        "q/B.java:B.put q/B.java:B.put#2 q/B.java:B.next",
    ),
    "c": (
        {
            "a.c": '#include "b.h"\nvoid f() { load(); hidden(); }',
            "include/b.h": "char *load(void);",
            "b.c": "char *load(void) {}\nvoid hidden() {}",
            "c.c": "static char *load(void) {}",
        },
        "b.c:load",
    ),
    "cpp": (
        {
            "a.cc": '#include "b.hpp"\nvoid Box::shut() { lid_->lift(); n::load(); }',
            "b.hpp": "namespace n { struct Lid { void lift(int by = 1); };\n"
            "class Box { void shut(); std::unique_ptr<Lid> lid_; }; void load(); }",
            "b.cc": '#include "b.hpp"\nnamespace n { void Lid::lift(int by) {} void load() {} }',
        },
        "b.cc:Lid.lift b.cc:load",
    ),
    "csharp": (
        {
            "A.cs": "namespace P; class A { Box Box { get; }\n"
            "void F() { Box.Open(); var b = new Box(); b?.Shut(); } }",
            "Usings.cs": "global using Q;",
            "Box.cs": "namespace Q { partial class Box { void Open() {} } }",
            "Box.More.cs": "namespace Q { partial class Box { void Shut() {} } }",
        },
        "Box.cs:Box Box.cs:Box.Open Box.More.cs:Box.Shut",
    ),
    "ruby": (
        {
            "a.rb": "module M\n class A\n  include Lid\n  def f(shut)\n   @b = Box.new\n"
            "   @b.open\n   lift\n   shut\n  end\n end\nend",
            "lib/box.rb": "module M\n class Box\n  def open; end\n end\nend",
            "lib/lid.rb": "module M::Lid\n def lift; end\n def shut; end\nend",
        },
        "lib/box.rb:M.Box lib/box.rb:M.Box.open lib/lid.rb:M.Lid.lift",
    ),
    "php": (
        {
            "A.php": "<?php namespace P; use Q\\{Box as Crate};\n"
            "class A { function __construct(private Crate $b) {}\n"
            "function f() { $this->b->open(); \\Q\\Box::load(); } }",
            "Box.php": "<?php namespace Q;\n"
            "class Box { function open() {} static function load() {} }",
        },
        "Box.php:Box.open Box.php:Box.load",
    ),
    "kotlin": (
        {
            "A.kt": "package p\nimport q.load\nfun f() {\n  load().open()\n}\n",
            "Box.kt": "package q\nclass Box { fun open() {} }\nfun load() = Box()\n",
            "C.kt": "package r\nfun load() {}\n",
        },
        "Box.kt:load Box.kt:Box.open",
    ),
    "swift": (
        {
            "Sources/A/a.swift": "import B\nfunc f() { load().open() }",
            "Lib/b.swift": "struct Box { func open() {} }\nfunc load() -> Box { Box() }",
            "Sources/C/c.swift": "func load() {}",
            "Package.swift": 'let all = [.target(name: "B", path: "Lib")]',
        },
        "Lib/b.swift:load Lib/b.swift:Box.open",
    ),
    "bash": (
        {
            "a.sh": 'source "$(dirname "$0")/lib/b.sh"\nload\nshut\nseal_tightly',
            "lib/b.sh": "load() { :; }",
            "c.sh": "load() { :; }\nshut() { :; }\nseal_tightly() { :; }",
        },
        "lib/b.sh:load c.sh:seal_tightly?",
    ),
}


@pytest.mark.parametrize("language", PROJECTS)
def test_calls_in_each_language(language):
    files, expected = PROJECTS[language]
    assert targets(files) == set(expected.split())


PYTHON_PROJECT = {
    "main.py": "import lib\nclass A(lib.Box):\n  def f(self, x): self.open(); x.seal_tightly()\n"
    "def test_it(box): box.inner.open(); lib.load().pop(); lib.spare()",
    **LIBRARY,
}


@pytest.mark.parametrize("language", ["python", *PROJECTS])
@settings(derandomize=True, max_examples=25, deadline=None)
@given(data=st.data())
def test_incremental_equals_fresh(language, data):
    original = PROJECTS[language][0] if language in PROJECTS else PYTHON_PROJECT
    paths = [*original, *("moved/" + path for path in original)]
    files, linker = dict(original), link(original)
    for _ in range(data.draw(st.integers(1, 6))):
        if (prepared := data.draw(st.none() | st.integers(0, 3))) is not None:
            saved = msgspec.msgpack.encode(linker.found(), enc_hook=as_stored)
            contents = {at: Content(facts=facts_of(at, text)) for at, text in files.items()}
            linker = Linker()
            linker.resume(contents, msgspec.msgpack.decode(saved, type=FoundLinks))
            if prepared:
                linker.prepare(prepared)
        path, other = data.draw(st.sampled_from(paths)), data.draw(st.sampled_from(paths))
        text = original[path.removeprefix("moved/")]
        words = text.split(" ")
        del words[data.draw(st.integers(0, len(words) - 1))]
        deletion, addition, edit = {path: None}, {path: text}, {path: " ".join(words)}
        rename = {path: None, other: files.get(path)}
        changes = data.draw(st.sampled_from([edit, deletion, addition, rename]))
        linker.update({at: new and facts_of(at, new) for at, new in changes.items() if new != ""})
        files |= {at: new for at, new in changes.items() if new != ""}
        files = {at: new for at, new in files.items() if new}
        fresh = link(dict(sorted(files.items(), reverse=True)))
        for at in paths:
            assert linker.edges_from(at) == fresh.edges_from(at)
            assert linker.edges_to(at) == fresh.edges_to(at)
        for name in ("open", "load", "Box", "seal_tightly"):
            assert linker.loose_ends(name) == fresh.loose_ends(name)


@pytest.mark.parametrize(
    ("path", "module"), [("a/b/c.py", "..........d"), (".ci/b/c.py", ".d"), ("c.py", "...d.e")]
)
def test_a_relative_import_with_no_absolute_name_leads_nowhere(path, module):
    files = {path: f"from {module} import run\nrun()", "setup.py": "", "pyproject.toml": ""}
    assert targets(files, "imports") == set()
