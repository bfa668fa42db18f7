"""What an LLM is shown of findings, and what of its reply their evidence bears out."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pydantic

from loregraph.daemon.analysers.findings.quality import FEWEST_WORDS, specific_words
from loregraph.daemon.batches import batched
from loregraph.events.types.findings import Fault, Finding, LlmReading, RelationTo
from loregraph.events.types.registers import hash_value, key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.queries.knowledge.derivation import held_edits, llm_inputs
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_MOST_QUOTES = 3
_MOST_OBSERVATIONS = 6
_SURE = 0.7
_MOST_SHIFT = 2
_STEM_CHARS = 5
REVIEW = (
    "You review findings for the knowledge base of a software project. Each has a number and "
    "numbered evidence. Give one verdict for each finding. `keep`: false only if its evidence "
    "contradicts it or no maintainer would care. `significance`: 1 to 10. `claims`: up to three "
    "sentences that add what it does not say yet, such as the reason or a consequence. Each names "
    "the code concerned, says only what the evidence shows, and lists the numbers of that "
    "evidence. Give none if there is nothing to add. If several findings show one specific "
    "pattern, give it in `patterns`. `faults`, if present, say what was wrong with your last reply."
)


# These names are in the schema, and so in the hash by which a reply is reused.
class Claim(pydantic.BaseModel):
    text: str = pydantic.Field(max_length=500)
    # The schema asks for evidence, but one claim without any need not spoil a whole reply.
    evidence: list[int] = pydantic.Field(max_length=10, json_schema_extra={"minItems": 1})


class Verdict(pydantic.BaseModel):
    finding: int
    keep: bool
    significance: int = pydantic.Field(ge=1, le=10)
    claims: list[Claim] = pydantic.Field(max_length=3)


class Pattern(Claim):
    name: str = pydantic.Field(max_length=80)


class Review(pydantic.BaseModel):
    verdicts: list[Verdict] = pydantic.Field(max_length=20)
    patterns: list[Pattern] = pydantic.Field([], max_length=2)


def input_hash(finding: Finding) -> str:
    """Without line numbers, so that code which only moved is not paid for again."""
    grounds = [item.commit or item.path for item in finding.evidence]
    return hash_value([finding.name, list(finding.observations), grounds])


def is_read(view: View, finding: Finding) -> bool:
    # A later step may have merged it into an entity of another name.
    keys = {key_of(finding.name), *(e.key for e in held_edits(view.state.knowledge, finding.id))}
    return any(input_hash(finding) in llm_inputs(view, key) for key in keys)


def batches(findings: Sequence[Finding], size: int) -> list[list[Finding]]:
    """Each is all private or all shared. Both they and the findings come by significance."""
    sides = ([one for one in findings if one.private == private] for private in (False, True))
    found = [batch for side in sides for batch in batched(side, size)]
    return sorted(found, key=lambda batch: -batch[0].significance)


def to_quote(findings: Sequence[Finding]) -> list[Evidence]:
    return list(dict.fromkeys(item for one in findings for item in one.evidence[:_MOST_QUOTES]))


class ReviewBatch:
    """Findings that share a prompt, with the texts of their evidence."""

    def __init__(self, findings: Sequence[Finding], quotes: Mapping[Evidence, str]) -> None:
        self._findings, self._quotes = dict(enumerate(findings, 1)), quotes
        self._evidence = dict(enumerate((item for item in to_quote(findings) if item in quotes), 1))

    def shown(self, faults: Sequence[Fault]) -> dict[str, object]:
        shown = [self._shown(number, one) for number, one in self._findings.items()]
        # The other batches' prompts stay as they were, so a retry reuses their replies.
        ids = {finding.id for finding in self._findings.values()}
        own = [fault.message for fault in faults if fault.finding in ids]
        return {"findings": shown, "faults": own} if own else {"findings": shown}

    def founded(self, review: Review) -> tuple[dict[str, LlmReading], list[Finding]]:
        """The readings by finding, and the patterns across them."""
        readings = {
            finding.id: self._reading(finding, verdict)
            for verdict in reversed(review.verdicts)
            if (finding := self._findings.get(verdict.finding))
        }
        return readings, [found for one in review.patterns for found in self._pattern(one)]

    def _evidence_of(self, finding: Finding) -> dict[int, Evidence]:
        return {n: item for n, item in self._evidence.items() if item in finding.evidence}

    def _shown(self, number: int, finding: Finding) -> dict[str, object]:
        return {
            "finding": number,
            "name": finding.name,
            "type": finding.type,
            "observations": [shorten(t, 400) for t in finding.observations[:_MOST_OBSERVATIONS]],
            "evidence": [
                {"number": n, "source": _source(item), "text": self._quotes[item]}
                for n, item in self._evidence_of(finding).items()
            ],
        }

    def _reading(self, finding: Finding, verdict: Verdict) -> LlmReading:
        known = " ".join([finding.name, *finding.observations])
        observations, unfounded = [], []
        for claim in verdict.claims:
            text = _plain(claim.text)
            if not self._is_founded(claim, self._evidence_of(finding), known):
                unfounded.append(text)
            elif text and not set() < _stems(text) <= _stems(known):
                observations.append(text)
        lowest, highest = finding.significance - _MOST_SHIFT, finding.significance + _MOST_SHIFT
        return LlmReading(
            input_hash=input_hash(finding),
            keep=verdict.keep or finding.confidence >= _SURE,
            observations=tuple(dict.fromkeys(observations)),
            significance=min(max(verdict.significance, lowest), highest),
            unfounded=tuple(unfounded),
        )

    def _is_founded(self, claim: Claim, shown: Mapping[int, Evidence], known: str) -> bool:
        if not claim.evidence or not shown.keys() >= set(claim.evidence):
            return False
        quoted = " ".join(f"{_source(shown[n])} {self._quotes[shown[n]]}" for n in claim.evidence)
        names = [
            name
            for code in re.findall(r"`([^`]+)`", claim.text)
            for name in re.findall(r"\w+", code)
        ]
        if not all(name in quoted or name in known for name in names):
            return False
        # One that says next to nothing is left for quality assurance, which asks for better.
        said = _stems(claim.text)
        return len(specific_words(claim.text)) < FEWEST_WORDS or (
            len(said & _stems(quoted)) >= 2
            and 3 * len(said & _stems(f"{quoted} {known}")) >= len(said)
        )

    def _pattern(self, pattern: Pattern) -> Iterator[Finding]:
        if not self._is_founded(pattern, self._evidence, ""):
            return
        evidence = tuple(dict.fromkeys(self._evidence[number] for number in pattern.evidence))
        members = [one for one in self._findings.values() if set(evidence) & set(one.evidence)]
        name, text = _plain(pattern.name), _plain(pattern.text)
        is_taken = key_of(name) in {key_of(one.name) for one in self._findings.values()}
        # It must speak of each finding that it cites, and be named for what it says.
        is_across = all(len(_stems(text) & _stems(self._quotes[item])) >= 2 for item in evidence)
        is_named = len(_stems(name) & _stems(text)) >= 2
        if members[1:] and evidence[1:] and is_across and is_named and not is_taken:
            yield Finding(
                id=f"semantic_analysis:llm:{hash_value(sorted(one.id for one in members))}",
                name=name,
                type="Pattern",
                observations=(text,),
                evidence=evidence,
                confidence=round(0.8 * min(one.confidence for one in members), 2),
                time_ms=max(one.time_ms for one in members),
                about=tuple(dict.fromkeys(place for one in members for place in one.about[:1])),
                significance=min(one.significance for one in members),
                private=members[0].private,
                relations=tuple(RelationTo("related_to", one.name) for one in members),
                by_llm=True,
            )


def _source(item: Evidence) -> str:
    return f"commit {item.commit[:8]}" if item.commit else item.path or ""


def _plain(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _stems(text: str) -> set[str]:
    return {word[:_STEM_CHARS] for word in specific_words(text)}
