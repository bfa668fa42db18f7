"""Checks what loregraph depends on. It works, and says why, when the daemon does not."""

import contextlib
import sqlite3
import stat
import subprocess
from collections.abc import Callable
from pathlib import Path

from loregraph.clients.present.wording import model_state
from loregraph.clients.setup.agents import command
from loregraph.clients.setup.agents.config import Config, has_server
from loregraph.clients.setup.agents.known import AGENTS
from loregraph.clients.setup.agents.part import Wanted
from loregraph.events.replies import Check, Diagnosis, Status, Verified
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project
from loregraph.events.support.spelling import numbers_in
from loregraph.events.support.sql import OLDEST_SQLITE

_OLDEST_GIT = (2, 31)


def diagnose(
    project: Project, get_status: Callable[[], Status], verify: Callable[[], Verified]
) -> Diagnosis:
    checks = [_git(), _sqlite()]
    try:
        verified = verify()
        checks.append(Check("log", verified.ok, verified.message))
        status = get_status()
    except LoregraphError as error:
        checks.append(Check("daemon", False, error.message))
    else:
        daemon = status.daemon
        checks += [
            Check("daemon", True, f"Version {daemon.version} answers, with pid {daemon.pid}."),
            _private("store", project.store.path),
            _private("socket", Path(daemon.endpoint.removeprefix("ipc://")).parent),
            _watches(status),
            _sources(status),
            Check("model", True, model_state(status.model)),
        ]
    checks.append(check_agents(project))
    if damage := next((c.message for c in checks if c.name == "log" and not c.ok), None):
        for index, check in enumerate(checks):
            if check.name != "log" and damage in check.message:
                checks[index] = Check(check.name, False, "The log is at fault.")
    return Diagnosis(all(check.ok for check in checks), checks)


def _git() -> Check:
    oldest = ".".join(map(str, _OLDEST_GIT))
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return Check("git", False, f"git does not run. Install {oldest} or newer, on PATH.")
    version = tuple(numbers_in(said.stdout)[:2])
    if version < _OLDEST_GIT:
        return Check("git", False, f"{said.stdout.strip()} is too old. Install {oldest} or newer.")
    return Check("git", True, f"{said.stdout.strip()}.")


def _sqlite() -> Check:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        found = f"This Python has SQLite {sqlite3.sqlite_version}."
        return Check("sqlite", False, f"{found} Use one with {oldest} or newer.")
    try:
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript("CREATE VIRTUAL TABLE t USING fts5(a); SELECT json_array()")
    except sqlite3.Error as error:
        return Check("sqlite", False, f"This Python's SQLite lacks a part ({error}). Use another.")
    return Check("sqlite", True, f"SQLite {sqlite3.sqlite_version}, with FTS5 and JSON.")


def _private(name: str, folder: Path) -> Check:
    if stat.S_IMODE(folder.stat().st_mode) & 0o077:
        return Check(name, False, f"Others can enter {folder}. Run `chmod 700` on it.")
    return Check(name, True, f"Only you can enter {folder}.")


def _watches(status: Status) -> Check:
    forced = [problem for problem in status.problems if problem.message.startswith("Polling")]
    if forced:
        return Check("watches", False, forced[0].message)
    if status.daemon.watching == "polling":
        return Check("watches", True, "Polling, as the personal settings say.")
    return Check("watches", True, "File events are on.")


def _sources(status: Status) -> Check:
    if not (problems := [problem for problem in status.problems if not problem.notice]):
        return Check("sources", True, "Everything was read, or left out on purpose.")
    more = f" `loregraph status` lists all {len(problems)}." if problems[1:] else ""
    return Check("sources", False, f"{problems[0].path}: {problems[0].message}{more}")


def check_agents(project: Project) -> Check:
    faults, facts = [], []
    wanted = Wanted(project.root, command.own_command())
    for name, agent in AGENTS.items():
        remedy, configs, stale = f"`loregraph init --agent {name}`", [], []
        for file in agent.files:
            try:
                configs.append(config := Config(project.root, file))
                stale += [config.name] * (config.with_ours(wanted) != config.text)
            except LoregraphError as error:
                if error.code == "unreadable" and has_server(file):
                    faults.append(f"{error.message} Mend it, or {agent.title} may start no server.")
                else:
                    facts.append(f"{error.message} It was not read.")
        for config in configs:
            for program, _ in config.found.values():
                if command.is_missing(program, project.root):
                    cure = f"Run {remedy}." if command.is_loregraph(program) else "Correct it."
                    faults.append(f"{config.name} names {program}, which was not found. {cure}")
                    break
        if any(config.found for config in configs):
            lack = f", but for {', '.join(stale)}: run {remedy}" if stale else ""
            facts.append(f"{agent.title} is set up{lack}.")
    message = " ".join(faults or facts) or "None is set up; `loregraph init --agent` does that."
    return Check("agents", not faults, message)
