"""Chooses a finding's class, and reads its properties off the evidence."""

import posixpath
from collections.abc import Iterator
from typing import Any

from loregraph.daemon.analysers.ontology.model import UPPER, Ontologies, OntologyClass, Property
from loregraph.events.support.dates import iso
from loregraph.events.types.findings import Finding
from loregraph.events.types.registers import UPPER_ONTOLOGY
from loregraph.projections.text.words import stems

_DESCRIBING_WORDS = 2
# A pattern that these match picks out no kind of file.
_ANY_FILES = ("main.py", "index.js", "README.md", "package.json", "main.go", "a.txt")


class Classifier:
    def __init__(self, ontologies: Ontologies) -> None:
        self._classes = ontologies.classes
        self._lower = [
            (each, named, set(stems(each.description)).difference(named), _file_patterns(each))
            for each in ontologies.classes.values()
            if each.ontology != UPPER_ONTOLOGY and (named := stems(each.name))
        ]

    def classify(self, finding: Finding) -> tuple[dict[str, Any], list[str]]:
        """Also says why each class that fitted better was not valid for it."""
        general = finding.type if finding.type in UPPER else "Insight"
        sure = finding.confidence if finding.type in UPPER else finding.confidence / 2
        ranked = sorted(self._candidates(finding), key=lambda c: (-c[1], c[0].name))
        refused: list[str] = []
        for chosen, confidence in [*ranked, (self._classes[general], sure)]:
            field = _field(chosen, confidence, finding)
            if not (violations := list(chosen.violations(field["properties"]))):
                return field, refused
            refused.append(f"{chosen.name}: {'; '.join(violations)}")
        return _field(UPPER[general], sure, finding), refused

    def _candidates(self, finding: Finding) -> Iterator[tuple[OntologyClass, float]]:
        if not self._lower:
            return
        titles = [_phrase(stems(text)) for text in (finding.name, *finding.about[:1])]
        said = stems(" ".join((finding.name, *finding.observations)))
        body, files = _phrase(said), _file_names(finding)
        for each, named, described, patterns in self._lower:
            phrase, support = _phrase(named), len(described.intersection(said))
            is_titled, is_described = any(phrase in t for t in titles), support >= _DESCRIBING_WORDS
            bonus = min(0.02 * (support + len(named)), 0.15)
            if any(not p.fault(name) for p in patterns for name in files[:1]) or (
                is_titled and (len(named) > 1 or is_described)
            ):
                yield each, 0.8 + bonus
            elif len(named) > 1 and is_described and phrase in body:
                yield each, 0.6 + bonus


def _field(chosen: OntologyClass, confidence: float, finding: Finding) -> dict[str, Any]:
    return {
        "class": chosen.name,
        "ontology": chosen.ontology,
        "confidence": round(confidence, 2),
        "properties": _properties(chosen, finding),
    }


def _phrase(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _file_names(finding: Finding) -> list[str]:
    names = (posixpath.basename(place.partition(":")[0]) for place in finding.about)
    return [name for name in names if "." in name]


def _file_patterns(each: OntologyClass) -> list[Property]:
    patterned = (p for p in each.properties.values() if p.pattern and p.type == "string")
    return [p for p in patterned if r"\." in str(p.pattern) and all(map(p.fault, _ANY_FILES))]


def _properties(each: OntologyClass, finding: Finding) -> dict[str, Any]:
    values = {}
    for name, wanted in each.properties.items():
        fitting = (v for v in _readings(each, name, wanted, finding) if v and not wanted.fault(v))
        if (value := next(fitting, None)) is not None:
            values[name] = value
    return values


def _readings(each: OntologyClass, name: str, wanted: Property, finding: Finding) -> Iterator[Any]:
    *qualifiers, noun = stems(name) or [""]
    path, _, symbol = next(iter(finding.about), "").partition(":")
    if wanted.enum:
        text = _phrase(stems(" ".join((finding.name, *finding.observations))))
        said = [v for v in wanted.enum if isinstance(v, str) and _phrase(stems(v)) in text]
        yield from said if len(said) == 1 else ()
    elif noun in ("path", "fil", "folder"):
        yield from (path, sorted({place.partition(":")[0] for place in finding.about}))
    elif noun in ("commit", "sha"):
        commits = [item.commit for item in finding.evidence if item.commit]
        yield from (*commits[:1], commits)
    elif noun == "symbol":
        yield symbol
    elif noun == "dat" and not qualifiers:
        yield iso(finding.time_ms)[:10]
    elif wanted in _file_patterns(each):
        yield from _file_names(finding)
    elif noun in ("nam", "titl") and (wanted.required or not qualifiers):
        yield finding.name
    elif noun in stems("description summary") and wanted.required:
        yield from finding.observations[:1]
