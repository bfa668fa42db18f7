"""How each agent is started, and what its tools are called.

    agent = real_agent("codex", home)
    chat = agent.chat(repo, "Fix the build", agent.shell("make"), Turn("It builds."))
    assert "Error 1" in chat.sent(1)

An agent gets an empty environment, the given home, and a network that holds only its model.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from loregraph.events.support.paths import find_project
from support.real_agents import enclosure
from support.real_agents.model import ScriptedModel, Turn

_PORT = 8700
_URL = f"http://127.0.0.1:{_PORT}"
# What loregraph's own processes need, to be those under test and to stay offline.
_KEPT = ("PYTHONPATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "HF_HUB_OFFLINE")
_UNSHARE = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if os.getuid() else [])]


@dataclass
class Chat:
    requests: list[dict]
    """What the agent sent its model, one for each turn of the script."""
    output: str

    def sent(self, turn=-1):
        """Every text in that request, as the model would read it."""
        return "\n".join(_texts(self.requests[turn]))


def _texts(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def can_enclose():
    return shutil.which("unshare") and subprocess.run([*_UNSHARE, "true"]).returncode == 0


class RealAgent:
    program: str
    """A pattern under node_modules."""
    chats: str
    """A pattern under the home."""

    def __init__(self, program, home):
        self.program, self.home = program, Path(home)

    def chat(self, folder, prompt, *turns, options=(), env=None):
        """Start a session in `folder`. A turn may be a function of the request that it answers."""
        self.home.mkdir(parents=True, exist_ok=True)
        arguments, own = self.prepare(Path(folder), prompt)
        folders = [Path(sys.executable).parent, Path(shutil.which("node")).parent, os.defpath]
        env = {
            **{name: os.environ[name] for name in _KEPT if name in os.environ},
            "HOME": str(self.home),
            "PWD": os.fspath(folder),
            "PATH": os.pathsep.join(map(str, folders)),
            **own,
            **(env or {}),
        }
        ours, theirs = socket.socketpair()
        inside = [sys.executable, "-I", enclosure.__file__, str(theirs.fileno()), str(_PORT)]
        with ours, theirs:
            agent = subprocess.Popen(
                [*_UNSHARE, *inside, self.program, *arguments, *options],
                cwd=folder,
                env=env,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            theirs.close()
            _, listeners, *_ = socket.recv_fds(ours, 1, 1)
        assert listeners, agent.communicate()[0]
        with ScriptedModel(socket.socket(fileno=listeners[0]), turns) as model:
            threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
            try:
                output = agent.communicate(timeout=150)[0]
            finally:
                agent.kill()
                model.shutdown()
        assert agent.returncode == 0 and not model.turns, output
        return Chat(model.requests, output)

    def chat_files(self):
        return sorted(self.home.glob(self.chats))

    def expire_chats(self):
        for file in self.chat_files():
            file.unlink()

    def _write(self, path, content):
        """Unless the test has written its own."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            file.write_text(content if isinstance(content, str) else json.dumps(content))


class ClaudeCode(RealAgent):
    program = "@anthropic-ai/claude-code-*/claude"
    chats = ".claude/projects/*/*.jsonl"

    def prepare(self, folder, prompt):
        self._write(".claude/settings.json", {"enableAllProjectMcpServers": True})
        allowed = "--allowedTools=Bash,Read,Edit,Write,mcp__loregraph"
        return ["-p", prompt, allowed, "--permission-mode=default"], {
            "ANTHROPIC_BASE_URL": _URL,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command, saying=""):
        return Turn(saying, "Bash", {"command": command})

    def read(self, path, saying=""):
        return Turn(saying, "Read", {"file_path": str(path)})

    def edit(self, path, old, new, saying=""):
        return Turn(saying, "Edit", {"file_path": str(path), "old_string": old, "new_string": new})


