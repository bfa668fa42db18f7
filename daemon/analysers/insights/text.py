"""Which findings get an insight document, and its markdown."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from loregraph.daemon.analysers.findings.comparable import leading
from loregraph.daemon.analysers.findings.quality import specific_words
from loregraph.daemon.analysers.insights.diagrams import diagram_of
from loregraph.events.support.dates import iso
from loregraph.events.types import registers
from loregraph.events.types.authored import Write
from loregraph.events.types.findings import Claim, Finding, LlmReading
from loregraph.events.types.registers import key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.knowledge.authoring import numbered_writes
from loregraph.projections.knowledge.merged_entities import all_now, shared_now
from loregraph.projections.text.fences import code_span, fenced
from loregraph.projections.view import View

_MOST_CITED = 12
_FEWEST_NEW_WORDS = 10
_HEADINGS = {
    "problem": "The problem",
    "decision": "What was decided",
    "reason": "Why",
    "alternative": "What was rejected",
    "consequence": "Consequences",
}
_OF_A_FIX = {
    "problem": "The problem",
    "reason": "Why",
    "decision": "The fix",
    "alternative": "What was rejected",
    "consequence": "Consequences",
}
_OF_STRUCTURE = ("ArchitecturalChange", "Evolution")
_BY_A_MODEL = "A model wrote this from the sources. Each quote was found in them."
_SPAN = re.compile(r"(?<!`)`[^`]+`(?!`)")
_MARKUP = re.compile(
    r"[`*\\]|<\S|\][(\[:]|&#?\w+;|~.*~|\$.*\$|(?<![^\W_])_.*_(?![^\W_])"
    r"|^(?:[-+>#=~\[]|\d+[.)](?: |$))| #+$"
)
_DUNDER = re.compile(rf"{_SPAN.pattern}|(?<!\S)([\w/.-]*__\w+__(?:\.\w+)?)(?=[,;:.]?(?: |$))")


def most_significant(findings: Sequence[Finding], least: int, most: int) -> list[Finding]:
    """The shared ones come first, so that nothing private takes the place of one."""
    worthy = [f for f in leading(findings) if f.significance >= least and has_more_to_say(f)]
    worthy.sort(key=lambda f: (f.private, -f.significance, -f.confidence, -f.time_ms, f.id))
    return worthy[:most]


def has_more_to_say(finding: Finding) -> bool:
    """More than its name, its files and where it came from."""
    known = specific_words(" ".join([finding.name, *finding.about]))
    return len(specific_words(" ".join(_account(finding))) - known) >= _FEWEST_NEW_WORDS


def in_own_words(view: View, finding: Finding) -> str:
    """The document of a finding that no model has read."""
    said = (text.removeprefix(f"{finding.name}: ") for text in _account(finding))
    return _document(view, finding, {"What its sources say": "\n\n".join(map(plain, said))})


def claim_writes(view: View, finding: Finding, reading: LlmReading) -> Iterator[Write]:
    """Observations, and a document if they tell more than one side of it."""
    said = (f"{claim.kind.capitalize()}: {claim.text}" for claim in reading.claims)
    yield from numbered_writes(registers.OBSERVATION, said)
    if len({claim.kind for claim in reading.claims}) > 1 and not finding.is_repeat:
        headings = _OF_A_FIX if finding.type == "Solution" else _HEADINGS
        sections = {
            heading: "\n\n".join(_quoted(c) for c in reading.claims if c.kind == kind)
            for kind, heading in headings.items()
        }
        cited = (*finding.evidence, *(claim.evidence for claim in reading.claims))
        finding = msgspec.structs.replace(
            finding, name=reading.name or finding.name, evidence=cited
        )
        document = f"{_document(view, finding, sections)}\n{_BY_A_MODEL}\n"
        yield registers.write_extra(registers.INSIGHT, document)


def _account(finding: Finding) -> list[str]:
    """Its observations, without those that only say which commit or chat it is from."""
    places = [item.commit[:8] for item in finding.evidence if item.commit]
    places += [item.path for item in finding.evidence if item.path]
    return [text for text in finding.observations if not any(place in text for place in places)]


def _document(view: View, finding: Finding, body: dict[str, str]) -> str:
    """A shared one names nothing private."""
    known = view.state.knowledge.merged(all_now if finding.private else shared_now)
    related = [
        f"- {plain(link.type.replace('_', ' '))}: {plain(link.target)}"
        for link in finding.relations
        if key_of(link.target) != key_of(finding.name)
        if known.standing(key_of(link.target))[0] is not False
    ]
    diagram = diagram_of(view.code, finding.about) if finding.type in _OF_STRUCTURE else None
    sections = body | {
        "How its files depend on each other": fenced("plantuml", diagram) if diagram else "",
        "Code": "\n".join(f"- {_code(place)}" for place in finding.about[:_MOST_CITED]),
        "Sources": "\n".join(f"- {_citation(view, item)}" for item in _sources(finding)),
        "Related": "\n".join(related),
    }
    day = f", {iso(finding.time_ms)[:10]}" if finding.time_ms else ""
    parts = [f"# {plain(finding.name)}", f"{plain(finding.type)}{day}"]
    parts += [f"## {head}\n\n{text}" for head, text in sections.items() if text]
    return "\n\n".join(parts) + "\n"


def _sources(finding: Finding) -> list[Evidence]:
    """Each commit, and each file once, with the span of all that is cited of it."""
    found: dict[tuple[str | None, str | None], Evidence] = {}
    for item in finding.evidence:
        ends = [*(item.lines or ()), *(found.get((item.commit, item.path), item).lines or ())]
        lines = (min(ends), max(ends)) if ends else None
        found[item.commit, item.path] = msgspec.structs.replace(item, lines=lines)
    return list(found.values())[:_MOST_CITED]


def _quoted(claim: Claim) -> str:
    quote = plain(claim.quote.rstrip(",;:"))
    return f"{plain(claim.text)}\n\n> {quote}\n> — {plain(claim.source)}"


def _citation(view: View, item: Evidence) -> str:
    if item.commit:
        commit = view.state.history.commits.get(item.commit)
        said = f": {plain(commit.subject)}" if commit and commit.subject else ""
        return f"Commit {_code(item.commit[:12])}{said}"
    first, last = item.lines or (0, 0)
    lines = f", lines {first} to {last}" if first < last else f", line {first}" * bool(first)
    return _code(item.path or "?") + lines


def plain(text: str) -> str:
    """Other people's words, on one line. Their code spans stay; with other markup, all is one.

    Nothing is escaped letter by letter, as `erase` would then no longer find the words.
    """
    flat = _flat(text)
    marked = _DUNDER.sub(lambda found: code_span(found[1]) if found[1] else found[0], flat)
    return code_span(flat) if _MARKUP.search(_SPAN.sub(".", marked)) else marked


def _code(text: str) -> str:
    return code_span(_flat(text))


def _flat(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
