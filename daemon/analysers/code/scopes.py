"""Lexical scopes, and the replacing of a chain's local head by what it holds."""

from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from loregraph.daemon.analysers.code.chains import MAX_STEPS, NOTHING, Chain
from loregraph.daemon.analysers.code.languages import Language
from loregraph.events.types import code_facts as marks

ScopeKind = Literal["file", "namespace", "type", "function", "lambda", "block", "constant"]

_SETTLED = marks.SYMBOL + marks.MODULE + marks.FIXTURE + marks.UNKNOWN + marks.FOREIGN
_POSITION = attrgetter("position")


@dataclass(slots=True)
class Local:
    # The byte from which the name holds this.
    position: int
    chain: Chain = NOTHING
    typed: bool = False
    # A definition or an import, whose mention is a use; a variable's is not.
    named: bool = False
    parameter: bool = False


@dataclass(slots=True, eq=False)
class Scope:
    # A "constant" holds no names; it only owns the references in its value.
    kind: ScopeKind
    outer: "Scope | None"
    end: int
    # The symbol that references made here come from, and the prefix of symbols defined here.
    symbol: int = -1
    qualname: str = ""
    # The enclosing type, and its name as the owner of bindings.
    self_type: Chain = ()
    self_name: str = ""
    body_start: int = 0
    local: bool = False
    takes_fixtures: bool = False
    is_property: bool = False
    names: dict[str, list[Local]] = field(default_factory=dict)

    def nested(self, kind: ScopeKind, end: int) -> "Scope":
        local = self.local or kind not in ("namespace", "type", "constant")
        return Scope(
            kind, self, end, self.symbol, self.qualname, self.self_type, self.self_name, 0, local
        )

    def holder(self) -> "Scope":
        """Return the scope that holds a name declared here."""
        return self.outer if self.kind == "constant" and self.outer else self

    def function(self) -> "Scope":
        scope = self
        while scope.kind == "block" and scope.outer:
            scope = scope.outer
        return scope


def find_local(language: Language, start: Scope, name: str, position: int) -> Local | None:
    """Return what `name` holds at `position`, unless that is for the linker to say."""
    scope: Scope | None = start
    deferred = False
    while scope is not None:
        found = scope.names.get(name)
        if found and scope.kind == "type":
            # Methods do not see their class's names, except through an implicit `self`.
            if language.implicit_self:
                return None
            if scope is not start and (deferred or start.kind == "type"):
                found = None
        if found:
            if at := bisect_right(found, position, key=_POSITION):
                return found[at - 1]
            hoisted = found[0].named
            if language.assignment_declares:
                hoisted = position >= scope.body_start
            if scope.kind != "type" and (deferred or hoisted):
                return found[0]
        if scope.kind in ("function", "lambda") and position >= scope.body_start:
            deferred = True
        scope = scope.outer
    return None


def settle(language: Language, scope: Scope, chain: Chain, position: int) -> Chain:
    """Return `chain` in a form that means the same anywhere in the file."""
    head = chain[0]
    if head[0] in _SETTLED:
        return chain
    local = find_local(language, scope, head, position)
    if language.separate_methods and local and not local.named and chain[1:2] == (marks.CALL,):
        local = None
    is_self = head in language.selves and (local is None or (local.parameter and not local.typed))
    if is_self and scope.self_type:
        step = language.selves[head]
        start = (*scope.self_type, step) if step else scope.self_type
    elif local is not None:
        start = local.chain
    elif language.implicit_self and scope.self_type:
        within = marks.WITHIN_TYPES if chain[1:2] == (marks.INSTANCE,) else marks.WITHIN
        start = (*scope.self_type, within + head)
    else:
        return chain
    if start[0] == marks.UNKNOWN or len(start) + len(chain) > MAX_STEPS:
        return (marks.UNKNOWN, *chain[1:])
    return start + chain[1:]
