"""Imports lead where Python's packaging tools, Cargo and the go command would take them."""

import random
from functools import cache

import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.languages import language_of
from loregraph.projections.code.linking.linker import Linker

PY, RS = "def brew(): ...\n", "pub fn brew() {}\n"
GO = "package pot\nfunc Brew() {}\n"


@cache
def facts_of(path, text):
    return extract(text, language_of(path))


def link(files):
    linker = Linker()
    linker.update({path: facts_of(path, text) for path, text in files.items()})
    return linker


def placed(manifest, text, at="lib"):
    """`tea.pot` is in `at`, and another file of its name is nearer to its user."""
    files = {"tests/a/use.py": "from tea.pot import brew\nbrew()", "tests/a/pot.py": PY}
    return {**files, f"{at}/pot.py": PY, "other/tea/pot.py": PY, manifest: text}, f"{at}/pot.py"


def rooted(manifest, text):
    return placed(manifest, text, "code/py/tea")


def services(use, *others, target="a/app/pot.py"):
    files = {"a/app/main.py": use, "b/app/main.py": "", "b/app/pot.py": PY}
    return files | dict.fromkeys(others, PY), target


def portions(use, extra=()):
    files = {"a/src/tea/cup/use.py": use, "a/src/tea/cup/__init__.py": ""}
    files |= {"b/src/tea/pot/__init__.py": PY, **dict(extra)}
    return files, "b/src/tea/pot/__init__.py"


def needing(text):
    files = {"app/use.py": "import tea\ntea.brew()", "app/pyproject.toml": text}
    for folder, name in (("libs/x/new", "New_Tea"), ("old", "old-tea")):
        files[f"{folder}/pyproject.toml"] = f'[project]\nname = "{name}"'
        files[f"{folder}/src/tea/__init__.py"] = PY
    files["mid/pyproject.toml"] = '[project]\nname = "mid"\ndependencies = ["new-tea"]'
    return files, "libs/x/new/src/tea/__init__.py"


def crates(dependency, use="pot::brew()", root="", library="", target="k/src/lib.rs"):
    return {
        "app/src/main.rs": use if "fn " in use else f"fn main() {{ {use}; }}",
        "app/Cargo.toml": f'[package]\nname = "app"\n{dependency}',
        "Cargo.toml": f"[workspace]\n{root}",
        "k/Cargo.toml": f'[package]\nname = "tea-kettle"\n{library}',
        "a/Cargo.toml": '[package]\nname = "pot"',
        "a/src/lib.rs": RS,
        target or "k/src/lib.rs": RS,
    }, target


def modules(go_mod, target, extra=(), spelling="x.org/tea/pot"):
    files = {"app/main.go": f'package main\nimport "{spelling}"\nfunc main() {{ pot.Brew() }}'}
    files["app/go.mod"] = f"module x.org/app // the app\n{go_mod}"
    for folder in ("tea", "tea2"):
        files |= {f"{folder}/go.mod": "module x.org/tea\r\n", f"{folder}/pot/p.go": GO}
    return files | dict(extra), target


SETUP = "import setuptools\nWHERE = {'tea': 'lib'}\nsetuptools.setup(name=name(), %s)"
EXTENDS = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)"
RENAMED = 'pot = { package = "tea-kettle", path = "../k" }'

