"""The command by which an agent starts loregraph."""

import os
import shutil
import sysconfig
from pathlib import Path

from loregraph.clients.client.launcher import module_command

PROGRAM = "loregraph"


def own_command() -> list[str]:
    """The bare name if PATH leads to this very install, as that works for teammates too."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    scripts = [Path(sysconfig.get_path("scripts", scheme), PROGRAM) for scheme in schemes]
    script = next((script for script in scripts if os.access(script, os.X_OK)), None)
    if script is None:
        return module_command(PROGRAM)
    found = shutil.which(PROGRAM)
    is_ours = found is not None and os.path.isabs(found) and script.samefile(found)
    return [PROGRAM if is_ours else str(script)]


def caveat(program: str) -> str | None:
    """Why `program` may not start everywhere."""
    if os.path.isabs(program):
        return (
            f"The command, {program}, is specific to this machine, as PATH does not lead to this "
            f"{PROGRAM}. Before you commit it, put {PROGRAM} on PATH and use the bare name."
        )
    environment = os.environ.get("VIRTUAL_ENV")
    if environment and Path(shutil.which(program) or "").is_relative_to(environment):
        return f"Start the agent with {environment} active, as {PROGRAM} is on PATH only then."
    return None


def is_missing(program: object, root: Path) -> bool:
    """Only looks: a cloned repository's config must never get its command run."""
    if not isinstance(program, str) or "$" in program:
        # A remote server, or a variable that only the agent can expand.
        return False
    return "\0" in program or not shutil.which(str(root / program) if "/" in program else program)


def is_loregraph(program: object) -> bool:
    return isinstance(program, str) and os.path.basename(program) == PROGRAM


def is_launcher(words: list[str]) -> bool:
    """Whether `own_command` could have given them, on any machine."""
    return is_loregraph(words[0]) if len(words) == 1 else words[1:] == module_command(PROGRAM)[1:]