class Codex(RealAgent):
    program = "@openai/codex-*/vendor/*/bin/codex"
    chats = ".codex/sessions/**/*.jsonl"

    def prepare(self, folder, prompt):
        self._write(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\n'
            'sandbox_mode = "danger-full-access"\n'
            f'[model_providers.scripted]\nname = "Scripted"\nbase_url = "{_URL}/v1"\n'
            'wire_api = "responses"\n[features]\nplugins = false\n[analytics]\nenabled = false\n',
        )
        root = find_project(folder).common_dir.parent
        trust = f'projects={{{json.dumps(str(root))}={{trust_level="trusted"}}}}'
        # A user would approve the project's hooks in /hooks, which needs a terminal.
        return ["exec", "-c", trust, "--dangerously-bypass-hook-trust", prompt], {}

    def shell(self, command, saying=""):
        return Turn(saying, "exec_command", {"cmd": command, "login": False})

    def read(self, path, saying=""):
        return self.shell(f"cat {path}", saying)

    def edit(self, path, old, new, saying=""):
        """`old` is whole lines."""
        lines = [f"-{line}" for line in old.splitlines()]
        lines += [f"+{line}" for line in new.splitlines()]
        patch = ["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch", ""]
        return Turn(saying, "apply_patch", "\n".join(patch))


class GeminiCli(RealAgent):
    program = "@google/gemini-cli/bundle/gemini.js"
    chats = ".gemini/tmp/*/chats/*.json*"

    def prepare(self, folder, prompt):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self._write(".gemini/settings.json", settings)
        return ["-p", prompt, "--yolo", "--model=gemini-2.5-pro"], {
            "GOOGLE_GEMINI_BASE_URL": _URL,
            "GEMINI_API_KEY": "made-up",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def shell(self, command, saying=""):
        return Turn(saying, "run_shell_command", {"command": command})

    def read(self, path, saying=""):
        return Turn(saying, "read_file", {"file_path": str(path)})

    def edit(self, path, old, new, saying=""):
        change = {"old_string": old, "new_string": new, "instruction": "Replace it."}
        return Turn(saying, "replace", {"file_path": str(path), **change})


class OpenCode(RealAgent):
    program = "opencode-*-*/bin/opencode"
    chats = ".local/share/opencode/opencode.db*"

    def prepare(self, folder, prompt):
        provider = {"anthropic": {"options": {"baseURL": f"{_URL}/v1", "apiKey": "made-up"}}}
        self._write(".config/opencode/opencode.json", {"provider": provider})
        return ["run", prompt, "--model=anthropic/claude-sonnet-4-5"], {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",
        }

    def shell(self, command, saying=""):
        return Turn(saying, "bash", {"command": command, "description": "Run it"})

    def read(self, path, saying=""):
        return Turn(saying, "read", {"filePath": str(path)})

    def edit(self, path, old, new, saying=""):
        return Turn(saying, "edit", {"filePath": str(path), "oldString": old, "newString": new})


class CopilotCli(RealAgent):
    program = "@github/copilot-*/copilot"
    chats = ".copilot/session-state/*/events.jsonl"

    def prepare(self, folder, prompt):
        return ["-p", prompt, "--model=claude-sonnet-4.5"], {
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": _URL,
            "COPILOT_PROVIDER_API_KEY": "made-up",
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
        }

    def shell(self, command, saying=""):
        return Turn(saying, "bash", {"command": command, "description": "Run it"})

    def read(self, path, saying=""):
        return Turn(saying, "view", {"path": str(path)})

    def edit(self, path, old, new, saying=""):
        return Turn(saying, "edit", {"path": str(path), "old_str": old, "new_str": new})


REAL_AGENTS = {
    "claude": ClaudeCode,
    "codex": Codex,
    "gemini": GeminiCli,
    "opencode": OpenCode,
    "copilot": CopilotCli,
}


def installed(name, home):
    """The agent of that name in the npm prefix $LOREGRAPH_TEST_AGENTS; None if it is not there."""
    kind, prefix = REAL_AGENTS[name], os.environ.get("LOREGRAPH_TEST_AGENTS")
    programs = sorted(Path(prefix, "node_modules").glob(kind.program)) if prefix else []
    return kind(programs[0], home) if programs else None
