"""Work out what the chains of one file mean.

An evaluator lives for the linking of one file. Sharing its memory between files would hide
look-ups from the index's record, and let the order of files decide where a cycle is cut.
"""

from collections.abc import Iterator
from typing import NamedTuple

from loregraph.events.types import code_facts as marks
from loregraph.events.types.code_facts import TYPE_KINDS
from loregraph.projections.code.linking.base_resolver import Resolver, Value, nearest
from loregraph.projections.code.linking.extensions import foreign_extension
from loregraph.projections.code.linking.index import NO_ENTRY, Definition

# Aliases, re-exports and bases are followed this far, which keeps well inside Python's stack.
_MAX_DEPTH = 40
_MAX_ANCESTORS = 64
_MAX_WILDCARDS = 200
# Methods that give what they are called on, given that wrappers are read as what they wrap.
_PASSING = frozenset({"unwrap", "expect", "clone", "as_ref", "as_mut", "borrow", "borrow_mut"})
_TAKING = frozenset({"get", "pop", "popleft", "setdefault", "at", "front", "back"})
_LISTING = frozenset({"values", "iter", "iter_mut", "into_iter"})
_CALLABLE = marks.FUNCTION_KINDS | {"class"}
_BUILT_IN = _PASSING | _TAKING | _LISTING


class Meaning(NamedTuple):
    value: Value
    # The symbol that was named. For a constant or a property this differs from the value.
    named: Value | None = None
    # What is meant if it is called, where a field and a method share the name.
    method: Value | None = None
    # The functions that it was made from, which a call to it is taken to reach.
    wrapped: tuple[Value, ...] = ()


_OUTSIDE, _UNTOLD = Meaning(Value("foreign")), Meaning(Value("unknown"))


