"""Tells a file's format from its content, and reads it."""

from typing import Any

from loregraph.daemon.formats import cckms
from loregraph.daemon.formats.intake import Intake, encoding_fault
from loregraph.daemon.formats.salvage import salvage
from loregraph.daemon.formats.stamped import change_edits, read_export
from loregraph.events.support.files import decode_text
from loregraph.events.support.values import as_number
from loregraph.projections.knowledge.change_file import CHANGES_FORMAT, CHANGES_VERSION
from loregraph.projections.knowledge.export import EXPORT_VERSION, STAMPS_KEY


def read_knowledge(raw: bytes) -> Intake:
    """Never raises: what cannot be read is in `faults` and `rejected`."""
    text = decode_text(raw)
    salvaged = salvage(text)
    intake = Intake(faults=salvaged.faults, conflict_line=salvaged.conflict_line)
    documents = [document for document in salvaged.documents if isinstance(document, dict)]
    changes = [document for document in documents if document.get("format") == CHANGES_FORMAT]
    exports = [d for d in documents if d.keys() & {"entities", "relations", STAMPS_KEY}]
    if changes:
        if all(_is_readable(document, CHANGES_VERSION, intake) for document in changes):
            for document in changes:
                intake.each(document.get("edits"), "edit", change_edits)
    elif exports:
        intake.whole = True
        stamps = [document[STAMPS_KEY] for document in exports if STAMPS_KEY in document]
        if all(_is_readable(section, EXPORT_VERSION, intake) for section in stamps):
            read_export(exports, intake)
    elif sessions := list(filter(cckms.is_session, documents)):
        intake.whole = True
        cckms.take_sessions(intake, [] if intake.faults else sessions)
    elif not intake.faults:
        intake.faults.append(
            "it is neither a change file nor an export with `entities`, nor a CCKMS session"
        )
    if fault := encoding_fault(raw, text):
        return Intake(faults=[fault])
    intake.rejected = list(dict.fromkeys(intake.rejected))
    return intake


def _is_readable(section: Any, newest: int, intake: Intake) -> bool:
    version = as_number(section.get("version")) if isinstance(section, dict) else None
    if version is None or not version.is_integer():
        intake.faults.append("it does not say its format's version as a whole number")
    elif version > newest:
        intake.faults.append(
            f"it uses format {version:g}, and this loregraph reads up to {newest}; "
            "upgrade loregraph"
        )
    else:
        return True
    return False
