"""Progress bars, drawn on standard error and only on a terminal."""

import sys
from typing import TYPE_CHECKING

from loregraph.clients.present.terminal import is_fancy
from loregraph.clients.present.wording import WORK
from loregraph.events.replies import Progress

if TYPE_CHECKING:
    import rich.progress


class Bars:
    def __init__(self, *, wanted: bool) -> None:
        self._wanted = wanted and is_fancy(sys.stderr)
        self._display: rich.progress.Progress | None = None
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def show(self, progress: dict[str, Progress]) -> None:
        if not self._wanted or not (progress or self._display):
            return
        display = self._display = self._display or _start_display()
        for name, made in progress.items():
            if name not in self._tasks:
                self._tasks[name] = display.add_task(WORK.get(name, name))
            display.update(self._tasks[name], completed=made.done, total=made.total, visible=True)
        for name in self._tasks.keys() - progress.keys():
            display.update(self._tasks[name], visible=False)

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._display, self._tasks = None, {}


def _start_display() -> "rich.progress.Progress":
    from rich import console, progress

    display = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        console=console.Console(stderr=True),
        transient=True,
    )
    display.start()
    return display
