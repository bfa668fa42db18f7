"""What stays the same when an error recurs."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator

from ahocorasick_rs import BytesAhoCorasick, Implementation

from loregraph.events.support.spelling import words_in
from loregraph.projections.text.words import word_list

MARKED = 3
"""The least rating of a line that is marked as an error, and does not merely read like one."""

_MOST_LINES = 8
_LINE_CHARS = 400
_LINES_PER_CUE = 40
_QUESTION_CHARS = 4000
_FRAME_LINES = 8
_LABEL_CHARS = 12

# The system's words, as shells, Go and C programs pass them on after a colon.
_SYSTEM_ERRORS = (
    "name too long|list too long|bad cpu type|already in use|not permitted|no space left"
    "|too many open files|too many levels|broken pipe|file exists|connection reset|is a directory"
    "|not a directory|directory not empty|read-only file system|is unreachable|no route to host"
    "|i/o timeout|file busy|resource busy|temporarily unavailable|bad file descriptor"
    "|bad interpreter|exec format error|cross-device link|quota exceeded|unbound variable"
    "|bad substitution|no matches found|file too large|input/output error"
)
# Words that unrelated errors share. With no others, only the values and the file tell them apart.
_BOILERPLATE = word_list(
    """a access actual an and are assert assertion bash be but can cannot could couldn denied dir
    directory does eacces enoent equal equals err errno error exist exists expect expected failed
    false file find found got in is left load lstat missing module no none not open or path
    permission read received right sh specified stat such system t the to true unable values want
    wanted was winerror zsh cat ls cp mv rm cd python python3"""
)
# A log is searched for these first, so that patterns see only a few of its lines.
_CUES = (
    "error|err!|fail|fatal|panic|exception|warn|cannot |can't |could not |couldn't |unable to "
    "|not found|no such |denied|refused|undefined|unknown |invalid |timed out|deadline exceeded"
    "|segmentation|assert|unexpected |not used|missing |out of memory|sig|.go:|\ne   |notfound"
    f"|notexist|timeout|sh:|{_SYSTEM_ERRORS}"
).split("|")


class _Patterns:
    """Compiled at first use, which a restart need not wait for."""

    def __init__(self) -> None:
        self.cues = BytesAhoCorasick(
            [cue.encode() for cue in _CUES], implementation=Implementation.DFA
        )
        self.ansi = re.compile(r"(?:\x1b|\^\[|\ufffd)\[[0-9;?]{0,20}[A-Za-z]")
        clock = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?"
        moment = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{clock}"
        self.prefix = re.compile(
            rf"^(?:[^\t]{{1,80}}\t[^\t]{{1,80}}\t\ufeff?(?=\d{{4}}-))?[\s\ufeff>│|⎿]*"
            rf"(?:(?:time=)?\[?{moment}\]?\s*)?(?:#\d+ [\d.]+ )?"
        )
        self.quoted = re.compile(r"`+([^`\n]{8,2000})`+")
        self.label = re.compile(
            r"^\W{0,4}(?:(?:npm |level=)?(?:error|err!|fatal|panic|warning|warn|failed|fail)"
            r"(?:\[\w+\]| [A-Z]+\d+)?(?:[:\]]|\s+[-|]\s)|(?-i:ERROR|FATAL|FAILED"
            r"|WARN(?:ING)?|E  )\s"
            r"|npm err|caused by:|exception in thread|uncaught |[⨯✗✘×✖] )",
            re.I,
        )
        self.exception = re.compile(
            r"(?:^|[\s:])[\w.$]{0,80}[A-Za-z](?:Error|Exception)(?: \[\w+\])?: \S"
            r"|^(?:E +|Caused by: |Exception in thread \S+ )?(?:[a-z_]\w*\.)+"
            r"(?:[A-Z][\w.$]*: \S|[A-Z][\w$]*(?:Error|Exception)$"
            r"|(?:exceptions?|errors?)\.[A-Z]\w+$)"
        )
        self.raised = re.compile(r"[A-Za-z_][\w.<>]*(?:: .*)?")
        self.class_name = re.compile(
            r"^(?:E +)?(?:[a-z_]\w*\.)*[A-Z][\w.$]*:|[\w.$]{1,80}(?:Error|Exception)\b"
            r"|\+ +where .*"
        )
        self.system = re.compile(
            r"^(?:-|/\S*/)?(?:zsh|bash|dash|fish|sh)(?::\d+)?: \S+ \S"
            rf"|\S: (?:\w+ ){{0,2}}(?:{_SYSTEM_ERRORS})",
            re.I,
        )
        self.tally = re.compile(
            r"(?:^|[(\[]|[^\w\s]\s+|\b(?:found|with|and|ha[ds]|generated|emitted|reported|tests?"
            r"|files|suites|passed)\s+)\d+ (?:failed|errors?|warnings?)\b",
            re.I,
        )
        self.placed = re.compile(r"^\S{1,200}\.\w{1,5}(?::\d+(?::\d+)?|\(\d+,\d+\)):? +\S+ \S")
        self.inner = re.compile(
            r"level=(?:error|fatal)|\[error\]|\berror\"?[:=] ?\"?\w|\bfatal:|\bsig(?:segv"
            r"|ill|abrt)\b",
            re.I,
        )
        self.phrase = re.compile(
            r"\b(?:failed|cannot|can't|could not|couldn't|unable to|not found|no such"
            r"|denied|refused"
            r"|undefined|unknown (?:field|flag|command|option)|invalid|timed out|deadline exceeded"
            r"|segmentation fault|unexpected|not used|out of memory)\b",
            re.I,
        )
        self.generic = re.compile(
            r"exit(?:ed with)? (?:code|status):? \d+\W*$|^\W*fail\b\s*(?:\S+\s+\S+)?$"
            r"|\*\*\* \[.*error \d"
            r"|\[(?:build|setup) failed\]|aborting due to"
            r"|could not compile|^\W*build fail|complete log of this run|elifecycle",
            re.I,
        )
        self.no_error = re.compile(
            r"^(?:[+-]\s|\d+[:→\t-]|//|#(?!#\[)|\* |(?:if|return|raise|throw|except|catch"
            r"|def|func|class"
            r"|echo|import|from|const|let|var|at|ok|assert)\b|=== |--- (?:PASS|SKIP)|PASS"
            r"|[✓✔]|File \")"
            r"|[{;(]$| := |\bPASSED\b|\b0 (?:failed|errors)|level=(?:INFO|DEBUG)"
            r"|^\[?(?:INFO|DEBUG)\b"
            r"|\w\.(?:Errorf?|Fatalf?|Warn|Print\w*|error|warn\w*|log)\(|^\S+:\d+: in \S+$"
        )
        self.labels = re.compile(
            r"^(?:\W*(?:(?:npm |level=)?(?:error|err!|fatal|warning|warn)\b(?!\[)|e  "
            r"|msg=|caused by:))+"
        )
        self.variable = re.compile(
            rf"(?:time=)?(?:{moment.lower()}|\d{{4}}-\d\d-\d\d)"
            r"|\b[a-z]+://[^\s\"'`]+|(?<![^\s\"'`(=\[])(?:[a-z]:)?[\w.~@+-]*[/\\][^\s\"'`)]+"
            r"|(?<![\w.-])[\w.-]+\.[a-z]{1,5}(?::\d+(?::\d+)?|\(\d+,\d+\))"
            r"|\bline \d+|\b0x[0-9a-f]+|\b(?=[0-9a-f-]{0,40}\d)[0-9a-f][0-9a-f-]{6,}\b"
            r"|\b(?:\d+(?:\.\d+)?(?:ms|µs|ns|s|m|h))+\b"
            # A status or an error number tells errors apart; any other number is circumstance.
            r"|(?<!status )(?<!code )(?<!http )(?<!errno )\bv?\d+(?:\.\d+)*\b"
        )
        self.comparison = re.compile(r"assert|\b(?:expected|want|got)\b")
        self.number = re.compile(r"\d{1,9}(?:\.\d+)?")
        self.file = re.compile(r"(?!\w+://).*[/\\]([^/\\:(]*[^\W_])[/\\:,.;\]]*")


_patterns = functools.cache(_Patterns)


def error_lines(text: str) -> list[str]:
    """The lines of a log or a question that state an error, the most telling first."""
    return [line for _, line in ranked_errors(text)[:_MOST_LINES]]


def ranked_errors(text: str) -> list[tuple[int, str]]:
    """`rated_errors`, the most telling first."""
    return sorted(rated_errors(text), key=lambda rated: -rated[0])


def rated_errors(text: str) -> list[tuple[int, str]]:
    """Each error once, in the text's order: 3 or more if it is marked as one, 2 if it only reads
    like one, 1 if it says no more than that something failed."""
    found: dict[str, tuple[int, str]] = {}
    for line, is_raised in _candidates(text):
        if (rating := _rating(line, is_raised)) and (key := signature(line)):
            found.setdefault(key, (rating, line))
    return list(found.values())


def faults_in(text: str) -> list[str]:
    """The lines that are marked as errors and not as warnings, the most telling first."""
    marked = (line for rating, line in ranked_errors(text) if rating >= MARKED)
    return [line for line in marked if not is_warning(line)][:_MOST_LINES]


def is_warning(line: str) -> bool:
    return "warn" in line[:_LABEL_CHARS].lower()


def signature(line: str) -> str:
    """Its `wording`; but where that is only boilerplate, with the values that were compared, or
    the base name of the file."""
    patterns, clean = _patterns(), _clean(line)
    message = _words(patterns.class_name.sub(" ", clean)).split()
    if not all(word in _BOILERPLATE or word.isdigit() for word in message):
        return _words(clean)
    compares = patterns.comparison.search(clean.lower())

    def detail(found: re.Match[str]) -> str:
        if file := patterns.file.fullmatch(found[0]):
            return f" {patterns.variable.sub(' ', file[1])} "
        return found[0] if compares and patterns.number.fullmatch(found[0]) else " "

    return _words(clean, detail)


def is_specific(signature: str) -> bool:
    """Jest says no more than its matcher's name, whatever was compared."""
    words = signature.split()
    return (
        bool(words[1:]) and words[:2] != ["expect", "received"] and not set(words) <= _BOILERPLATE
    )


