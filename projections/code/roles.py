"""What a file is for, as far as its path tells."""

import functools
import posixpath
import re

from loregraph.projections.text.words import word_list

_TEST_FOLDERS = word_list("test tests spec specs __tests__ testdata e2e")
_TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*|conftest|[^/]*(?:[_.](?:test|spec)|[a-z]Tests?))\.\w+$"
)
_FIXTURE_FOLDERS = word_list("fixture fixtures roots testdata data __snapshots__ resources")
_EXAMPLE_FOLDERS = word_list("example examples sample samples demo demos")
_DOC_FOLDERS = word_list("doc docs documentation website")
_TOP_TOOLING_FOLDERS = word_list("script scripts tools ci bench benches benchmark benchmarks")
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
_AFFIXES = re.compile(r"^test_|[_.](?:test|spec)$|(?<=[a-z])Tests?$")
_NAMELESS = ("__init__", "index", "mod", "lib", "main")
_DISTINCTIVE = re.compile(r"[A-Za-z]\w*(?:[a-z0-9]_[a-z]|[a-z][A-Z])\w*")


@functools.lru_cache(maxsize=1 << 16)
def role_of(path: str, is_code: bool) -> str:
    """`source`, `tests`, `docs`, `examples`, `tooling` or `other`."""
    folders = path.lower().split("/")[:-1]
    if not _EXAMPLE_FOLDERS.isdisjoint(folders):
        return "examples"
    if _is_in_test_folder(path) or (is_code and _TEST_NAME.search(path)):
        return "tests"
    if not _DOC_FOLDERS.isdisjoint(folders):
        return "docs"
    if folders and (folders[0] in _TOP_TOOLING_FOLDERS or folders[0].startswith(".")):
        return "tooling"
    if is_code:
        return "source"
    return "docs" if path.lower().endswith(_PROSE) else "other"


def is_runnable_test(path: str) -> bool:
    """Not a fixture or a helper beside the tests."""
    inner = path.split("/")[1:-1]
    is_fixture = any(name in _FIXTURE_FOLDERS or name.endswith("_apps") for name in inner)
    if is_fixture or path.endswith(("conftest.py", "__init__.py")):
        return False
    return bool(_TEST_NAME.search(path) or (_is_in_test_folder(path) and not path.endswith(".py")))


def _is_in_test_folder(path: str) -> bool:
    folders = path.lower().split("/")[:-1]
    return any(name in _TEST_FOLDERS or name[1:].endswith((".test", ".tests")) for name in folders)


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
