"""Our rules in `info/exclude`, which keep the files that we derive out of `git status`."""

import re

from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import CHECKPOINT, INSIGHTS_FOLDER, Project

_BEGIN, _END = b"# begin loregraph\n", b"# end loregraph\n"
_BLOCK = re.compile(re.escape(_BEGIN) + b".*?" + re.escape(_END), re.DOTALL)


def set_rules(project: Project, export_path: str, *, track: bool | None = None) -> None:
    """`track` turns the rules into exceptions; None leaves that as it is."""
    file = project.common_dir / "info" / "exclude"
    text = file.read_bytes() if file.exists() else b""
    block = found[0] if (found := _BLOCK.search(text)) else b""
    sign = "!" if (b"\n!" in block if track is None else track) else ""
    # A rule for an earlier team's name stays, as its file may still be there.
    paths = {
        *re.findall(r"^!?/(.*\.json)$", block.decode(errors="replace"), re.M),
        export_path,
        CHECKPOINT,
    }
    rules = "".join(f"{sign}/{path}\n" for path in sorted(paths))
    rules += f"/{INSIGHTS_FOLDER}/\n/.data/**/.*.tmp\n"
    wanted = _BEGIN + rules.encode() + _END
    if wanted != block:
        rest = text.replace(block, b"") if block else text
        file.parent.mkdir(exist_ok=True)
        separator = b"\n" if rest and not rest.endswith(b"\n") else b""
        write_atomically(file.resolve(), rest + separator + wanted)
