"""Read an expression as a chain, by the recipes of its language.

A recipe names the child to go on with, by field or by position, then the steps to add:
`object .attribute` or `function ()`. `.field` is the name held in that field, and it becomes the
head if the first child is absent. `:field` reads that child as a type, and ends the chain with an
instance of it. `name` takes the node's own text, and `path` splits it at its separators.
A child further down is written `field/field`.
"""

import re

from tree_sitter import Node

from loregraph.daemon.analysers.code.languages import Language
from loregraph.daemon.analysers.code.type_names import read_type, split_path
from loregraph.events.types.code_facts import FOREIGN, MODULE, UNKNOWN

Chain = tuple[str, ...]
Captures = dict[str, list[Node]]

MAX_STEPS = 24
_MAX_NAME_BYTES = 200
_MAX_TYPE_BYTES = 600
NOTHING: Chain = (UNKNOWN,)

_NAMES = ("identifier", "type_identifier", "field_identifier", "property_identifier")
_SHARED_SHAPES = dict.fromkeys((*_NAMES, "this", "super"), "name") | {
    "call_expression": "function ()",
    "await_expression": "0",
    "parenthesized_expression": "0",
}
_NAME_ENDINGS = ("identifier", "name", "constant")
_LITERAL = re.compile(
    r"string|integer|float|number|true|false|regex|^(list|set|dictionary|tuple|array|hash)(_c|$)"
)
_LOADING = re.compile(
    rb"""(?:import|require)\(\s*+(?:/\*[^*]*+\*/\s*+)*+["'`]([^\s"'`{:?]{1,200})["'`][\s,]*+\)"""
)
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)<.*>", re.DOTALL)


class NodeReader:
    """Reads the nodes of one file as text, names or chains."""

    def __init__(self, source: bytes, language: Language) -> None:
        self.source, self.language = source, language
        shapes = {**_SHARED_SHAPES, **language.shapes}
        self._recipes = {node_type: _parsed(recipe) for node_type, recipe in shapes.items()}

    def text(self, node: Node, limit: int = _MAX_TYPE_BYTES) -> str:
        start, end = node.byte_range
        # The limit may cut a character in two.
        return self.source[start : min(end, start + limit)].decode(errors="ignore")

    def name(self, node: Node) -> str:
        node_type = node.type
        if node_type == "identifier":
            # Nearly every name comes this way, so it is kept short.
            start, end = node.byte_range
            word = self.source[start:end]
            if word.isascii() and len(word) <= _MAX_NAME_BYTES and word[:1] not in b"@":
                return word.decode()
        elif node_type.endswith("_declarator"):
            node = declarators(node)[-1]
        name = self.text(node, _MAX_NAME_BYTES)
        if name.isidentifier():
            return name
        if "operator" not in name:
            name = _TYPE_ARGUMENTS.sub("", name)
        name = "".join(name.split()).strip("\"'")
        # Ruby's `@field` starts with a mark that chains reserve.
        is_marked = name.startswith(("@", "%", "=")) and name != "=="
        return f"_{name[1:]}" if is_marked else name or UNKNOWN

    def chain(self, start: Node) -> Chain:
        backwards: list[str] = []
        node: Node | None = start
        for _ in range(MAX_STEPS):
            if node is None:
                return tuple(reversed(backwards)) or NOTHING
            recipe = self._recipes.get(node.type)
            if recipe is None:
                return (FOREIGN if _LITERAL.search(node.type) else UNKNOWN, *reversed(backwards))
            first, steps = (self.language.variants and self._variant(node)) or recipe
            if self.language.is_script and (module := self._loaded_by(node)):
                return (MODULE + module, *reversed(backwards))
            if first == "name":
                return (self.name(node), *reversed(backwards))
            for step in steps:
                if step[0] == ".":
                    named = _child(node, step[1:])
                    is_name = named is not None and named.type.endswith(_NAME_ENDINGS)
                    step = self.name(named) if named and is_name else UNKNOWN
                backwards.append(step)
            if first == "path":
                return (*split_path(self.text(node)), *reversed(backwards))
            if first[0] == ":":
                typed = _child(node, first[1:])
                head = read_type(self.text(typed)).value if typed else NOTHING
                return (*head, *reversed(backwards))
            node = _child(node, first)
        return (UNKNOWN, *reversed(backwards))

    def _loaded_by(self, node: Node) -> str | None:
        if node.type != "call_expression":
            return None
        found = _LOADING.fullmatch(self.source, node.start_byte, node.end_byte)
        return found[1].decode(errors="ignore") if found else None

    def _variant(self, node: Node) -> tuple[str, Chain] | None:
        if (variant := self.language.variants.get(node.type)) is None:
            return None
        selector, pattern, recipe = variant
        start, end = ((_child(node, selector) if selector else None) or node).byte_range
        ends = self.source[start : start + 1] + self.source[end - 1 : end]
        return _parsed(recipe) if re.fullmatch(pattern, ends) else None


def _parsed(recipe: str) -> tuple[str, Chain]:
    first, *steps = recipe.split()
    return first, tuple(reversed(steps))


def declarators(node: Node) -> list[Node]:
    """Return the layers of a declarator of C, such as `*f(int)`, ending with the name."""
    layers = [node]
    while len(layers) < MAX_STEPS and node.type.endswith("_declarator"):
        inner = node.child_by_field_name("declarator") or _child(node, "-1")
        if inner is None:
            break
        layers.append(node := inner)
    return layers


def _child(node: Node, selector: str) -> Node | None:
    if "/" in selector:
        first, _, rest = selector.partition("/")
        child = _child(node, first)
        return _child(child, rest) if child else None
    if selector[-1].isdigit():
        count = node.named_child_count
        return node.named_child(int(selector) % count) if count else None
    return node.child_by_field_name(selector)
