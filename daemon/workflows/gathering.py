"""Adds up the outputs of the steps before one."""

from collections.abc import Iterable

import msgspec

from loregraph.daemon.workflows.task import Before
from loregraph.events.types.findings import Amendment, Finding, Link, Output

_ADDED = ("observations", "evidence", "about", "tags", "relations")
_REPLACED = ("name", "type", "significance", "confidence", "is_repeat", "reading")


def gather(outputs: Iterable[Output], agents: Iterable[str]) -> tuple[list[Finding], Before]:
    findings: dict[str, Finding] = {}
    covers: list[str] = []
    dropped: dict[str, str] = {}
    refreshed: dict[str, tuple[str, ...]] = {}
    for output in outputs:
        findings |= {finding.id: finding for finding in output.findings}
        for amendment in output.amendments:
            if amendment.id in findings:
                findings[amendment.id] = amended(findings[amendment.id], amendment)
        for fault in output.faults:
            if fault.in_reading and fault.finding in findings:
                findings[fault.finding] = msgspec.structs.replace(
                    findings[fault.finding], reading=None
                )
            elif not fault.in_reading:
                findings.pop(fault.finding, None)
        covers += output.covers
        dropped |= output.dropped
        refreshed |= output.refreshed
    return list(findings.values()), Before(tuple(covers), dropped, refreshed, frozenset(agents))


def amended(finding: Finding, amendment: Amendment) -> Finding:
    changes = {name: value for name in _REPLACED if (value := getattr(amendment, name)) is not None}
    for name in _ADDED:
        changes[name] = tuple(dict.fromkeys([*getattr(finding, name), *getattr(amendment, name)]))
    changes["relations"] = tuple(
        Link(link.type, amendment.retargets.get(link.target, link.target))
        for link in changes["relations"]
    )
    return msgspec.structs.replace(finding, fields=finding.fields | amendment.fields, **changes)
