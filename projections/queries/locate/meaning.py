"""How near in meaning the leading files' functions are to a task.

The index has no vectors of code, and embedding a whole project would take minutes. So only the
names and docs of the few functions that words have found are embedded, when the task is asked.
"""

import math
import operator
import posixpath
import statistics
from collections.abc import Callable, Iterator, Sequence

from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.locate.signals import Signals
from loregraph.projections.queries.locate.task import Task
from loregraph.projections.text.words import name_parts

Embed = Callable[[str], bytes | None]
"""None while there is no model."""

COMPARED_FILES = 12
_SYMBOLS_A_FILE, _DOC_CHARS = 2, 120


def nearness(
    code: CodeView, signals: Signals, task: Task, paths: Sequence[str], embed: Embed
) -> dict[str, float]:
    """Above or below the mean of these files, so that they keep their lead over the others."""
    if len(paths) < 2 or not task.title:
        return {}
    if not (title := embed(task.title)) or not (gist := embed(task.gist)):
        return {}
    scores = {}
    for path in paths:
        vectors = filter(None, map(embed, _descriptions(code, signals, path)))
        scores[path] = max((_cosine(v, title) + _cosine(v, gist) for v in vectors), default=0.0)
    mean = statistics.fmean(scores.values())
    return {path: 2 * (score - mean) for path, score in scores.items()}


def _descriptions(code: CodeView, signals: Signals, path: str) -> Iterator[str]:
    place = " ".join(name_parts(" ".join(posixpath.splitext(path)[0].split("/")[-3:])))
    symbols, words = code.symbols(path), signals.sections["words"]
    if not symbols:
        yield place
    for n in sorted(range(len(symbols)), key=lambda n: -words.get((path, n), 0))[:_SYMBOLS_A_FILE]:
        name, doc = " ".join(name_parts(symbols[n].qualname)), " ".join(symbols[n].doc.split())
        yield f"{place}: {name}. {doc[:_DOC_CHARS]}"


def _cosine(one: bytes, other: bytes) -> float:
    ours, theirs = memoryview(one).cast("b"), memoryview(other).cast("b")
    product: int = sum(map(operator.mul, ours, theirs))
    return product / (math.hypot(*ours) * math.hypot(*theirs) or 1)
