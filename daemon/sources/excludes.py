"""The team's `exclude` patterns, which apply to code and chats alike."""

import functools
from collections.abc import Callable


@functools.lru_cache(1)
def exclude_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    import pathspec

    return pathspec.GitIgnoreSpec.from_lines(patterns).match_file
