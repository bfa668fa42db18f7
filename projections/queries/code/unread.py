"""Which files may hold code that was not understood, and why."""

import functools
import posixpath
from collections.abc import Mapping, Sequence

import msgspec

from loregraph.events.support.paths import UA_FOLDERS
from loregraph.projections.code.content import Content
from loregraph.projections.code.overrides import constructions
from loregraph.projections.code.roles import is_distinctive, module_name, role_of
from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.code.unbound_users import unbound_importers, unbound_users
from loregraph.projections.search.documents import is_ours
from loregraph.projections.text.words import word_list

# What is known to be no code is listed, so that a language nobody thought of counts as code.
_INERT_ENDINGS = word_list(
    """md markdown rst txt adoc po pot mo png jpg jpeg gif ico svg webp avif bmp pdf woff woff2 otf
    ttf eot mp3 mp4 wav webm log ds_store"""
)
_INERT_NAMES = word_list(
    "license licence copying notice authors contributors readme changes changelog news codeowners"
)
_DATA_ENDINGS = word_list(
    """json jsonc jsonl json5 yaml yml toml ini cfg conf properties xml plist csv tsv lock sum snap
    map example sample typed"""
)
_TOOLS_DATA = tuple(f"{folder}/" for folder in (".data", *UA_FOLDERS))


class Sought(msgspec.Struct, frozen=True):
    """The words by which another file would use a changed one."""

    module: str
    names: frozenset[str]
    unused: frozenset[str] = frozenset()
    """Those with no known user, of which the faintest trace is worth telling."""

    def used_among(self, words: frozenset[str]) -> list[str]:
        """An ordinary word, such as `run`, means something only beside its module's name."""
        found = self.names & words
        is_named = self.module in words
        return sorted(n for n in found if is_named or n in self.unused or is_distinctive(n))


def why_unread(path: str, content: Content | None) -> str | None:
    if content is None or _kind(path) == "inert":
        return None
    if content.skipped:
        return content.skipped
    if content.facts:
        return "it is only partly parsed" if content.facts.partly_parsed else None
    return None if _kind(path) == "data" else "loregraph does not parse its language"


def why_change_is_unread(path: str, old: Content | None, new: Content | None) -> str | None:
    if why := why_unread(path, new or old):
        return why
    return (why := why_unread(path, old)) and f"of its earlier version, {why}"


def possible_hiders(code: CodeView, skipped: Mapping[str, str]) -> dict[str, str]:
    """The files in which a use would be in no edge, each with the reason."""
    return {
        path: why
        for path in {**code.unparsed, **skipped}
        if _kind(path) == "code" and role_of(path, is_code=True) != "docs"
        for content in [Content(skipped[path]) if path in skipped else code.files[path]]
        if (why := why_unread(path, content))
    }


def trace(
    code: CodeView, path: str, content: Content, qualnames: Sequence[str] | None
) -> tuple[Sought, dict[str, str]]:
    """What to look for in the files that were not parsed, and what to say of parsed ones.

    `content` is the version that others were written against. No `qualnames` mean the whole file.
    """
    edges = code.edges_to(path)
    if qualnames is None:
        symbols = [s for s in content.symbols if s.parent < 0 and not s.local]
        unused = [] if any(edge.source_path != path for edge in edges) else symbols
    else:
        symbols = [symbol for symbol in content.symbols if symbol.qualname in qualnames]
        used = {e.target for e in edges if e.kind != "imports" and e.start != e.end}
        unused = [s for s in symbols if not (s.qualname in used or constructions(code, path, s))]
    module, lonely = module_name(path), frozenset(symbol.name for symbol in unused)
    found = unbound_users(code, path, content, symbols, lonely)
    if qualnames is None or "" in qualnames:
        found |= unbound_importers(code, path, content)
    names = frozenset(s.name for s in symbols if not s.local or s.kind == "method")
    return Sought(module, names, lonely), found


@functools.lru_cache(maxsize=1 << 16)
def _kind(path: str) -> str:
    name = posixpath.basename(path).lower()
    ending = name.rpartition(".")[2] if "." in name else None
    is_inert = ending in _INERT_ENDINGS if ending else name.rsplit("-", 1)[0] in _INERT_NAMES
    if is_ours(path) or path.startswith(_TOOLS_DATA) or is_inert:
        return "code" if name == "cmakelists.txt" else "inert"
    return "data" if ending in _DATA_ENDINGS or name.startswith(".") else "code"
