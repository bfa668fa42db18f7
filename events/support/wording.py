"""Phrases that both the daemon and its clients use."""

from collections.abc import Sequence


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def first_few(names: Sequence[str], most: int = 2) -> str:
    """As in "a, b and 3 more"."""
    return ", ".join(names[:most]) + and_more(len(names) - most)


def and_more(number: int) -> str:
    return f" and {number:,} more" if number > 0 else ""


def flat(text: str) -> str:
    return " ".join(text.split())


def shortened(text: str, most_chars: int) -> str:
    return text if len(text) <= most_chars else f"{text[: most_chars - 1].rstrip()}…"
