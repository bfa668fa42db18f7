"""What JavaScript and TypeScript add to a walk: object literals, wrappers, exports and aliases."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from loregraph.daemon.analysers.code.aliases import AliasReader
from loregraph.daemon.analysers.code.chains import NOTHING, Captures, Chain
from loregraph.daemon.analysers.code.languages import Language
from loregraph.daemon.analysers.code.scopes import Local, Scope, settle
from loregraph.daemon.analysers.code.walk import CERTAIN, Match, Walk
from loregraph.events.types import code_facts as marks
from loregraph.events.types.code_facts import Binding

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "method_definition")
_CASTS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "await_expression",
    "type_assertion",
)
_NAMES = ("identifier", "member_expression", "shorthand_property_identifier")
# The values that may lead to a definition.
_LEADING = (*_NAMES, "object", "call_expression", "new_expression")
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
# Calls that give the object that they are given, or an instance with its members.
_TRANSPARENT = (b"Object.freeze", b"Object.seal", b"$state", b"defineComponent", b"Vue.extend")
# Vue puts the members of these on the component itself, where its template finds them.
_FLATTENED = (b"methods", b"computed")
# Vue's functions that observe a value.
_PROXIES = ("reactive", "shallowReactive", "readonly", "markRaw")
_REFS = ("ref", "shallowRef")
_CONFIGURES = re.compile(rb"resolve|[cC]onfig|\bkit\b")
_MAX_NESTING = 4
# The query's patterns are numbered from 0, and the earliest wins.
_FIRST = -1


class ScriptWalk(Walk):
    def __init__(
        self, source: bytes, language: Language, matches: dict[str, list[Match]], root: Node
    ) -> None:
        super().__init__(source, language, matches)
        self._exported: list[str] = []
        self._constants: dict[str, Node] = {}
        # The top level's values, each with the qualname that holds it.
        self._values: list[tuple[str, Node]] = []
        self._literals: dict[str, tuple[Node, Scope]] = {}
        # By its last byte, the constant that wraps a function written in its place.
        self._wrapped_by: dict[int, str] = {}
        for statement in root.named_children:
            self._read_statement(statement)

    def _read_statement(self, statement: Node) -> None:
        is_export = statement.type == "export_statement"
        declaration = statement.child_by_field_name("declaration") or statement
        default = next((part for part in statement.children if part.type == "default"), None)
        if is_export and default and (value := statement.child_by_field_name("value")):
            self._read_value("default", default, statement, value)
            self._add("export", statement, value=_bare(value))
        elif is_export and statement.child_count > 2 and statement.children[1].type == "=":
            self._add("export", statement, value=statement.children[2])
        elif declaration.type in _DECLARATIONS:
            for declarator in declaration.named_children:
                name, value = map(declarator.child_by_field_name, ("name", "value"))
                if name and value and name.type == "identifier":
                    self._constants[self._reader.name(name)] = _bare(value)
                    self._read_value(self._reader.name(name), name, declarator, value)
        elif statement.type == "expression_statement" and statement.named_child_count:
            self._read_assignment(statement.named_children[0])
        if is_export:
            self._exported += map(
                self._reader.name, [default] if default else _exported_names(statement, 0)
            )

    def _read_assignment(self, node: Node) -> None:
        left, right = map(node.child_by_field_name, ("left", "right"))
        if node.type != "assignment_expression" or not left or not right:
            return
        *owner, name = self._reader.chain(left)
        key = left.child_by_field_name("property")
        if (*owner, name) == ("module", "exports"):
            self._values.append(("default", right))
            if _bare(right).type not in (*_FUNCTIONS, "object"):
                self._add("export", node, value=right)
            self._hold_spreads("", _bare(right), self._file)
            for _, member, part, value in _members(_bare(right)):
                if member and value.type in _FUNCTIONS:
                    self._add("def.function", part, name=member, function=value)
        elif key and owner in (["exports"], ["module", "exports"]):
            self._values.append((name, right))
            if _bare(right).type in ("object", "call_expression"):
                self._add("export", node, name=key, value=right)
        elif key and len(owner) == 1 and right.type in _NAMES:
            self._values.append((f"{owner[0]}.{name}", right))

    def _read_value(self, qualname: str, name: Node, node: Node, value: Node) -> None:
        """Define what `node` names, if that is a function or an object that has functions."""
        value = _bare(value)
        self._values.append((qualname, value))
        if value.type in _FUNCTIONS:
            self._add("def.function", node, name=name, function=value)
        elif qualname.count(".") < _MAX_NESTING and _has_functions(value, 0):
            self._add("def.object", node, name=name, body=value)
            for _, key, part, inner in _members(value):
                if key:
                    self._read_value(f"{qualname}.{self._reader.name(key)}", key, part, inner)
        elif qualname == "default":
            given = (at for at in _arguments(value, 0) if _is_inline(at) or at.type == "class")
            if inline := next(given, None):
                role = "def.class" if inline.type == "class" else "def.function"
                own = inline.child_by_field_name("name")
                self._add(role, node, name=own or name, function=inline)

    def _add(self, role: str, node: Node, **captures: Node) -> None:
        self._matches[role].append((_FIRST, node, {key: [at] for key, at in captures.items()}))

    def _chain_of(self, node: Node, scope: Scope) -> Chain:
        value = _bare(node)
        if any(part.type in _LEADING for *_, part in _members(value)):
            owner = f"{marks.LITERAL}{len(self._literals)}"
            self._literals[owner] = value, scope
            return marks.SYMBOL + owner, marks.INSTANCE
        chain = self._reader.chain(node)
        if len(chain) == 2 and chain[0] in (*_PROXIES, *_REFS) and chain[1] == marks.CALL:
            given = value.child_by_field_name("arguments")
            if given and given.named_child_count == 1:
                return self._observed(chain[0], given.named_children[0], scope)
        return chain[:-2] if chain[-2:] == ("bind", marks.CALL) else chain

    def _observed(self, by: str, value: Node, scope: Scope) -> Chain:
        """Return the chain of `reactive(value)`, or of `ref(value)`, which has it as a member."""
        if by in _PROXIES:
            return (
                self._reader.chain(value)
                if value.type != "object"
                else self._chain_of(value, scope)
            )
        if value.type != "new_expression":
            return by, marks.CALL
        owner = f"{marks.LITERAL}{len(self._literals)}"
        self._literals[owner] = value, scope
        chain = self._settled(value, scope)
        self._hold(owner, "value", chain, CERTAIN)
        # A template reaches the members without `.value`.
        self._listed[Binding(owner, marks.MANY, " ".join(chain))] = None
        return marks.SYMBOL + owner, marks.INSTANCE

    def _give_value(
        self, local: Local, name: str, role: str, node: Node, captures: Captures, scope: Scope
    ) -> None:
        # What the object holds is what is called, whatever type it is given.
        value = _bare(captures["value"][0]) if "value" in captures else node
        if scope.kind == "file" and any(part.type in _NAMES for *_, part in _members(value)):
            captures = {key: nodes for key, nodes in captures.items() if key != "type"}
        super()._give_value(local, name, role, node, captures, scope)

    def _settle_references(self) -> None:
        for qualname, value in self._values:
            self._describe(qualname, _bare(value))
        super()._settle_references()
        for role, node, captures, scope in self._later:
            function = scope.function()
            if role == "return":
                outer = function.outer.holder() if function.outer else None
                if outer is self._file and (owner := self._wrapped_by.get(function.end)):
                    self._hold_value(owner, marks.CALL, node, scope)
                    # `lazy` is given a function that returns `{ default: Component }`.
                    for _, key, _, value in _members(_bare(node)):
                        if key and key.text == b"default":
                            self._wrap(owner, self._settled(value, scope))
            elif role == "loader":
                self._use([self._loaded(node)], node, scope, marks.EACH)
            elif role == "aliases" and _CONFIGURES.search(self._source):
                self._list_aliases(node, captures)
        self._hold_literals()
        if self._exported:
            self._listed[Binding("", marks.EXPORTS, " ".join(self._exported))] = None

    def _describe(self, qualname: str, value: Node) -> None:
        owner, _, name = qualname.rpartition(".")
        is_defined = self._table.index_of(qualname) >= 0
        if value.type == "object" and is_defined and _has_functions(value, 0):
            self._hold_spreads(qualname, value, self._file)
        elif owner and not is_defined and self._table.index_of(owner) >= 0:
            self._hold_value(owner, name, value, self._file)
        if qualname == "default":
            self._lend_to_template(value)
        self._list_wrapped(qualname, value)

    def _lend_to_template(self, options: Node) -> None:
        """Outside a component's options, a name that the script lacks is one of its methods."""
        for _, key, part, _ in _members(options):
            name = self._reader.name(key) if key else ""
            if name and part.parent != options and name not in self._file_names:
                member = (marks.SYMBOL + "default", name)
                meanings = {0: member, options.start_byte: (name,), options.end_byte: member}
                if self._table.index_of("default") >= 0:
                    self._file.names[name] = [Local(*at, named=True) for at in meanings.items()]

    def _list_wrapped(self, qualname: str, value: Node) -> None:
        """Note each function that the call `value` is given, as it may be a wrapper around it."""
        is_cast = value.type in _NAMES and value.parent and value.parent.type in _CASTS
        for argument in [value] if is_cast else _arguments(value, 0):
            chain: Chain = NOTHING
            if argument.type in _NAMES:
                held = self._constants.get(self._reader.text(argument), argument)
                is_loader = held.type in _FUNCTIONS and not _is_inline(held)
                chain = self._loaded(held) if is_loader else self._reader.chain(argument)
            elif _is_inline(argument) or argument.type == "class":
                own = argument.child_by_field_name("name")
                name = self._reader.name(own) if own and qualname == "default" else qualname
                if self._table.index_of(name) >= 0:
                    chain = (marks.SYMBOL + name,)
                    self._wrapped_by[argument.end_byte] = name
            elif argument.type in _FUNCTIONS:
                chain = self._loaded(argument)
            for _, key, _, inner in _members(argument):
                if inner.type in _FUNCTIONS and not _is_inline(inner):
                    chain = self._loaded(inner)
                elif key and self._reader.text(value).startswith("Object.assign"):
                    self._hold_value(qualname, self._reader.name(key), inner, self._file)
            self._wrap(qualname, chain)

    def _wrap(self, qualname: str, chain: Chain) -> None:
        if chain[0] != marks.UNKNOWN and self._may_be_ours(chain):
            self._listed[Binding(qualname, marks.WRAPS, " ".join(chain))] = None
            owner, _, name = qualname.rpartition(".")
            self._held.setdefault((owner, name), (0, NOTHING))

    def _settled(self, node: Node, scope: Scope) -> Chain:
        return settle(self._language, scope, self._reader.chain(node), node.start_byte)

    def _loaded(self, function: Node) -> Chain:
        """Return what `() => import("a")` or `() => import("a").then(m => m.b)` gives."""
        module, then = _import_in(function)
        chain = self._reader.chain(module) if module else NOTHING
        name = "default"
        if then and (body := then.child_by_field_name("body")):
            values = [value for *_, value in _members(_bare(body))] or [body]
            name = self._reader.chain(values[0])[-1]
        return (*chain, name) if chain[0] != marks.UNKNOWN and name.isidentifier() else NOTHING

    def _hold_value(self, owner: str, name: str, node: Node, scope: Scope) -> None:
        chain = settle(self._language, scope, self._chain_of(node, scope), node.start_byte)
        if chain[0] != marks.UNKNOWN and self._may_be_ours(chain):
            self._hold(owner, name, chain, CERTAIN)

    def _hold_spreads(self, owner: str, literal: Node, scope: Scope) -> None:
        for is_spread, _, _, value in _members(literal):
            chain = self._settled(value, scope)
            if is_spread and chain[0] != marks.UNKNOWN and self._may_be_ours(chain):
                self._listed[Binding(owner, marks.MANY, " ".join(chain))] = None

    def _hold_literals(self) -> None:
        """Hold the members of those object literals that a reference or a binding leads to."""
        done: set[str] = set()
        for _ in range(_MAX_NESTING):
            heads = {chain[0] for _, chain in self._held.values()}
            heads.update(chain[0] for _, _, chain, _ in self._references)
            heads.update(binding.chain.partition(" ")[0] for binding in self._listed)
            for owner in [at for at in self._literals if marks.SYMBOL + at in heads - done]:
                done.add(marks.SYMBOL + owner)
                literal, scope = self._literals[owner]
                self._hold_spreads(owner, literal, scope)
                for _, key, _, value in _members(literal):
                    if key:
                        self._hold_value(owner, self._reader.name(key), value, scope)
                    if key and scope is self._file:
                        self._list_wrapped(f"{owner}.{self._reader.name(key)}", value)

    def _list_aliases(self, node: Node, captures: Captures) -> None:
        reader = AliasReader(self._reader, self._constants)
        if "key" in captures:
            name = self._reader.text(captures["key"][0]).strip("\"'")
            aliases = reader.named({"srcDir": "~", "lib": "$lib"}.get(name, name), node)
        else:
            aliases = reader.listed(node)
        self._listed.update((Binding("", marks.ALIASES, alias), None) for alias in aliases)


