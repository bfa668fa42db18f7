"""What the state itself says is missing from its answers."""

from collections import Counter

from loregraph.events.types.observed import Detail
from loregraph.projections.state import State

_MISSING: dict[Detail, str] = {
    "cut": "History is cut: this is a shallow clone. `git fetch --unshallow` brings the rest.",
    "exact-renames": "Blobs are missing from this partial clone, so in {count} commits an edited "
    "and renamed file counts as a new one.",
    "no-changes": "Trees are missing from this partial clone, so the changed files of {count} "
    "commits are unknown.",
}


def history_caveats(state: State) -> list[str]:
    details = Counter(state.history.partial.values())
    return [text.format(count=details[key]) for key, text in _MISSING.items() if details[key]]


def unread_events(state: State) -> list[str]:
    return [
        f"{count} events of type {name} are from a newer loregraph. They are kept, and will "
        "count after an upgrade."
        for name, count in sorted(state.unread.items())
    ]
