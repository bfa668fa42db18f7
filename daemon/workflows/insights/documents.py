"""Writes entities' insight documents, and renders their diagrams."""

import functools
import re
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.ignore_rules import set_rules
from loregraph.daemon.git.working_tree import stashed, tracked_in
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.insights.folder import ManagedFolder
from loregraph.daemon.workflows.insights.plantuml import find_plantuml, render
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.manifest import hash_of, manifest_of
from loregraph.events.support.paths import INSIGHTS_FOLDER, Project
from loregraph.events.support.wording import first_few
from loregraph.events.types import registers
from loregraph.projections.knowledge.fold import Knowledge
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.merged_entities import shared_but

_PRIVATE = "private.json"
_STEM_BYTES = 120
_MOST_DIAGRAMS = 20
_FENCE = re.compile(r"^```plantuml[ \t]*\n(.*?\n)```[ \t]*$", re.MULTILINE | re.DOTALL)
_writing = threading.Lock()


class Insight(msgspec.Struct, frozen=True):
    name: str
    text: str
    is_ours: bool
    """This clone's analysis wrote it. Anybody else's diagrams could make PlantUML do anything."""


@dataclass
class Documents:
    worktrees: Worktrees
    ledger: Ledger
    sharing: Sharing

    def write(self, project: Project) -> tuple[list[str], list[str]]:
        """Make the files match the knowledge. Returns the paths that were written, and notes."""
        paths, notes = [], []
        with _writing:
            stems = self._insights(project)
            if next(iter(stems.values())):
                set_rules(project, self.sharing.exporter.path)
            images, failures = _images(stems)
            for folder, insights in stems.items():
                try:
                    written, blocked = _write(folder, insights, images[folder])
                except OSError as error:
                    notes.append(f"Insights were not written: {error.filename}: {error.strerror}.")
                    continue
                paths += [_shown(project, folder.path / n) for n in written if n.endswith(".md")]
                if names := [_shown(project, folder.path / name) for name in blocked]:
                    notes.append(
                        f"Left {first_few(names)} alone: loregraph does not write over a file "
                        "that is tracked or is not its own, or through a link."
                    )
        return paths, notes + failures

    def rewrite(self) -> list[str]:
        """In each checkout that has had some. Returns notes."""
        return [
            note
            for project in self.worktrees.all()
            if manifest_of(project).exists() or manifest_of(project).with_name(_PRIVATE).exists()
            for note in self.write(project)[1]
        ]

    def images_of(self, project: Project, name: str) -> list[str | None]:
        """The rendered diagrams of one entity's document, if they are still as we wrote them."""
        for folder, insights in reversed(self._insights(project).items()):
            for stem, insight in insights.items():
                if registers.key_of(insight.name) == registers.key_of(name):
                    return [folder.read(_image_name(stem, n)) for n in _diagrams(insight)]
        return []

    def _insights(self, project: Project) -> dict[ManagedFolder, dict[str, Insight]]:
        """By their files' stems: those that this checkout may have, and then the private ones."""
        hidden = self.sharing.withdrawal.hidden_from(self.ledger.as_stored(project.checkout))
        with self.ledger.reading():
            shared, private = _insights_in(self.ledger.state.knowledge, hidden)
        tracked = functools.cache(lambda: tracked_in(project, INSIGHTS_FOLDER))
        in_stash = functools.cache(
            lambda: {path.removeprefix(f"{INSIGHTS_FOLDER}/") for path in stashed(project)}
        )
        store = project.store.path.resolve() / "insights"
        public = ManagedFolder(
            project.root / INSIGHTS_FOLDER, manifest_of(project), tracked, in_stash
        )
        own = ManagedFolder(store / "private", store / _PRIVATE)
        return {public: _by_stem(shared), own: _by_stem(private)}


def _shown(project: Project, file: Path) -> str:
    return str(file.relative_to(project.root) if file.is_relative_to(project.root) else file)


