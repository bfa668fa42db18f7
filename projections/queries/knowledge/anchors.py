"""Finds the code that a place names, wherever it has moved, and says what it holds."""

import posixpath
from typing import Any

from loregraph.events.types.code_facts import Symbol
from loregraph.events.types.registers import hash_value
from loregraph.projections.code.content import Content
from loregraph.projections.view import View

Anchor = dict[str, Any]
"""`blob` is the file's, and `hash` is of the words of the file or symbol. A folder has `folder`.

The hash outlasts a change of line ends, and the blob a change of analyser.
"""

BLOB_CHARS = 12


def split(view: View, place: str) -> tuple[str, str]:
    """A path, and a symbol if there is one. A line number stands for its file."""
    if ":" not in place or place in view.code.files:
        return place, ""
    path, _, name = place.partition(":")
    return path, "" if name[:1].isdigit() else name.replace("::", ".").removesuffix("()")


def anchor_of(view: View, place: str) -> Anchor | None:
    """None if there is no such code."""
    path, name = split(view, place)
    if (blob := blob_at(view, path)) is None:
        return {"folder": True} if _is_folder(view, path) else None
    if (content := view.code.files.get(path)) is None:
        return {"blob": blob}
    memo = view.code.cached("anchors", dict[str, tuple[Content, str | None]])
    if (known := memo.get(place)) is None or known[0] is not content:
        known = memo[place] = (content, words_hash(content, name))
    return {"blob": blob, "hash": known[1]} if known[1] else None


def words_hash(content: Content, name: str) -> str | None:
    """Of a symbol with its members and overloads; of the whole file if it was not parsed."""
    if not (name and content.facts):
        return hash_value([section.key for section in content.sections])
    if (symbol := symbol_named(content, name)) is None:
        return None
    own = symbol.qualname
    pairs = zip(content.symbols, content.sections, strict=False)
    inner = (f"{own}.", f"{own}#")
    return hash_value(
        [at.key for s, at in pairs if s.qualname == own or s.qualname.startswith(inner)]
    )


def is_same(then: Anchor, now: Anchor) -> bool:
    return any(then.get(name) == value for name, value in now.items())


def follow(view: View, place: str, then: Anchor | None) -> str:
    """What the place is called now; its old name if it is still there, or is gone."""
    if anchor_of(view, place):
        return place
    path, name = split(view, place)
    part = place[len(path) :]
    if blob_at(view, path) is None:
        path = view.file_history.latest_name(path)
        if anchor_of(view, path + part):
            return path + part
    if not then:
        return place
    spots = view.code.spots_named(name)
    paths = {other for other, _ in spots} if name else uncommitted_files(view)
    same = [p + part for p in paths if (now := anchor_of(view, p + part)) and is_same(then, now)]
    return same[0] if len(same) == 1 else place


def blob_at(view: View, path: str) -> str | None:
    if key := view.code.keys.get(path):
        return key[:BLOB_CHARS]
    committed = (view.as_of or view.checked_out).files
    blob = committed.get(path) if path in view.code.skipped else None
    return blob and blob[:BLOB_CHARS]


def uncommitted_files(view: View) -> set[str]:
    """git knows of a rename only once it is committed."""
    if not view.is_now:
        return set()
    code, checkout = view.code, view.checked_out
    known: tuple[str | None, set[str]] | None = code.memo.get("uncommitted")
    if known is None or known[0] != checkout.head:
        known = code.memo["uncommitted"] = checkout.head, code.keys.keys() - checkout.files
    return known[1]


def symbol_named(content: Content, name: str) -> Symbol | None:
    exact = (symbol for symbol in content.symbols if symbol.qualname == name)
    ending = f".{name.lower()}"
    alike = (s for s in content.symbols if f".{s.qualname.lower()}".endswith(ending))
    return next(exact, None) or next(alike, None)


def _is_folder(view: View, path: str) -> bool:
    def of_skipped() -> set[str]:
        found: set[str] = set()
        for inner in view.code.skipped:
            while (inner := posixpath.dirname(inner)) and inner not in found:
                found.add(inner)
        return found

    return view.code.tree.is_folder(path) or path in view.code.cached("skipped folders", of_skipped)
