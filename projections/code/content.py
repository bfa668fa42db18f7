"""What one version of a file holds. It is keyed by blob, so it knows no path."""

import msgspec

from loregraph.events.types.code_facts import FileFacts, Symbol

TEXT = "text"
VALUE_KINDS = ("constant", "variable")


class FileSection(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A searchable part: a symbol's own lines, a file's top level, or a passage of text."""

    key: str
    """From its words alone, so an edit leaves the other sections' keys as they were."""
    first_line: int
    last_line: int
    title: str = ""


class Content(msgspec.Struct, frozen=True, array_like=True):
    skipped: str | None = None
    """Why it is not indexed."""
    lines: int = 0
    summary: str = ""
    facts: FileFacts | None = None
    sections: tuple[FileSection, ...] = ()
    """With facts: one for each symbol, in their order, and the top level's last."""

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return self.facts.symbols if self.facts else ()

    @property
    def is_code(self) -> bool:
        """A manifest has facts too, and its file's name for a language."""
        return bool(self.facts and "." not in self.facts.language)

    @property
    def complexity(self) -> int:
        return max((symbol.complexity for symbol in self.symbols), default=0)


ABSENT = Content(skipped="this clone does not have its content")
Versions = dict[str, tuple[Content | None, Content | None]]
"""By path, a file before and after. None where there is no such file."""


def is_within(qualname: str, outer: str) -> bool:
    """Whether it is that symbol, or a member of it."""
    return f"{qualname}.".startswith(f"{outer}.")


def changed_symbols(old: Content | None, new: Content | None) -> list[str] | None:
    """The symbols whose own lines differ, with "" for the top level; None for a whole file."""
    if not (old and new and old.facts and new.facts):
        return None
    before, after = _section_keys(old), _section_keys(new)
    return [name for name in {**after, **before} if before.get(name) != after.get(name)]


def _section_keys(content: Content) -> dict[str, str]:
    names = [*(symbol.qualname for symbol in content.symbols), ""]
    return {name: section.key for name, section in zip(names, content.sections, strict=True)}
