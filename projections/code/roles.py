"""What a file is for, as far as its path tells."""

import functools
import posixpath
import re

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|testdata|e2e|[^/]+\.tests?)/", re.I)
_TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*|conftest|[^/]*(?:[_.](?:test|spec)|[a-z]Tests?))\.\w+$"
)
_FIXTURE = re.compile(r"/(?:fixtures?|roots|testdata|data|__snapshots__|resources|[^/]*_apps)/")
_FOLDER_ROLES = (
    ("examples", re.compile(r"(?:^|/)(?:examples?|samples?|demos?)/", re.I)),
    ("docs", re.compile(r"(?:^|/)(?:docs?|documentation|website)/", re.I)),
    ("tooling", re.compile(r"^(?:\.[^/]+|scripts?|tools|ci|bench(?:marks?|es)?)/", re.I)),
)
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
_AFFIXES = re.compile(r"^test_|[_.](?:test|spec)$|(?<=[a-z])Tests?$")
_NAMELESS = ("__init__", "index", "mod", "lib", "main")
_DISTINCTIVE = re.compile(r"[A-Za-z]\w*(?:[a-z0-9]_[a-z]|[a-z][A-Z])\w*")


@functools.lru_cache(maxsize=1 << 16)
def role_of(path: str, is_code: bool) -> str:
    """`source`, `tests`, `docs`, `examples`, `tooling` or `other`."""
    if _FOLDER_ROLES[0][1].search(path):
        return "examples"
    if _TEST_FOLDER.search(path) or (is_code and _TEST_NAME.search(path)):
        return "tests"
    for role, pattern in _FOLDER_ROLES[1:]:
        if pattern.search(path):
            return role
    if is_code:
        return "source"
    return "docs" if path.lower().endswith(_PROSE) else "other"


def is_runnable_test(path: str) -> bool:
    """Not a fixture or a helper beside the tests."""
    if _FIXTURE.search(path) or path.endswith(("conftest.py", "__init__.py")):
        return False
    return bool(_TEST_NAME.search(path) or (_TEST_FOLDER.search(path) and not path.endswith(".py")))


def module_name(path: str) -> str:
    """The name that people use for a file: a package's `__init__` goes by its folder."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) or stem if stem in _NAMELESS else stem


def tested_name(path: str) -> str:
    return _AFFIXES.sub("", module_name(path)).lower()


def is_distinctive(name: str) -> bool:
    """An ordinary word, such as `run`, is in a text whether or not it speaks of that function."""
    return _DISTINCTIVE.fullmatch(name) is not None
