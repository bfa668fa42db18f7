"""Writes entities' insight documents, and renders their diagrams."""

from loregraph.daemon.engine import Engine
from loregraph.events.paths import Project


def write_insights(engine: Engine, project: Project) -> tuple[list[str], list[str]]:
    """Make the files match the knowledge. Returns the paths that were written, and notes."""
    return [], []
