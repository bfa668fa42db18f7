"""Whether what a commit chose still holds in HEAD's code."""

import functools
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from loregraph.daemon.analysers.commits.changed_files import changed_files
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.findings import Finding
from loregraph.events.types.observed import PathChange
from loregraph.projections.code.roles import is_distinctive
from loregraph.projections.text.words import STOP_WORDS, stems

_MOST_FILES = 4
_FEWEST_CHARS = 3
_AROUND_A_TERM = string.punctuation.replace("_", "") + "“”"


def _has_number(name: str) -> bool:
    return any(word[0].isdigit() for word in stems(name))


def superseded(findings: Iterable[Finding], depth: Callable[[Finding], int]) -> dict[str, str]:
    """Of those that differ only in a version or a limit, and share a file, the newest holds.

    `depth` counts a commit's ancestors, as a rebase gives many commits the same second.
    """

    def wording(finding: Finding) -> frozenset[str]:
        return frozenset(word for word in stems(finding.name) if not word[0].isdigit())

    def newest_of(group: list[Finding]) -> Finding:
        last_ms = max(finding.time_ms for finding in group)
        tied = [finding for finding in group if finding.time_ms == last_ms]
        return max(tied, key=lambda f: (depth(f), f.id)) if tied[1:] else tied[0]

    numbered = (finding for finding in findings if _has_number(finding.name))
    return {
        finding.id: f"“{newest.name}” supersedes it."
        for group in grouped_by(numbered, wording).values()
        for newest in [newest_of(group)]
        for finding in group
        if finding is not newest and set(finding.about) & set(newest.about)
    }


class HeadCode:
    """`blobs` has each path's. `read` gives the contents of blobs, and of `COMMIT:PATH`s."""

    def __init__(
        self, blobs: Mapping[str, str], read: Callable[[list[str]], Mapping[str, bytes]]
    ) -> None:
        self._blobs, self._contents = blobs, read

    def outlived(self, findings: Sequence[Finding], now: Mapping[str, str]) -> dict[str, str]:
        """Why each no longer holds. `now` has the latest name of each path that they are about."""
        gone, versions = {}, {}
        for finding in findings:
            if finding.about and not any(now[path] in self._blobs for path in finding.about):
                gone[finding.id] = "The files that it was about are gone."
                continue
            sha = finding.evidence[0].commit
            paths = [path for path in finding.about[:_MOST_FILES] if path.isprintable()]
            versions[finding.id] = (
                [f"{sha}^:{path}" for path in paths],
                [f"{sha}:{path}" for path in paths],
                [self._blobs[now[path]] for path in paths if now[path] in self._blobs],
            )
        texts = self._read(name for each in versions.values() for names in each for name in names)
        for finding in findings:
            if each := versions.get(finding.id):
                said = ("\n".join(texts.get(name, "") for name in names) for names in each)
                if why := next(self._objections(finding.name, *said), None):
                    gone[finding.id] = why
        return gone

    def _objections(self, name: str, before: str, after: str, today: str) -> Iterator[str]:
        """The commit's own files tell which words of its name it chose, and which it gave up."""
        for term in (word.strip(_AROUND_A_TERM) for word in name.split()[1:]):
            if len(word := term.lower()) < _FEWEST_CHARS or word in STOP_WORDS:
                continue
            is_code = is_distinctive(term) or "." in term
            if word in after and (is_code or word not in before):
                # Code may move elsewhere.
                if word not in today and word not in self._code:
                    yield f"`{term}` is no longer in the code."
            elif is_code and word in before and word in today:
                yield f"`{term}` is in use again."

    @functools.cached_property
    def _code(self) -> str:
        ours = changed_files(PathChange("M", path) for path in self._blobs)
        paths = [*(change.path for change in ours.source), *ours.manifests]
        return "\n".join(self._read(self._blobs[path] for path in paths).values())

    def _read(self, names: Iterable[str]) -> dict[str, str]:
        contents = self._contents(sorted(set(names)))
        return {name: raw.decode(errors="replace").lower() for name, raw in contents.items()}
