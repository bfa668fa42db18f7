"""The pages of explain, impact, review, onboard, why, locate and ask."""

from collections.abc import Callable, Sequence

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import described, named, reasoned, result, results_page
from loregraph.clients.present.inline import (
    Code,
    Either,
    OwnWords,
    Quote,
    Style,
    Styled,
    Text,
    aside,
    joined,
    listed,
    names,
    option,
    within_budget,
)
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import cited, nothing, person
from loregraph.events.code_replies import (
    Asked,
    AtRisk,
    Explained,
    Folder,
    Impact,
    Layer,
    Onboarding,
    Review,
    TourStep,
    Unread,
)
from loregraph.events.replies import Hit, Results
from loregraph.events.requests.code import (
    Ask,
    Explain,
    GetImpact,
    GetReview,
    Locate,
    OfChange,
    Onboard,
    Why,
)
from loregraph.events.support.wording import counted, flat, shortened

_RISK_COLOURS: dict[str, Style] = {"medium": "yellow", "high": "red"}
_CALLERS_UNKNOWN = "Its callers are not known: files that may call it were not understood."


@presents(Why)
def why(request: Why, reply: Results) -> Page:
    if request.base is None:
        return results_page(reply, "What is behind", request.target or "")
    asking = "What is behind the lines removed since"
    return results_page(reply, asking, request.base, "No commit or decision is behind a removal.")


@presents(Locate)
def locate(request: Locate, reply: Results) -> Page:
    title = request.task.strip().partition("\n")[0]
    return results_page(reply, "Files for", title, item=_located)


def _located(hit: Hit) -> Item:
    """It is read in place of a search's output, so it is kept short."""
    spans = [(Code(s.name, 80), f" {s.lines[0]}-{s.lines[1]}") for s in hit.symbols]
    item = Item(Code(hit.title, 160), OwnWords(hit.snippet), place=joined(", ", spans))
    item.has_text_below = True
    return item


@presents(Ask)
def ask(request: Ask, reply: Asked) -> Page:
    page = results_page(reply, "Answer to", request.question)
    if reply.unread:
        found = page.blocks if reply.results else []
        page.blocks = [*found, _not_read(reply.unread, len(reply.unread))]
    return page


@presents(Explain)
def explain(_: Explain, reply: Explained) -> Page:
    node, item = reply.node, named(reply.node)
    traits = [
        node.type,
        node.language,
        f"complexity {node.complexity}" if node.complexity else None,
        node.layer and ("layer ", Code(node.layer, 60)),
        "only partly parsed, so edges may be missing" if node.partly_parsed else None,
    ]
    owners = [
        (
            OwnWords(person(owner.name), 40),
            f" ({owner.share:.0%}, {counted(owner.commits, 'commit')})",
        )
        for owner in reply.owners
    ]
    together = "Its file changes with" if node.kind == "symbol" else "Changes with"
    is_uncalled = node.type in ("function", "method") and not reply.callers
    finding = "No caller was found. It may be called dynamically."
    no_caller = _CALLERS_UNKNOWN if reply.unread else nothing(reply, finding)
    blocks: list[Block] = [
        {
            "Place": item.place,
            "Signature": node.signature and Code(flat(node.signature)),
            "Summary": node.summary and Quote(node.summary, 500),
            "Tags": names(node.tags),
            "Owners": within_budget(owners, 3),
        },
        no_caller if is_uncalled else None,
        _section(reply, "bases", "Extends", described),
        _section(reply, "children", "Contains", described),
        _section(reply, "callers", "Called by"),
        _not_read(reply.unread, reply.totals.get("unread", 0)),
        _section(reply, "callees", "Calls", described),
        _section(reply, "subclasses", "Extended by"),
        _section(reply, "imported_by", "Imported by"),
        _section(reply, "imports", "Imports"),
        _section(reply, "tests", "Tests"),
        _section(reply, "changes_with", together),
        _section(reply, "history", "Recent commits", named),
        _section(reply, "knowledge", "Recorded knowledge", _knowledge),
    ]
    return Page(blocks, (item.title, aside(joined(", ", traits))))


