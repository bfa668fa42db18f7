"""JSON as agents write it."""

import json
from typing import Any


def loads(text: str) -> Any:
    """JavaScript leaves half of a character where it cuts a text. That becomes `�`."""
    halves = json.dumps(json.loads(text.removeprefix("\ufeff")), ensure_ascii=False)
    return json.loads(halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