def _bare(node: Node) -> Node:
    """Return the value without the casts and brackets around it."""
    for _ in range(_MAX_NESTING):
        callee, arguments = map(node.child_by_field_name, ("function", "arguments"))
        is_name = callee and callee.type in _NAMES and callee.end_byte - callee.start_byte < 20
        holder = arguments if callee and is_name and callee.text in _TRANSPARENT else None
        holder = node if node.type in _CASTS else holder
        if holder is None or not holder.named_child_count:
            break
        node = holder.named_children[-1 if node.type == "type_assertion" else 0]
    return node


def _members(literal: Node) -> Iterator[tuple[bool, Node | None, Node, Node]]:
    """Yield for each: whether it is a spread, its key if that is a name, itself, and its value."""
    for part in literal.named_children if literal.type == "object" else ():
        key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
        value = _bare(part.child_by_field_name("value") or part)
        if part.type == "spread_element" and part.named_child_count:
            yield True, None, part, part.named_children[0]
        elif key.type.endswith("identifier") or key.type == "string":
            if key.text in _FLATTENED and value.type == "object" and _is_options(literal):
                yield from _members(value)
            elif _is_word(key):
                yield False, key, part, value


def _is_options(literal: Node) -> bool:
    return bool(literal.parent and literal.parent.type in ("export_statement", "arguments"))


