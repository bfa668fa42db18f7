"""The tools that start a workflow and follow its run."""

import contextlib
import os
import time
from collections.abc import Callable
from typing import Annotated, Any

import msgspec

from loregraph.clients.client.client import DaemonClient
from loregraph.clients.mcp.progress import CallCancelled
from loregraph.clients.mcp.tool import AgentVerb
from loregraph.clients.present import markdown
from loregraph.clients.present.catalog import page_for
from loregraph.clients.present.inline import Code, names
from loregraph.clients.present.page import Page
from loregraph.clients.present.workflows import logged, under_way, with_batch
from loregraph.events.replies import Running, Updated
from loregraph.events.requests.base import ReplyT
from loregraph.events.requests.verb import Option, Tool
from loregraph.events.requests.workflows import Curate, Update, answers_in
from loregraph.events.run_replies import Run
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import find_project
from loregraph.events.wire import frames

# Many clients give up on a call after a minute.
_USUAL_WAIT_S = 45.0
_LOOK_EVERY_S = 0.25
_USUAL_WORKFLOWS = ("incremental-analysis", "complete-analysis")
# Of a reply's budget, what the instructions take, and what is left beside the last batch's results.
_ASKING_BYTES = 1800
_BATCH_BYTES = 4100
_SPELLINGS = {
    "dryrun": "dry_run",
    "full": "full",
    "resume": "resume",
    "runid": "run_id",
    "cancel": "cancel",
    "answers": "answers",
    "curate": "curate",
    "wait": "wait",
    "waitseconds": "wait",
}
_PROJECT_KEYS = ("repositorypath", "repopath", "projectpath")

Wait = Annotated[float, msgspec.Meta(ge=0, le=3600), Option("Seconds to wait for the run to end.")]


class _Options(msgspec.Struct):
    dry_run: bool = False
    full: bool = False
    resume: str = ""
    run_id: str = ""
    cancel: bool = False
    wait: Wait = _USUAL_WAIT_S
    curate: bool = True
    answers: Any = None


class ExecuteWorkflow(AgentVerb, frozen=True):
    tool = Tool(
        "execute_workflow",
        "Update the knowledge base",
        'What "ukb" asks for: turn new commits and chats into shared knowledge. A reply may hand '
        "you candidates to write up, or a run's id to follow: do both through this tool.",
        effect="adds",
    )

    workflow_name: Annotated[
        str,
        Option(
            'incremental-analysis (the default), complete-analysis for "ukb full", or one in '
            ".data/workflows."
        ),
    ] = "incremental-analysis"
    parameters: Annotated[
        dict[str, Any] | str,
        Option(
            'Optional: {dry_run: true} for "what would ukb analyze?"; wait: seconds; and '
            "answers, run_id, cancel or resume, as a reply asks."
        ),
    ] = {}

    def answer(self, lore: DaemonClient) -> Page:
        name = self.workflow_name.strip() or ExecuteWorkflow().workflow_name
        options, rest = _options(self.parameters)
        _check_project(lore, rest)
        if options.answers is not None:
            request = Curate(answers_in(options.answers), _BATCH_BYTES)
            return page_for(request, lore.call(request))
        if options.run_id:
            return _followed(lore, options)
        if options.cancel:
            raise bad_request("`cancel` needs the `run_id` of the run to stop.")
        by_step, ignored = _step_settings(lore, name, rest)
        deadline = time.monotonic() + options.wait
        resume = options.resume or None
        reply = lore.start_update(options.full, options.dry_run, name, by_step, resume)
        if isinstance(reply, Updated):
            page = _ended(lore, reply, curate=options.curate)
        else:
            try:
                page = _awaited(lore, reply.job, deadline, curate=options.curate)
            except CallCancelled:
                # Nobody was told the run's id, so nobody else could stop it.
                with contextlib.suppress(LoregraphError):
                    lore.cancel(reply.job)
                raise
        if ignored:
            project = ("The project is ", Code(str(lore.project.root)), "; `projectPath` sets it.")
            page.blocks.append(("Ignored parameters: ", names(ignored, 10), ". ", project))
        return page


class FollowWorkflow(AgentVerb, frozen=True):
    tool = Tool(
        "workflow_status",
        "Follow or cancel a run",
        "Wait for a run of execute_workflow and give its summary, or cancel it.",
        effect="adds",
    )

    run_id: Annotated[str, msgspec.Meta(min_length=1), Option("As execute_workflow gave it.")]
    wait: Wait = _USUAL_WAIT_S
    cancel: Annotated[bool, Option("Stop the run. It can be resumed.")] = False

    def answer(self, lore: DaemonClient) -> Page:
        return _followed(lore, _Options(run_id=self.run_id, wait=self.wait, cancel=self.cancel))


def _followed(lore: DaemonClient, options: _Options) -> Page:
    deadline = time.monotonic() + options.wait
    run = _logged(lore, options.run_id)
    run_id = run.id if run else options.run_id
    if options.cancel:
        # If it has ended already, the page says how.
        _unless("not_found", lore.cancel, run_id)
    return _awaited(lore, run_id, deadline, curate=options.curate and not options.cancel)


def _ended(lore: DaemonClient, reply: Updated, *, curate: bool) -> Page:
    """The summary of a usual run is followed by the first batch of candidates."""
    page = page_for(Update(), reply)
    is_usual = reply.run is None or reply.run.workflow in _USUAL_WORKFLOWS
    if curate and is_usual and reply.ok and not reply.dry_run:
        batch = lore.curate(size=max(markdown.spare_bytes(page) - _ASKING_BYTES, 1))
        if batch.candidates:
            page.title = "The analysis is done, and needs your answers"
            return with_batch(page, batch)
    return page


def _awaited(lore: DaemonClient, run_id: str, deadline: float, *, curate: bool) -> Page:
    """The job has the whole summary. The log outlives it, and knows of a later resumption."""
    while True:
        reply = _unless("no_job", lore.follow, run_id)
        is_late = time.monotonic() >= deadline
        if isinstance(reply, Running) and not is_late:
            continue
        run = _logged(lore, run_id)
        if isinstance(reply, Running):
            return logged(run) if run and run.state == "running" else under_way(reply)
        if reply and (reply.ok or run is None or run.is_stopped):
            return _ended(lore, reply, curate=curate)
        if run is None:
            cause = f"There is no run {run_id[:40]!r}, or the daemon stopped before it began."
            raise LoregraphError("not_found", f"{cause} execute_workflow starts one.")
        if is_late or run.state != "running":
            return logged(run)
        time.sleep(_LOOK_EVERY_S)


def _logged(lore: DaemonClient, run_id: str) -> Run | None:
    found = _unless("not_found", lore.runs, run_id)
    return found.runs[0] if found else None


def _unless(code: str, ask: Callable[[str], ReplyT], run_id: str) -> ReplyT | None:
    """None in place of a failure with this code."""
    try:
        return ask(run_id)
    except LoregraphError as error:
        if error.code != code:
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


def _check_project(lore: DaemonClient, parameters: dict[str, Any]) -> None:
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
    lore: DaemonClient, workflow: str, given: dict[str, Any]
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
