"""The pages of import and export."""

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.inline import Code, Quote
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.events.replies import Exported, Imported
from loregraph.events.requests.files import Export, Import
from loregraph.events.support.wording import counted, flat, shortened

_MOST_HIDDEN = 10


@presents(Import)
def import_(_: Import, reply: Imported) -> Page:
    hidden = [
        Item(Quote(item.entity), Quote(shortened(flat(item.observation), 160)))
        for item in reply.hidden
    ]
    blocks: list[Block] = [
        f"{counted(reply.applied, 'record')} applied, {reply.superseded:,} superseded by newer "
        f"ones, {reply.known:,} known already, {len(reply.rejected):,} rejected.",
        Section("Rejected", [Item(Quote(item.name), item.reason) for item in reply.rejected]),
        Section("Hidden by a newer version", hidden).first(_MOST_HIDDEN),
    ]
    if reply.files:
        files, folder = counted(len(reply.files), "new file"), reply.files[0].rpartition("/")[0]
        blocks.append((f"Commit {files} in ", Code(folder), " to share this."))
    return Page(blocks, for_more="`history` still has all that is hidden.")


@presents(Export)
def export(_: Export, reply: Exported) -> Page:
    return Page([("Wrote ", Code(path)) for path in reply.paths])
