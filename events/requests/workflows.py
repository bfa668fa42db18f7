"""Catching up, analysing, and the runs that do it."""

from typing import Any

from loregraph.events.requests.base import (
    Limit,
    Request,
)


class Init(Request, frozen=True):
    op = "init"
    is_job = True
    track_export: bool = False


class Update(Request, frozen=True):
    op = "update"
    is_job = True
    full: bool = False
    dry_run: bool = False
    workflow: str | None = None
    parameters: dict[str, dict[str, Any]] = {}
    """By the name of a step."""
    resume: str | None = None
    """A run that was cancelled or cut off."""


class GetRuns(Request, frozen=True):
    op = "runs"
    run: str | None = None
    limit: Limit = 10


class CancelRun(Request, frozen=True):
    op = "cancel"
    run: str | None = None
    """By default, the one under way."""


class GetWorkflows(Request, frozen=True):
    op = "workflows"
