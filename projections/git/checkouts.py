"""What each worktree has checked out."""

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.types.observed import CheckoutChanged
from loregraph.projections.support.digest import SetDigest
from loregraph.projections.support.periods import Periods, periods_after


class Checkout(msgspec.Struct):
    event_id: str = ""
    present: bool = True
    head: str | None = None
    branch: str | None = None
    files: dict[str, str] = {}
    """The blob of each path in HEAD's tree."""
    periods: dict[str, Periods] = {}
    content: SetDigest = msgspec.field(default_factory=SetDigest)

    def fold_change(self, event: CheckoutChanged, record: Record) -> None:
        self.event_id, self.present = record.id, True
        self.head, self.branch = event.head, event.branch
        for path, blob in event.files.items():
            self.periods[path] = periods_after(
                self.periods.get(path, ()), blob is not None, record.position
            )
            if (former := self.files.pop(path, None)) is not None:
                self.content.remove((path, former))
            if blob is not None:
                self.files[path] = blob
                self.content.add((path, blob))
