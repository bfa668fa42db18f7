"""Which files may hold code that was not understood, and why."""

import functools
import posixpath
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from loregraph.events.support.paths import UA_FOLDERS
from loregraph.projections.code.content import Content
from loregraph.projections.code.roles import is_distinctive, module_name, role_of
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

    def used_among(self, words: frozenset[str]) -> list[str]:
        """An ordinary word, such as `run`, means something only beside its module's name."""
        found = self.names & words
        return sorted(name for name in found if self.module in words or is_distinctive(name))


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


def possible_hiders(files: Mapping[str, Content], skipped: Mapping[str, str]) -> dict[str, str]:
    """The files in which a use would be in no edge, each with the reason."""
    unsure = {p: c for p, c in files.items() if not c.facts or c.facts.partly_parsed}
    unsure |= {path: Content(skipped=why) for path, why in skipped.items()}
    return {
        path: why
        for path, content in unsure.items()
        if _kind(path) == "code" and role_of(path, is_code=True) != "docs"
        if (why := why_unread(path, content))
    }


def sought_for(path: str, content: Content, changed: Sequence[str] | None) -> Sought:
    """`content` is the version that others were written against."""
    symbols: Iterable[str] = (
        symbol.name
        for symbol in content.symbols
        if not symbol.local
        and (symbol.parent < 0 if changed is None else symbol.qualname in changed)
    )
    return Sought(module_name(path), frozenset(symbols))


@functools.lru_cache(maxsize=1 << 16)
def _kind(path: str) -> str:
    name = posixpath.basename(path).lower()
    ending = name.rpartition(".")[2] if "." in name else None
    is_inert = ending in _INERT_ENDINGS if ending else name.rsplit("-", 1)[0] in _INERT_NAMES
    if is_ours(path) or path.startswith(_TOOLS_DATA) or is_inert:
        return "code" if name == "cmakelists.txt" else "inert"
    return "data" if ending in _DATA_ENDINGS or name.startswith(".") else "code"
