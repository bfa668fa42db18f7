"""Build a file's symbols, and the scope that each opens."""

import re
from typing import Any

from msgspec.structs import replace
from tree_sitter import Node

from loregraph.daemon.analysers.code.chains import Captures, Chain, NodeReader, declarators
from loregraph.daemon.analysers.code.comments import Comments
from loregraph.daemon.analysers.code.scopes import Local, Scope, ScopeKind, settle
from loregraph.daemon.analysers.code.type_names import read_type
from loregraph.events.types.code_facts import FUNCTION_KINDS, SYMBOL, TYPE_KINDS, Symbol

_MAX_SIGNATURE_CHARS = 300
_MAX_SIGNATURE_BYTES = 2000
_ANY_NUMBER = 99
_STUB = re.compile(rb"@(?:\w+\.)?overload\b")
_ACCESSOR = re.compile(rb"@\w+\.(?:setter|deleter|getter)\b|^(?:static |public )*[gs]et \w")
_PROPERTY = re.compile(rb"@(?:\w+\.)?\w*property\b|^(?:static |public )*get \w")
_PRIVATE = re.compile(rb"\b(?:file)?private\s")
_FIXTURE = re.compile(rb"@(?:\w+\.)?fixture\b")
_ANNOTATIONS = re.compile(r"^(?:(?:@(?!interface)[\w.]+(?:\([^()]*\))?|#?\[[^\[\]]*\])\s+)+")
_TRAILING_COMMENT = re.compile(r"(?<=\s)(?:#|//) .*")
_PADDING = re.compile(r"(?<=[(\[]) |,? (?=[)\]])")


