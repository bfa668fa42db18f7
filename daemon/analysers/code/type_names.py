"""Read a written type. Types look so alike across languages that their text is enough."""

import re
from functools import lru_cache
from typing import NamedTuple

from loregraph.events.types.code_facts import FOREIGN, INSTANCE, KEYED, MANY, UNKNOWN
from loregraph.projections.text.words import word_list

_MAX_NESTING = 4
_PATH = re.compile(r"(?<![\w$])\\?[^\W\d][\w$]*(?:(?:\.|::|\\)[^\W\d][\w$]*)*")
_LITERALS = re.compile(r"Literal\[[^\]]*\]?|(?<=[&<, ])'\w+\b(?![\w.\[]*'),?|`[^`]*`?")
_QUOTED = re.compile(r"\"[^\"]*\"?|'[^']*'?")
_LABELS = re.compile(r"(?<![\w$])[\w$]+\??:(?!:)")
_NOISE = re.compile(
    r"\b(?:const|mut|dyn|impl|struct|enum|union|class|typename|readonly|volatile|ref)\s"
    r"|\b(?:some|any)\s(?=[A-Z])|!$|[*&?]|^\s*:(?!:)"
)
_ABSENT = frozenset({"None", "null", "undefined", "false", ""})
_INFERRED = frozenset({"var", "auto", "any", "Any", "unknown", "object", "dynamic", "mixed", "_"})
# Reaching through these is implicit or nearly so, so a value is taken to be what it wraps.
_WRAPPERS = word_list(
    """Optional Final ClassVar Annotated Awaitable Promise Readonly Partial Task ValueTask Nullable
    Box Rc Arc Option Result Ref RefMut Pin unique_ptr shared_ptr"""
)
_SEQUENCES = word_list(
    """list List set Set frozenset Sequence MutableSequence Iterable Iterator Generator Collection
    deque AsyncIterator Array ReadonlyArray ArrayList IList IEnumerable ICollection IReadOnlyList
    MutableList MutableSet HashSet Vec VecDeque vector"""
)
_MAPPINGS = word_list(
    """dict Dict Mapping MutableMapping defaultdict Record Map HashMap BTreeMap Dictionary
    IDictionary MutableMap map unordered_map ContextVar"""
)


class WrittenType(NamedTuple):
    # The chain of a value that has this type.
    value: tuple[str, ...]
    # Every type that it names, outermost first.
    names: tuple[tuple[str, ...], ...]


def split_path(text: str) -> tuple[str, ...]:
    """Return the names in `a.b`, `a::b<T>::c` or `a\\b`."""
    for _ in range(_MAX_NESTING):
        text = re.sub(r"(?:::)?<[^<>]*>", "", text) if "<" in text else text
    path = _PATH.search(text)
    if path is None:
        return (UNKNOWN,)
    names = path[0].replace("::", ".").replace("\\", ".").split(".")
    # A backslash in front makes it absolute.
    return (names[0] or "@", *names[1:])


@lru_cache(maxsize=8192)
def read_type(text: str, quoted_names: bool = False) -> WrittenType:
    """Read `text`. In Python a quoted part is a name; elsewhere it is a literal."""
    text = _LITERALS.sub("", text)
    if quoted_names and "Annotated[" not in text:
        text = text.replace('"', "").replace("'", "")
    text = _NOISE.sub(" ", _QUOTED.sub("", text)).strip()
    names = dict.fromkeys(split_path(path) for path in _PATH.findall(_LABELS.sub("", text)))
    return WrittenType(_value(text, _MAX_NESTING), tuple(names))


def _value(text: str, nesting: int) -> tuple[str, ...]:
    choices = [choice for choice in _split(text, "|") if choice not in _ABSENT]
    if len(choices) != 1 or nesting == 0:
        return (UNKNOWN,)
    text, nesting = choices[0], nesting - 1
    if text.endswith("[]"):
        return (*_value(text[:-2], nesting), MANY)
    if text.startswith(("[", "map[", "...")):
        inside, _, after = text.removeprefix("...").partition("]")
        element = after or inside.lstrip("[").partition(";")[0]
        return (*_value(element, nesting), KEYED if text[0] == "m" else MANY)
    path = _PATH.match(text)
    if path is None:
        return (UNKNOWN,)
    names, rest = split_path(path[0]), text[path.end() :].strip()
    if names[-1] in _INFERRED:
        return (UNKNOWN,)
    if rest[:1] in ("[", "<"):
        arguments = _split(rest[1:-1], ",")
        if names[-1] in _WRAPPERS:
            return _value(arguments[0], nesting)
        if names[-1] == "Union":
            return _value("|".join(arguments), nesting)
        if names[-1] in ("type", "Type"):
            inner = _value(arguments[0], nesting)
            return inner[:-1] if inner[-1] == INSTANCE else inner
        if names[-1] in _SEQUENCES:
            return (*_value(arguments[0], nesting), MANY)
        if names[-1] in _MAPPINGS:
            return (*_value(arguments[-1], nesting), KEYED)
    elif rest:
        return (FOREIGN,)
    return (*names, INSTANCE)


def _split(text: str, separator: str) -> list[str]:
    """Split `text` at each separator that is outside all brackets."""
    parts, depth, start = [], 0, 0
    if separator in text:
        for at, character in enumerate(text):
            depth += (character in "[<({") - (character in "]>)}")
            if character == separator and depth == 0:
                parts.append(text[start:at].strip())
                start = at + 1
    return [*parts, text[start:].strip()]
