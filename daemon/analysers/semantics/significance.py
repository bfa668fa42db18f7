"""How much a finding matters, from 1 to 10."""

import math

from loregraph.daemon.analysers.structure.outline import Outline
from loregraph.events.types.findings import Finding

# In a small project, one user would be most of it.
_FEWEST_FILES = 20
_UNKNOWN_REACH = 0.3
_AMPLE_EVIDENCE = 4


def significance_of(finding: Finding, outline: Outline) -> int:
    """Its finder's view gives up to 6 points, its reach up to 3, and its evidence up to 1."""
    grounds = len({item.commit or item.path for item in finding.evidence})
    evidence = finding.confidence * (1 + min(grounds / _AMPLE_EVIDENCE, 1)) / 2
    score = 0.6 * finding.significance + 3 * _reach(finding, outline) + evidence
    return min(max(round(score), 1), 10)


def _reach(finding: Finding, outline: Outline) -> float:
    """The source files that it is about or that use those, on a scale where half of all is 1."""
    files: set[str] = set()
    for place in finding.about:
        path, name = outline.split(place)
        for own in [path] if path in outline.into else outline.packages.get(path, ()):
            files.add(own)
            files.update(
                edge.source_path
                for edge in outline.into[own]
                if not name or edge.target == name or edge.target.startswith(f"{name}.")
            )
    if not finding.about:
        return _UNKNOWN_REACH
    half = max(len(outline.into), _FEWEST_FILES) / 2
    return min(math.log1p(len(files)) / math.log1p(half), 1)
