"""Reads a file of knowledge, in whichever format its content shows."""

from loregraph.daemon.formats import cckms, own_files
from loregraph.daemon.formats.damaged_json import read_json
from loregraph.daemon.formats.file_edits import FileEdits


def read_knowledge(raw: bytes) -> FileEdits:
    """Never raises: what cannot be read is in `faults` and `rejected`."""
    found = read_json(raw)
    file = FileEdits(faults=found.faults, conflict_line=found.conflict_line)
    documents = [document for document in found.documents if isinstance(document, dict)]
    if changes := list(filter(own_files.is_change_file, documents)):
        own_files.read_changes(changes, file)
    elif exports := list(filter(own_files.is_export, documents)):
        own_files.read_export(exports, file)
    elif sessions := list(filter(cckms.is_session, documents)):
        cckms.read_sessions([] if file.faults else sessions, file)
    elif not file.faults:
        file.faults.append(
            "it is neither a change file nor an export with `entities`, nor a CCKMS session"
        )
    file.rejected = list(dict.fromkeys(file.rejected))
    return file
