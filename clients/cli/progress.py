"""Progress bars, drawn on standard error and only on a terminal."""

import sys
from typing import Any

from loregraph.clients.present.terminal import is_fancy
from loregraph.clients.present.wording import WORK
from loregraph.events.replies import Progress

_WITH_TOTAL = "{desc:<28} {bar:30} {n:,}/{total:,}"
_WITHOUT_TOTAL = "{desc:<28} {n:,}"


class Bars:
    def __init__(self, *, wanted: bool) -> None:
        self._wanted = wanted and is_fancy(sys.stderr)
        self._bars: dict[str, Any] = {}

    def show(self, progress: dict[str, Progress]) -> None:
        if not self._wanted:
            return
        if list(progress) != list(self._bars):
            # Or one that ends would leave a gap.
            self.close()
            self._bars = {name: _bar(WORK.get(name, name)) for name in progress}
        for name, made in progress.items():
            bar = self._bars[name]
            bar.n, bar.total = made.done, made.total and max(made.total, made.done)
            bar.bar_format = _WITH_TOTAL if made.total else _WITHOUT_TOTAL
            bar.refresh()

    def close(self) -> None:
        while self._bars:
            self._bars.popitem()[1].close()


def _bar(title: str) -> Any:
    import shutil

    from tqdm import tqdm

    # Left to itself, tqdm draws nothing on a terminal that tells no size.
    columns, rows = shutil.get_terminal_size()
    return tqdm(desc=title, bar_format="{desc}", leave=False, ncols=columns - 1, nrows=rows)
