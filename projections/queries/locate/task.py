"""What a task or an issue holds: its title, words, names, places and messages."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from loregraph.events.support.spelling import ALPHANUMERIC
from loregraph.projections.text.error_signatures import error_lines
from loregraph.projections.text.fences import in_fence

Region = Literal["title", "prose", "code"]

_READ_CHARS, _LINE_CHARS, _TITLE_CHARS = 40_000, 4000, 200
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# What a form adds: headings, ticked statements, empty fields, tags and versions.
_TEMPLATE = re.compile(
    r"#{1,6} [^`_]{0,50}|\*\*[^*`_]{1,60}\*\*:?|[-*] \[[ xX]\] I\b.*|_No response_|</?\w+>"
    r"|[-*]? ?[\w.*` /-]{1,40}(?::|==| )[ *`]{0,40}(?:v?\d+\.\d[\w.+-]*|None)`?"
)
_URL = re.compile(r"\bhttps?://[^\s)>]+")
_PROMPT = re.compile(r"\s*(?:>>>|\.\.\.|\$ |In \[|Out\[|E  )|\t|    ")
_QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)")
_CHAIN = re.compile(r"(?<!\w)[^\W\d]\w*(?:(?:\.|::|#|->)[^\W\d]\w*)*")
_WORD = re.compile(r"\w+(?:-\w+)*(?:\+\+|#(?!\w))?")
_SPELLED_AS_CODE = re.compile(r"[_.:#>]|[a-z\d][A-Z]|[A-Z]{2}[a-z]")
# A file, and its line as any runtime, compiler or forge prints it.
_PLACE = re.compile(
    r"(?<![\w@./\\-])(?P<path>[\w@./\\-]*\w\.[A-Za-z]\w{0,6})(?![\w/\\]|\.\w)(?:\?[\w=&.]*)?"
    r"(?:(?:\"?,? (?:on )?line |:line |:|\(|#L)(?P<line>\d{1,7}))?"
)
_FUNCTION_AFTER = re.compile(r"[,:]? ?in [`']?(?:block in )?([\w.#:]+)")
_FUNCTION_BEFORE = re.compile(r"\bat (?:async |new )?(?:[\w.]+/)?([\w.$<>]+) ?\(")


class Place(NamedTuple):
    path: str
    """As it is spelled, with slashes."""
    line: int | None
    function: str
    is_frame: bool


class Name(NamedTuple):
    parts: tuple[str, ...]
    """Of a dotted name."""
    region: Region
    is_code: bool
    """False for what may be an ordinary word."""


class Task:
    def __init__(self, text: str) -> None:
        if len(text) > _READ_CHARS:
            # A long log ends with what went wrong.
            text = f"{text[: _READ_CHARS // 2]}\n{text[-_READ_CHARS // 2 :]}"
        self.lines: list[tuple[Region, str]] = []
        self.places: list[Place] = []
        for region, line in _regions(_COMMENT.sub("", text) or text):
            places = list(_places(line))
            self.places += places
            if region != "title" and any(place.is_frame for place in places):
                # Its path is of its author's machine, and would match all files or none.
                region, line = "code", _PLACE.sub(lambda at: "" if at["line"] else at[0], line)
            self.lines.append((region, _URL.sub(_end_of_url, line)))

    @property
    def title(self) -> str:
        return " ".join(line for region, line in self.lines if region == "title")

    @property
    def gist(self) -> str:
        """What a model should read."""
        return "\n".join(line for region, line in self.lines if region != "code")

    def words(self) -> Counter[tuple[Region, str]]:
        return Counter((region, w) for region, line in self.lines for w in _WORD.findall(line))

    def names(self) -> list[Name]:
        found = []
        for region, line in self.lines:
            for chain in _CHAIN.finditer(line):
                is_marked = line.count("`", 0, chain.start()) % 2 or line.startswith(
                    "(", chain.end()
                )
                is_code = bool(is_marked or _SPELLED_AS_CODE.search(chain[0]))
                found.append(Name(tuple(re.findall(r"\w+", chain[0])), region, is_code))
        return list(dict.fromkeys(found))

    def messages(self) -> list[list[str]]:
        """The words of each error and quotation: what the source may print."""
        errors = error_lines("\n".join(line for _, line in self.lines))
        quoted = ("".join(found) for _, line in self.lines for found in _QUOTED.findall(line))
        return list(map(ALPHANUMERIC.findall, dict.fromkeys([*errors, self.title, *quoted])))

    def pasted(self) -> list[list[str]]:
        """The words of each line, those of code first: it may be the source, or its output."""
        lines = sorted(self.lines, key=lambda line: line[0] != "code")
        return list(map(ALPHANUMERIC.findall, dict.fromkeys(line for _, line in lines)))


def _regions(text: str) -> Iterator[tuple[Region, str]]:
    lines = text.lstrip("\ufeff").strip().splitlines()
    has_title = False
    for number, is_fenced in enumerate(in_fence(map(str.lstrip, lines))):
        line, bare = lines[number][:_LINE_CHARS], lines[number][:_LINE_CHARS].strip()
        if not bare or (bare.startswith("```") and bare.count("```") == 1):
            continue
        is_form = number > 0 or (bare.startswith("##") and len(lines) > 1)
        if is_form and _TEMPLATE.fullmatch(bare) and not (is_fenced and bare.startswith("#")):
            continue
        if is_fenced or _PROMPT.match(line):
            yield "code", bare
        elif has_title:
            yield "prose", bare
        else:
            end = len(bare) if len(bare) <= _TITLE_CHARS else bare.rfind(" ", 0, _TITLE_CHARS) + 1
            yield "title", bare[:end]
            yield "prose", bare[end:]
            has_title = True


def _places(line: str) -> Iterator[Place]:
    for found in _PLACE.finditer(line):
        path, number = found["path"].replace("\\", "/"), found["line"]
        after = _FUNCTION_AFTER.match(line, found.end())
        before = _FUNCTION_BEFORE.search(line, 0, found.start()) if number else None
        is_frame = bool(number and "#L" not in found[0] and len(line[found.end() :].split()) < 8)
        is_frame |= bool(after and "/" in path and line[: found.start()] in ("", "~"))
        function = (before or after or ("", ""))[1] if is_frame else ""
        if before and "/" not in path:
            # The JVM prints a file's name alone, and its package before the class.
            path = "/".join([*function.split(".")[:-2], path])
        name = re.split(r"[.#:]", function)[-1]
        yield Place(path, int(number) if number else None, name, is_frame)


def _end_of_url(url: re.Match[str]) -> str:
    """Its anchor often names what a page of documentation is about."""
    return url[0].partition("#")[2]