class Evaluator:
    def __init__(self, resolver: Resolver) -> None:
        self._index, self._resolver = resolver.index, resolver
        self._meanings: dict[tuple[str, str], Meaning] = {}
        self._ancestors: dict[tuple[str, str], list[Value]] = {}
        self._wildcards: dict[str, list[Value]] = {}
        self._depth = 0

    def meaning(self, path: str, chain: str) -> Meaning:
        """Return what `chain` means in the file at `path`."""
        key = path, chain
        if known := self._meanings.get(key):
            return known
        if self._depth > _MAX_DEPTH:
            return _UNTOLD
        # This is the answer that a cycle finds.
        self._meanings[key] = _UNTOLD
        self._depth += 1
        before, _, step = chain.rpartition(" ")
        self._meanings[key] = self._step(path, before, step) if before else self._head(path, step)
        if before and self._resolver.has_extensions and self._meanings[key] in (_OUTSIDE, _UNTOLD):
            self._meanings[key] = self._extension(path, before, step) or self._meanings[key]
        self._depth -= 1
        return self._meanings[key]

    def exported(self, value: Value) -> Value:
        """Return what a module stands for where a class or function is needed."""
        default = value.kind == "module" and self._resolver.default_export
        return found.value if default and (found := self._own(value.path, "", default)) else value

    def ancestors(self, path: str, qualname: str) -> list[Value]:
        """Return a type and then its bases, in the order in which members are looked up."""
        key = path, qualname
        if key not in self._ancestors:
            line = self._ancestors[key] = [Value("symbol", path, qualname)]
            if self._depth > _MAX_DEPTH:
                return line
            self._depth += 1
            above = []
            for part_path, owner in self._parts(path, qualname, marks.BASE):
                for chain in self._index.entry(part_path, owner, marks.BASE).chains:
                    base = self.exported(self.meaning(part_path, chain).value)
                    if base.kind == "symbol":
                        above += self.ancestors(base.path, base.name)
            self._depth -= 1
            # A shared base comes after all that derive from it.
            line += [*reversed(dict.fromkeys(reversed(above)))][:_MAX_ANCESTORS]
        return self._ancestors[key]

    def overloads(self, path: str, callee: Value, arguments: int) -> list[Value]:
        """Return the definitions that a call to `callee` from `path` may reach."""
        owner, _, name = _unnumbered(callee.name).rpartition(".")
        if self._index.entry(callee.path, owner, name) is NO_ENTRY:
            return [callee]
        home = Value("symbol", callee.path, owner)
        if owner and self._resolver.has_extensions and not self._index.kind(callee.path, owner):
            extended = self.meaning(callee.path, owner.replace(".", " ")).value
            home = extended if extended.kind == "symbol" else home
        for ancestor in self.ancestors(home.path, home.name):
            fitting = [
                (Value("symbol", part_path, found.qualname), found)
                for part_path, part in self._parts(ancestor.path, ancestor.name, name)
                for found in self._index.entry(part_path, part, name).definitions
                if _takes(found, arguments)
            ]
            if fitting:
                defined = [value for value, found in fitting if not found.stub]
                if defined or not self._resolver.has_prototypes:
                    return defined or [value for value, _ in fitting]
                return [self._defined(path, value, found) for value, found in fitting]
        return []

    def _defined(self, path: str, declared: Value, prototype: Definition) -> Value:
        """Return the definition that `prototype` stands for, or else the prototype."""
        owner, _, name = _unnumbered(declared.name).rpartition(".")
        if owner:
            places = list(self._parts(declared.path, owner, name))
        else:
            places = [(file, "") for file in self._index.declaring(self._resolver.family, "", name)]
        found = {
            file: other.qualname
            for file, part in places
            for other in self._index.entry(file, part, name).definitions
            if not (other.stub or other.static or other.kind == "macro")
            and (not prototype.arity or _takes(other, prototype.arity[1]))
        }
        chosen = path if path in found else nearest(declared.path, list(found))
        return Value("symbol", chosen, found[chosen]) if chosen else declared

    def _head(self, path: str, head: str) -> Meaning:
        mark, rest = head[:1], head[1:]
        if mark == marks.SYMBOL:
            value = Value("symbol", path, rest)
            return Meaning(value, value)
        if mark == marks.MODULE:
            return Meaning(self._resolver.module(path, rest) or _OUTSIDE.value)
        if mark == marks.FIXTURE:
            files = self._resolver.fixture_files(path)
            return next(filter(None, (self._own(file, "", rest) for file in files)), _UNTOLD)
        if head in (marks.UNKNOWN, marks.FOREIGN):
            return _UNTOLD if head == marks.UNKNOWN else _OUTSIDE
        if found := self._own(path, "", head):
            return found
        package = self._index.file(path).package
        if package is not None:
            for name in self._resolver.packages_in_sight(package):
                if found := self._in_package(path, name, head):
                    return found
        found = self._through_wildcards(path, head)
        if not found and (source := self._resolver.implicit_import(path, head)):
            found = self._own(source, "", head)
        return found or Meaning(self._resolver.unbound(path, head) or _OUTSIDE.value)

    def _step(self, path: str, before: str, step: str) -> Meaning:
        value, named, method, wrapped = self.meaning(path, before)
        if method and step == marks.CALL:
            return self._call(method)
        if step[0] == marks.WITHIN:
            name = step.lstrip(marks.WITHIN_TYPES) or marks.UNKNOWN
            found = self._within(value, name, types_only=step.startswith(marks.WITHIN_TYPES))
            return found or self.meaning(path, name)
        if value.kind in ("foreign", "unknown"):
            # Functions may have been attached to a constant: `app.use = function () {}`.
            if named and step == marks.INSTANCE:
                return Meaning(value, named)
            if wrapped and step == marks.CALL:
                return self._call(wrapped[0])
            if named and (attached := self._own(named.path, named.name, step)):
                return attached if step != marks.CALL else Meaning(value)
            return _OUTSIDE if step in (marks.MANY, marks.KEYED) else Meaning(value)
        if step in (marks.MANY, marks.KEYED):
            return Meaning(value._replace(containers=(*value.containers, step)))
        if (
            step == marks.CALL
            and value.kind == "instance"
            and before.rpartition(" ")[2] in _BUILT_IN
        ):
            return Meaning(value)
        if value.containers:
            *inner, outermost = value.containers
            if (
                step == marks.ITEM
                or step in _TAKING
                or (step, outermost) == (marks.EACH, marks.MANY)
            ):
                return Meaning(value._replace(containers=tuple(inner)))
            if step in _LISTING:
                return Meaning(value._replace(containers=(*inner, marks.MANY)))
            return Meaning(value) if step == marks.INSTANCE else _OUTSIDE
        if step == marks.CALL:
            return self._call(self.exported(value))
        if step in (marks.INSTANCE, marks.BASE):
            value = self.exported(value)
            if value.kind not in ("symbol", "instance"):
                return _UNTOLD
            return Meaning(Value("instance" if step == marks.INSTANCE else "bases", *value[1:3]))
        if step in (marks.ITEM, marks.EACH):
            # Subscripting a generic class gives the class.
            return Meaning(value) if (step, value.kind) == (marks.ITEM, "symbol") else _UNTOLD
        if found := self._member(path, value, step):
            return found
        if value.name.startswith(marks.LITERAL):
            return (named and self._own(named.path, named.name, step)) or _UNTOLD
        is_passed = step in _PASSING and value.kind == "instance"
        is_made = (
            step in (self._resolver.constructor, *self._resolver.selves) and value.kind == "symbol"
        )
        return Meaning(value) if is_passed or is_made else _OUTSIDE

    def _extension(self, path: str, before: str, step: str) -> Meaning | None:
        name = step.lstrip(marks.WITHIN_TYPES)
        if not name.isidentifier():
            return None
        found = foreign_extension(
            self._resolver, lambda *at: self.meaning(*at).value, path, before, name
        )
        return self._own(*found, name) if found else None

    def _call(self, callee: Value) -> Meaning:
        if callee.kind == "bases":
            return Meaning(callee)
        if callee.kind != "symbol":
            return _UNTOLD
        if self._index.kind(callee.path, callee.name) in TYPE_KINDS:
            return Meaning(Value("instance", callee.path, callee.name))
        returned = self._index.entry(callee.path, callee.name, marks.CALL).chains
        return Meaning(self.meaning(callee.path, returned[0]).value) if returned else _UNTOLD

    def _member(
        self, path: str, value: Value, name: str, *, types_only: bool = False
    ) -> Meaning | None:
        if value.kind == "package":
            if self._resolver.has_prototypes:
                # The namespaces of C++ are read as if they were one.
                return self.meaning(path, name)
            return self._in_package(path, value.name, name)
        if value.kind == "module":
            return self._in_module(path, value, name)
        vague = None
        for ancestor in self.ancestors(value.path, value.name)[value.kind == "bases" :]:
            for part_path, owner in self._parts(ancestor.path, ancestor.name, name):
                definitions = self._index.entry(part_path, owner, name).definitions
                if types_only and not any(found.kind in TYPE_KINDS for found in definitions):
                    continue
                found = self._own(part_path, owner, name)
                # A field that is only assigned here may have its type declared in a base.
                if found == _UNTOLD:
                    vague = found
                elif found:
                    return found
        return vague or self._in_spreads(value, name)

    def _in_spreads(self, owner: Value, name: str) -> Meaning | None:
        """Look in what `{...a, ...b}` copies, of which the last wins."""
        if self._resolver.default_export:
            for chain in reversed(self._index.entry(owner.path, owner.name, marks.MANY).chains):
                found = self.meaning(owner.path, f"{chain} {name}")
                if found not in (_OUTSIDE, _UNTOLD):
                    return found
        return None

    def _in_module(self, path: str, module: Value, name: str) -> Meaning | None:
        if name == self._resolver.default_export and module.path.endswith(
            self._resolver.component_endings
        ):
            return Meaning(module)
        found = self._own(module.path, "", name)
        if found and not self._resolver.exports(module.path, name):
            # What the file only uses itself does not hide what it passes on.
            found = self._through_wildcards(module.path, name) or found
        if found and found != _UNTOLD:
            return found
        if below := self._resolver.below(path, module, name):
            return Meaning(below)
        found = found or self._through_wildcards(module.path, name)
        if found or not self._resolver.default_export:
            return found
        if name == self._resolver.default_export:
            return Meaning(module)
        default = self.exported(module)
        return self._member(path, default, name) if default.kind in ("symbol", "instance") else None

    def _within(self, value: Value, name: str, *, types_only: bool) -> Meaning | None:
        """Look a bare name up in a type and in the types around it."""
        qualname = value.name if value.kind == "symbol" else ""
        while qualname:
            if self._index.kind(value.path, qualname) in TYPE_KINDS:
                around = Value("symbol", value.path, qualname)
                # A constructor has the name of its class, but the name means the class.
                if qualname.rpartition(".")[2] == name:
                    return Meaning(around, around)
                if found := self._member(value.path, around, name, types_only=types_only):
                    return found
            qualname = qualname.rpartition(".")[0]
        return None

    def _own(self, path: str, owner: str, name: str) -> Meaning | None:
        found = self._declared(path, owner, name)
        if not found or not self._resolver.default_export:
            return found
        qualname = f"{owner}.{name}" if owner else name
        wrapped = list(found.wrapped)
        for chain in self._index.entry(path, qualname, marks.WRAPS).chains:
            if chain == marks.SYMBOL + qualname:
                wrapped.append(Value("symbol", path, qualname))
            else:
                wrapped += self.callees(self.meaning(path, chain))
        return found._replace(wrapped=tuple(dict.fromkeys(wrapped)))

    def callees(self, meaning: Meaning) -> list[Value]:
        """Return the functions, classes and components that are behind a value."""
        value, named, _, wrapped = meaning
        if value.kind == "module" and value.path.endswith(self._resolver.component_endings):
            return [value]
        if value.kind == "symbol" and self._index.kind(value.path, value.name) in _CALLABLE:
            return [value, *wrapped]
        return [named, *wrapped] if named and wrapped else list(wrapped)

    def _declared(self, path: str, owner: str, name: str) -> Meaning | None:
        definitions, chains = self._index.entry(path, owner, name)
        if not definitions:
            return self.meaning(path, chains[0]) if chains else None
        qualname, kind = definitions[0][:2]
        named = Value("symbol", path, qualname)
        is_property = chains and chains[0] == f"{marks.SYMBOL}{qualname} {marks.CALL}"
        if kind == "constant" or is_property:
            held = self.meaning(path, chains[0]) if chains else _UNTOLD
            return Meaning(held.value, named, None, held.wrapped)
        if kind == "method" and chains:
            return Meaning(self.meaning(path, chains[0]).value, None, named)
        return Meaning(named, named)

    def _parts(self, path: str, qualname: str, name: str) -> Iterator[tuple[str, str]]:
        """Yield the places that may give the type a member called `name`."""
        resolver, index = self._resolver, self._index
        yield path, qualname
        if not resolver.open_types or not qualname:
            return
        type_name = qualname.rpartition(".")[2]
        for other, owner in index.extending(resolver.family, type_name, name):
            if (other, owner) == (path, qualname):
                continue
            if index.kind(other, owner) in TYPE_KINDS:
                together = index.file(path).package == index.file(other).package
                if resolver.reopens_types and together and owner == qualname:
                    yield other, owner
            else:
                meant = self.meaning(other, owner.replace(".", " ")).value
                if meant.name == qualname and (meant.path == path or resolver.reopens_types):
                    yield other, owner

    def _in_package(self, path: str, package: str, name: str) -> Meaning | None:
        resolver, index = self._resolver, self._index
        if candidates := index.declaring(resolver.family, package, name):
            chosen = resolver.choose(path, name, candidates)
            return self._own(chosen, "", name) if chosen else None
        below = f"{package}.{name}" if package else name
        if index.has_package(resolver.family, below):
            return Meaning(Value("package", resolver.family, below))
        return Meaning(implied) if (implied := resolver.implied(package, name)) else None

    def _through_wildcards(self, path: str, name: str) -> Meaning | None:
        if self._depth > _MAX_DEPTH or name == self._resolver.default_export:
            return None
        for source in self._wildcards_of(path):
            if source.kind == "module":
                found = self._own(source.path, "", name)
                found = found if found and self._resolver.exports(source.path, name) else None
                below = None if found else self._resolver.submodule(source.path, name)
                found = Meaning(below) if below else found
            else:
                found = self._member(path, source, name)
            if found:
                return found
        return None

    def _wildcards_of(self, path: str) -> list[Value]:
        if path not in self._wildcards:
            sources = self._wildcards[path] = []
            files = [(path, marks.MANY)]
            for sharer in self._index.sharing_wildcards(self._resolver.family):
                if path.startswith(sharer[: sharer.rfind("/") + 1].removesuffix("Properties/")):
                    files.append((sharer, marks.SHARED))
            for file, name in files:
                for chain in self._index.entry(file, "", name).chains:
                    value = self.meaning(file, chain).value
                    if value.kind in ("foreign", "unknown") or value in sources:
                        continue
                    sources.append(value)
                    if value.kind == "module" and len(files) < _MAX_WILDCARDS:
                        files.append((value.path, marks.MANY))
        return self._wildcards[path]


def _takes(definition: Definition, arguments: int) -> bool:
    arity = definition.arity
    return arguments < 0 or arity is None or arity[0] <= arguments <= arity[1]


def _unnumbered(qualname: str) -> str:
    """A file's second `f` is `f#2`."""
    name, mark, number = qualname.rpartition("#")
    return name if mark and number.isdecimal() else qualname
