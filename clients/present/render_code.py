"""Answers about code, as lines for people."""

from loregraph.clients.present.render import Lines, caveats, nothing, privacy
from loregraph.clients.present.terminal import plain, styled
from loregraph.events import code_replies
from loregraph.events.replies import Hit
from loregraph.events.support.wording import counted

_EXPLAINED = {
    "children": "Contains",
    "bases": "Extends",
    "subclasses": "Extended by",
    "callers": "Called or used by",
    "callees": "Calls",
    "imports": "Imports",
    "imported_by": "Imported by",
    "tests": "Tests",
    "changes_with": "The file changes with",
    "history": "The file's commits",
    "knowledge": "Knowledge",
}
_RISK_COLOURS = {"none": "green", "low": "green", "medium": "yellow", "high": "red"}


def explained(reply: code_replies.Explained) -> Lines:
    node = reply.node
    facts = [node.type, node.language, node.complexity and f"complexity {node.complexity}"]
    facts += [node.layer and f"layer {node.layer}", "partly parsed" if node.partly_parsed else None]
    yield f"{styled(node.title, 'bold')}  {styled(', '.join(str(f) for f in facts if f), 'cyan')}"
    if node.lines and node.kind == "symbol":
        yield styled(f"{node.path}:{node.lines[0]}-{node.lines[1]}", "dim")
    yield from (plain(text) for text in (node.signature, node.summary) if text)
    if reply.owners:
        owners = (
            f"{o.name.partition(' <')[0]} ({counted(o.commits, 'commit')})" for o in reply.owners
        )
        yield f"{styled('Known best by', 'dim')} {plain(', '.join(owners))}"
    for name, heading in _EXPLAINED.items():
        yield from _section(heading, getattr(reply, name), reply.totals[name])
    yield from caveats(reply)


def impact(reply: code_replies.Impact) -> Lines:
    if not reply.changed:
        yield nothing(reply, "Nothing has changed. Name a path, or compare with --base REF")
    else:
        risk = styled(f"Risk: {reply.risk}.", _RISK_COLOURS[reply.risk])
        yield f"{risk} {plain(' '.join(reply.risk_reasons))}"
    if reply.layers:
        yield f"{styled('Layers:', 'dim')} {plain('; '.join(reply.layers))}"
    yield from _section("Changed", reply.changed, reply.totals["changed"])
    if reply.unread:
        yield _heading("Not read", len(reply.unread), reply.totals["unread"])
        yield from (f"  {plain(item.path)}  {plain(item.message)}" for item in reply.unread)
    elsewhere = {hit.id for hit in (*reply.users, *reply.tests, *reply.docs)}
    yield from _section("Used by", reply.users, reply.totals["users"])
    yield from _section(
        "Also likely to change", [h for h in reply.results if h.id not in elsewhere]
    )
    for name, heading in (("tests", "Tests to run"), ("docs", "Docs"), ("knowledge", "Knowledge")):
        yield from _section(heading, getattr(reply, name), reply.totals[name])
    if reply.truncated:
        yield "\n" + styled(
            f"{reply.totals['results']:,} files are linked to it; raise --limit for more.", "dim"
        )
    yield from caveats(reply)


def onboarding(reply: code_replies.Onboarding) -> Lines:
    yield plain(reply.overview)
    if reply.tour:
        yield "\n" + styled("Read in this order", "bold")
    for step in reply.tour:
        yield f"{step.order:>3}. {plain(step.title)}  {styled(', '.join(step.paths), 'dim')}"
        if step.description:
            yield f"     {plain(step.description)}"
    yield from _section("Concepts", reply.concepts)
    if reply.layers:
        yield "\n" + styled("Layers", "bold")
    for layer in reply.layers:
        size = styled(counted(layer.files, "file"), "dim")
        yield f"  {plain(layer.name)}  {size}  {plain(layer.description)}"
    if reply.file_map:
        yield "\n" + styled("Folders", "bold")
    for folder in reply.file_map:
        about = styled(f"{folder.role}, {counted(folder.files, 'file')}", "dim")
        yield f"  {plain(folder.path)}/  {about}  {plain(folder.summary)}".rstrip()
    yield from _section("Hotspots", reply.hotspots)
    yield from _section("Knowledge", reply.knowledge)
    yield from caveats(reply)


def _section(heading: str, hits: list[Hit], total: int = 0) -> Lines:
    if hits:
        yield _heading(heading, len(hits), total)
        yield from map(_line, hits)


def _heading(text: str, shown: int, total: int) -> str:
    part = styled(f" {shown} of {total:,}", "dim") if total > shown else ""
    return f"\n{styled(text, 'bold')}{part}"


def _line(hit: Hit) -> str:
    if hit.commit:
        return (
            f"  {styled(f'{hit.commit[:10]} {(hit.time or str())[:10]}', 'dim')} {plain(hit.title)}"
        )
    where = f"{hit.path}:{hit.lines[0]}" if hit.kind == "symbol" and hit.lines else ""
    is_unmarked_guess = hit.confidence == "guessed" and "guessed" not in hit.snippet
    parts = [
        plain(hit.title) + privacy(hit.private),
        where and styled(where, "dim"),
        plain(hit.snippet),
    ]
    parts.append(styled("(stale)", "yellow") * hit.stale)
    return "  " + "  ".join(
        filter(None, [*parts, styled("(guessed)", "yellow") * is_unmarked_guess])
    )
