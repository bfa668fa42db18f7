"""The pieces of one line of a page.

None of them holds markup. Each drawer escapes every string, so an author has nothing to forget.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import msgspec

from loregraph.events.support.wording import and_more

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]


class Phrase(msgspec.Struct, frozen=True):
    text: str
    most_chars: int = 200
    """Markdown has a budget and cuts it there. A terminal shows it all."""


class OwnWords(Phrase, frozen=True):
    """The daemon's own words, which may hold names from the repository. A bare `str` is one."""


class Code(Phrase, frozen=True):
    """A path, a name or a signature."""

    most_chars: int = 300


class Quote(Phrase, frozen=True):
    """Prose that somebody else wrote."""


class BlockQuote(Quote, frozen=True):
    """One whose line breaks a terminal keeps."""


class Styled(msgspec.Struct, frozen=True):
    text: "Text"
    style: Style


class Either(msgspec.Struct, frozen=True, kw_only=True):
    """For the few things that a person at a terminal and an agent must be told differently."""

    person: "Text" = None
    agent: "Text" = None


Text: TypeAlias = str | Phrase | Styled | Either | tuple["Text", ...] | None


def option(name: str) -> Text:
    """As the reader would pass it."""
    return Either(person=f"--{name}", agent=Code(name))


def aside(text: Text) -> Text:
    """What follows a title to say what kind of thing it names."""
    return text and Either(person=("  ", Styled(text, "cyan")), agent=(" (", text, ")"))


def joined(separator: str, parts: Iterable[Text]) -> tuple[Text, ...]:
    """Empty parts are passed over."""
    return tuple(piece for part in parts if part for piece in (separator, part))[1:]


def listed(parts: Sequence[Text], most: int, separator: str = ", ") -> Text:
    """As in "a, b and 3 more"."""
    return joined("", [joined(separator, parts[:most]), and_more(len(parts) - most)])


def within_budget(parts: Sequence[Text], most: int, separator: str = ", ") -> Text:
    """A terminal has room for them all."""
    if not parts:
        return None
    return Either(person=joined(separator, parts), agent=listed(parts, most, separator))


def names(texts: Sequence[str], most: int = 5) -> Text:
    return listed([Code(text) for text in texts], most)
