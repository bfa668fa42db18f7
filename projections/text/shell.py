"""Splits a shell script into its simple commands."""

import itertools
import re
from collections.abc import Iterator

import msgspec

_QUOTED = re.compile(r"""<<-? ?['"]?(\w+).*?(?:\n\1\b|\Z)|"(?:[^"\\]|\\.)*"|'[^']*'""", re.S)
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_IN_QUOTES = re.compile(r"""'[^']*'|"[^"]*\"""")
_WORD = re.compile(rf"""(?:[^ \t\r\n"']++|{_IN_QUOTES.pattern})++|["']""")
_WRAPPERS = frozenset(("sudo", "command", "env", "time", "timeout", "nohup", "exec", "!"))
_MOST_CHARS = 1000


class Simple(msgspec.Struct, frozen=True, gc=False):
    text: str
    """Its first line."""
    program: str
    """Without its folder."""
    line: int
    """Counted from the script's first."""

    def words(self) -> list[str]:
        """Without wrappers and redirections. A path of Windows gets slashes."""
        try:
            words = _split(self.text[:_MOST_CHARS].replace("\\", "/").strip("()"))
        except ValueError:
            return []
        said = list(itertools.takewhile(lambda word: not _ends_arguments(word), words))
        lead = list(itertools.takewhile(lambda word: "=" in word or _wraps(word), said))
        return [word for word in lead if "=" in word] + said[len(lead) :]


def simple_commands(script: str) -> Iterator[Simple]:
    """What is quoted, or in a here-document, is no command."""
    joined = script.replace("\\\n", "  ")
    bare = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), joined)
    ends = [(0, 0), *(found.span() for found in _SEPARATOR.finditer(bare)), (len(bare), 0)]
    line = 0
    for (_, start), (end, following) in itertools.pairwise(ends):
        words = (word for word in bare[start:end].split() if "=" not in word and not _wraps(word))
        program = next(words, "").strip("\\(){}").split("/")[-1]
        if program and not program.startswith(("#", "-", ">")):
            yield Simple(joined[start:end].strip().partition("\n")[0], program, line)
        line += script.count("\n", start, following)


def _split(text: str) -> list[str]:
    """As `shlex.split` does for a text without backslashes, which takes a step for each letter."""
    words = _WORD.findall(text)
    if "'" in words or '"' in words:
        raise ValueError("No closing quotation")
    return [_IN_QUOTES.sub(lambda quoted: quoted[0][1:-1], word) for word in words]


def _wraps(word: str) -> bool:
    """A number is the argument of `timeout`."""
    return word in _WRAPPERS or word.rstrip("sm").isdigit()


def _ends_arguments(word: str) -> bool:
    return word.lstrip("12").startswith((">", "&", "#")) or (word[:1] == "<" and word[-1] != ">")
