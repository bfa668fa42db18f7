"""Knowledge into and out of files."""

from loregraph.events.requests.base import ExportFormat, Request


class Import(Request, frozen=True):
    op = "import"
    path: str


class Export(Request, frozen=True):
    op = "export"
    format: ExportFormat = "ukb"
    out: str | None = None
