"""What one source file says, read without looking at its path or at any other file.

An expression is stored as a *chain*: a head and then steps, joined by spaces. The file's local
variables are already replaced by what they hold, so after `app = Flask()` the call `app.run()`
is `Flask () run`. A head or step without one of the marks below is a plain name.
"""

from typing import Annotated, Final, Literal

import msgspec

from loregraph.events.types.fields import one_of

# Heads.
SYMBOL: Final = "#"  # `#Flask.run`: the symbol of this file with that qualname.
MODULE: Final = "@"  # `@.helpers`: a module, as the language's import statement spells it.
FIXTURE: Final = "%"  # `%client`: the test fixture of that name.
UNKNOWN: Final = "?"  # A value of which the file says nothing.
FOREIGN: Final = "-"  # A value that is not the project's, such as a literal.
LITERAL: Final = "&"  # `#&2`: an object literal. It is no symbol, but owns its members' bindings.

# Steps.
CALL: Final = "()"  # What calling it returns. As a binding's name: what the owner returns.
INSTANCE: Final = "!"  # An instance of that type.
BASE: Final = "^"  # It, seen as its bases. As a binding's name: one base of the owner.
MANY: Final = "*"  # A sequence of those. As a binding's name: a wildcard import.
KEYED: Final = "{}"  # A mapping to those.
ITEM: Final = "[]"  # What indexing it gives.
EACH: Final = "<>"  # What looping over it gives.
WITHIN: Final = "="  # `=name`: a bare name inside that type, which may or may not be a member.
WITHIN_TYPES: Final = "=:"  # The same where a type is meant, so other members do not count.

# As a binding's name: a wildcard import that holds for the files beside and below this one too.
SHARED: Final = "**"
# As a binding's name: a function that the owner was made from, as in `owner = memo(function)`.
WRAPS: Final = "(*)"
# As a binding's name: the names that the file exports, where it may keep others to itself.
EXPORTS: Final = "=>"
# As a binding's name: one of a bundler's aliases, as `key target`.
ALIASES: Final = "~>"

# As a binding's owner: a setting of a Python project, in any of the files that may hold one.
PACKAGING: Final = "<packaging>"

TYPE_KINDS: Final = frozenset(
    {"class", "interface", "struct", "enum", "trait", "type", "module", "object"}
)
FUNCTION_KINDS: Final = frozenset({"function", "method", "macro"})

EdgeKind = Literal["imports", "calls", "inherits", "uses"]
SymbolKind = Annotated[str, one_of(" ".join({*TYPE_KINDS, *FUNCTION_KINDS, "namespace"}))]
LANGUAGES: Final = (
    "bash c cpp csharp go java javascript kotlin php python ruby rust swift tsx typescript"
    " cargo.toml go.mod go.work package.json pyproject.toml setup.cfg tsconfig.json"
    " svelte vue pnpm-workspace.yaml"
)


class Symbol(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A definition. `qualname` is unique in its file: a second `f` is `f#2`."""

    name: str
    qualname: str
    kind: SymbolKind
    first_line: int
    last_line: int
    signature: str = ""
    doc: str = ""
    complexity: int = 0
    # The index of the enclosing symbol, or -1.
    parent: int = -1
    # True inside a function or block, where no other file can name it.
    local: bool = False
    # The fewest and most arguments, where a language tells overloads apart by them.
    arity: tuple[int, int] | None = None
    # True if the file has only its prototype.
    stub: bool = False
    # True if no other file can mean it: `static` in C, `private` in Kotlin and Swift.
    static: bool = False


class Binding(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What `name` holds in `owner`, a qualname or "" for the file. A manifest's are settings."""

    owner: str
    name: str
    chain: str


class Reference(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The first place where symbol number `source` (-1 for the top level) mentions `chain`."""

    kind: EdgeKind
    source: int
    chain: str
    line: int
    # The number of arguments, where a language tells overloads apart by it.
    arguments: int = -1


class FileFacts(msgspec.Struct, frozen=True, array_like=True):
    language: Annotated[str, one_of(LANGUAGES)]
    doc: str = ""
    symbols: tuple[Symbol, ...] = ()
    partly_parsed: bool = False
    # The package or namespace that the file declares, dotted.
    package: str = ""
    bindings: tuple[Binding, ...] = ()
    references: tuple[Reference, ...] = ()
    # Names that the file alone shows to lead nowhere, `name` or `? name`, with their first line.
    untraced: tuple[tuple[str, int], ...] = ()
