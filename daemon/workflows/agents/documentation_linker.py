"""Finds the passages of the project's documentation that explain a finding."""

import re
import statistics
from collections.abc import Iterator
from typing import NamedTuple

import pydantic

from loregraph.daemon.workflows.cards import EVENT_TYPES, leading
from loregraph.daemon.workflows.task import AgentParameters, Task, World
from loregraph.events.replies import Evidence
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Amendment, Finding, Output
from loregraph.projections.code.content import Section
from loregraph.projections.text.claims import claim_of, stems
from loregraph.projections.text.words import exact_name, parse_query

_MOST_MATCHES = 60
_MOST_SYMBOLS = 3
_FEWEST_SUBJECT_WORDS = 3
# Of a paragraph's words. With less, it is about something else and only mentions this.
_LEAST_SHARE = 0.25
_FEWEST_EXPLAINING_WORDS = 8
_READMES = ("README.md", "readme.md", "README.rst", "README")
_NAME = re.compile(r"[A-Za-z_]\w{3,}")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]|[A-Z]{2}[a-z]{2}")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+\.)\s")
_PROSE = re.compile(
    r"\.(?:mdx?|markdown|rst|adoc)$|(?:^|/)(?:readme|change|news|docs?/.*\.txt$)", re.I
)
# Chats and the documents that an analysis wrote would only quote the finding back.
_NOT_DOCUMENTATION = re.compile(r"(?:^|/)(?:\.[^/]+|insights)/")
_CHANGELOG = re.compile(r"(?:^|/)(?:change|news|history|release)", re.I)
_RECORD = re.compile(rf"{_CHANGELOG.pattern}|(?:^|/)(?:adrs?|decisions|rfcs?)/", re.I)


class Parameters(AgentParameters):
    max_docs: int = pydantic.Field(2, ge=1, le=10)
    """How many passages one finding cites."""


class Passage(NamedTuple):
    path: str
    section: Section
    text: str


class Explanation(NamedTuple):
    confidence: float
    path: str
    lines: tuple[int, int]
    title: str


def run(task: Task[Parameters]) -> Output:
    docs, findings = _Docs(task.world), leading(task.findings)
    amendments, confidences = [], []
    for finding in findings:
        task.world.check_cancelled()
        best: dict[str, Explanation] = {}
        found = [
            *_of_folder(docs, finding),
            *_of_symbols(docs, finding),
            *_of_subject(docs, finding),
        ]
        for one in sorted(found, key=lambda one: (-one.confidence, one.path, one.lines)):
            best.setdefault(one.path, one)
        if kept := list(best.values())[: task.parameters.max_docs]:
            confidences += [one.confidence for one in kept]
            listed = [{"path": e.path, "lines": list(e.lines), "title": e.title} for e in kept]
            evidence = tuple(Evidence(path=one.path, lines=one.lines) for one in kept)
            amendments.append(Amendment(id=finding.id, evidence=evidence, fields={"docs": listed}))
    return Output(
        confidence=statistics.fmean(confidences or [task.confidence]),
        summary=f"Linked {counted(len(confidences), 'passage')} to {len(amendments)} of "
        f"{len(findings)} findings.",
        amendments=tuple(amendments),
        counts={"documented": len(amendments), "links": len(confidences)},
    )


class _Docs:
    """The committed documentation."""

    def __init__(self, world: World) -> None:
        self.code, self._indexer = world.base.code, world.indexer
        self._texts: dict[str, str] = {}

    def matching(self, expression: str) -> Iterator[Passage]:
        for match in self._indexer.read(lambda i: i.match(expression, ["doc"], _MOST_MATCHES)):
            for path, number in self.code.sections.get(match.key, ()):
                is_prose = _PROSE.search(path) and not _NOT_DOCUMENTATION.search(path)
                if is_prose and self.code.role(path) == "docs":
                    section = self.code.files[path].sections[number]
                    yield Passage(path, section, self._text(match.key))

    def _text(self, key: str) -> str:
        if key not in self._texts:
            self._texts[key] = self._indexer.read(lambda index: index.passage(key))
        return self._texts[key]


def _of_folder(docs: _Docs, finding: Finding) -> Iterator[Explanation]:
    for folder in finding.about[:1] if finding.type == "Component" else ():
        for path in (f"{folder}/{name}" for name in _READMES):
            if (content := docs.code.files.get(path)) and content.sections:
                first = content.sections[0]
                yield Explanation(0.95, path, (first.first_line, first.last_line), first.title)


def _of_symbols(docs: _Docs, finding: Finding) -> Iterator[Explanation]:
    """A heading that names it, or prose that keeps returning to it. A mention explains nothing."""
    defined = {re.split("[:.]", place)[-1] for place in finding.about if ":" in place}
    names = [
        name
        for name in dict.fromkeys(_NAME.findall(finding.name))
        if name in defined or (_COMPOUND.search(name) and name.lower() in docs.code.names)
    ]
    for name in names[:_MOST_SYMBOLS]:
        # A plain word stands for the symbol only where it is marked as code.
        before = r"\b" if _COMPOUND.search(name) else r"(?:`|\w\.)"
        mention = re.compile(rf"{before}{name}\b(?!\.\w)")
        declaration = re.compile(rf"^\.\. [\w:]+:: (?:[\w.]+\.)?{name}(?:\(|$)", re.M)
        for path, section, text in docs.matching(exact_name(name)):
            if _CHANGELOG.search(path) or len(text.split()) < _FEWEST_EXPLAINING_WORDS:
                continue
            prose = (line for line in text.split("\n") if not line.startswith(("    ", "\t")))
            count = sum(bool(mention.search(line)) for line in prose)
            is_titled = bool(mention.search(section.title)) or (count and section.title == name)
            is_titled = is_titled or declaration.search(text)
            if is_titled or (count >= 2 and finding.type not in EVENT_TYPES):
                confidence = 0.9 if is_titled else min(0.5 + 0.05 * count, 0.8)
                lines = (section.first_line, section.last_line)
                yield Explanation(confidence, path, lines, section.title)


def _of_subject(docs: _Docs, finding: Finding) -> Iterator[Explanation]:
    """A heading, paragraph or changelog entry that says all that the finding's name says."""
    claim = claim_of(finding.name)
    if finding.type not in EVENT_TYPES or len(claim.subject) < _FEWEST_SUBJECT_WORDS:
        return
    terms = [t for t in parse_query(finding.name) if claim.subject.intersection(stems(t.text))]
    if not terms:
        return
    longest = max(claim.words, key=len)
    for path, section, text in docs.matching(" AND ".join(term.expression for term in terms)):
        if claim.subject <= claim_of(section.title).subject:
            yield Explanation(0.95, path, (section.first_line, section.last_line), section.title)
        for first, last, paragraph in _paragraphs(text, section.first_line):
            # Most paragraphs fail this, which is far quicker than stemming them.
            if longest not in paragraph.lower():
                continue
            words = set(stems(paragraph))
            share = len(claim.subject) / len(words) if claim.subject <= words else 0
            is_telling = _RECORD.search(path) or len(claim.subject) > _FEWEST_SUBJECT_WORDS
            if (
                share >= _LEAST_SHARE
                and is_telling
                and claim.stances == claim_of(paragraph).stances
            ):
                yield Explanation(0.7 + 0.25 * share, path, (first, last), section.title)


def _paragraphs(text: str, first_line: int) -> Iterator[tuple[int, int, str]]:
    held: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], first_line):
        if held and (not line.strip() or _ITEM.match(line)):
            yield number - len(held), number - 1, " ".join(held)
            held = []
        if line.strip():
            held.append(line)