@presents(GetImpact, GetReview)
def impact(_: OfChange, reply: Impact) -> Page:
    threats = reply.at_risk if isinstance(reply, Review) else []
    title = Either(agent="Review" if isinstance(reply, Review) else "Impact")
    not_read = _not_read(reply.unread, reply.totals.get("unread", 0))
    if not reply.changed:
        paths = Either(person="a path", agent=Code("paths"))
        advice = ("Pass ", paths, " for a change yet to be made, or ", option("base"))
        finding = ("No change was found. ", advice, " for a branch's commits.")
        return Page([nothing(reply, finding), not_read], title)
    risk = Styled(f"Risk: {reply.risk}.", _RISK_COLOURS.get(reply.risk, "green"))
    linked = reply.totals.get("results", 0)
    is_partial = len(reply.results) < linked
    # These are among the results too, and have sections of their own.
    apart = {hit.path for hit in reply.users + reply.tests + reply.docs}
    others = [reasoned(hit) for hit in reply.results if hit.path not in apart]
    blocks: list[Block] = [
        joined(" ", [risk, within_budget([OwnWords(why) for why in reply.risk_reasons], 5, " ")]),
        {"Layers": within_budget([Code(layer) for layer in reply.layers], 5)},
        None
        if reply.results or reply.unread
        else nothing(reply, "No other file is known to be affected."),
        Section("At risk", list(map(_at_risk, threats)), reply.totals.get("at_risk", 0)),
        _section(reply, "changed", "Changed"),
        not_read,
        _section(reply, "users", "Used by"),
        Section("Also likely to change", others, has_more=is_partial),
        _section(reply, "tests", "Tests to run"),
        _section(reply, "docs", "Docs to check"),
        _section(reply, "knowledge", "Recorded knowledge", _knowledge),
        Styled(f"{linked:,} files are linked to it.", "dim") if is_partial else None,
    ]
    return Page(blocks, title)


def _not_read(unread: Sequence[Unread], total: int) -> Section:
    return Section("Not read", [Item(Code(u.path), OwnWords(u.message)) for u in unread], total)


def _at_risk(hit: AtRisk) -> Item:
    item = result(hit)
    facts: dict[str, Sequence[Text]] = {
        "Risk": [(OwnWords(hit.reason), " See ", listed(list(map(cited, hit.where)), 3), ".")]
    }
    if hit.error and hit.threat == "undoes":
        facts["May return"] = [Code(line) for line in hit.error.split("\n")]
    item.facts = facts | item.facts
    return item


def _section(
    reply: Explained | Impact, field: str, heading: str, item: Callable[[Hit], Item] = reasoned
) -> Section:
    return Section(heading, list(map(item, getattr(reply, field))), reply.totals.get(field, 0))


def _knowledge(hit: Hit) -> Item:
    item = described(hit)
    item.text = item.text and Either(person=shortened(flat(hit.snippet), 96), agent=item.text)
    item.has_text_below = True
    return item


@presents(Onboard)
def onboard(_: Onboard, reply: Onboarding) -> Page:
    lists = {
        "Commands": list(map(_command, reply.commands)),
        "Read in this order": list(map(_step, reply.tour)),
        "Layers": list(map(_layer, reply.layers)),
        "Key concepts": [described(hit, 100) for hit in reply.concepts],
        "Folders": list(map(_folder, reply.file_map)),
        "Hotspots": list(map(reasoned, reply.hotspots)),
        "Recorded knowledge": list(map(_knowledge, reply.knowledge)),
    }
    blocks: list[Block] = [
        _prose(reply.overview, 700),
        None if reply.tour else nothing(reply, "No source code was found. See `loregraph status`."),
        *(Section(heading, items, is_selection=True) for heading, items in lists.items()),
    ]
    return Page(blocks, Either(agent="Guide"), has_more=reply.truncated)


def _command(hit: Hit) -> Item:
    """A chat's path is long, and the id leads to it."""
    item = reasoned(hit)
    item.title, item.has_text_below = (f"{hit.purpose}: ", item.title), True
    item.place = None if hit.count else item.place
    return item


def _step(step: TourStep) -> Item:
    number = Either(person=f"{step.order}. ", agent=f"Step {step.order} ")
    title = (number, Quote(step.title, 80))
    return Item(title, _prose(step.description), place=names(step.paths), has_text_below=True)


def _layer(layer: Layer) -> Item:
    ties = [
        ("key files ", names(layer.key_files, 3)) if layer.key_files else None,
        ("uses ", names(layer.depends_on, 3)) if layer.depends_on else None,
    ]
    size = counted(layer.files, "file")
    facts = {"": [joined("; ", ties)]}
    return Item(Code(layer.name, 60), _prose(layer.description), details=[size], facts={**facts})


def _folder(folder: Folder) -> Item:
    details = [folder.role, counted(folder.files, "file")]
    return Item(Code(f"{folder.path or '.'}/"), _prose(folder.summary, 100), details=details)


def _prose(text: str, most_chars: int = 160) -> Text:
    return text and Quote(text, most_chars)
