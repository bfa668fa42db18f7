"""Each reply as lines for people."""

from collections.abc import Iterator, Sequence

from loregraph.clients.present import run_wording, wording
from loregraph.clients.present.terminal import plain, styled
from loregraph.events import replies
from loregraph.events.support.wording import counted
from loregraph.events.wire.pending import lacking

Lines = Iterator[str]

_MOST_CITED = 4
_ELSEWHERE = "in no checkout; if it is lost, `loregraph export` writes it again"
_FRESHNESS = {
    "fresh": "fresh",
    "dirty": "fresh, with uncommitted changes",
    "stale": "behind HEAD, and catching up",
    "unknown": "not compared with the repository yet",
}


def results(answer: replies.Results, if_none: str = "Nothing matches") -> Lines:
    for hit in answer.results:
        yield from _hit(hit)
    yield from _ending(answer, if_none)


def recalled(answer: replies.Results) -> Lines:
    return results(answer, "Nothing is known about this")


def brief(answer: replies.Results) -> Lines:
    return _in_groups(answer, "There is nothing to report on this branch")


def patterns(answer: replies.Results) -> Lines:
    return _in_groups(answer, "No failure or fix is known to recur")


def _in_groups(answer: replies.Results, if_none: str) -> Lines:
    for heading, hits in wording.grouped(answer.results).items():
        yield styled(heading, "green")
        for hit in hits:
            yield from _hit(hit)
    yield from _ending(answer, if_none)


def _ending(answer: replies.Results, if_none: str) -> Lines:
    if not answer.results:
        yield nothing(answer, if_none)
    if answer.truncated:
        yield styled("There are more; raise --limit to see them.", "dim")
    yield from caveats(answer)


def nothing(answer: replies.Answer, finding: str) -> str:
    return wording.UNFINISHED if lacking(answer) else f"{finding}."


def caveats(answer: replies.Answer) -> Lines:
    if pending := lacking(answer):
        yield styled(f"Still indexing ({_pending(pending)}), so more may come.", "yellow")
    yield from notes(answer.notes)


def privacy(is_private: bool) -> str:
    """A mark to end a line with."""
    return f"  {styled('(private)', 'yellow')}" if is_private else ""


def _hit(hit: replies.Hit) -> Lines:
    where = hit.commit[:10] if hit.commit else hit.path or ""
    if hit.lines:
        first, last = hit.lines
        where += f":{first}" if first == last else f":{first}-{last}"
    is_lesson = hit.kind == "lesson" and hit.outcome is not None
    # A lesson lists its places as evidence.
    where = "" if is_lesson else where
    author = hit.author and hit.author.partition(" <")[0]
    details = [
        hit.repository,
        where,
        where and wording.gone(hit),
        hit.worktree and f"in worktree {hit.worktree}",
    ]
    details += [author, (hit.time or "")[:10]]
    details += [wording.link(hit), wording.short_id(hit)]
    stale = f"  {styled(f'({wording.STALE})', 'yellow')}" if hit.stale else ""
    title = styled(hit.title, "bold") + privacy(hit.private)
    yield f"{styled(f'{hit.kind:<7}', 'cyan')} {title}{stale}"
    if about := "  ".join(detail for detail in details if detail and detail != hit.title):
        yield f"        {styled(about, 'dim')}"
    if is_lesson:
        yield from _lesson(hit)
    elif snippet := hit.snippet.removeprefix(hit.title).removeprefix(" — "):
        yield f"        {plain(snippet if ' — ' in hit.snippet else hit.snippet)}"
    if hit.related:
        yield f"        {styled('; '.join(hit.related), 'dim')}"
    yield ""


def _lesson(hit: replies.Hit) -> Lines:
    cited = [place for place in dict.fromkeys(map(wording.cited, hit.evidence)) if place]
    if cited[_MOST_CITED:]:
        cited[_MOST_CITED:] = [f"and {len(cited) - _MOST_CITED:,} more"]
    rows: dict[str, Sequence[str | None]] = {
        "Problem": [hit.problem if hit.problem != hit.title else None],
        wording.fix_label(hit): [hit.fix],
        "Outcome": [". ".join(filter(None, (wording.verdict(hit), hit.basis)))],
        "Failed": hit.failed_attempts or [],
        "Next time": [wording.advice(hit)],
        "Evidence": cited,
    }
    for label, texts in rows.items():
        for number, text in enumerate(filter(None, texts)):
            name = "" if number else label
            yield f"        {styled(f'{name:<10}', 'dim')}{plain(' '.join(text.split()))}"


def status(reply: replies.Status) -> Lines:
    head = f"{reply.head[:10]} on {reply.branch or 'no branch'}" if reply.head else "no commit"
    daemon = reply.daemon
    watching = {"events": "watching for changes"}.get(daemon.watching, daemon.watching)
    rows = {
        "State": _FRESHNESS[reply.freshness],
        "HEAD": head,
        "Holds": holdings(reply.counts),
        "Log": counted(reply.position, "event"),
        "Pending": _pending(reply.pending),
        "Model": wording.model_state(reply.model),
        "Daemon": f"pid {daemon.pid}, version {daemon.version}, {watching}",
        "Store": reply.store,
    }
    for name, value in rows.items():
        if value:
            yield f"{styled(f'{name:<9}', 'bold')}{plain(value)}"
    for change in reply.unshared:
        state = "to commit" if change.state == "uncommitted" else _ELSEWHERE
        about = f"{change.path} ({', '.join(change.entities)}): {state}"
        yield f"{styled('Unshared', 'yellow')} {plain(about)}"
    yield from problems(reply.problems, most=len(reply.problems))