class SymbolTable:
    def __init__(self, reader: NodeReader, comments: Comments) -> None:
        self._reader, self._language, self._comments = reader, reader.language, comments
        self._by_qualname: dict[str, list[int]] = {}
        self.symbols: list[Symbol] = []
        """In the order in which they were first declared."""

    def define(self, kind: str, node: Node, whole: Node, captures: Captures, outer: Scope) -> Scope:
        """Add the definition `node`, which is `whole` with its decorators, and open its scope."""
        name_node = captures["name"][0]
        name = self._reader.name(name_node)
        function = captures["function"][0] if "function" in captures else node
        body = captures["body"][0] if "body" in captures else function.child_by_field_name("body")
        is_type = kind in TYPE_KINDS
        scope_kind: ScopeKind = "type" if is_type else "function"
        if kind == "namespace":
            kind, scope_kind = "module", "namespace"
        scope = outer.nested(scope_kind, whole.end_byte)
        scope.body_start = body.start_byte if body else node.end_byte
        holder = outer.holder()
        prefix = holder.qualname
        owner = self.owner_in(captures)
        if self._language.implicit_self and "::" in name.strip(":"):
            *path, name = filter(None, name.split("::"))
            owner = tuple(path)
        if owner:
            self.enter_owner(scope, owner, node.start_byte)
            prefix = scope.self_name
        stub = kind == "prototype"
        if stub or kind == "function":
            kind = "method" if holder.kind == "type" or owner else "function"

        lead = self._reader.source[whole.start_byte : name_node.end_byte][-_MAX_SIGNATURE_BYTES:]
        has_arity = self._language.overloads and kind in ("function", "method")
        arity = self._arity([function, *declarators(name_node)]) if has_arity else None
        if "parameters" in captures:
            arity = self._loose_arity(captures["parameters"][0])
        is_private = self._language.extensions and bool(_PRIVATE.search(lead))
        symbol = replace(
            self._new(name, prefix, kind, node, whole, holder),
            signature=self._signature(node, body, name_node),
            arity=arity,
            stub=stub or bool(_STUB.search(lead)),
            static=is_private or (holder.kind == "file" and lead.startswith(b"static ")),
        )
        scope.symbol = self._add(symbol, accessor=bool(_ACCESSOR.search(lead)))
        scope.qualname = self.symbols[scope.symbol].qualname
        scope.is_property = kind == "method" and bool(
            "getter" in captures or _PROPERTY.search(lead)
        )
        if self._language.assignment_declares:
            scope.takes_fixtures = name.startswith("test") or bool(_FIXTURE.search(lead))
        if is_type:
            scope.self_type, scope.self_name = (SYMBOL + scope.qualname,), scope.qualname
        # Only where statements run in a class body does it see its methods by their bare names.
        visible = holder.kind != "type" or self._language.assignment_declares or is_type
        if holder.kind != "file" and not owner and visible:
            position = whole.end_byte if holder.kind == "type" else whole.start_byte
            local = Local(position, (SYMBOL + scope.qualname,), named=True)
            holder.names.setdefault(name, []).append(local)
        return scope

    def owner_in(self, captures: Captures) -> Chain:
        if "owner" not in captures:
            return ()
        return next(iter(read_type(self._reader.text(captures["owner"][0])).names), ())

    def enter_owner(self, scope: Scope, owner: Chain, position: int) -> None:
        """Make `scope` part of a type that is declared elsewhere."""
        if owner and scope.outer:
            scope.self_type = settle(self._language, scope.outer, owner, position)
            scope.self_name = ".".join(filter(None, (scope.outer.qualname, *owner)))
            scope.qualname = scope.self_name

    def define_constant(self, name: str, node: Node, whole: Node, outer: Scope) -> Scope | None:
        if name in self._by_qualname or len(name) < 2 or name.startswith("__"):
            return None
        symbol = self._new(name, "", "constant", node, whole, outer)
        # The value stays out: it may be a secret, or a megabyte of data.
        declared = self._reader.text(node).partition("=")[0].partition("\n")[0].strip(" ;:")
        scope = outer.nested("constant", node.end_byte)
        scope.symbol = self._add(replace(symbol, signature=declared[:_MAX_SIGNATURE_CHARS]))
        return scope

    def amend(self, index: int, **fields: Any) -> None:
        self.symbols[index] = replace(self.symbols[index], **fields)

    def index_of(self, qualname: str) -> int:
        return self._by_qualname.get(qualname, [-1])[0]

    def by_line(self) -> tuple[tuple[Symbol, ...], dict[int, int]]:
        """The symbols, and each one's new index. A definition may be far from its prototype."""
        order = sorted(range(len(self.symbols)), key=lambda index: self.symbols[index].first_line)
        places = {index: place for place, index in enumerate(order)}
        moved = []
        for index, place in places.items():
            symbol = self.symbols[index]
            parent = places.get(symbol.parent, -1)
            if symbol.kind == "method":
                owner = places.get(self.index_of(symbol.qualname.rpartition(".")[0]), place)
                parent = owner if owner < place else parent
            moved.append(replace(symbol, parent=parent))
        return tuple(moved), places

    def _new(
        self, name: str, prefix: str, kind: str, node: Node, whole: Node, holder: Scope
    ) -> Symbol:
        first_row, doc = self._comments.take_above(whole.start_point[0])
        last_row, last_column = node.end_point
        span = first_row + 1, max(first_row + 1, last_row + (last_column > 0))
        qualname = f"{prefix}.{name}" if prefix else name
        complexity = int(kind in FUNCTION_KINDS)
        return Symbol(name, qualname, kind, *span, "", doc, complexity, holder.symbol, holder.local)

    def _add(self, new: Symbol, *, accessor: bool = False) -> int:
        """An accessor, a prototype or a typing overload merges with its namesake."""
        namesakes = self._by_qualname.setdefault(new.qualname, [])
        for index in namesakes[-8:]:
            earlier, is_last = self.symbols[index], index == len(self.symbols) - 1
            if earlier.kind != new.kind:
                continue
            if accessor:
                self.amend(index, last_line=new.last_line if is_last else earlier.last_line)
                return index
            # Default arguments are written in the prototype only.
            same = (earlier.arity or (0, 0))[1] == (new.arity or (0, 0))[1]
            if same and earlier.stub:
                adjoins = is_last and new.first_line - earlier.last_line < 4
                self.symbols[index] = replace(
                    new,
                    qualname=earlier.qualname,
                    first_line=earlier.first_line if adjoins else new.first_line,
                    doc=new.doc or earlier.doc,
                    parent=earlier.parent,
                    arity=earlier.arity,
                    static=new.static or earlier.static,
                )
            if same and (earlier.stub or new.stub):
                return index
        namesakes.append(len(self.symbols))
        number = f"#{len(namesakes)}" if len(namesakes) > 1 else ""
        self.symbols.append(replace(new, qualname=new.qualname + number))
        return namesakes[-1]

    def _signature(self, node: Node, body: Node | None, name: Node) -> str:
        start = max(node.start_byte, name.start_byte - _MAX_SIGNATURE_BYTES // 2)
        end = min(body.start_byte if body else node.end_byte, start + _MAX_SIGNATURE_BYTES)
        text = self._reader.source[start:end].decode(errors="ignore")
        if body is None and not self._language.overloads and self._language.implicit_self:
            text = text.partition("\n")[0]
        if "\n" in text:
            text = _PADDING.sub("", " ".join(_TRAILING_COMMENT.sub("", text).split()))
        return _ANNOTATIONS.sub("", text).rstrip(" :;{=")[:_MAX_SIGNATURE_CHARS]

    def _loose_arity(self, listed: Node) -> tuple[int, int]:
        """Where defaults stand beside their parameters, and a last closure may follow the call."""
        parts = [(node.type, self._reader.text(node)) for node in listed.children]
        parts = [(kind, text) for kind, text in parts if kind.startswith(("parameter", "="))]
        kinds = [kind for kind, _ in parts]
        most = kinds.count("parameter")
        closures = sum(
            "->" in text and after != "="
            for (kind, text), after in zip(parts, [*kinds[1:], ""], strict=False)
            if kind == "parameter"
        )
        is_open = any(text.endswith(("...", "vararg")) for _, text in parts)
        fewest = max(most - kinds.count("=") - closures - is_open, 0)
        return fewest, _ANY_NUMBER if is_open else most

    def _arity(self, nodes: list[Node]) -> tuple[int, int] | None:
        lists = (node.child_by_field_name("parameters") for node in nodes)
        if (listed := next(filter(None, lists), None)) is None:
            return None
        parameters = (node for node in listed.named_children if "parameter" in node.type)
        texts = [text for text in map(self._reader.text, parameters) if text != "void"]
        required = sum("=" not in text and not text.startswith("this ") for text in texts)
        whole = self._reader.text(listed)
        if "..." in whole or "params " in whole:
            return required - sum("..." in text or "params " in text for text in texts), _ANY_NUMBER
        return required, len(texts)
