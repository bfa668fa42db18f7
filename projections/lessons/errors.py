"""A drawn lesson also has the errors that only came up on its way."""

from loregraph.events.types.lessons import CAUSE_LABEL
from loregraph.projections.text.error_signatures import wording
from loregraph.projections.text.words import topic_of


def is_told_of(error: str, title: str, problem: str, fix: str) -> bool:
    """Whether the lesson's own sentences are about it. Its problem may merely quote it."""
    told = topic_of(f"{title} {problem.partition(CAUSE_LABEL)[2]} {fix}")
    topic = topic_of(wording(error)) - {"error"}
    return 3 * len(topic & told) >= min(len(topic), 6)
