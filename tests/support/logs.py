"""Logs made of plain events."""

from loregraph.events.log.drafts import Draft, draft
from loregraph.events.log.writer import LogWriter
from loregraph.events.types.observed import CommitSeen


def commit(sha, *parents, message="a change"):
    who = "Test <test@example.com>"
    return CommitSeen(sha, parents, who, 1000, who, 1000, message)


def write_log(path, events):
    writer = LogWriter(path)
    records = writer.append([e if isinstance(e, Draft) else draft(e) for e in events], 5000)
    writer.close()
    return records
