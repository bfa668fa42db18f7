"""`init --agent`: edits each config, or none if one that holds a server cannot be edited."""

import os
import shutil
from collections.abc import Sequence

from loregraph.clients.setup.agents import command
from loregraph.clients.setup.agents.config import Config, has_server, named, parts_of
from loregraph.clients.setup.agents.ignore_rules import ignore_personal
from loregraph.clients.setup.agents.known import AGENTS, Agent, AgentFile
from loregraph.clients.setup.agents.part import Wanted
from loregraph.clients.setup.agents.receipts import Receipt, Splice, read_receipts, write_receipts
from loregraph.events.requests.verb import ToolSet
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project


def set_up(project: Project, agents: Sequence[Agent], tools: ToolSet | None = None) -> list[str]:
    """Returns what was done, in words."""
    wanted = Wanted(project.root, command.own_command(), tools)
    for file in (file for agent in agents for file in agent.files if has_server(file)):
        _plan(file, wanted)
    notes, has_written = [], False
    for agent in agents:
        is_changed = False
        for file in agent.files:
            try:
                # Planned anew, as one agent's config may be a link to another's.
                config, text = _plan(file, wanted)
            except LoregraphError as error:
                # The server is of use without the hooks.
                notes.append(error.message)
                continue
            notes.append(_note(config, text, wanted))
            if text != config.text:
                _write(project, config, text)
                is_changed = has_written = True
        notes += [agent.next_step] * is_changed
    if has_written:
        notes.append(
            command.caveat(wanted.launcher[0])
            or "Commit what `git status` now shows, so that new worktrees and teammates have it."
        )
    return notes


def suggestions(project: Project) -> list[str]:
    """For each agent that is on this machine and not set up here, the command that does so."""
    return [
        f"{agent.title} is on this machine. To connect it: `loregraph init --agent {name}`"
        for name, agent in AGENTS.items()
        if any(
            os.path.isdir(os.path.expanduser(s)) if "/" in s else shutil.which(s)
            for s in agent.signs
        )
        and not _is_set_up(project, agent)
    ]


def _is_set_up(project: Project, agent: Agent) -> bool:
    try:
        configs = [Config(project.root, file) for file in agent.files]
    except LoregraphError:
        return False
    return all(len(config.found) == len(config.parts) for config in configs)


def _plan(file: AgentFile, wanted: Wanted) -> tuple[Config, str]:
    try:
        config = Config(wanted.root, file)
        return config, config.with_ours(wanted)
    except LoregraphError as error:
        left = "No config was changed" if has_server(file) else "No hook was added there"
        by_hand = " and ".join(part.by_hand(wanted) for part in parts_of(file))
        remedy = f"Mend that and run this again, or add {by_hand} yourself."
        raise LoregraphError(error.code, f"{error.message} {left}. {remedy}") from error


def _write(project: Project, config: Config, text: str) -> None:
    receipts = read_receipts(project)
    if not config.found:
        receipts[config.target] = Receipt(Splice.between(config.text, text), not config.exists)
    elif earlier := receipts.get(config.target):
        former = earlier.former(config.text)
        splice = None if former is None else Splice.between(former, text)
        receipts[config.target] = Receipt(splice, earlier.made_file)
    # The receipt goes first, so that no crash leaves an edit that cannot be undone exactly.
    write_receipts(project, receipts)
    if config.file.is_personal:
        ignore_personal(project, config.name)
    config.write(text)


def _note(config: Config, text: str, wanted: Wanted) -> str:
    if added := [part for part in config.parts if part not in config.found]:
        return f"Added {named(added)} to {config.name}."
    if text != config.text:
        return f"Brought {named(config.parts)} in {config.name} up to date."
    for part, (program, _) in config.found.items():
        if command.is_missing(program, wanted.root):
            return f"{config.name} starts {part.name} with {program}, which was not found."
    return f"{config.name} already has {named(config.parts)}."
