"""Every request, found in the subjects' modules beside this one."""

import importlib
from collections.abc import Iterator
from pathlib import Path

from loregraph.events.requests.base import Request


def _declared() -> Iterator[type[Request]]:
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if path.stem == "catalog":
            continue
        for value in vars(importlib.import_module(f"{__package__}.{path.stem}")).values():
            if isinstance(value, type) and issubclass(value, Request) and "op" in vars(value):
                yield value


REQUESTS: dict[str, type[Request]] = {kind.op: kind for kind in _declared()}
"""By op."""
