"""The commits of a symbol, and what an answer must say of those that it lacks."""

from typing import Literal, NamedTuple

from loregraph.projections.code.file_history import Touch
from loregraph.projections.view import View

Ending = Literal["whole", "uncommitted", "lacking", "unfinished"]

_NOTES: dict[Ending, str] = {
    "uncommitted": "It is not committed yet, so it has no history or owners.",
    "lacking": "This clone lacks older versions of it, so its history and owners are of the "
    "commits since.",
    "unfinished": "Its older commits are not read yet, so its history and owners are of the newer "
    "ones. Ask again for more.",
}


class OwnHistory(NamedTuple):
    shas: tuple[str, ...]
    """Newest first."""
    ending: Ending

    def touches(self, view: View) -> list[Touch]:
        return list(filter(None, map(view.file_history.touch, self.shas)))

    @property
    def notes(self) -> list[str]:
        return [_NOTES[self.ending]] if self.ending in _NOTES else []
