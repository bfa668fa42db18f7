"""The pages of explain, impact and onboard."""

from collections.abc import Callable, Sequence

import msgspec

from loregraph.clients.present.old_markdown import code, quoted, text
from loregraph.clients.present.page import Page, Section
from loregraph.clients.present.pages import (
    described,
    footer,
    named,
    nothing,
    person,
    place,
    reasoned,
)
from loregraph.events.code_replies import Explained, Folder, Impact, Layer, Onboarding, TourStep
from loregraph.events.replies import Hit
from loregraph.events.support.wording import counted

_MOST_NAMES = 5


def explained(answer: Explained) -> Page:
    node = answer.node
    facts = [
        text(node.type),
        node.language and text(node.language),
        node.complexity and f"complexity {node.complexity}",
        node.layer and f"layer {code(node.layer, 60)}",
        node.tags and f"tags {_names(node.tags)}",
        node.partly_parsed and "only partly parsed, so edges may be missing",
    ]
    lead = [f"Kind: {', '.join(fact for fact in facts if fact)}."]
    if node.signature:
        lead.append(f"Signature: {code(' '.join(node.signature.split()))}")
    if node.summary:
        lead.append(f"Summary: {quoted(node.summary, 500)}")
    # History is kept by file, which must not pass for the symbol's own.
    of_file = " of its file" if node.kind == "symbol" else ""
    if answer.owners:
        owners = ", ".join(
            f"{person(owner.name)} ({owner.share:.0%}, {counted(owner.commits, 'commit')})"
            for owner in answer.owners[:3]
        )
        lead.append(f"Main owners{of_file}: {owners}.")
    if node.type in ("function", "method") and not answer.callers:
        lead.append(nothing(answer, "No caller was found", "It may be called dynamically."))
    sections = _sections(
        answer,
        ("knowledge", "Recorded knowledge", described),
        ("bases", "Inherits from", named),
        ("children", "Contains", described),
        ("callers", "Called by", _user),
        ("callees", "Calls", named),
        ("subclasses", "Subclasses", named),
        ("imported_by", "Imported by", _user),
        ("imports", "Imports", named),
        ("tests", "Tests", reasoned),
        ("changes_with", "Its file changes with" if of_file else "Changes together with", reasoned),
        ("history", f"Recent commits{of_file}", named),
    )
    title = place(node) if node.title == node.path else f"{code(node.title)} {place(node)}"
    return Page(title.strip(), lead, sections, footer(answer))


def impact(answer: Impact, limit: int) -> Page:
    if not answer.changed:
        advice = "Pass `paths` for a change yet to be made, or `base` for a branch's commits."
        return Page("Impact", [nothing(answer, "No change was found", advice)], [], footer(answer))
    reasons = "; ".join(text(reason.rstrip(".")) for reason in answer.risk_reasons[:_MOST_NAMES])
    lead = [f"Risk: {answer.risk}{f' ({reasons})' if reasons else ''}."]
    if answer.layers:
        lead.append(f"Layers: {_names(answer.layers)}.")
    if not answer.results:
        lead.append(nothing(answer, "No other file is known to be affected", "").strip())
    # These are among the results too, and have sections of their own.
    apart = {hit.path for hit in answer.users + answer.tests + answer.docs}
    others = [hit for hit in answer.results if hit.path not in apart]
    total = answer.totals.get("results", 0) - (len(answer.results) - len(others))
    sections = _sections(
        msgspec.structs.replace(answer, results=others, totals={**answer.totals, "results": total}),
        ("changed", "Changed", reasoned),
        ("knowledge", "Recorded knowledge", described),
        ("users", "Used by", reasoned),
        ("results", "Affected", reasoned),
        ("tests", "Tests to run", reasoned),
        ("docs", "Docs to check", reasoned),
    )
    unread = [f"{code(item.path)}: {text(item.message)}" for item in answer.unread]
    sections.insert(1, Section("Not read", unread, answer.totals.get("unread", 0)))
    for section in sections:
        section.keep(limit)
    return Page("Impact", lead, sections, footer(answer))


def onboarding(answer: Onboarding, project: str) -> Page:
    sections = [
        Section("Read in this order", [_step(step) for step in answer.tour]),
        Section("Layers", [_layer(layer) for layer in answer.layers]),
        Section("Key concepts", [described(hit, 100) for hit in answer.concepts]),
        Section("Folders", [_folder(folder) for folder in answer.file_map]),
        Section("Hotspots", [reasoned(hit) for hit in answer.hotspots]),
        Section("Recorded knowledge", [described(hit) for hit in answer.knowledge]),
    ]
    for section in sections:
        section.is_selection = True
    lead = [f"Overview: {quoted(answer.overview, 700)}"] if answer.overview else []
    if not answer.tour:
        lead.append(nothing(answer, "No source code was found", "See understand_status."))
    return Page(
        f"Guide to {code(project)}", lead, sections, footer(answer), is_cut=answer.truncated
    )


def _sections(
    answer: Explained | Impact, *lists: tuple[str, str, Callable[[Hit], str]]
) -> list[Section]:
    """Each list is a field of the answer, its heading, and the way to write its hits."""
    return [
        Section(heading, list(map(write, getattr(answer, field))), answer.totals.get(field, 0))
        for field, heading, write in lists
    ]


def _user(hit: Hit) -> str:
    """At the line of the call or import, which is where one goes to look."""
    lines = next((item.lines for item in hit.evidence if item.path == hit.path), None)
    return named(msgspec.structs.replace(hit, lines=lines or hit.lines))


def _step(step: TourStep) -> str:
    is_named_by_path = any(step.title in path for path in step.paths)
    title = "" if is_named_by_path else f"{quoted(step.title, 80)} "
    return f"Step {step.order}: {title}{_names(step.paths)}{_saying(step.description)}"


def _layer(layer: Layer) -> str:
    item = f"{code(layer.name, 60)} ({counted(layer.files, 'file')}){_saying(layer.description)}"
    if layer.key_files:
        item += f"; key files {_names(layer.key_files, 3)}"
    if layer.depends_on:
        item += f"; uses {_names(layer.depends_on, 3)}"
    return item


def _folder(folder: Folder) -> str:
    facts = f"{text(folder.role)}, {counted(folder.files, 'file')}"
    return f"{code(folder.path or '.')} ({facts}){_saying(folder.summary, 100)}"


def _saying(prose: str, most_chars: int = 160) -> str:
    return f": {quoted(prose, most_chars)}" if prose else ""


def _names(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    listed = ", ".join(code(name, 150) for name in names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed
