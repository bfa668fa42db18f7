"""How this daemon was started."""

from typing import NamedTuple

from loregraph.events.replies import Problem


class Startup(NamedTuple):
    is_served: bool
    """By `org serve`, on a mirror."""
    problems: list[Problem]
    """With the personal settings."""
