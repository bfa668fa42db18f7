"""Private keys in PEM form, whole or with an end cut off."""

from collections.abc import Iterator

from loregraph.events.secrets.spans import Span, regex

# What may stand between the lines of a key: line numbers, diff marks, quotes, escapes, headers.
_KEY_GAP = (
    r"(?:\\{1,4}[nrt]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+"
    r"|(?!-----(?:END|BEGIN))[^A-Za-z]){0,100}+"
)
_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_MARK = r"-----(BEGIN|END) " + _KEY_LABEL
_KEY_LINE = (
    _KEY_GAP + r"[A-Za-z0-9+/]{16,}+=*+"
    # Under a prefix with letters in it, such as grep's, only a full line is surely part of a key.
    r"|[^\n]{0,8}\n[^\n]{0,200}?(?<![A-Za-z0-9/])[A-Za-z0-9+/]{64,77}+(?=[^\w\n]{0,8}(?:\n|\Z))"
)
_KEY_CLOSE = r"(?s:(?!-----BEGIN).){0,300}?-----END " + _KEY_LABEL
_SHORT_KEY = _KEY_GAP + r"[A-Za-z0-9+/=]{6,15}+" + _KEY_GAP + r"-----END " + _KEY_LABEL
_KEY_REMNANT = r"(?:\r?\n|\\n)[^A-Za-z\n]{0,16}+[A-Za-z0-9+/]{1,15}+={1,2}"
_KEY_LINE_ABOVE = r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,80}+=*+(?:\\[nr]|\W){0,8}+\Z"


def private_keys(data: bytes) -> Iterator[Span]:
    done = 0
    while mark := regex(_KEY_MARK).search(data, done):
        if mark[1] == b"BEGIN":
            start, end = mark.start(), _key_end(data, mark.end())
        else:
            start, end = _key_start(data, done, mark.start()), mark.end()
        # A mark with no key beside it is code or documentation.
        if (start, end) != mark.span():
            yield start, end, "private-key"
        done = end


def _key_end(data: bytes, start: int) -> int:
    end = start
    while line := regex(_KEY_LINE).match(data, end):
        end = line.end()
    for ending in (_KEY_CLOSE, _KEY_REMNANT) if end > start else (_SHORT_KEY,):
        if found := regex(ending).match(data, end):
            return found.end()
    return end


def _key_start(data: bytes, floor: int, mark: int) -> int:
    """Find the lines of a key whose beginning was cut off, as in the tail of a long output."""
    start = end = mark
    # The mark's own line and the key's last line are too short to be recognised.
    spare_lines = 2
    while end > floor and spare_lines >= 0:
        edge = max(floor, end - 300)
        line = max(data.rfind(b"\n", edge, end), data.rfind(b"\\n", edge, end), edge - 1)
        if found := regex(_KEY_LINE_ABOVE).search(data[line + 1 : end]):
            start, spare_lines = line + 1 + found.start(), 0
        else:
            spare_lines -= 1
        end = line
    return start
