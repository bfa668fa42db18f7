"""Build a file's symbols, and the scope that each opens."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from loregraph.daemon.analysers.code.chains import Chain, ChainReader, declarators
from loregraph.daemon.analysers.code.comments import Comments, docstring
from loregraph.daemon.analysers.code.languages import Language
from loregraph.daemon.analysers.code.scopes import Local, Scope, ScopeKind, settle
from loregraph.daemon.analysers.code.type_names import read_type
from loregraph.events.types.code_facts import FUNCTION_KINDS, SYMBOL, TYPE_KINDS, Symbol

Captures = dict[str, list[Node]]

MAX_SIGNATURE_CHARS = 300
_MAX_SIGNATURE_BYTES = 2000
_ANY_NUMBER = 99
_STUB = re.compile(rb"@(?:\w+\.)?overload\b")
_ACCESSOR = re.compile(rb"@\w+\.(?:setter|deleter|getter)\b|^(?:static |public )*[gs]et \w")
_PROPERTY = re.compile(rb"@(?:\w+\.)?\w*property\b|^(?:static |public )*get \w")
_FIXTURE = re.compile(rb"@(?:\w+\.)?fixture\b")
_ANNOTATIONS = re.compile(r"^(?:(?:@(?!interface)[\w.]+(?:\([^()]*\))?|#?\[[^\[\]]*\])\s+)+")
_TRAILING_COMMENT = re.compile(r"(?<=\s)(?:#|//) .*")
_PADDING = re.compile(r"(?<=[(\[]) |,? (?=[)\]])")


@dataclass(slots=True)
class Draft:
    name: str
    qualname: str
    kind: str
    first_line: int
    last_line: int
    signature: str
    doc: str
    complexity: int
    parent: int
    local: bool
    arity: tuple[int, int] | None = None
    # A prototype or typing overload, which its definition will replace.
    stub: bool = False
    static: bool = False
    is_property: bool = False


class Outline:
    def __init__(
        self, source: bytes, language: Language, reader: ChainReader, comments: Comments
    ) -> None:
        self._source = source
        self._language = language
        self._reader = reader
        self._comments = comments
        self._by_qualname: dict[str, list[int]] = {}
        self.drafts: list[Draft] = []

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

        draft = self._draft(name, prefix, kind, node, whole, holder)
        draft.signature = self._signature(node, body, name_node)
        lead = self._source[whole.start_byte : name_node.end_byte][-_MAX_SIGNATURE_BYTES:]
        draft.stub = stub or bool(_STUB.search(lead))
        draft.is_property = kind == "method" and bool(_PROPERTY.search(lead))
        draft.static = holder.kind == "file" and lead.startswith(b"static ")
        if self._language.overloads and kind in ("function", "method"):
            draft.arity = self._arity([function, *declarators(name_node)])
        scope.symbol = self._add(draft, accessor=bool(_ACCESSOR.search(lead)))
        scope.qualname = self.drafts[scope.symbol].qualname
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
        draft = self._draft(name, "", "constant", node, whole, outer)
        # The value stays out: it may be a secret, or a megabyte of data.
        draft.signature = self._reader.text(node).partition("=")[0].partition("\n")[0].strip(" ;:")
        draft.signature = draft.signature[:MAX_SIGNATURE_CHARS]
        scope = outer.nested("constant", node.end_byte)
        scope.symbol = self._add(draft, accessor=False)
        return scope

    def describe(self, scope: Scope, node: Node) -> None:
        self.drafts[scope.symbol].doc = docstring(self._source, node)

    def index_of(self, qualname: str) -> int:
        return self._by_qualname.get(qualname, [-1])[0]

    def places(self) -> dict[int, int]:
        """Map each draft's number to its symbol's. A definition may be far from its prototype."""
        order = sorted(range(len(self.drafts)), key=lambda index: self.drafts[index].first_line)
        return {index: place for place, index in enumerate(order)}

    def symbols(self, places: dict[int, int]) -> tuple[Symbol, ...]:
        symbols = []
        for index, place in places.items():
            draft = self.drafts[index]
            parent = places.get(draft.parent, -1)
            if draft.kind == "method":
                owner = places.get(self.index_of(draft.qualname.rpartition(".")[0]), place)
                parent = owner if owner < place else parent
            symbols.append(
                Symbol(
                    draft.name,
                    draft.qualname,
                    draft.kind,
                    draft.first_line,
                    draft.last_line,
                    draft.signature,
                    draft.doc,
                    draft.complexity,
                    parent,
                    draft.local,
                    draft.arity,
                    draft.stub,
                    draft.static,
                )
            )
        return tuple(symbols)

    def _draft(
        self, name: str, prefix: str, kind: str, node: Node, whole: Node, holder: Scope
    ) -> Draft:
        first_row, doc = self._comments.take_above(whole.start_point[0])
        last_row, last_column = node.end_point
        return Draft(
            name,
            f"{prefix}.{name}" if prefix else name,
            kind,
            first_row + 1,
            max(first_row + 1, last_row + (last_column > 0)),
            "",
            doc,
            int(kind in FUNCTION_KINDS),
            holder.symbol,
            holder.local,
        )

    def _add(self, draft: Draft, *, accessor: bool) -> int:
        namesakes = self._by_qualname.setdefault(draft.qualname, [])
        for index in namesakes[-8:]:
            earlier = self.drafts[index]
            if accessor and earlier.kind == draft.kind:
                earlier.is_property |= draft.is_property
                if index == len(self.drafts) - 1:
                    earlier.last_line = draft.last_line
                return index
            # Default arguments are written in the prototype only.
            same = (earlier.arity or (0, 0))[1] == (draft.arity or (0, 0))[1]
            if same and (earlier.stub or draft.stub) and earlier.kind == draft.kind:
                if earlier.stub:
                    if index == len(self.drafts) - 1 and draft.first_line - earlier.last_line < 4:
                        draft.first_line = earlier.first_line
                    draft.qualname, draft.arity = earlier.qualname, earlier.arity
                    draft.doc, draft.parent = draft.doc or earlier.doc, earlier.parent
                    draft.static |= earlier.static
                    self.drafts[index] = draft
                return index
        namesakes.append(len(self.drafts))
        if len(namesakes) > 1:
            draft.qualname += f"#{len(namesakes)}"
        self.drafts.append(draft)
        return namesakes[-1]

    def _signature(self, node: Node, body: Node | None, name: Node) -> str:
        start = max(node.start_byte, name.start_byte - _MAX_SIGNATURE_BYTES // 2)
        end = min(body.start_byte if body else node.end_byte, start + _MAX_SIGNATURE_BYTES)
        text = self._source[start:end].decode(errors="ignore")
        if body is None and not self._language.overloads and self._language.implicit_self:
            text = text.partition("\n")[0]
        if "\n" in text:
            text = _PADDING.sub("", " ".join(_TRAILING_COMMENT.sub("", text).split()))
        return _ANNOTATIONS.sub("", text).rstrip(" :;{=")[:MAX_SIGNATURE_CHARS]

    def _arity(self, nodes: list[Node]) -> tuple[int, int] | None:
        listed = next(
            filter(None, (node.child_by_field_name("parameters") for node in nodes)), None
        )
        if listed is None:
            return None
        parameters = [node for node in listed.named_children if "parameter" in node.type]
        texts = [self._reader.text(node) for node in parameters]
        texts = [text for text in texts if text != "void"]
        required = sum("=" not in text and not text.startswith("this ") for text in texts)
        whole = self._reader.text(listed)
        if "..." in whole or "params " in whole:
            return required - sum("..." in text or "params " in text for text in texts), _ANY_NUMBER
        return required, len(texts)
