"""`doctor`'s look at the agents' configs."""

import os

from loregraph.clients.setup.agents import command
from loregraph.clients.setup.agents.config import Config
from loregraph.clients.setup.agents.known import AGENTS, agents_named
from loregraph.events.replies import Check
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project


def check_agents(project: Project) -> Check:
    faults, facts = [], []
    files = [(name, agent) for name in AGENTS for agent in agents_named([name])]
    for name, agent in files:
        if not os.path.lexists(project.root / agent.config):
            continue
        remedy = f"`loregraph init --agent {name}`"
        try:
            entry = Config(project.root, agent).entry
        except LoregraphError as error:
            if error.code == "unsafe_path" or agent.is_hooks:
                facts.append(f"{error.message} It was not read.")
            else:
                faults.append(f"{error.message} Mend it, or {agent.title} may start no server.")
            continue
        if entry is None:
            facts.append(f"{agent.config} lacks {agent.part}; run {remedy}.")
        elif command.is_missing(program := entry.get("command"), project.root):
            cure = f"Run {remedy}." if command.is_loregraph(program) else "Correct it."
            faults.append(f"{agent.config} names {program}, which was not found. {cure}")
        else:
            facts.append(f"{agent.config} has {agent.part}.")
    message = " ".join(faults or facts) or "None is set up; `loregraph init --agent` does that."
    return Check("agents", not faults, message)
