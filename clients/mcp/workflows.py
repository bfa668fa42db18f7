"""The tools that start a workflow and follow its run."""

import contextlib
import os
import time
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from loregraph.clients.client.client import Client
from loregraph.clients.mcp.progress import Cancelled
from loregraph.clients.mcp.tool import Arguments
from loregraph.clients.present import run_pages
from loregraph.clients.present.page import Page
from loregraph.clients.present.run_wording import is_stopped
from loregraph.events.replies import Running, Updated
from loregraph.events.run_replies import Run
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import find_project
from loregraph.events.wire import frames

# Many clients give up on a call after a minute.
_USUAL_WAIT_S = 45.0
_LOOK_EVERY_S = 0.25
_SPELLINGS = {
    "dryrun": "dry_run",
    "full": "full",
    "resume": "resume",
    "wait": "wait",
    "waitseconds": "wait",
}
_PROJECT_KEYS = ("repositorypath", "repopath", "projectpath")

Wait = Annotated[float, Meta(ge=0, le=3600, description="Seconds to wait for the run to end.")]


class Execute(Arguments, kw_only=True):
    workflow_name: Annotated[
        str,
        Meta(
            description="incremental-analysis (what is new), complete-analysis (everything), or "
            "one of the project's own in .data/workflows."
        ),
    ] = "incremental-analysis"
    parameters: Annotated[
        dict[str, Any] | str,
        Meta(
            description="All optional: {dry_run: true, full: true, wait: seconds (45), resume: "
            "run id, <step name>: {<setting>: value}}."
        ),
    ] = {}


class Follow(Arguments, kw_only=True):
    run_id: Annotated[str, Meta(min_length=1, description="As execute_workflow gave it.")]
    wait: Wait = _USUAL_WAIT_S
    cancel: Annotated[bool, Meta(description="Stop the run. It can be resumed.")] = False


class _Options(msgspec.Struct):
    dry_run: bool = False
    full: bool = False
    resume: str = ""
    wait: Wait = _USUAL_WAIT_S


def execute(lore: Client, given: Execute) -> Page:
    name = given.workflow_name.strip() or Execute().workflow_name
    options, rest = _options(given.parameters)
    _check_project(lore, rest)
    by_step, ignored = _step_settings(lore, name, rest)
    deadline = time.monotonic() + options.wait
    reply = lore.start_update(
        full=options.full,
        dry_run=options.dry_run,
        workflow=name,
        parameters=by_step,
        resume=options.resume or None,
    )
    if isinstance(reply, Updated):
        page = run_pages.updated(reply, lore.status())
    else:
        try:
            page = _awaited(lore, reply.job, deadline)
        except Cancelled:
            # Nobody was told the run's id, so nobody else could stop it.
            with contextlib.suppress(LoregraphError):
                lore.cancel(reply.job)
            raise
    if ignored:
        page.lead.append(run_pages.ignored(ignored, lore.project.root))
    return page


def follow(lore: Client, given: Follow) -> Page:
    deadline = time.monotonic() + given.wait
    run = _logged(lore, given.run_id)
    run_id = run.id if run else given.run_id
    if given.cancel:
        try:
            lore.cancel(run_id)
        except LoregraphError as error:
            # It has ended already, and the page says how.
            if error.code != "not_found":
                raise
    return _awaited(lore, run_id, deadline)


def _awaited(lore: Client, run_id: str, deadline: float) -> Page:
    """The job has the whole summary. The log outlives it, and knows of a later resumption."""
    while True:
        reply = _job(lore, run_id)
        is_late = time.monotonic() >= deadline
        if isinstance(reply, Running):
            if is_late:
                return run_pages.under_way(reply, _logged(lore, run_id), lore.status())
            continue
        run = _logged(lore, run_id)
        if reply and not (run and is_stopped(reply.run) and not is_stopped(run)):
            return run_pages.updated(reply, lore.status())
        if run is None:
            cause = f"There is no run {run_id[:40]!r}, or the daemon stopped before it began."
            raise LoregraphError("not_found", f"{cause} execute_workflow starts one.")
        if is_late or run.state != "running":
            return run_pages.logged(run, lore.status())
        time.sleep(_LOOK_EVERY_S)


def _job(lore: Client, run_id: str) -> Updated | Running | None:
    try:
        return lore.follow(run_id)
    except LoregraphError as error:
        if error.code != "no_job":
            raise
        return None


def _logged(lore: Client, run_id: str) -> Run | None:
    try:
        return lore.runs(run_id).runs[0]
    except LoregraphError as error:
        if error.code != "not_found":
            raise
        return None


def _options(parameters: dict[str, Any] | str) -> tuple[_Options, dict[str, Any]]:
    """Those for the run as a whole, and the rest."""
    try:
        if isinstance(parameters, str):
            parameters = msgspec.json.decode(parameters or "{}", type=dict[str, Any])
            frames.check_nesting(parameters)
        known: dict[str, Any] = {}
        rest: dict[str, Any] = {}
        for key, value in parameters.items():
            option = _SPELLINGS.get(_letters(key))
            if value is not None:
                (known if option else rest)[option or key] = value
        return msgspec.convert(known, _Options, strict=False), rest
    except RecursionError as error:
        raise frames.too_deep() from error
    except msgspec.DecodeError as error:
        raise bad_request(f"Bad parameters: {str(error)[:300].replace('`$.', '`')}.") from error


def _letters(key: str) -> str:
    return "".join(filter(str.isalpha, key.lower()))


def _check_project(lore: Client, parameters: dict[str, Any]) -> None:
    """UKB names its repository in a parameter. To ignore it would analyse the wrong one."""
    root = lore.project.root
    for key, value in parameters.items():
        if _letters(key) in _PROJECT_KEYS and isinstance(value, str):
            with contextlib.suppress(LoregraphError):
                if find_project(root / os.path.expanduser(value)).root == root:
                    continue
            raise bad_request(
                f"`{key}` is {value[:300]!r}, but the project is {root}, so nothing was run. "
                "Pass `projectPath` to choose another."
            )


def _step_settings(
    lore: Client, workflow: str, given: dict[str, Any]
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Given as `{step: {key: value}}` or `{"step.key": value}`; and the keys that are neither."""
    found = lore.workflows().workflows if given else []
    steps = {step.name for w in found if w.name.lower() == workflow.lower() for step in w.steps}
    by_step: dict[str, dict[str, Any]] = {}
    ignored = []
    for name, value in given.items():
        step, _, key = name.partition(".")
        if step in steps and (key or isinstance(value, dict)):
            by_step.setdefault(step, {}).update({key: value} if key else value)
        else:
            ignored.append(name)
    return by_step, ignored
