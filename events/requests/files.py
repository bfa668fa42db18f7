"""Knowledge into and out of files."""

import os
from typing import Annotated

from loregraph.events.replies import Exported, Imported
from loregraph.events.requests.base import ExportFormat, Request
from loregraph.events.requests.methods import FilePath, Methods, as_text
from loregraph.events.requests.verb import Argument, HelpGroup, Option


class Import(Request[Imported], frozen=True):
    """Take in an export of ours or of another tool's."""

    op = "import"
    group = HelpGroup.RECORD
    is_job = True

    path: Annotated[str, Argument("An export, a change file, or a folder of them.")]


class Export(Request[Exported], frozen=True):
    """Write the shared knowledge, or the whole graph, now."""

    op = "export"
    group = HelpGroup.RECORD
    is_job = True

    format: Annotated[ExportFormat, Option("What to write.")] = "ukb"
    out: Annotated[str | None, Option("Write here instead.", "PATH")] = None


class FileMethods(Methods):
    """Written out, as they also take a `Path`."""

    def import_(self, path: FilePath) -> Imported:
        return self.call(Import(os.fspath(path)))

    def export(self, *, format: ExportFormat = "ukb", out: FilePath | None = None) -> Exported:
        return self.call(Export(format, as_text(out)))
