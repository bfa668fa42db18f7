"""What an installation of this checkout takes on disk."""

import collections
import sys
import tempfile
from pathlib import Path

from harness import heading, row, run, verdict

_MOST_MB = 250
_LARGEST = 8


def measure_installed(peers: Path | None) -> None:
    """The sizes of the files that pip adds to an empty environment, with their bytecode."""
    heading("Installed")
    with tempfile.TemporaryDirectory(prefix="loregraph-benchmark-") as folder:
        environment = Path(folder)
        run(sys.executable, "-m", "venv", environment)
        empty = _sizes(environment)
        run(environment / "bin/pip", "install", "-q", Path(__file__).parents[2])
        sizes = {file: size for file, size in _sizes(environment).items() if file not in empty}
    theirs = _sizes(peers / "code-review-graph") if peers else {}
    for name, counts in (("by pip", lambda _: True), ("without bytecode, as by uv", _is_shipped)):
        mb, peer_mb = (sum(s for f, s in of.items() if counts(f)) / 1e6 for of in (sizes, theirs))
        compared = f"code-review-graph: {peer_mb:.0f} MB" if theirs else ""
        target = f"{_MOST_MB} MB: {verdict(mb <= _MOST_MB)}"
        row(f"Installed size, {name}", f"{mb:.0f} MB", compared, target=target)
    packages: collections.Counter[str] = collections.Counter()
    for file, size in sizes.items():
        if "site-packages" in file.parts:
            name = file.parts[file.parts.index("site-packages") + 1].partition(".")[0]
            packages["tree_sitter" if name.startswith("tree_sitter") else name] += size
    largest = packages.most_common(_LARGEST)
    row("The largest", ", ".join(f"{name} {size / 1e6:.0f}" for name, size in largest))


def _is_shipped(file: Path) -> bool:
    return file.suffix != ".pyc"


def _sizes(folder: Path) -> dict[Path, int]:
    return {file: file.lstat().st_size for file in folder.rglob("*") if not file.is_dir()}