# The first file calls one function, which is in the file given; None if it is no file here.
LAYOUTS = {
    "package-dir": placed("pyproject.toml", '[tool.setuptools]\npackage-dir = {tea = "lib"}'),
    "package-dir at the root": placed(
        "pyproject.toml", '[tool.setuptools.package-dir]\ntea="x/"', "x"
    ),
    "package_dir in setup.cfg": placed("setup.cfg", "[options]\npackage_dir =\n  tea = lib\n"),
    "package_dir in setup.py": placed("setup.py", SETUP % "package_dir=WHERE"),
    "package_dir by dict()": placed("setup.py", SETUP % "**dict(package_dir=dict(tea='lib'))"),
    "hatch moves": placed("pyproject.toml", '[tool.hatch.build.targets.wheel.sources]\nlib="tea"'),
    "poetry moves": placed(
        "pyproject.toml", '[tool.poetry]\npackages=[{include="*.py", from="lib", to="tea"}]'
    ),
    "root in setup.cfg": rooted("setup.cfg", "[options]\npackage_dir = =code/py"),
    "root in setup.py": rooted("setup.py", SETUP % "package_dir={'': 'code/py'}"),
    "pytest.ini": rooted("pytest.ini", "[pytest]\npythonpath = . code/py"),
    "tox.ini": rooted("tox.ini", "[tox]\nenvlist = py\n[pytest]\npythonpath =\n  code/py"),
    **{
        table: rooted("pyproject.toml", f"[tool.{table}]\n{setting}")
        for table, setting in {
            "setuptools.package-dir": '"" = "code/py"',
            "setuptools.packages.find": 'where = ["code/py"]',
            "poetry": 'packages = [{ include = "tea", from = "code/py" }]',
            "hatch.build.targets.wheel": 'packages = ["code/py/tea"]',
            "hatch.build": 'sources = ["code/py"]',
            "pdm.build": 'package-dir = "code/py"',
            "maturin": 'python-source = "code/py"',
            "uv.build-backend": 'module-root = "code/py"',
            "pytest.ini_options": 'pythonpath = ["./code/py"]',
        }.items()
    },
    "a subpackage's folder": (
        {
            "use.py": "import tea.pot\ntea.pot.brew()",
            "lib/__init__.py": PY,
            "setup.cfg": "[options]\npackage_dir =\n  tea.pot = lib",
        },
        "lib/__init__.py",
    ),
    "twins": services("from app.pot import brew\nbrew()", "a/app/pot.py", "b/app/__init__.py"),
    "twins, by package": services(
        "from app import pot\npot.brew()", "a/app/pot.py", "b/app/__init__.py"
    ),
    "twins, by name": services(
        "import app.pot\napp.pot.brew()", "a/app/pot.py", "b/app/__init__.py"
    ),
    "a twin at the root": services(
        "from app import pot\npot.brew()", "a/app/pot.py", "app/__init__.py", "app/pot.py"
    ),
    "only the twin has it": services("from app.pot import brew\nbrew()", target=None),
    "only the twin package has it": services(
        "from app import brew\nbrew()", "b/app/__init__.py", target=None
    ),
    "portions": portions("from tea.pot import brew\nbrew()"),
    "portions, by package": portions("from tea import pot\npot.brew()"),
    "portions, by name": portions("import tea.pot\ntea.pot.brew()"),
    "portions, relative": portions(
        "from ..pot import brew\nbrew()", {"a/setup.cfg": "[metadata]\nname=a"}
    ),
    "portions by pkgutil": portions(
        "from tea.pot import brew\nbrew()", {f"{at}/src/tea/__init__.py": EXTENDS for at in "ab"}
    ),
    "tests named as the package": (
        {
            "tests/tea/test_a.py": "from tea.pot import brew\nbrew()",
            **dict.fromkeys(("tests/tea/pot.py", "py/tea/pot.py", "py/tea/__init__.py"), PY),
        },
        "py/tea/pot.py",
    ),
    "a dependency": needing('[project]\ndependencies = ["new-tea[hot]>=1"]'),
    "a dependency's dependency": needing('[dependency-groups]\ndev = ["mid"]'),
    "uv's path": needing('[tool.uv.sources]\ntea = { path = "../libs/x/new" }'),
    "poetry's path": needing('[tool.poetry.dependencies]\ntea = { path = "../libs/x/new" }'),
    "renamed crate": crates(f"[dependencies]\n{RENAMED}"),
    "renamed for tests": crates('[dev-dependencies.pot]\npackage = "tea-kettle"\npath = "../k"'),
    "renamed for a target": crates(f"[target.'cfg(unix)'.dependencies]\n{RENAMED}"),
    "renamed by the workspace": crates(
        "[dependencies]\npot.workspace = true",
        root="[workspace.dependencies]\n" + RENAMED.replace("../", ""),
    ),
    "library's name and path": crates(
        '[dependencies]\ntea-kettle = { path = "../k" }',
        library='[lib]\nname = "pot"\npath = "k.rs"',
        target="k/k.rs",
    ),
    "extern crate as": crates(
        '[dependencies]\ntea-kettle.path = "../k"',
        "extern crate tea_kettle as pot;\nfn main() { pot::brew(); }",
    ),
    "patched crate": crates(
        '[dependencies]\ntea-kettle = "1"',
        "tea_kettle::brew()",
        root='[patch.crates-io]\ntea-kettle = { path = "k" }',
    ),
    "registry's crate": crates('[dependencies]\npot = "1"', target=None),
    "crate of a placed root": (
        {
            "code/a/b.rs": "fn f() { crate::brew(); }",
            "code/tea.rs": "mod a;\n" + RS,
            "code/main.rs": RS,
            "Cargo.toml": '[package]\nname = "tea"\n[lib]\npath = "code/tea.rs"',
        },
        "code/tea.rs",
    ),
    "replace": modules("replace x.org/tea => ../tea2", "tea2/pot/p.go"),
    "replace in a block": modules(
        'replace (\n\t"x.org/tea" v1.0.0 => ../tea2/ // new\n)', "tea2/pot/p.go"
    ),
    "replace by another name": modules(
        "replace y.org/t => ../tea", "tea/pot/p.go", (), "y.org/t/pot"
    ),
    "replace by a fork": modules(
        "replace x.org/tea => y.org/t v1.0.0", None, {"tea2/go.mod": "module z"}
    ),
    "go.work": modules(
        "replace x.org/tea => ../tea", "tea2/pot/p.go", {"go.work": "use (\n./app\n./tea2\n)"}
    ),
    "go.work of others": modules(
        "replace x.org/tea => ../tea", "tea/pot/p.go", {"go.work": "use ./tea2"}
    ),
    "either twin": modules("require x.org/tea v1.0.0", None),
    "a release": modules("require x.org/tea v1.0.0", "tea/pot/p.go", {"tea2/go.mod": "module z"}),
    "a nested module": modules(
        "", None, {"app/pot/go.mod": "module z", "app/pot/p.go": GO}, "x.org/app/pot"
    ),
    **{
        f"variants for {user}": (
            {f"{user}.go": "package pot\nfunc f() { Brew() }"}
            | {f"p_{system}.go": GO for system in ("darwin", "unix", "windows")},
            f"p_{chosen}.go",
        )
        for user, chosen in (("a", "unix"), ("a_windows_test", "windows"))
    },
    "a variadic parameter": (
        {
            "a.go": "package pot\nfunc f(all ...Pot) { for _, one := range all { one.brew() } }",
            "b.go": "package pot\ntype Pot interface { brew() }",
        },
        "b.go",
    ),
    "a package's own name": modules("", "app/kit/p.go", {"app/kit/p.go": GO}, "x.org/app/kit"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_call_leads_to_the_module_that_the_tools_would_load(layout):
    files, expected = LAYOUTS[layout]
    edges = link(files).edges_from(next(iter(files)))
    called = {(edge.target_path, edge.confidence) for edge in edges if edge.kind == "calls"}
    assert called == ({(expected, "resolved")} if expected else set())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_that_come_and_go_are_linked_as_if_afresh(layout):
    files, chance = LAYOUTS[layout][0], random.Random(layout)
    present, linker = dict(files), link(files)
    for path in chance.choices(list(files), k=12):
        if present.pop(path, None) is None:
            present[path] = chance.choice([files[path]] * 4 + [""])
        linker.update({path: facts_of(path, present[path]) if path in present else None})
        fresh = link(dict(sorted(present.items(), reverse=True)))
        assert [linker.edges_from(at) for at in files] == [fresh.edges_from(at) for at in files]
