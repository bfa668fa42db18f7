"""Runs PlantUML, if it is installed."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from loregraph.events.support.errors import LoregraphError

_TIMEOUT_S = 60.0
# A run this short never earns back Java's optimising compiler.
_JAVA_OPTIONS = "-Djava.awt.headless=true -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Debian's release knows its built-in layout by an older name, which later ones refuse.
_OLD_LAYOUT = '\n!if %strpos(%version(), "1.2020.") == 0\n!pragma graphviz_dot jdot\n!endif\n'


def find_plantuml() -> str | None:
    """A relative entry in PATH could name a program that came with the clone."""
    folders = filter(os.path.isabs, os.get_exec_path())
    return shutil.which("plantuml", path=os.pathsep.join(folders))


def render(program: str, sources: Sequence[str], timeout_s: float = _TIMEOUT_S) -> list[bytes]:
    """An SVG for each, from one run."""
    options = f"{_JAVA_OPTIONS} {os.environ.get('JAVA_TOOL_OPTIONS', '')}"
    layout = "\n" if shutil.which("dot") else _OLD_LAYOUT
    with tempfile.TemporaryDirectory(prefix="loregraph-") as folder:
        files = [Path(folder, f"{number}.puml") for number in range(len(sources))]
        for file, source in zip(files, sources, strict=True):
            file.write_bytes(source.replace("\n", layout, 1).encode())
        with subprocess.Popen(
            [program, "-tsvg", "-charset", "UTF-8", "-nometadata", *(f.name for f in files)],
            cwd=folder,
            env=os.environ | {"PLANTUML_SECURITY_PROFILE": "SANDBOX", "JAVA_TOOL_OPTIONS": options},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                said = process.communicate(timeout=timeout_s)[1].decode(errors="replace")
            except subprocess.TimeoutExpired:
                # `plantuml` is a script, and Java its child.
                os.killpg(process.pid, signal.SIGKILL)
                raise LoregraphError("timeout", f"it took over {timeout_s:g} s") from None
        images = [file.with_suffix(".svg") for file in files]
        if process.returncode or not all(image.is_file() for image in images):
            last = said.strip().rpartition("\n")[2][:200]
            raise LoregraphError("failed", f"it ended with status {process.returncode}: {last}")
        return [image.read_bytes() for image in images]
