"""A finished TaskMaster task, as a session record."""

from typing import Any

import pydantic

from loregraph.daemon.formats.cckms import MARK_VERSION
from loregraph.daemon.formats.fields import check
from loregraph.events.support.wording import first_few
from loregraph.events.types.registers import hash_value, key_of
from loregraph.projections.lessons.session import Record, texts

_FINISHED = ("done", "completed")


class _Task(pydantic.BaseModel, strict=True):
    id: int | float | str
    title: str = pydantic.Field(pattern=r"\S")
    status: str
    description: str | None = None
    details: str | None = None
    subtasks: list[dict[str, Any]] | None = None


def is_tasks(document: Any) -> bool:
    return bool(_lists(document)) or (
        isinstance(document, dict) and bool(document.keys() & {"title", "subtasks", "testStrategy"})
    )


def task_record(document: Record, wanted: str | None) -> Record:
    """`wanted` is an id such as `7`, `7.2` for a subtask, or `TAG:7`. Raises ValueError."""
    number, task = _chosen(document, wanted)
    check(_Task, task)
    if not _is_finished(task):
        raise ValueError(f"`status`: task {number} is {task['status']!r}, and not done")
    title = " ".join(task["title"].split())
    steps = [step.get("title") for step in task.get("subtasks") or () if _is_finished(step)]
    attempt = {"approach": task.get("details") or title, "actions_taken": texts(steps)}
    return {
        "session_id": f"task-{hash_value([number, key_of(title)])}",
        "context": {"initial_failures": texts([title, task.get("description")])},
        "attempts": [{"attempt_number": 1, **attempt, "outcome": "success"}],
        "final_status": "success",
        "key_insights": [f"To check it: {how}" for how in texts(task.get("testStrategy"))],
        "task": task,
        "loregraph": {
            "version": MARK_VERSION,
            "name": f"Task {number}: {title}",
            "basis": "TaskMaster has the task as done.",
        },
    }


def _id_of(task: Record) -> str:
    given = task.get("id")
    return f"{given:g}" if isinstance(given, float) else str(given)


def _is_finished(task: Record) -> bool:
    return key_of(str(task.get("status"))) in _FINISHED


def _lists(document: Any) -> dict[str, list[Any]]:
    """The tasks of each tag. An older file has no tags."""
    if not isinstance(document, dict):
        return {}
    tags = {"master": document} if "tasks" in document else document
    return {
        tag: held["tasks"]
        for tag, held in tags.items()
        if isinstance(held, dict) and isinstance(held.get("tasks"), list)
    }


def _chosen(document: Record, wanted: str | None) -> tuple[str, Record]:
    tasks: dict[tuple[str, str], Record] = {}
    lists = _lists(document)
    for tag, listed in (lists or {"master": [document]}).items():
        for task in (task for task in listed if isinstance(task, dict)):
            tasks[tag, _id_of(task)] = task
            for step in steps if isinstance(steps := task.get("subtasks"), list) else ():
                if isinstance(step, dict):
                    tasks[tag, f"{_id_of(task)}.{_id_of(step)}"] = step
    if wanted is None:
        tops = [key for key in tasks if "." not in key[1]] or list(tasks)
        if len(tops) == 1:
            return tops[0][1], tasks[tops[0]]
        done = first_few([key[1] for key in tops if _is_finished(tasks[key])], 10) or "none"
        raise ValueError(f"it has {len(tops)} tasks; name one with --task ID (done: {done})")
    tag, _, number = wanted.strip().rpartition(":")
    found = [key for key in tasks if key[1] == number and tag.lower() in ("", key[0].lower())]
    if not found:
        raise ValueError(f"`task`: it has no task {wanted!r}")
    if len(found) > 1:
        choices = first_few([":".join(key) for key in found], 10)
        raise ValueError(f"`task`: several tags have a task {number}; name one of {choices}")
    return number, tasks[found[0]]
