"""Finds the passages of the project's documentation that explain a finding."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from loregraph.daemon.analysers.findings.comparable import EVENT_TYPES
from loregraph.events.types.findings import Finding
from loregraph.projections.code.content import FileSection
from loregraph.projections.code.roles import is_distinctive
from loregraph.projections.code.view import CodeView
from loregraph.projections.search.terms import exact_name, parse_query
from loregraph.projections.text.claims import claim_of
from loregraph.projections.text.words import stems

_MOST_SYMBOLS = 3
_FEWEST_SUBJECT_WORDS = 3
# Of a paragraph's words. With less, it is about something else and only mentions this.
_LEAST_SHARE = 0.25
_FEWEST_EXPLAINING_WORDS = 8
_NAME = re.compile(r"[A-Za-z_]\w{3,}")
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_CHANGELOGS = ("change", "news", "history", "release")
_RECORDS = (*_CHANGELOGS, "adr", "decisions", "rfc")


class DocSection(NamedTuple):
    path: str
    section: FileSection
    text: str


class DocLink(NamedTuple):
    confidence: float
    path: str
    lines: tuple[int, int]
    title: str


def searches_for(code: CodeView, finding: Finding) -> list[str]:
    """What `doc_links` needs the index to have been asked."""
    return [*map(exact_name, _symbols(code, finding)), *_subject_search(finding)]


def prose_sections(code: CodeView, key: str) -> Iterator[tuple[str, FileSection]]:
    """Where the documentation has what the index found."""
    for path, number in code.sections.get(key, ()):
        # Chats and the documents that an analysis wrote would only quote the finding back.
        is_ours = any(part[0] == "." or part == "insights" for part in path.split("/")[:-1])
        is_prose = path.lower().endswith(_PROSE) or _is_named(path, ("readme", *_CHANGELOGS))
        if is_prose and not is_ours and code.role(path) == "docs":
            yield path, code.files[path].sections[number]


def doc_links(
    code: CodeView, finding: Finding, matches: Mapping[str, Sequence[DocSection]]
) -> list[DocLink]:
    """The best of each file, and the surest first. `matches` are by search."""
    found: list[DocLink] = []
    for name in _symbols(code, finding):
        found += _of_symbol(name, matches[exact_name(name)])
    for search in _subject_search(finding):
        found += _of_subject(finding, matches[search])
    best: dict[str, DocLink] = {}
    for one in sorted(found, key=lambda one: (-one.confidence, one.path, one.lines)):
        best.setdefault(one.path, one)
    return list(best.values())


def _whole(confidence: float, path: str, section: FileSection) -> DocLink:
    return DocLink(confidence, path, (section.first_line, section.last_line), section.title)


def _is_named(path: str, beginnings: tuple[str, ...]) -> bool:
    return any(part.startswith(beginnings) for part in path.lower().split("/"))


def _symbols(code: CodeView, finding: Finding) -> list[str]:
    names = dict.fromkeys(_NAME.findall(finding.name))
    return [name for name in names if is_distinctive(name) and name.lower() in code.names][
        :_MOST_SYMBOLS
    ]


def _of_symbol(name: str, matches: Sequence[DocSection]) -> Iterator[DocLink]:
    """A heading or a directive of reStructuredText that names it. A mention explains nothing."""
    for path, section, text in matches:
        if _is_named(path, _CHANGELOGS) or len(text.split()) < _FEWEST_EXPLAINING_WORDS:
            continue
        directives = (line for line in text.split("\n") if line.startswith(".. ") and ":: " in line)
        if name in _NAME.findall(" ".join([section.title, *(d.split("(")[0] for d in directives)])):
            yield _whole(0.9, path, section)


def _subject_search(finding: Finding) -> Iterator[str]:
    subject = claim_of(finding.name).subject
    if finding.type in EVENT_TYPES and len(subject) >= _FEWEST_SUBJECT_WORDS:
        terms = [t for t in parse_query(finding.name) if subject.intersection(stems(t.text))]
        yield from [" AND ".join(term.expression for term in terms)] if terms else ()


def _of_subject(finding: Finding, matches: Sequence[DocSection]) -> Iterator[DocLink]:
    """A heading, paragraph or changelog entry that says all that the finding's name says."""
    claim = claim_of(finding.name)
    longest = max(claim.words, key=len)
    for path, section, text in matches:
        if claim.subject <= claim_of(section.title).subject:
            yield _whole(0.95, path, section)
        is_telling = _is_named(path, _RECORDS) or len(claim.subject) > _FEWEST_SUBJECT_WORDS
        for first, last, paragraph in _paragraphs(text, section.first_line) if is_telling else ():
            # Most paragraphs fail this, which is far quicker than stemming them.
            if longest not in paragraph.lower():
                continue
            words = set(stems(paragraph))
            share = len(claim.subject) / len(words) if claim.subject <= words else 0
            if share >= _LEAST_SHARE and claim.stances == claim_of(paragraph).stances:
                yield DocLink(0.7 + 0.25 * share, path, (first, last), section.title)


def _paragraphs(text: str, first_line: int) -> Iterator[tuple[int, int, str]]:
    held: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], first_line):
        if held and (not line.strip() or line.lstrip().startswith(("- ", "* ", "+ "))):
            yield number - len(held), number - 1, " ".join(held)
            held = []
        if line.strip():
            held.append(line)
