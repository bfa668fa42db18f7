"""Read the directives of a go.mod or go.work that say where a module's code is."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()])+')


def of_go_module(text: str) -> Iterator[tuple[str, str, str]]:
    for verb, *words in _directives(text):
        if verb == "module" and words:
            yield "", "name", words[0]
        elif verb == "use" and words:
            yield "", "use", words[0]
        elif verb == "replace" and "=>" in words[1:-1]:
            yield "replace", words[0], words[words.index("=>") + 1]


def _directives(text: str) -> Iterator[list[str]]:
    """Each line of a block comes with the block's verb."""
    block: list[str] = []
    for line in text.split("\n"):
        words = [word.strip('"`') for word in _TOKEN.findall(line) if not word.startswith("//")]
        if words[-1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif words:
            yield [*block, *(word for word in words if word not in ("(", ")"))] or [""]
