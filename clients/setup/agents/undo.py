"""`init --undo`: takes out whatever runs loregraph, whoever added it, and nothing else."""

from collections.abc import Sequence

from loregraph.clients.setup.agents.command import PROGRAM
from loregraph.clients.setup.agents.config import Config, has_server, named
from loregraph.clients.setup.agents.ignore_rules import release_personal
from loregraph.clients.setup.agents.known import Agent
from loregraph.clients.setup.agents.receipts import Receipt, read_receipts, write_receipts
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import remove_with_empty_folders
from loregraph.events.support.paths import Project


def take_out(project: Project, agents: Sequence[Agent]) -> list[str]:
    """Returns what was done, in words. A config that cannot be edited costs only itself."""
    receipts, notes = read_receipts(project), []
    for file in (file for agent in agents for file in agent.files):
        try:
            config = Config(project.root, file)
            notes += _restore(project, config, receipts.get(config.target))
        except LoregraphError as error:
            part = "entry" if has_server(file) else "hooks"
            notes.append(f"{error.message} Delete any {PROGRAM} {part} in it yourself.")
        else:
            receipts.pop(config.target, None)
            write_receipts(project, receipts)
        if file.is_personal:
            release_personal(project, file.path)
    return notes or ["No agent's config had anything to undo."]


def _restore(project: Project, config: Config, receipt: Receipt | None) -> list[str]:
    ours = [part for part, found in config.found.items() if found.is_ours]
    notes = [f"Left the {PROGRAM} entry in {config.name}, as it runs a command of your own."]
    notes *= len(ours) < len(config.found)
    if not ours:
        return notes + _hooks_left(config, config.text)
    text = receipt.former(config.text) if receipt else None
    if text is None or config.found_in(text):
        text = config.without_ours()
    # Without a receipt, as in a teammate's clone, a file that holds nothing else was made for us.
    if config.is_empty(text) and (receipt is None or receipt.made_file):
        remove_with_empty_folders(config.path, project.root)
        return [f"Removed {config.name}, which held only {named(ours)}."]
    config.write(text)
    return [f"Removed {named(ours)} from {config.name}.", *notes, *_hooks_left(config, text)]


def _hooks_left(config: Config, text: str) -> list[str]:
    note = f"Left a hook in {config.name} that names {PROGRAM}, as it runs a command of your own."
    return [note] * (f"{PROGRAM} hook " in text)
