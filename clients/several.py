"""`--repo`: one question to several repositories on this machine."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from loregraph.events.replies import Found, Unanswered
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire.merging import merge

_AT_ONCE = 16


def ask_each(askings: Mapping[Path, Callable[[], tuple[str, Found]]], limit: int) -> Found:
    """By its root, what gives each repository's name and answer. Only the first must answer."""
    answers: dict[str, Found] = {}
    unanswered = []
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for root, asking in [(root, threads.submit(ask)) for root, ask in askings.items()]:
            try:
                name, found = asking.result()
            except LoregraphError as error:
                if not answers:
                    raise
                unanswered.append(Unanswered(str(root), error.message))
            else:
                answers[str(root) if name in answers else name] = found
    return merge(answers, unanswered, limit)
