"""Read the aliases that a bundler's configuration spells out, without running it."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from loregraph.daemon.analysers.code.chains import NodeReader

_MAX_NESTING = 8
_PLAIN = re.compile(r"[\w@~#$./*+-]*")
_REGEX = re.compile(r"/\^?((?:[\w@~#-]|\\[/.$])++)(\(\.[*+]\))?(\$)?/")
_HERE = ("__dirname", "import.meta.dirname", "import.meta.url", "process.cwd()")


class AliasReader:
    """An alias is given as `key target`, in the form of a tsconfig's `paths`."""

    def __init__(self, reader: NodeReader, constants: Mapping[str, Node]) -> None:
        self._reader, self._constants = reader, constants

    def named(self, name: str, target: Node) -> Iterator[str]:
        """Yield the alias `name`, which is also a prefix unless it ends in webpack's `$`."""
        if (path := self._path(target, 0)) is None or not name or not _PLAIN.fullmatch(name):
            return
        if "*" in name or (name.endswith("$") and len(name) > 1):
            yield f"{name.removesuffix('$')} {path.replace('$1', '*')}"
        else:
            yield from (f"{name.rstrip('/')}{end} {path}{end}" for end in ("", "/*"))

    def listed(self, node: Node, depth: int = 0) -> Iterator[str]:
        """Yield the aliases of `{name: target}` or `[{find, replacement}]`."""
        node = self._constants.get(self._reader.text(node), node)
        if depth > _MAX_NESTING:
            return
        pairs = {
            self._reader.text(key).strip("\"'"): value
            for pair in node.named_children
            if (key := pair.child_by_field_name("key"))
            and (value := pair.child_by_field_name("value"))
        }
        if "find" in pairs and "replacement" in pairs:
            yield from self.named(self._key(pairs["find"]), pairs["replacement"])
            return
        for name, target in pairs.items():
            yield from self.named(name, target)
        for child in node.named_children:
            if child.type in ("object", "spread_element") or node.type == "spread_element":
                yield from self.listed(child, depth + 1)

    def _key(self, node: Node) -> str:
        text = self._reader.text(node)
        if found := _REGEX.fullmatch(text):
            return found[1].replace("\\", "") + ("*" if found[2] else found[3] or "")
        return text.strip("\"'") if node.type == "string" else ""

    def _path(self, node: Node, depth: int) -> str | None:
        """Every way of building a path names its parts in order, from the file's own folder."""
        text = self._reader.text(node)
        if text in _HERE or text.endswith(("(import.meta.url))", "(__filename)")):
            return "."
        if depth > _MAX_NESTING or node.type in ("member_expression", "ternary_expression"):
            inner = node.child_by_field_name("object")
            return self._path(inner, depth + 1) if inner and text.endswith(".pathname") else None
        if node.type == "string_fragment":
            return "./" + text if _PLAIN.fullmatch(text) else None
        if node.type == "identifier":
            value = self._constants.get(text)
            return self._path(value, depth + 1) if value else None
        parts = (node.child_by_field_name("arguments") or node).named_children
        paths = [self._path(part, depth + 1) for part in parts if not part.is_extra]
        if not paths or None in paths:
            return None
        return posixpath.normpath("/".join(filter(None, paths)))
