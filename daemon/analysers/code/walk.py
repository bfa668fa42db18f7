"""Turn the matches of a language's query into facts. docs/languages.md lists the captures.

One pass in source order opens scopes and notes names. Then variables are given their values,
and only then are references settled, because a function may use a name that is bound below it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tree_sitter import Node

from loregraph.daemon.analysers.code.chains import NOTHING, Captures, Chain, NodeReader
from loregraph.daemon.analysers.code.comments import Comments, docstring
from loregraph.daemon.analysers.code.imports import read_imports
from loregraph.daemon.analysers.code.languages import Language
from loregraph.daemon.analysers.code.scopes import Local, Scope, find_local, settle
from loregraph.daemon.analysers.code.symbols import SymbolTable
from loregraph.daemon.analysers.code.type_names import read_type, split_path
from loregraph.events.types import code_facts as marks
from loregraph.events.types.code_facts import Binding, EdgeKind, FileFacts, Reference

# A pattern's number in the query, the node that gives it its role, and all its captures.
Match = tuple[int, Node, Captures]

_VARIABLES = ("bind", "assign", "local", "parameter", "field", "export")
_OTHERS = (
    "call",
    "use",
    "mention",
    "base",
    "return",
    "returns",
    "branch",
    "doc",
    "loader",
    "aliases",
)
_SCOPES = ("scope", "scope.unbound", "block", "extension")
_SURROUNDINGS = ("package", "namespace", "comment", "attribute", "wrapper")
ROLES = frozenset({*_VARIABLES, *_OTHERS, *_SCOPES, *_SURROUNDINGS, "import"})
# Of the matches that span the same bytes, the order in which they are taken.
_DEFINES, _NAMES, _OPENS, _REFERS = range(4)
# How well it is known what a name holds.
_UNTOLD, _ASSIGNED, _TYPED, CERTAIN = range(4)
_OURS_OR_UNKNOWN = marks.SYMBOL + marks.MODULE + marks.FIXTURE + marks.UNKNOWN


class Walk:
    def __init__(self, source: bytes, language: Language, matches: dict[str, list[Match]]) -> None:
        self._source, self._language = source, language
        self._matches = defaultdict(list, matches)
        self._reader = NodeReader(source, language)
        self._comments = Comments(self._reader, self._nodes("comment"), self._nodes("attribute"))
        self._table = SymbolTable(self._reader, self._comments)
        self._wrappers = {
            captures["wrapped"][0].id: node for _, node, captures in self._matches["wrapper"]
        }
        self._file = Scope("file", None, len(source) + 1)
        self._doc = ""
        # The nodes that name a definition or a variable.
        self._names: set[int] = set()
        self._file_names: set[str] = set()
        self._variables: list[tuple[Local, str, str, Node, Captures, Scope]] = []
        self._later: list[tuple[str, Node, Captures, Scope]] = []
        # For each owner and name, the chain that is best known so far, and how well.
        self._held: dict[tuple[str, str], tuple[int, Chain]] = {}
        self._listed: dict[Binding, None] = {}
        self._references: dict[tuple[EdgeKind, int, Chain, int], int] = {}
        self._untraced: dict[str, int] = {}

    def facts(self, language: str, *, partly_parsed: bool) -> FileFacts:
        self._open_scopes()
        for node in self._nodes("namespace"):
            for name in split_path(self._reader.text(node)):
                if name != "std":
                    self._hold("", name, (marks.MODULE,), CERTAIN)
        self._file_names.update(symbol.name for symbol in self._table.symbols if symbol.parent < 0)
        for variable in sorted(self._variables, key=lambda variable: variable[0].position):
            self._give_value(*variable)
        self._settle_references()
        packages, (symbols, places) = self._nodes("package"), self._table.by_line()
        held = [Binding(*key, " ".join(chain)) for key, (_, chain) in self._held.items()]
        references = [
            Reference(kind, places.get(source, -1), " ".join(chain), line, arguments)
            for (kind, source, chain, arguments), line in self._references.items()
        ]
        return FileFacts(
            language,
            self._doc or self._comments.header(packages[0].start_point[0] if packages else -1),
            symbols,
            partly_parsed,
            ".".join(split_path(self._reader.text(packages[0]))) if packages else "",
            (*self._listed, *held),
            tuple(sorted(references, key=lambda reference: reference.line)),
            untraced=tuple(self._untraced.items()),
        )

    def _nodes(self, role: str) -> list[Node]:
        return [node for _, node, _ in self._matches[role]]

    def _whole(self, node: Node) -> Node:
        while (wrapper := self._wrappers.get(node.id)) is not None:
            node = wrapper
        return node

    def _in_source_order(self) -> list[tuple[Any, ...]]:
        items: list[tuple[Any, ...]] = []
        # Where several patterns take the same name, the first in the query file wins.
        naming = [
            (pattern, role, node, captures)
            for role, matches in self._matches.items()
            if role.startswith("def.") or role in _VARIABLES or role == "import"
            for pattern, node, captures in matches
        ]
        taken = self._names
        for _, role, node, captures in sorted(naming, key=lambda match: match[0]):
            name = (captures.get("alias") or captures.get("name") or [node])[0]
            if role not in ("export", "field") or name.type.endswith("_declarator"):
                if name.id in taken:
                    continue
                taken.add(name.id)
            start, end = node.byte_range
            if role.startswith("def."):
                start, end = self._whole(node).byte_range
                taken.update(function.id for function in captures.get("function", ()))
            rank = _DEFINES if role.startswith("def.") else _NAMES
            items.append((start, -end, rank, len(items), role, node, captures))
        for rank, roles in ((_OPENS, _SCOPES), (_REFERS, _OTHERS)):
            for role in roles:
                for _, node, captures in self._matches[role]:
                    if rank == _REFERS or node.id not in taken:
                        start, end = node.byte_range
                        items.append((start, -end, rank, len(items), role, node, captures))
        items.sort()
        return items

    def _open_scopes(self) -> None:
        scope, table = self._file, self._table
        for start, _, rank, _, role, node, captures in self._in_source_order():
            while start >= scope.end and scope.outer:
                scope = scope.outer
            if role == "branch":
                if scope.symbol >= 0 and (complexity := table.symbols[scope.symbol].complexity):
                    table.amend(scope.symbol, complexity=complexity + 1)
            elif role == "doc" and scope.symbol >= 0:
                table.amend(scope.symbol, doc=docstring(self._reader, node))
            elif role == "doc":
                self._doc = docstring(self._reader, node)
            elif rank == _REFERS:
                self._later.append((role, node, captures, scope))
            elif rank == _OPENS:
                scope = self._open(role, node, captures, scope)
            elif role == "def.prototype" and scope.local and "type" in captures:
                # In a body, `Lock lock(mutex);` is a variable that looks like a prototype.
                self._declare("local", node, captures, scope)
            elif rank == _DEFINES:
                scope = table.define(role[4:], node, self._whole(node), captures, scope)
                if scope.is_property:
                    name, getter = table.symbols[scope.symbol].name, marks.SYMBOL + scope.qualname
                    self._hold(scope.self_name, name, (getter, marks.CALL), CERTAIN)
            elif role == "import":
                self._import(node, captures, scope.holder())
            else:
                scope = self._declare(role, node, captures, scope)

    def _open(self, role: str, node: Node, captures: Captures, outer: Scope) -> Scope:
        if role == "extension":
            scope = outer.nested("type", node.end_byte)
            self._table.enter_owner(scope, self._table.owner_in(captures), node.start_byte)
            return scope
        scope = outer.nested("block" if role == "block" else "lambda", node.end_byte)
        if role == "scope.unbound":
            scope.self_type, scope.self_name = (), ""
        return scope

    def _import(self, node: Node, captures: Captures, scope: Scope) -> None:
        for imported, name, held in read_imports(self._reader, captures):
            held = held or imported
            if scope.kind == "namespace" and held[0] == marks.MODULE + "super":
                imported = held = (marks.MODULE + "self", *held[1:])
            self._refer("imports", -1, imported, node.start_point[0] + 1)
            if name == marks.MANY:
                self._listed[Binding("", marks.MANY, " ".join(held))] = None
                self._file_names.add(marks.MANY)
                if self._source.startswith(b"global ", node.start_byte):
                    self._listed[Binding("", marks.SHARED, " ".join(held))] = None
            elif name:
                if not scope.local:
                    self._hold(scope.qualname, name, held, CERTAIN)
                if scope.kind != "file":
                    local = Local(node.start_byte, held, named=True)
                    scope.names.setdefault(name, []).append(local)

    def _declare(self, role: str, node: Node, captures: Captures, scope: Scope) -> Scope:
        holder = scope.holder()
        is_default = role == "export" and "name" not in captures
        name = "default" if is_default else self._reader.name(captures.get("name", [node])[0])
        ends = captures.get("each") or captures.get("value") or [node]
        local = Local(ends[0].end_byte, typed="type" in captures, parameter=role == "parameter")
        if role == "assign":
            if not self._language.assignment_declares:
                while name not in holder.names and holder.outer:
                    holder = holder.outer
                if holder.kind in ("file", "type"):
                    return scope
            earlier = holder.names.get(name)
            if earlier and earlier[-1].typed and not local.typed:
                return scope
            # A block or a callback may never run, so the name may still mean its function.
            if earlier and earlier[-1].named and scope is not holder:
                return scope
        self._variables.append((local, name, role, node, captures, holder))
        if role in ("field", "export"):
            return scope
        if holder.kind != "file":
            holder.names.setdefault(name, []).append(local)
        elif role in ("bind", "assign") and name not in self._file_names:
            return self._table.define_constant(name, node, self._whole(node), holder) or scope
        return scope

    def _give_value(
        self, local: Local, name: str, role: str, node: Node, captures: Captures, scope: Scope
    ) -> None:
        chain = NOTHING
        if "type" in captures:
            chain = self._type(captures["type"][0])
            local.typed = chain[0] != marks.UNKNOWN
        if "many" in captures:
            chain = (*chain, marks.MANY)
        if chain[0] == marks.UNKNOWN:
            if "value" in captures:
                chain = self._chain_of(captures["value"][0], scope)
            elif "each" in captures:
                chain = (*self._reader.chain(captures["each"][0]), marks.EACH)
            elif role == "parameter" and scope.takes_fixtures and name not in ("self", "cls"):
                chain = (marks.FIXTURE + name, marks.CALL)
            if "key" in captures:
                chain = (*chain, self._reader.name(captures["key"][0]))
                if settle(self._language, scope, chain, node.start_byte)[0] == marks.UNKNOWN:
                    self._lose((marks.UNKNOWN, chain[-1]), node)
        local.chain = chain = settle(self._language, scope, chain, node.start_byte)
        certainty = _UNTOLD if chain[0] == marks.UNKNOWN else _TYPED if local.typed else _ASSIGNED
        if role == "field":
            if scope.self_name:
                self._hold(scope.self_name, name, chain, certainty)
        elif role == "export":
            if chain != (name,):
                self._hold("", name, chain, certainty)
        elif scope.kind in ("file", "namespace", "type"):
            self._hold(scope.qualname, name, chain, certainty)

    def _hold(self, owner: str, name: str, chain: Chain, certainty: int) -> None:
        if certainty > self._held.get((owner, name), (-1,))[0]:
            self._held[owner, name] = certainty, chain if certainty else NOTHING
        if not owner:
            self._file_names.add(name)

    def _chain_of(self, value: Node, scope: Scope) -> Chain:
        return self._reader.chain(value)

    def _type(self, node: Node) -> Chain:
        return read_type(self._reader.text(node), self._language.assignment_declares).value

    def _settle_references(self) -> None:
        language, reader = self._language, self._reader
        # A callee or a base is not also a plain use.
        spoken_for = {node.id for role in ("call", "base") for node in self._nodes(role)}
        spoken_for.update(self._names)
        written_until = 0
        for role, node, captures, scope in self._later:
            position = node.start_byte
            if role == "call":
                self._call(node, captures, scope)
            elif role == "use":
                if node.id not in spoken_for:
                    self._use([reader.chain(node)], node, scope, marks.EACH)
            elif role == "mention":
                # The `B` of `a.B` is no name of its own.
                inside, written_until = position < written_until, max(written_until, node.end_byte)
                if not inside and node.id not in spoken_for:
                    written = read_type(reader.text(node), language.assignment_declares)
                    self._use(written.names, node, scope, marks.INSTANCE)
            elif role == "base":
                self._base(node, scope)
            elif role.startswith("return") and (function := scope.function()).kind == "function":
                chain = self._type(node) if role == "returns" else self._chain_of(node, scope)
                chain = settle(language, scope, chain, position)
                if chain[0] != marks.UNKNOWN:
                    certainty = _TYPED if role == "returns" else _ASSIGNED
                    self._hold(function.qualname, marks.CALL, chain, certainty)

    def _call(self, node: Node, captures: Captures, scope: Scope) -> None:
        if "bare" in captures:
            start, end = node.byte_range
            is_member = self._source[start - 1] in b".:"
            if is_member:
                self._lose((marks.UNKNOWN, self._reader.name(node)), node)
            if is_member or self._source[end : end + 1] != b"(":
                return
        chain = self._reader.chain(node)
        if "infix" in captures and (left := node.prev_named_sibling):
            chain = (*self._reader.chain(left), *chain)
        listed = captures["arguments"][0] if "arguments" in captures else None
        # Some grammars have no node for the callee alone, so the whole call is captured.
        is_whole = listed.end_byte <= node.end_byte if listed else "whole" in captures
        if is_whole and chain[-1] in (marks.CALL, marks.INSTANCE):
            chain = chain[:-1]
        # Python's `super()` only names the bases, where JavaScript's constructs them.
        if not chain or (chain == ("super",) and self._language.assignment_declares):
            return
        may_be_variable = self._language.implicit_self and listed is None
        if may_be_variable and self._is_variable(chain, scope, node):
            return
        step = marks.INSTANCE if "constructed" in captures else marks.CALL
        settled = settle(self._language, scope, (*chain, step), node.start_byte)[:-1]
        if settled[0] == marks.UNKNOWN:
            if len(chain) == 1 or not chain[-1].isidentifier():
                self._lose(settled, node)
                return
            settled = (marks.UNKNOWN, chain[-1])
        # A framework may supply a function that the script does not import.
        is_bare = self._language.is_script and settled[1:2] in ((), (marks.CALL,))
        if self._may_be_ours(settled) or (is_bare and settled[0] != marks.FOREIGN):
            after = captures.get("whole") or captures.get("arguments")
            line = after[0].start_point[0] if after else node.end_point[0]
            arguments = -1
            if listed and self._language.overloads:
                arguments = sum(not child.is_extra for child in listed.named_children)
            self._refer("calls", scope.symbol, settled, line + 1, arguments)
        else:
            self._lose(settled, node)

    def _use(self, chains: Iterable[Chain], node: Node, scope: Scope, step: str) -> None:
        """Note each chain, settled as if `step` followed, which tells a type from a value."""
        for chain in chains:
            is_self = len(chain) == 1 and chain[0] in self._language.selves
            if is_self or self._is_variable(chain, scope, node):
                continue
            chain = settle(self._language, scope, (*chain, step), node.start_byte)[:-1]
            if chain[0] != marks.UNKNOWN and self._may_be_ours(chain):
                self._refer("uses", scope.symbol, chain, node.start_point[0] + 1)
            else:
                self._lose(chain, node)

    def _lose(self, chain: Chain, node: Node) -> None:
        """Keep the last name of a chain that is no reference: it may yet mean a global."""
        name = chain[-1]
        is_of_literal = len(chain) == 2 and chain[0] == marks.FOREIGN
        if name.replace("$", "_").rstrip("?!").isidentifier() and not is_of_literal:
            kept = f"{marks.UNKNOWN} {name}" if len(chain) > 1 else name
            self._untraced.setdefault(kept, node.end_point[0] + 1)

    def _base(self, node: Node, scope: Scope) -> None:
        names = read_type(self._reader.text(node)).names
        if not names or not scope.self_name:
            return
        outside = scope.outer if scope.kind == "type" and scope.outer else scope
        chain = settle(self._language, outside, names[0], node.start_byte)
        self._listed[Binding(scope.self_name, marks.BASE, " ".join(chain))] = None
        source = self._table.index_of(scope.self_name)
        source = scope.symbol if source < 0 or "#" in scope.self_name else source
        self._refer("inherits", source, chain, node.start_point[0] + 1)

    def _is_variable(self, chain: Chain, scope: Scope, node: Node) -> bool:
        local = len(chain) == 1 and find_local(self._language, scope, chain[0], node.start_byte)
        return bool(local and not local.named)

    def _may_be_ours(self, chain: Chain) -> bool:
        head, names = chain[0], self._file_names
        if self._language.open_names or head[0] in _OURS_OR_UNKNOWN:
            return head != marks.FOREIGN or (self._language.extensions and len(chain) > 1)
        return head in names or marks.MANY in names

    def _refer(
        self, kind: EdgeKind, source: int, chain: Chain, line: int, arguments: int = -1
    ) -> None:
        self._references.setdefault((kind, source, chain, arguments), line)
