"""`init --agent`: adds the server to each config, or to none if one of them cannot be edited."""

from collections.abc import Sequence

import msgspec

from loregraph.clients.setup.agents import command
from loregraph.clients.setup.agents.config import Config, syntax_of
from loregraph.clients.setup.agents.known import AgentFile, Entry
from loregraph.clients.setup.agents.receipts import Receipt, Splice, read_receipts, write_receipts
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project


def add_server(project: Project, agents: Sequence[AgentFile]) -> list[str]:
    """Returns what was done, in words."""
    program, *arguments = command.own_command()
    entries: dict[AgentFile, Entry] = {}
    notes = []
    for agent in agents:
        entry: Entry = {"type": "stdio"} if agent.is_typed else {}
        entry |= {"command": program, "args": [*arguments, "hook" if agent.is_hooks else "mcp"]}
        try:
            _plan(project, agent, entry)
        except LoregraphError as error:
            # The server is of use without the hooks.
            if not agent.is_hooks:
                raise
            notes.append(error.message)
        else:
            entries[agent] = entry
    receipts, has_written = read_receipts(project), False
    for agent, entry in entries.items():
        # Planned anew, as one agent's config may be a link to another's.
        config, text = _plan(project, agent, entry)
        notes.append(_note(project, agent, config, is_changed=text != config.text))
        if text != config.text:
            receipts[agent.config] = _receipt(config, text, receipts.get(agent.config))
            # The receipt goes first, so that no crash leaves an entry that cannot be undone.
            write_receipts(project, receipts)
            config.write(text)
            has_written = True
    if has_written and (caveat := command.caveat(program)):
        notes.append(caveat)
    return notes


def _plan(project: Project, agent: AgentFile, entry: Entry) -> tuple[Config, str]:
    try:
        config = Config(project.root, agent)
        if config.entry is None:
            return config, config.with_entry(entry)
        named = config.entry.get("command")
        # An entry that is there keeps its settings; only the path of a lost install is mended.
        is_lost = command.is_loregraph(named) and command.is_missing(named, project.root)
        if is_lost and command.is_loregraph(entry["command"]):
            return config, config.with_command(entry["command"])
        return config, config.text
    except LoregraphError as error:
        left = "No hook was added" if agent.is_hooks else "No config was changed"
        raise LoregraphError(
            error.code,
            f"{error.message} {left}. Mend that and run this again, or add "
            f"{syntax_of(agent).by_hand(entry)} yourself.",
        ) from error


def _receipt(config: Config, text: str, earlier: Receipt | None) -> Receipt:
    if earlier and config.entry is not None:
        original = earlier.splice.revert(config.text) if earlier.splice else None
        splice = None if original is None else Splice.between(original, text)
        return msgspec.structs.replace(earlier, splice=splice)
    return Receipt(
        splice=Splice.between(config.text, text),
        made_entry=config.entry is None,
        made_table=not config.has_table,
        made_file=not config.exists,
        made_folder=not config.path.parent.exists(),
    )


def _note(project: Project, agent: AgentFile, config: Config, *, is_changed: bool) -> str:
    if config.entry is None:
        return f"Added {agent.part} to {agent.config}. {agent.next_step}"
    named = config.entry.get("command")
    if is_changed:
        return f"Replaced the command of {agent.part} in {agent.config}, as {named} was not found."
    if command.is_missing(named, project.root):
        return f"{agent.config} starts {agent.part} with {named}, which was not found. Correct it."
    return f"{agent.config} already has {agent.part}."