def event(logged: replies.LoggedEvent) -> str:
    body = logged.body if isinstance(logged.body, dict) else {}
    match logged.type:
        case "commit.seen":
            about = f"{body.get('sha', '')[:10]} {body.get('message', '').partition(chr(10))[0]}"
        case "ref.moved":
            about = f"{body.get('name')} → {(body.get('target') or 'deleted')[:10]}"
        case "checkout.changed":
            at = f"{(body.get('head') or 'no commit')[:10]} on {body.get('branch') or 'no branch'}"
            about = f"{body.get('checkout') or 'main checkout'} at {at}"
        case "turn.seen":
            opening = " ".join(block[2][:200] for block in body.get("blocks", [])[:2])
            about = f"{body.get('role')}: {' '.join(opening.split())}"
        case "transcript.read":
            about = f"{body.get('path')} (+{counted(len(body.get('placed', ())), 'turn')})"
        case "entity.edited":
            fields = dict.fromkeys(write.get("field", "") for write in body.get("writes", ()))
            author = body.get("author", "").partition(" <")[0]
            about = f"{body.get('key')} by {author}: {', '.join(fields)}"
        case "blob.parsed":
            about = body.get("key", "")[:10] + " " + body.get("key", "").partition(":")[2]
        case "code.indexed":
            about = counted(len(body.get("files", ())), "file")
        case "changes.kept":
            about = body.get("file") or "private"
        case "changes.heard":
            about = counted(len(body.get("ranks", ())), "file")
        case "changes.moved":
            about = ", ".join(f"{len(v)} {k}" for k, v in body.items() if isinstance(v, list))
        case "text.erased":
            about = f"from {counted(len(body.get('masked', ())), 'event')}, by {body.get('author')}"
        case "identities.mapped":
            about = counted(len(body.get("canonical", ())), "identity", "identities")
        case "update.completed":
            about = run_wording.work(body.get("commits", 0), body.get("sessions", 0))
        case "run.started":
            about = f"{body.get('run')} {body.get('workflow', {}).get('name')}"
        case "run.resumed" | "run.ended":
            about = f"{body.get('run')} {body.get('state', '')}"
        case "step.started" | "step.ended":
            about = f"{body.get('step')} {body.get('output', {}).get('summary', '')}"
        case "route.decided" | "workflow.modified":
            about = f"{body.get('step')}: {body.get('decision', 'changed')}. {body.get('reason')}"
        case "findings.kept":
            about = counted(len(body.get("held", ())), "finding")
        case _:
            about = str(body.get("path") or body.get("checkout") or "")
    when = logged.occurred[:19].replace("T", " ")
    kind = styled(f"{logged.type:<19}", "cyan")
    return f"{logged.position:>7} {styled(when, 'dim')} {kind} {plain(about[:110])}"


def events(reply: replies.Events) -> Lines:
    yield from map(event, reply.events)
    if not reply.events:
        yield "No events match."
    if reply.truncated:
        yield styled(f"There are more; go on with --since {reply.next}.", "dim")


def verified(reply: replies.Verified) -> Lines:
    yield styled(reply.message, "green" if reply.ok else "red")
    if reply.ok:
        yield f"Chain hash at position {reply.position}: {reply.chain}"


def replayed(reply: replies.Replayed) -> Lines:
    yield f"At position {reply.position} the log holds {holdings(reply.counts)}."
    for name in reply.digests.__struct_fields__:
        yield f"  {name:<10}{getattr(reply.digests, name)}"
    yield from (f"Wrote {plain(path)}" for path in reply.paths)


def exported(reply: replies.Exported) -> Lines:
    yield from (f"Wrote {plain(path)}" for path in reply.paths)
    yield from notes(reply.notes)


def daemon(reply: replies.DaemonState) -> Lines:
    if reply.unit:
        yield f"Unit: {plain(reply.unit)}"
    yield from notes(reply.notes)
    yield f"The daemon is running, pid {reply.pid}." if reply.running else "No daemon is running."


def diagnosis(reply: replies.Diagnosis) -> Lines:
    for check in reply.checks:
        mark = styled("ok  ", "green") if check.ok else styled("FAIL", "red")
        yield f"{mark} {check.name:<8} {plain(check.message)}"


def holdings(counts: replies.Counts) -> str:
    chats = counted(counts.sessions, "chat")
    if counts.sessions:
        chats += f" ({counted(counts.user_turns, 'user turn')})"
    held = [counted(counts.commits, "commit"), chats, counted(counts.files, "file")]
    held += [counted(counts.symbols, "symbol")] if counts.symbols else []
    if counts.entities or counts.relations:
        held += [
            counted(counts.entities, "entity", "entities"),
            counted(counts.relations, "relation"),
        ]
    return ", ".join(held)


def _pending(pending: dict[str, int]) -> str:
    return ", ".join(name if left == 1 else f"{name}: {left:,}" for name, left in pending.items())


def notes(texts: list[str]) -> Lines:
    return (styled(note, "yellow") for note in texts)


def problems(found: list[replies.Problem], most: int) -> Lines:
    for problem in found[:most]:
        label = styled("Left out", "dim") if problem.notice else styled("Problem ", "yellow")
        yield f"{label} {plain(problem.path)}: {plain(problem.message)}"
    if len(found) > most:
        yield f"`loregraph status` lists {len(found) - most} more."
