"""The names that a file mentions and that lead to no definition, though they might."""

import builtins
import re
import sys
from typing import Literal

import msgspec

from loregraph.events.types import code_facts as marks
from loregraph.projections.code.linking.base_resolver import Resolver
from loregraph.projections.code.linking.evaluator import Evaluator
from loregraph.projections.code.roles import module_name

How = Literal["module", "import", "name", "receiver", "member"]

_NAME = re.compile(r"#?[\w$]+[?!]?")
_PYTHONS_OWN = frozenset(dir(builtins))
_STANDARD_MODULES = {
    "python": re.compile(rf"(?:{'|'.join(sorted(sys.stdlib_module_names))})(?:\.|$)"),
    "javascript": re.compile(r"node:|(?:assert|child_process|fs|fs/promises|os|path)$"),
    "go": re.compile(r"(?:bytes|context|errors|fmt|io|math|net|os|sort|strings|sync|time)(?:/|$)"),
    "rust": re.compile(r"(?:std|core|alloc)$"),
}


class LooseEnd(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str
    how: How
    """A "module" that was not found, a name behind such an "import", a bare "name", a call on a
    "receiver" of unknown type, or any other "member" that was not found."""
    line: int
    module: str = ""
    """As the import spells it."""


ByName = dict[str, tuple[LooseEnd, ...]]


class LooseEnds:
    """Of one file: the first place of each."""

    def __init__(self, resolver: Resolver, evaluator: Evaluator, path: str) -> None:
        self._resolver, self._evaluator, self._path = resolver, evaluator, path
        self._found: dict[tuple[str, How, str], int] = {}

    def found(self) -> ByName:
        ends: ByName = {}
        for (name, how, module), line in self._found.items():
            ends[name] = (*ends.get(name, ()), LooseEnd(name, how, line, module))
        return ends

    def add(self, chain: str, line: int, *, is_call: bool) -> None:
        """`chain` gave no edge that is sure."""
        before, _, last = chain.rpartition(" ")
        head, *steps = self._spelt_out(chain)
        if head[0] == marks.MODULE and all(map(_NAME.fullmatch, steps)):
            if self._is_standard(head[1:]):
                return
            if self._meant(head) == "foreign":
                if self._resolver.is_others(self._path, head[1:]):
                    return
                self._note(self._stem(head[1:]), "module", line, head[1:])
                if steps:
                    self._note(steps[-1], "import", line, head[1:])
                return
        name = last.lstrip(marks.WITHIN_TYPES)
        # A protocol's property is a mere field, which a computed one may stand in for.
        vague = ("foreign", "unknown", "instance" if self._resolver.has_extensions else "")
        if not _NAME.fullmatch(name) or self._meant(chain) not in vague:
            return
        if not before or name != last:
            if self._resolver.family != "python" or name not in _PYTHONS_OWN:
                self._note(name, "name", line)
        elif (receiver := self._meant(before)) in ("module", "package"):
            self._note(name, "import", line)
        else:
            self._note(name, "receiver" if is_call and receiver == "unknown" else "member", line)

    def add_untraced(self, chain: str, line: int) -> None:
        """The file alone shows that `chain` leads nowhere."""
        before, _, name = chain.rpartition(" ")
        if before:
            self._note(name, "member", line)
        elif self._resolver.family != "python":
            self._note(name, "name", line)

    def _note(self, name: str, how: How, line: int, module: str = "") -> None:
        self._found.setdefault((sys.intern(name), how, module), line)

    def _meant(self, chain: str) -> str:
        return self._evaluator.meaning(self._path, chain).value.kind

    def _spelt_out(self, chain: str) -> list[str]:
        """With the import in place of a name that it binds."""
        head, *steps = chain.split(" ")
        held = self._resolver.index.entry(self._path, "", head).chains if head[0].isalpha() else ()
        is_imported = held and held[0].startswith(marks.MODULE)
        return [*held[0].split(" "), *steps] if is_imported else [head, *steps]

    def _stem(self, module: str) -> str:
        """The name of the file that it would be."""
        if self._resolver.family == "python":
            return module.rpartition(".")[2]
        return module_name(module.strip("<>"))

    def _is_standard(self, module: str) -> bool:
        pattern = _STANDARD_MODULES.get(self._resolver.family)
        return bool(pattern and pattern.match(module))
