"""Our rules in `info/exclude`, which keep the files that we derive out of `git status`."""

from loregraph.events.support.files import write_atomically
from loregraph.events.support.ignore_block import BEGIN, END, split_block
from loregraph.events.support.paths import CHECKPOINT, INSIGHTS_FOLDER, Project


def set_rules(project: Project, export_path: str, *, track: bool | None = None) -> None:
    """`track` turns the rules into exceptions; None leaves that as it is."""
    file = project.common_dir / "info" / "exclude"
    block, rest = split_block(file.read_bytes() if file.exists() else b"")
    former = (block or b"").decode(errors="replace").split("\n")
    sign = "!" if (any(rule[:1] == "!" for rule in former) if track is None else track) else ""
    # A rule for an earlier team's name stays, as its file may still be there.
    kept = (rule for rule in former if rule.startswith(("/", "!/")) and rule.endswith(".json"))
    paths = {*(rule.partition("/")[2] for rule in kept), export_path, CHECKPOINT}
    rules = "".join(f"{sign}/{path}\n" for path in sorted(paths))
    rules += f"/{INSIGHTS_FOLDER}/\n/.data/**/.*.tmp\n"
    if rules.encode() != block:
        file.parent.mkdir(exist_ok=True)
        separator = b"\n" if rest and not rest.endswith(b"\n") else b""
        write_atomically(file.resolve(), rest + separator + BEGIN + rules.encode() + END)
