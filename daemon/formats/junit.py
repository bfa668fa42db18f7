"""JUnit XML reports, as pytest, Maven, Go's converters and Jest write them.

Of a failure's text, its errors and places are kept, and not its code or data.
"""

import contextlib
import posixpath
import re
from collections.abc import Container
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import msgspec

from loregraph.events.secrets import mask_secrets
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.projections.text.error_signatures import error_lines, rated_errors
from loregraph.projections.text.paths import PathResolver

_DETAIL_LINES = 30
_DETAIL_CHARS = 3000
_MOST_STEPS = 20
_NAMELESS = "a test with no name"
# Runners copy colour codes into reports, though XML forbids them.
_CONTROL = re.compile(
    r"(?:\x1b|#x1B|&#27;|&#x1[bB];)\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]"
)
_DECLARED = re.compile(
    rb"""\s*<\?xml[^>]{1,40}encoding=["']"""
    rb"""((?:iso-8859-|windows-|cp)\d+|latin-?1|shift_jis|euc-\w\w|gb\w+|big5)["']""",
    re.IGNORECASE,
)
_EMPTY_MESSAGES = {"", "failed", "failure", "error", "collection failure"}
_MARKED = 3
_LOCATION = re.compile(r'\s*(?:File "[^"]+", line \d|(?:at|❯) .*:\d+\)?$|\S+\.\w+:\d+(?::|\s|$))')
_ABSOLUTE = re.compile(r"(?<![^\s\"'(])(?:file://)?(?:[A-Za-z]:)?[/\\][^:\"'()]++(?=:\d|\", line)")
_VARIABLE = re.compile(r"\w+ += ")
_GOING_ON = ("but", "expected", "received", "actual")
_LIBRARIES = ("site-packages", "dist-packages", "node_modules")
_LITERAL = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*"|<[^<>\n]*>)(?!\w)""")
_NAME = re.compile(r"(?:[^\W\d]|[./:-]|\d{1,4}(?!\d))*")
_PERSONAL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?<![\w.])\d(?:[ -]?\d){8,}(?![\w:])")


class Report(msgspec.Struct):
    passed: set[str] = set()
    failed: dict[str, str] = {}
    """Each test's error: its message on the first line, then its errors and places."""
    timestamp: str | None = None
    loaded: set[str] = set()
    """The modules and packages whose tests ran."""

    def clears(self, test: str) -> bool:
        """A module that could not be loaded is reported as a test, and vanishes once it loads."""
        return test not in self.failed and (test in self.passed or test in self.loaded)


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def in_declared_encoding(raw: bytes) -> str:
    """A stray byte in a test's output must not cost all of the report, as it would in expat."""
    with contextlib.suppress(LookupError):
        if declared := _DECLARED.match(raw):
            raw = raw.decode(declared[1].decode(), errors="replace").encode()
    return decode_text(raw)


def read_report(text: str, checkout: str = "", files: Container[str] = ()) -> Report:
    """Raises ValueError with the cause. Paths are made relative to the checkout of `files`."""
    root, report = _parse(text), Report()
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"its root is <{root.tag[:40]}>, and not <testsuites> or <testsuite>")
    for suite in root.iter():
        report.timestamp = report.timestamp or suite.get("timestamp")
        for case in suite.findall("testcase"):
            test = _without_root(_test_name(case, suite), checkout)
            steps = case.get("classname", "").split(".")[:_MOST_STEPS]
            report.loaded.update(".".join(steps[: n + 1]) for n in range(len(steps)))
            if faults := [*case.findall("failure"), *case.findall("error")]:
                report.failed.setdefault(
                    test or _NAMELESS, _error(faults[0], case, checkout, files)
                )
            elif test and case.find("skipped") is None:
                report.passed.add(test)
    if next(root.iter("testcase"), None) is None:
        raise ValueError("it has no <testcase>")
    report.passed -= report.failed.keys()
    return report


def _parse(text: str) -> Element:
    def refuse(*_: object) -> None:
        raise ValueError("it declares entities, which a report never needs")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        parser.Parse(_CONTROL.sub("", text).lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(f"it is not valid XML: {error}") from None
    return builder.close()


def _test_name(case: Element, suite: Element) -> str:
    name = " ".join(case.get("name", "").split())
    # It would be repeated in the name of each of its tests.
    if "classname" not in case.attrib and len(suite.get("name", "")) > limits.NAME_CHARS:
        raise ValueError(f"a <testsuite>'s `name` is over {limits.NAME_CHARS} characters")
    owner = " ".join(case.get("classname", suite.get("name", "")).split())
    if owner and name in ("", "[build failed]", "[setup failed]"):
        return mask_secrets(owner)
    # Jest gives the whole name twice.
    return mask_secrets(name if owner in ("", name) else f"{owner}::{name}")


def _error(fault: Element, case: Element, checkout: str, files: Container[str]) -> str:
    # Masked before anything is cut short, as half a secret is not recognised.
    detail = mask_secrets("".join(fault.itertext()).strip() or case.findtext("system-out") or "")
    detail = _without_root(detail, checkout)
    lines = [line.rstrip() for line in detail.split("\n") if line.strip()]
    message = _headline(_without_root(mask_secrets(fault.get("message", "")), checkout))
    if message.lower() in _EMPTY_MESSAGES:
        message = next(iter([*error_lines(detail), *lines, "It failed."]))
        message = message.removeprefix("E  ").strip()
    elif "." in (kind := fault.get("type", "")) and kind not in message:
        message = f"{kind}: {message}"
    lines = _errors_and_places([line[:_DETAIL_CHARS] for line in lines], files)
    with contextlib.suppress(ValueError):
        lines.remove(message)
    if len(lines) > _DETAIL_LINES:
        lines[_DETAIL_LINES // 2 : -_DETAIL_LINES // 2] = ["…"]
    return "\n".join([message[:500], *(line[:200] for line in lines)])[:_DETAIL_CHARS]


def without_values(error: str) -> str:
    """A test may have run on real data. Names, such as a key's or a file's, and places stay."""

    def elided(found: re.Match[str]) -> str:
        return found[0] if _NAME.fullmatch(found[0][1:-1]) else f"{found[0][0]}…{found[0][-1]}"

    def line_without(line: str) -> str:
        start = place.end() if (place := _LOCATION.match(line)) else 0
        return line[:start] + _PERSONAL.sub("…", _LITERAL.sub(elided, line[start:]))

    return "\n".join(map(line_without, error.split("\n")))


def _headline(message: str) -> str:
    """Without the values and differences that pytest lists below it."""
    kept: list[str] = []
    for line in filter(str.strip, message.split("\n")):
        goes_on = line.lower().split()[0].rstrip(":,") in _GOING_ON
        if kept and not kept[-1].rstrip().endswith(":") and not goes_on:
            break
        kept.append(line)
    return " ".join(" ".join(kept).split())


def _without_root(text: str, root: str) -> str:
    pattern = rf"(?:file://)?{re.escape(root)}(?:(/)|(?![\w.-]))"
    return re.sub(pattern, lambda found: "" if found[1] else ".", text) if root else text


def _errors_and_places(lines: list[str], files: Container[str]) -> list[str]:
    resolver = PathResolver(files)

    def relative(found: re.Match[str]) -> str:
        path = found[0].replace("\\", "/")
        if starts := [path.find(f"/{name}/") for name in _LIBRARIES if f"/{name}/" in path]:
            return path[min(starts) + 1 :]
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
