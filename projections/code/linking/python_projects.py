"""What the packaging settings of a repository's Python projects add up to."""

import re
from dataclasses import dataclass, field

from loregraph.projections.code.linking.base_resolver import folder_of, join, nearest
from loregraph.projections.code.linking.index import Index


@dataclass
class PythonProject:
    """All of its folders are given from the repository's root."""

    name: str = ""
    roots: list[str] = field(default_factory=list)
    """The folders that it puts on `sys.path`."""
    packages: dict[str, str] = field(default_factory=dict)
    """By dotted name, the packages whose folder it names."""
    needs: list[str] = field(default_factory=list)
    """The projects that are installed with it, nearest first."""


@dataclass
class PythonProjects:
    by_folder: dict[str, PythonProject]
    roots: set[str]
    """Of any of them."""
    placed: dict[str, list[tuple[str, str, str]]]
    """By its first name, each package whose folder is named: its project, name and folder."""


def python_projects(index: Index) -> PythonProjects:
    projects: dict[str, PythonProject] = {}
    wanted: list[tuple[str, str]] = []
    manifests = {**index.manifests("pyproject.toml"), **index.manifests("setup.cfg")}
    for path, manifest in sorted(manifests.items()):
        folder = folder_of(path)
        for setting in manifest.bindings:
            project, key = projects.setdefault(folder, PythonProject()), setting.name
            if key == "name":
                project.name = _normalised(setting.chain) or project.name
            elif key == "needs":
                wanted.append((folder, _normalised(setting.chain)))
            elif key == "needs path":
                project.needs.append(join(folder, setting.chain))
            elif key == "root":
                project.roots.append(join(folder, setting.chain))
            else:
                project.packages[key.removeprefix("package ")] = join(folder, setting.chain)
    _add_needs(projects, wanted)
    found = PythonProjects(projects, set(), {})
    for folder, project in projects.items():
        found.roots.update((*project.roots, folder, join(folder, "src")))
        for name, place in project.packages.items():
            found.placed.setdefault(name.partition(".")[0], []).append((folder, name, place))
    return found


def _add_needs(projects: dict[str, PythonProject], wanted: list[tuple[str, str]]) -> None:
    named: dict[str, list[str]] = {}
    for folder, project in projects.items():
        named.setdefault(project.name, []).append(folder)
    for folder, name in wanted:
        needs, candidates = projects[folder].needs, named.get(name, [])
        if set(needs).isdisjoint(candidates):
            chosen = nearest(join(folder, "pyproject.toml"), candidates)
            needs += [] if chosen is None else [chosen]
    direct = {folder: list(project.needs) for folder, project in projects.items()}
    for project in projects.values():
        seen = set(project.needs)
        for needed in project.needs:  # It grows meanwhile.
            further = [each for each in direct.get(needed, ()) if each not in seen]
            seen.update(further)
            project.needs += further


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