def _insights_in(knowledge: Knowledge, hidden: set[str]) -> tuple[list[Insight], list[Insight]]:
    mark = f'"{registers.INSIGHT}"'.encode()
    rows = [row for row in knowledge.edits.values() if mark in row.body and row.counts]
    slot = (registers.EXTRA, registers.INSIGHT)
    ours = {w.hash for row in rows if row.findings for w in row.edit.writes if w.slot == slot}

    def insight(entity: Entity) -> Insight | None:
        if not (isinstance(text := entity.extra(registers.INSIGHT), str) and text.strip()):
            return None
        return Insight(entity.name, text, entity.shown[slot].write.hash in ours)

    published = knowledge.merged(shared_but(hidden))
    whole = knowledge.merged()
    shared = {key: insight(published.entity(key)) for row in rows if (key := row.key)}
    private = {key: insight(whole.entity(key)) for row in rows if row.private and (key := row.key)}
    return (
        [found for found in shared.values() if found],
        [found for key, found in private.items() if found and found != shared[key]],
    )


def _by_stem(insights: list[Insight]) -> dict[str, Insight]:
    """Names that a file system would confuse are told apart by a hash."""
    stems = [
        re.sub(r"\W+", "-", each.name).encode()[:_STEM_BYTES].decode(errors="ignore").strip("-")
        for each in insights
    ]
    uses = Counter(map(registers.key_of, ["", *stems]))
    return {
        stem
        if uses[registers.key_of(stem)] == 1
        else f"{stem or 'insight'}.{hash_of(each.name.encode())[:8]}": each
        for stem, each in sorted(zip(stems, insights, strict=True), key=lambda pair: pair[1].name)
    }


def _diagrams(insight: Insight) -> dict[int, re.Match[str]]:
    return dict(zip(range(1, _MOST_DIAGRAMS + 1), _FENCE.finditer(insight.text), strict=False))


def _image_name(stem: str, number: int) -> str:
    return f"images/{stem}-{number}.svg"


def _images(
    stems: dict[ManagedFolder, dict[str, Insight]],
) -> tuple[dict[ManagedFolder, dict[str, bytes | None]], list[str]]:
    """Each folder's images, with None for one that is up to date, and notes."""
    images: dict[ManagedFolder, dict[str, bytes | None]] = {folder: {} for folder in stems}
    due, program = [], find_plantuml()
    for folder, insights in stems.items():
        for stem, insight in insights.items():
            for number, fence in _diagrams(insight).items() if insight.is_ours else ():
                name, source = _image_name(stem, number), fence[1]
                is_same = folder.manifest.drawn.get(name) == hash_of(source.encode())
                if is_same and folder.holds(name):
                    images[folder][name] = None
                elif program and folder.is_free(name):
                    due.append((folder, name, source))
    if not (program and due):
        return images, []
    sources, manifest = [source for _, _, source in due], due[0][0].manifest
    attempt = registers.hash_value([signature(program), sources])
    if attempt == manifest.failed:
        return images, []
    try:
        rendered = render(program, sources)
    except (LoregraphError, OSError) as error:
        manifest.failed = attempt
        why = error.message if isinstance(error, LoregraphError) else error.strerror
        return images, [f"No diagram was rendered by {program}: {why}."]
    for (folder, name, source), image in zip(due, rendered, strict=True):
        images[folder][name], folder.manifest.drawn[name] = image, hash_of(source.encode())
    return images, []


def _write(
    folder: ManagedFolder, insights: dict[str, Insight], images: dict[str, bytes | None]
) -> tuple[list[str], list[str]]:
    wanted = {name: image for name, image in images.items() if image is not None}
    for stem, insight in insights.items():
        text = insight.text
        for number, fence in reversed(_diagrams(insight).items()):
            wanted[f"puml/{stem}-{number}.puml"] = fence[1].encode()
            if (image := _image_name(stem, number)) in images:
                text = f"{text[: fence.end()]}\n\n![Diagram]({image}){text[fence.end() :]}"
        wanted[f"{stem}.md"] = text.encode()
    return folder.match(wanted, kept=images)
