"""`init --undo`: takes out what the receipts say was added, and nothing else."""

import contextlib
from collections.abc import Sequence

from loregraph.clients.setup.agents.config import Config
from loregraph.clients.setup.agents.known import SERVER_NAME, AgentFile
from loregraph.clients.setup.agents.receipts import Receipt, read_receipts, write_receipts
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project


def remove_server(project: Project, agents: Sequence[AgentFile]) -> list[str]:
    """Returns what was done, in words."""
    receipts, notes = read_receipts(project), []
    plans = [
        _plan(project, agent, receipts[agent.config])
        for agent in agents
        if agent.config in receipts
    ]
    for config, text in plans:
        receipt = receipts.pop(config.name)
        if text != config.text:
            notes.append(_restore(config, text, receipt))
        write_receipts(project, receipts)
    for agent in agents:
        with contextlib.suppress(LoregraphError):
            if Config(project.root, agent).entry is not None:
                notes.append(
                    f"Left the {SERVER_NAME} entry in {agent.config}, as `init` did not add it "
                    "in this checkout."
                )
    return notes or ["No agent's config had anything to undo."]


def _plan(project: Project, agent: AgentFile, receipt: Receipt) -> tuple[Config, str]:
    try:
        config = Config(project.root, agent)
        if receipt.splice and (former := receipt.splice.revert(config.text)) is not None:
            return config, former
        if config.entry is None or not receipt.made_entry:
            return config, config.text
        return config, config.without_entry(with_table=receipt.made_table)
    except LoregraphError as error:
        raise LoregraphError(
            error.code,
            f"{error.message} Nothing was undone. Mend that, or delete its {SERVER_NAME} entry "
            "yourself, and run this again.",
        ) from error


def _restore(config: Config, text: str, receipt: Receipt) -> str:
    if receipt.made_file and text.strip() in ("", "{}"):
        config.path.unlink()
        if receipt.made_folder:
            # It stays if anything else was put in it.
            with contextlib.suppress(OSError):
                config.path.parent.rmdir()
        return f"Removed {config.name}, which held only {config.agent.part}."
    config.write(text)
    if receipt.made_entry:
        return f"Removed {config.agent.part} from {config.name}."
    return f"Put the former command of {config.agent.part} back in {config.name}."
