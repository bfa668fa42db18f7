"""The server's entry in a JSON config."""

import json

from loregraph.clients.setup.agents.json_edits import with_value, without
from loregraph.clients.setup.agents.known import SERVER_NAME, Entry

TABLE = "mcpServers"


def add(text: str, entry: Entry) -> str:
    return with_value(text, (TABLE, SERVER_NAME), entry)


def set_command(text: str, program: str) -> str:
    return with_value(text, (TABLE, SERVER_NAME, "command"), program)


def remove(text: str, *, with_table: bool) -> str:
    """`with_table` also removes the table of servers, if that is left empty."""
    return without(text, (TABLE, SERVER_NAME), keeping=0 if with_table else 1)


def by_hand(entry: Entry) -> str:
    return f'"{SERVER_NAME}": {json.dumps(entry, ensure_ascii=False)} under "{TABLE}"'
