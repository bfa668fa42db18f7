"""Read what an import statement loads, and the name that it binds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loregraph.daemon.analysers.code.chains import Captures, Chain, NodeReader
from loregraph.daemon.analysers.code.type_names import split_path
from loregraph.events.types.code_facts import MANY, MODULE

_MAX_TREE_BYTES = 20_000
_TREE_TOKEN = re.compile(r"//[^\n]*|\bas\s+\w+|\w+|[{},*]")
_VERSION = re.compile(r"[./]v\d+$")
_PLAIN_PATH = re.compile(r"[\w@~#$./<>{}()\[\]+:-]+")


class ImportedName(NamedTuple):
    loads: Chain
    # The name bound, "*" for all that it holds, or "" for none.
    name: str
    # What the name holds, if that is not what it loads.
    holds: Chain = ()


def read_imports(reader: NodeReader, captures: Captures) -> Iterator[ImportedName]:
    alias = reader.name(captures["alias"][0]) if "alias" in captures else ""
    alias = MANY if "all" in captures else alias
    if "tree" in captures:
        for path, name in _flatten(reader.text(captures["tree"][0], _MAX_TREE_BYTES)):
            chain = (MODULE, *path) if "absolute" in captures else (MODULE + path[0], *path[1:])
            yield ImportedName(chain, name)
        return
    if "path" in captures:
        chain = (MODULE, *split_path(reader.text(captures["path"][0]).lstrip("\\")))
        yield ImportedName(chain, alias or chain[-1])
        return
    module = reader.text(captures["module"][0])
    if "script" in captures:
        # Of `"$(dirname "$0")/lib.sh"` only the end says anything.
        module = re.split(r"[)}]\"?/|\$\w+\"?/", module)[-1]
    module = module.strip("\"'`")
    if not _PLAIN_PATH.fullmatch(module) or "://" in module:
        return
    module = "./" + module if "relative" in captures else module
    head = MODULE + module
    if "name" in captures:
        name = reader.name(captures["name"][0])
        yield ImportedName((head, name), alias or name)
    elif "first" in captures:
        first = module.partition(".")[0]
        yield ImportedName((head,), first, (MODULE + first,))
    elif "last" in captures:
        yield ImportedName((head,), _VERSION.sub("", module).rpartition("/")[2].removeprefix("go-"))
    else:
        yield ImportedName((head, "default") if "default" in captures else (head,), alias)


def _flatten(tree: str) -> Iterator[tuple[Chain, str]]:
    """Yield each path in `a::{b, c::{self, d as e}, f::*}` with the name that it binds."""
    path: list[str] = []
    opened = [0]
    alias = ""
    for token in [*_TREE_TOKEN.findall(tree), ","]:
        if token == "{":
            opened.append(len(path))
        elif token in ",}":
            if path and (alias or len(path) > opened[-1]) and len(path) < 20:
                whole = path[:-1] if path[-1] == "self" and len(path) > 1 else path
                yield tuple(whole), alias or whole[-1]
            if token == "}" and len(opened) > 1:
                opened.pop()
            del path[opened[-1] :]
            alias = ""
        elif token == MANY or token.split()[0] == "as":
            alias = token.split()[-1]
        elif token[0] != "/" and token not in ("use", "function", "const"):
            path.append(token)
