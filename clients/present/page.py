"""A tool's answer, and how it is cut to a budget of tokens."""

from typing import Any

import msgspec

USUAL_TOKENS = 2000
# Paths and identifiers tokenise worse than prose, which has about four.
_BYTES_PER_TOKEN = 3.2


class Section(msgspec.Struct):
    heading: str
    items: list[str]
    """Best first."""
    total: int = 0
    """How many there are, if that is more than `items` has."""
    has_more: bool = False
    """There are more than `total`, but nobody counted them."""
    is_selection: bool = False
    """The items are highlights, so their number is no total."""

    def keep(self, limit: int) -> None:
        self.total, self.items = max(self.total, len(self.items)), self.items[:limit]

    def lines(self, shown: int) -> list[str]:
        total = max(self.total, len(self.items))
        if not total:
            return []
        if self.has_more:
            count = f" (the first {shown:,})"
        elif shown < total:
            count = f" ({shown:,} of {total:,})"
        else:
            count = "" if self.is_selection else f" ({total:,})"
        return ["", f"## {self.heading}{count}", *(f"- {item}" for item in self.items[:shown])]

    def is_cut(self, shown: int) -> bool:
        return self.has_more or shown < max(self.total, len(self.items))


class Page(msgspec.Struct):
    """Every string is finished markdown."""

    title: str
    lead: list[str]
    sections: list[Section]
    footer: list[str]
    for_more: str = "Raise `limit` for more."
    is_cut: bool = False
    """The daemon left something out, in a list that it does not name."""
    structured: dict[str, Any] | None = None
    """The same facts for programs."""
    is_failure: bool = False

    def render(self, tokens: int) -> str:
        """Sections take turns to add their next item, so a long one crowds out no other."""
        shown = [0] * len(self.sections)
        room = int(tokens * _BYTES_PER_TOKEN) - _size(self._text(shown))
        growing = list(range(len(self.sections)))
        while growing:
            for index in list(growing):
                items = self.sections[index].items
                if shown[index] < len(items) and (cost := _size(items[shown[index]]) + 4) <= room:
                    room -= cost
                    shown[index] += 1
                else:
                    growing.remove(index)
        return self._text(shown)

    def _text(self, shown: list[int]) -> str:
        lines = [f"# {self.title}", *self.lead]
        is_cut = self.is_cut
        for section, count in zip(self.sections, shown, strict=True):
            lines += section.lines(count)
            is_cut |= section.is_cut(count)
        left_out = [f"Some items are left out. {self.for_more}"] if is_cut else []
        return "\n".join([*lines, "", *left_out, *self.footer])


def _size(text: str) -> int:
    return len(text.encode())
