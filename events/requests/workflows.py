"""Catching up, analysing, and the runs that do it."""

from typing import Annotated, Any

import msgspec

from loregraph.events.replies import Updated
from loregraph.events.requests.base import USUAL_LIMIT, Limit, Request
from loregraph.events.requests.methods import Methods, method
from loregraph.events.requests.verb import Argument, HelpGroup, Option
from loregraph.events.run_replies import Curated, Runs, Workflows
from loregraph.events.support.errors import bad_request


class Init(Request[Updated], frozen=True):
    """Index this repository and leave the daemon watching it."""

    op = "init"
    group = HelpGroup.SETUP
    is_job = True

    track_export: Annotated[
        bool, Option("Let git track the export and the checkpoint.", one_of="direction")
    ] = False


class Update(Request[Updated], frozen=True):
    """Catch up, analyse what is new, and export.

    Ctrl-C cancels the run.
    """

    op = "update"
    group = HelpGroup.ANALYSIS
    http = "POST"
    is_job = True

    full: Annotated[bool, Option("Go over everything again.")] = False
    dry_run: Annotated[bool, Option("Only say what it would analyse, create and cost.")] = False
    workflow: Annotated[str | None, Option("One that `loregraph workflows` lists.", "NAME")] = None
    parameters: Annotated[
        dict[str, dict[str, Any]],
        Option("A step's parameter, for this run.", "STEP.KEY=VALUE", flags=("--set",)),
    ] = {}
    resume: Annotated[str | None, Option("Go on with a run that did not end.", "RUN")] = None

    def __post_init__(self) -> None:
        if self.parameters and self.resume:
            raise bad_request("A resumed run keeps its steps' parameters, so give none.")


class Curate(Request[Curated], frozen=True):
    """Hand a model what `update` found, and keep what it can quote.

    With no answers it begins a round and gives the first batch. With them it gives the next.
    """

    op = "curate"
    group = HelpGroup.ANALYSIS
    is_job = True

    answers: Annotated[list[Any], msgspec.Meta(max_length=200)] | None = None
    """As the batch's instructions say. One that is malformed is refused alone."""
    size: Annotated[
        int, msgspec.Meta(ge=1, le=60_000), Option("Bytes of excerpts in a batch.", "BYTES")
    ] = 12_000


def answers_in(given: Any) -> list[Any]:
    """Models give the list itself, its JSON, one answer alone, or an object around the list."""
    if isinstance(given, str):
        try:
            given = msgspec.json.decode(given)
        except (msgspec.DecodeError, RecursionError) as error:
            raise bad_request(f"The answers are not JSON: {str(error)[:200]}.") from error
    if isinstance(given, dict) and "answers" in given:
        given = given["answers"]
    return given if isinstance(given, list) else [given]


class GetRuns(Request[Runs], frozen=True):
    """The latest analyses, or the steps and decisions of one."""

    op = "runs"
    group = HelpGroup.ANALYSIS
    http = "GET"

    run: Annotated[str | None, Argument("A run's id, or its first digits.")] = None
    limit: Limit = USUAL_LIMIT


class CancelRun(Request[Runs], frozen=True):
    """Stop the analysis that is under way."""

    op = "cancel"
    group = HelpGroup.ANALYSIS
    http = "POST"

    run: Annotated[str | None, Argument("By default, the one under way.")] = None


class GetWorkflows(Request[Workflows], frozen=True):
    """The workflows that update can run."""

    op = "workflows"
    group = HelpGroup.ANALYSIS
    http = "GET"


class WorkflowMethods(Methods):
    update = method(Update)
    curate = method(Curate)
    runs = method(GetRuns)
    cancel = method(CancelRun)
    workflows = method(GetWorkflows)
