"""Knowledge into and out of files."""

from loregraph.events.requests.base import ExportFormat, Request


class Import(Request, frozen=True):
    op = "import"
    is_job = True
    path: str


class Export(Request, frozen=True):
    op = "export"
    is_job = True
    format: ExportFormat = "ukb"
    out: str | None = None
