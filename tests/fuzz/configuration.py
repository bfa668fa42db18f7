"""Files that people write: each gives values or a message, and both can be sent."""

import contextlib
import json

import msgspec

from fuzz.storing import check_sendable
from loregraph.clients.setup.agents.config import Config
from loregraph.clients.setup.agents.known import agents_named
from loregraph.clients.setup.agents.part import Wanted
from loregraph.daemon.settings import Settings, Team
from loregraph.daemon.settings_reader import read_settings
from loregraph.daemon.sources.knowledge.checkpoint import read_checkpoint
from loregraph.daemon.workflows.definition import read_workflow
from loregraph.daemon.workflows.ontologies import load_ontologies
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import CHECKPOINT, ONTOLOGY_FOLDER, project_at
from support.repos import Repo


def _saved(folder, path, data):
    if not (folder / ".git").exists():
        Repo(folder).git("init", "-q")
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_bytes(data)
    return folder / path


def _settings(data, folder):
    file = _saved(folder, "settings.toml", data)
    for kind in (Settings, Team):
        check_sendable(read_settings(file, "settings.toml", kind)[1])


def _workflow(data, folder):
    file = _saved(folder, "a.yaml", data)
    try:
        workflow = read_workflow(project_at(folder), "a", file, "a.yaml")
    except LoregraphError as error:
        check_sendable(error.message)
    else:
        check_sendable(workflow.with_parameters({}).model_dump())


def _ontology(data, folder):
    _saved(folder, f"{ONTOLOGY_FOLDER}/a.json", data)
    ontologies = load_ontologies(project_at(folder))
    check_sendable(ontologies.problems)
    for each in ontologies.classes.values():
        faults = list(each.violations(dict.fromkeys(each.properties, "a.py")))
        msgspec.json.encode(
            [each.name, each.ontology, each.description, each.relationships, faults]
        )


def _checkpoint(data, folder):
    _saved(folder, CHECKPOINT, data)
    msgspec.json.encode(read_checkpoint(project_at(folder)))


def _agent_config(data, folder):
    for agent in agents_named(["codex", "gemini"]):
        for file in agent.files:
            _saved(folder, file.path, data)
            with contextlib.suppress(LoregraphError):
                for program in ("/gone/loregraph", "/opt/loregraph"):
                    config = Config(folder, file)
                    config.write(config.with_ours(Wanted(folder, [program])))
                config.write(Config(folder, file).without_ours())


_PERSONAL = """version = 1
watch = "poll"  # for a café
rescan_seconds = 30.5
agent_transcripts = ["claude"]
web_search_url = "https://example.com/"

[llm]
providers = ["custom"]
max_calls = 5

[llm.custom]
base_url = "https://example.com/v1"
model = "m"
"""
_TEAM = 'team = "shop"\ndefault_branch = "main"\nexclude = ["café/**/*.md", "!a[0-9]?"]\n'
_WORKFLOW = """version: 1
description: !!str For a café
scope: complete
steps:
  - agent: git_history
    retries: 2
    parameters: {}
  - name: check
    agent: quality_assurance
    needs: [git_history]
    optional: true
  - agent: persistence
    needs: check
"""
_FILE = {"type": "string", "required": True, "pattern": "\\.py$", "enum": ["a.py"]}
_CLASSES = {
    "Service": {"description": "A café", "extends": "Insight", "properties": {"file": _FILE}},
    "Till": {"extends": "Service", "relationships": {"uses": ["Service"]}},
}
_RUN = {"lastSuccessfulRun": "2026-03-22T10:00:00Z", "lastCommit": "1a" * 20, "lastSession": "a.md"}
_HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo café"}]}]}

TARGETS = {
    "settings": (_settings, [_PERSONAL, _TEAM]),
    "workflow": (_workflow, [_WORKFLOW]),
    "ontology": (_ontology, [json.dumps({"meta": {"name": "a"}, "classes": _CLASSES}, indent=2)]),
    "checkpoint": (_checkpoint, [json.dumps({**_RUN, "loregraph": {"version": 1}}, indent=2)]),
    "agent-config": (
        _agent_config,
        [
            json.dumps({"mcpServers": {"a": {"command": "a"}}, "hooks": _HOOKS}, indent=2),
            '{"mcpServers": {"loregraph": {"command": "a"}, /* b */}} // c',
            '# café\nmodel = "m"\n\n[mcp_servers.a]\ncommand = "a"\n',
            'mcp_servers = { a = { command = "a" } }\n',
        ],
    ),
}
