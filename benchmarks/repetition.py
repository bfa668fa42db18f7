"""Text that repeats one piece must take linear time to mask and to parse. Exits 1 if it does not.

python benchmarks/repetition.py
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

from harness import duration, heading, judged, row

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.languages import LANGUAGES
from loregraph.daemon.formats.chats.specstory import parse
from loregraph.events.secrets import mask_secrets, may_hold_secret

_CHARS = 20_000
# Eight times the text would take 64 times as long in quadratic time.
_MOST_RATIO = 24
_NOISE_S = 0.3
_AGENT = "_**Agent (opus 2026-02-03 09:02:00Z)**_\n"
_TOOL = '<tool-use data-tool-name="Bash"><details>\n<summary>Tool use: **Bash**</summary>\n'
_NEAR_SECRETS = [
    "eyJ",
    "key=",
    "token:a",
    "pass",
    "://a:",
    "//",
    "-u ",
    "sk-",
    "bearer ",
    "A",
    "cookie=",
    "password is ",
    "mysql -p",
    "<password>",
    "密码",
    *(f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END")),
]
_NEAR_MARKUP = [
    "`",
    " ",
    "\n",
    "```py\n",
    "````a\n\n_**Agent**_\n",
    "<think>\n",
    "<think>a</think> b\n",
    "<tool-use a>\n",
    "<tool-use a>\n````a\n",
    "<tool-use a>\n\n_**Agent**_\n",
    "Tool use: **Bash** `\n",
    '"cmd":"\\',
    "**A:** b\n",
    "</details>",
]


def cases() -> Iterator[tuple[str, Callable[[str], object], str, str]]:
    """A name, the work, and the start of its text and the piece that follows."""
    for piece in _NEAR_SECRETS:
        yield (
            "Masking",
            lambda text: (mask_secrets(text), may_hold_secret(text.encode())),
            "",
            piece,
        )
    for start in (_AGENT, f"{_AGENT}\n{_TOOL}", "### User\n"):
        for piece in _NEAR_MARKUP:
            yield "A transcript", parse, start, piece
    for language in LANGUAGES:
        for piece in ("(", ".b()"):
            yield language, partial(extract, language=language), "a", piece


def cpu_s(work: Callable[[str], object], text: str) -> float:
    began = time.process_time()
    work(text)
    return time.process_time() - began


def main() -> bool:
    heading("Eight times as much of one piece; those that take over 50 ms")
    is_linear = True
    for name, work, start, piece in cases():
        texts = (start + piece * (chars // len(piece)) for chars in (100, _CHARS, 8 * _CHARS))
        _, short_s, long_s = (cpu_s(work, text) for text in texts)
        is_linear &= long_s < _MOST_RATIO * short_s + _NOISE_S
        if long_s > 0.05:
            cells = judged(long_s / short_s, _MOST_RATIO)
            row(f"{name}: {piece!a}", duration(long_s), duration(short_s), *cells)
    return not is_linear


if __name__ == "__main__":
    sys.exit(int(main()))