def _is_word(key: Node) -> bool:
    return (key.text or b"").decode(errors="replace").strip("\"'").replace("$", "_").isidentifier()


def _has_functions(value: Node, depth: int) -> bool:
    return depth < _MAX_NESTING and any(
        key and (_is_inline(inner) or _has_functions(inner, depth + 1))
        for _, key, _, inner in _members(value)
    )


def _arguments(call: Node, depth: int) -> Iterator[Node]:
    """Yield what `a(b)(c(d))` is given: b and d."""
    callee, listed = map(call.child_by_field_name, ("function", "arguments"))
    if call.type == "call_expression" and callee and listed and depth < _MAX_NESTING:
        if listed.type != "arguments":
            yield from _arguments(callee, depth + 1)
            return
        for argument in map(_bare, listed.named_children):
            is_call = argument.type == "call_expression"
            yield from _arguments(argument, depth + 1) if is_call else [argument]


def _is_inline(node: Node) -> bool:
    """Whether it is a function that does more than load a module."""
    return node.type in _FUNCTIONS and _import_in(node)[0] is None


def _import_in(function: Node) -> tuple[Node | None, Node | None]:
    """Return the `import()` that `function` only returns, and the function given to its `then`."""
    body, then = function.child_by_field_name("body"), None
    for block in ("statement_block", "return_statement"):
        if body and body.type == block and body.named_child_count == 1:
            body = body.named_children[0]
    for _ in range(_MAX_NESTING):
        body = _bare(body) if body else None
        callee = body.child_by_field_name("function") if body else None
        if body is None or callee is None or callee.type == "import":
            return (body, then) if callee else (None, None)
        if callee.type == "identifier":
            # As in `retry(() => import("a"))`.
            inner = next(_arguments(body, 0), None)
            body = inner.child_by_field_name("body") if inner else None
            continue
        method = callee.child_by_field_name("property")
        if method and method.text == b"then":
            then = next(_arguments(body, 0), None)
        body = callee.child_by_field_name("object")
    return None, None


def _exported_names(node: Node, depth: int) -> Iterator[Node]:
    if node.type.endswith(("identifier", "identifier_pattern")):
        yield node
    elif depth < 2 * _MAX_NESTING:
        fields = ("declaration", "alias", "name", "left", "value")
        inner = next(filter(None, map(node.child_by_field_name, fields)), None)
        for child in [inner] if inner else node.named_children:
            yield from _exported_names(child, depth + 1)
