"""What may be shared of a failure's text: its errors and places, and not its code or data."""

import posixpath
import re
from collections.abc import Container

from loregraph.projections.text.error_signatures import rated_errors
from loregraph.projections.text.paths import PathResolver

_MARKED = 3
_LOCATION = re.compile(r'\s*(?:File "[^"]+", line \d|(?:at|❯) .*:\d+\)?$|\S+\.\w+:\d+(?::|\s|$))')
_ABSOLUTE = re.compile(r"(?<![^\s\"'(])(?:file://)?(?:[A-Za-z]:)?[/\\][^:\"'()]++(?=:\d|\", line)")
_VARIABLE = re.compile(r"\w+ += ")
_GOES_ON = re.compile(r"\s*(?:but|expected|received|actual)\b", re.I)
_LITERAL = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*"|<[^<>\n]*>)(?!\w)""")
_NAME = re.compile(r"(?:[^\W\d]|[./:-]|\d{1,4}(?!\d))*")
_PERSONAL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?<![\w.])\d(?:[ -]?\d){8,}(?![\w:])")


def without_values(error: str) -> str:
    """A test may have run on real data. Names, such as a key's or a file's, and places stay."""

    def elided(found: re.Match[str]) -> str:
        return found[0] if _NAME.fullmatch(found[0][1:-1]) else f"{found[0][0]}…{found[0][-1]}"

    def line_without(line: str) -> str:
        start = place.end() if (place := _LOCATION.match(line)) else 0
        return line[:start] + _PERSONAL.sub("…", _LITERAL.sub(elided, line[start:]))

    return "\n".join(map(line_without, error.split("\n")))


def headline(message: str) -> str:
    """Without the values and differences that pytest lists below it."""
    kept: list[str] = []
    for line in filter(str.strip, message.split("\n")):
        if kept and not kept[-1].rstrip().endswith(":") and not _GOES_ON.match(line):
            break
        kept.append(line)
    return " ".join(" ".join(kept).split())


def without_root(text: str, root: str) -> str:
    return re.sub(rf"(?:file://)?{re.escape(root)}(?:/|(?![\w.-]))", _here, text) if root else text


def telling_lines(lines: list[str], files: Container[str]) -> list[str]:
    resolver = PathResolver(files)

    def relative(found: re.Match[str]) -> str:
        path = found[0].replace("\\", "/")
        if library := re.search(r"/((?:site-packages|dist-packages|node_modules)/.*)", path):
            return library[1]
        return resolver.resolve(path, "") or posixpath.basename(path)

    said = [line for line in lines if not _VARIABLE.match(line) and not line.startswith(">")]
    errors = [error for rating, error in rated_errors("\n".join(said)) if rating >= _MARKED]
    kept = []
    for before, line in zip(["", *said], said, strict=False):
        is_listing = before[:2] in ("E", "E ") and line.startswith("E ")
        if _LOCATION.match(line):
            kept.append(_ABSOLUTE.sub(relative, line))
        elif not is_listing and line.strip().startswith(tuple(errors)):
            kept.append(line)
    return kept


def _here(found: re.Match[str]) -> str:
    return "" if found[0].endswith("/") else "."