def signatures_of(lines: Iterable[str]) -> tuple[str, ...]:
    """Each once, in their order."""
    return tuple(dict.fromkeys(filter(None, map(signature, lines))))


def wording(line: str) -> str:
    """The line in lower case, without its paths, numbers, ids and times."""
    return _words(_clean(line))


def _words(clean: str, in_place: str | Callable[[re.Match[str]], str] = " ") -> str:
    patterns = _patterns()
    bare = patterns.variable.sub(in_place, patterns.labels.sub("", clean.lower()))
    return " ".join(words_in(patterns.labels.sub("", bare)))


def _clean(line: str) -> str:
    patterns = _patterns()
    plain = patterns.ansi.sub("", line[: 2 * _LINE_CHARS])
    return patterns.prefix.sub("", plain, count=1)[:_LINE_CHARS].strip()


def _candidates(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether a traceback ends in it."""
    # Lowering bytes keeps every offset, which lowering text does not.
    data = f"\n{text}".replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace") + b"\n"
    lowered = data.lower()
    held = {
        cue for cue, _, _ in _patterns().cues.find_matches_as_indexes(lowered, overlapping=True)
    }
    starts = {start for cue in held for start in _lines_with(lowered, _CUES[cue].encode())}
    raised = {end for at in _lines_with(data, b'File "') if (end := _traceback_end(data, at))}
    for start in sorted(starts | raised):
        end = min(data.find(b"\n", start), start + _QUESTION_CHARS)
        line = data[start:end].decode(errors="replace")
        if start in raised:
            yield _clean(line), True
            continue
        quoted = _patterns().quoted.findall(line) if "`" in line else []
        errors = [part for part in map(_clean, quoted) if " " in part and _rating(part)]
        is_marked = errors and _patterns().label.match(_clean(line))
        for part in [_clean(line)] if is_marked or not errors else errors:
            yield part, False


def _traceback_end(data: bytes, start: int) -> int | None:
    """Where the exception is named, if this is the last frame: on the next line further left."""
    frame, *lines = data[start : start + _QUESTION_CHARS].split(b"\n", _FRAME_LINES)[:-1] or [b""]
    if b'", line ' not in frame:
        return None
    column, start = frame.find(b'File "'), start + len(frame) + 1
    for line in lines:
        if not line or b'File "' in line:
            return None
        clean = _clean(line.decode(errors="replace"))
        if clean and line.rfind(clean.encode()) < column:
            return start if _patterns().raised.fullmatch(clean) else None
        start += len(line) + 1
    return None


def _lines_with(data: bytes, cue: bytes) -> Iterator[int]:
    """Where the first and the last few such lines start. A long log's error is near its end."""
    low, high = 0, len(data)
    for _ in range(_LINES_PER_CUE // 4):
        if (found := data.find(cue, low)) < 0:
            return
        yield data.rfind(b"\n", 0, found + 1) + 1
        low = data.find(b"\n", found + 1)
    for _ in range(_LINES_PER_CUE):
        if (found := data.rfind(cue, low, high)) < 0:
            return
        high = data.rfind(b"\n", 0, found + 1)
        yield high + 1


def _rating(line: str, is_raised: bool = False) -> int:
    patterns = _patterns()
    if not is_raised and patterns.no_error.search(line):
        return 0
    if " " in line and patterns.generic.search(line):
        return 1
    if is_raised or patterns.exception.search(line):
        return 5
    if " " not in line:
        return 0
    if patterns.tally.search(line):
        return 1
    is_worded = bool(patterns.phrase.search(line))
    if marked := patterns.label.match(line):
        return 3 if "warn" in marked[0].lower() or "FAIL" in marked[0] else 4
    if patterns.system.search(line):
        return 4
    if patterns.inner.search(line) or patterns.placed.match(line):
        return 4 if is_worded else 3
    return 2 if is_worded else 0
