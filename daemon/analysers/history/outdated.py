"""Whether what a commit chose still holds in HEAD's code."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from loregraph.daemon.analysers.history.changed_files import changed_files
from loregraph.daemon.analysers.history.commit_messages import move_of
from loregraph.events.types.findings import Finding
from loregraph.events.types.observed import PathChange

_MOST_FILES = 4
_SIDES = (
    r"(?P<new>.+) (?:instead of|rather than|in place of) (?P<old>.+)",
    r"(?P<old>.+) in favou?r of (?P<new>.+)",
    r"replac\w+ (?P<old>.+?) (?:with|by) (?P<new>.+)",
    r"(?:switch|migrat|port|mov)\w* (?P<old>.*?)\bto (?P<new>.+)",
    r"(?:use[ds]?|using|adopt\w*|prefer) (?P<new>.+)(?P<old>)",
)
_TERM = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w+)+|[A-Za-z_]\w{2,}")
_CODE_LIKE = re.compile(r"[_.]|[a-z][A-Z]")
_CIRCUMSTANCE = re.compile(r" (?:for|to|in|on|as|when|if) .*| \(.*")
_VERSION = re.compile(r"([a-z]+)[ .v-]*(?:js )?[<=]* ?(\d+(?:\.\d+)*)")


def superseded(findings: Iterable[Finding]) -> dict[str, str]:
    """Of the versions of one thing that were dropped, only the highest is still news."""
    drops: dict[str, list[tuple[list[int], int, str, str]]] = {}
    for finding in findings:
        name = finding.name.lower()
        if move_of(name) == "support" and (found := _VERSION.search(name)):
            numbers = re.findall(r"\d+(?:\.\d+)*", name)
            highest = max([int(part) for part in number.split(".")] for number in numbers)
            thing = "python" if found[1] == "py" else found[1]
            drops.setdefault(thing, []).append((highest, finding.time_ms, finding.id, finding.name))
    return {
        finding: f"“{max(each)[3]}” supersedes it."
        for each in drops.values()
        for _, _, finding, _ in sorted(each)[:-1]
    }


class HeadCode:
    """`blobs` has each path's. `read` gives the contents of blobs, and of `COMMIT:PATH`s."""

    def __init__(
        self, blobs: Mapping[str, str], read: Callable[[list[str]], Mapping[str, bytes]]
    ) -> None:
        self._blobs, self._contents = blobs, read

    def outlived(self, findings: Sequence[Finding], now: Mapping[str, str]) -> dict[str, str]:
        """Why each no longer holds. `now` has the latest name of each path that they are about."""
        gone = {
            finding.id: "The files that it was about are gone."
            for finding in findings
            if finding.about and not any(now[path] in self._blobs for path in finding.about)
        }
        named = [f for f in findings if f.id not in gone and any(_terms(f.name))]
        then = {
            f.id: [f"{f.evidence[0].commit}:{p}" for p in f.about[:_MOST_FILES] if p.isprintable()]
            for f in named
        }
        since = {
            f.id: [self._blobs[now[p]] for p in f.about[:_MOST_FILES] if now[p] in self._blobs]
            for f in named
        }
        texts = self._read(name for each in (*then.values(), *since.values()) for name in each)
        for finding in named:
            was, has = (
                "\n".join(texts.get(name, "") for name in names[finding.id])
                for names in (then, since)
            )
            if why := next(self._objections(finding, was, has), None):
                gone[finding.id] = why
        return gone

    def _objections(self, finding: Finding, was: str, has: str) -> Iterator[str]:
        chosen, rejected = _terms(finding.name)
        is_bare = finding.type == "Decision" and len(finding.observations) == 1 and bool(chosen)
        if is_bare and not any(t.lower() in has or t.lower() in self._code for t in chosen):
            yield "Its message has no body, and the code has no trace of what it chose."
        for term in chosen:
            # A word that the commit's own files lacked was only prose. Code may move elsewhere.
            if _holds(was, term) and not _holds(has, term) and not _holds(self._code, term):
                yield f"`{term}` is no longer in the code."
        for term in rejected:
            if was and not _holds(was, term) and _holds(has, term):
                yield f"`{term}` is in use again."

    @functools.cached_property
    def _code(self) -> str:
        ours = changed_files(PathChange("M", path) for path in self._blobs)
        paths = [*(change.path for change in ours.source), *ours.manifests]
        return "\n".join(self._read(self._blobs[path] for path in paths).values())

    def _read(self, names: Iterable[str]) -> dict[str, str]:
        contents = self._contents(sorted(set(names)))
        return {name: raw.decode(errors="replace").lower() for name, raw in contents.items()}


def _terms(name: str) -> tuple[list[str], list[str]]:
    """The words for what it chose, and the identifiers that it gave up."""
    sides = next(filter(None, (re.fullmatch(pattern, name, re.I) for pattern in _SIDES)), None)
    if sides is None:
        is_removal = move_of(name) in ("retire", "support", "revert")
        return [] if is_removal else list(filter(_CODE_LIKE.search, _TERM.findall(name))), []
    new, old = (_TERM.findall(_CIRCUMSTANCE.sub("", sides[side])) for side in ("new", "old"))
    is_swap = move_of(name) == "swap"
    return new, [term for term in old if is_swap and _CODE_LIKE.search(term)]


def _holds(text: str, term: str) -> bool:
    word = re.escape(term.lower())
    # With the word first, the search can skip ahead to it.
    return bool(re.search(rf"{word}(?<![a-z0-9]{word})(?![a-z0-9])", text))
