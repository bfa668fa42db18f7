"""The words, numbers and hashes in a text."""

import itertools
import re
import string

ALPHANUMERIC = re.compile(r"[^\W_]+")
_WORD = re.compile(r"\w+")
_BACKTICKS = re.compile("``*")


def words_in(text: str, fewest_chars: int = 1) -> list[str]:
    """An underscore is part of a word."""
    words: list[str] = _WORD.findall(text)
    return words if fewest_chars == 1 else [word for word in words if len(word) >= fewest_chars]


def numbers_in(text: str) -> list[int]:
    runs = itertools.groupby(text, str.isdecimal)
    return [int("".join(digits)) for is_number, digits in runs if is_number]


def is_hex(text: str, fewest_chars: int, most_chars: int) -> bool:
    """In lower case."""
    return fewest_chars <= len(text) <= most_chars and not text.strip("0123456789abcdef")


def is_commit_id(text: str) -> bool:
    return is_hex(text, 7, 64)


def ascii_name(text: str, also_kept: str) -> str:
    """With an underscore for all else but letters and digits."""
    kept = string.ascii_letters + string.digits + also_kept
    return "".join(character if character in kept else "_" for character in text)


def backticks_for(text: str, fewest: int = 1) -> str:
    """More than the text has in a row, so that it cannot close them."""
    runs = _BACKTICKS.findall(text) if "`" in text else []
    return "`" * max(fewest, max(map(len, runs), default=0) + 1)
