"""Writes edits as a change file: small, readable in a review, and never edited."""

from collections.abc import Sequence

import msgspec

from loregraph.events.support.dates import iso
from loregraph.events.types.authored import EntityEdited

CHANGES_FORMAT = "loregraph-changes"
CHANGES_VERSION = 1

_EDIT = b"""\
    {
      "key": %b,
      "author": %b,
      "time": %b,
      "stamp": [%b, %b, %b],
      "writes": [
%b
      ]
    }"""
_encode = msgspec.json.Encoder().encode


def one_line(value: object) -> bytes:
    return msgspec.json.format(_encode(value), indent=0)


def render_changes(edits: Sequence[EntityEdited]) -> bytes:
    return b'{\n  "format": %b,\n  "version": %d,\n  "edits": [\n%b\n  ]\n}\n' % (
        one_line(CHANGES_FORMAT),
        CHANGES_VERSION,
        b",\n".join(map(_render_edit, edits)),
    )


def _render_edit(edit: EntityEdited) -> bytes:
    head = map(_encode, (edit.key, edit.author, iso(edit.ms), edit.rank, edit.ms, edit.origin))
    writes = b",\n".join([b"        " + one_line(write) for write in edit.writes])
    return _EDIT % (*head, writes)
