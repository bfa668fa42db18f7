"""The edits that a file of knowledge gave, and the guard that lets one bad record fail alone."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from loregraph.events.log.drafts import without_secrets
from loregraph.events.replies import Rejected
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.authored import EntityEdited
from loregraph.events.wire.frames import check_nesting

# Eight in an export, and one that marks another tool's field.
_LEVELS_AROUND_A_VALUE = 9


class FileEdits(msgspec.Struct):
    edits: list[EntityEdited] = []
    rejected: list[Rejected] = []
    faults: list[str] = []
    """Damage to the file itself."""
    conflict_line: int | None = None
    whole: bool = False
    """It is a whole export, and not a change file."""

    def each(self, records: Any, what: str, take: Callable[[Any], Iterable[EntityEdited]]) -> None:
        """Take the edits of each record, secrets masked. `take` raises ValueError to reject one."""
        if not isinstance(records, list | None):
            self.faults.append(f"its {what} records are not a list")
            return
        for number, record in enumerate(records or (), start=1):
            try:
                edits = list(take(without_secrets(record)))
                check_fits_a_file([write.value for edit in edits for write in edit.writes])
                self.edits += edits
            except (ValueError, msgspec.ValidationError) as error:
                reason = "it is not valid Unicode" if isinstance(error, UnicodeError) else error
                self.reject(_name_of(record) or f"{what} {number}", str(reason))

    def reject(self, name: str, reason: str) -> None:
        self.rejected.append(Rejected(_printable(name), _printable(reason)))

    def complaints(self) -> list[str]:
        found = [f"Not all of it could be read: {fault}." for fault in self.faults]
        found += [f"{item.name} was rejected: {item.reason}." for item in self.rejected[:20]]
        if self.conflict_line is not None:
            cure = "`loregraph export` repairs it" if self.whole else "keep both sides' edits"
            found.append(
                f"line {self.conflict_line}: conflict markers. Both sides were read; {cure}."
            )
        return found


def check_fits_a_file(values: list[Any]) -> None:
    """Raises ValueError if a file of ours with these values would be too deep to be read again."""
    # Each level takes a bracket, and counting those is far quicker than walking the values.
    encoded = msgspec.json.encode(values)
    if encoded.count(b"[") + encoded.count(b"{") <= limits.JSON_NESTING - _LEVELS_AROUND_A_VALUE:
        return
    for _ in range(_LEVELS_AROUND_A_VALUE - 1):
        values = [values]
    try:
        check_nesting(values)
    except LoregraphError:
        most = limits.JSON_NESTING - _LEVELS_AROUND_A_VALUE
        raise ValueError(
            f"a field is nested about {most} deep or more, too deep to share"
        ) from None


def _name_of(record: Any) -> str:
    if not isinstance(record, dict):
        return ""
    if "from" in record or "to" in record:
        return f"{record.get('from')} → {record.get('to')}"
    return str(record.get("name") or record.get("key") or record.get("session_id") or "").strip()


def _printable(text: str) -> str:
    return str(without_secrets(text.encode(errors="replace").decode()))[:300]
