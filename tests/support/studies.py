"""Chats with what an analyser drew from them, so that tests of queries depend on no analyser."""

from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.lesson import ANALYSER, lesson_name
from loregraph.events.log.drafts import draft
from loregraph.events.types.lessons import ChatStudied, Cited, LessonDrawn, Stretch
from support.troubles import timed
from support.watching import running_daemon


def path_of(day):
    return f".specstory/history/2026-03-{day:02}_10-00-00Z-chat.md"


def write_chat(repo, day, *texts):
    session = f"0a1b2c{day:02}-0000-4000-8000-000000000001"
    repo.write(path_of(day), timed(*texts, day=day, session=session))


def said(words, kind="rule", reason=""):
    """In a chat's first turn. Until `record`, a turn is cited by its index."""
    name = lesson_name(kind + words)
    return LessonDrawn(ANALYSER, name, words, reason, words, cited=(Cited("0", 2, 2),), kind=kind)


def lesson(name, problem, fix, *, opens=0, told=1, line=2, outcome="fixed", **more):
    cited = (Cited(str(told), line, line), Cited(str(opens), 2, 2))
    return LessonDrawn(
        ANALYSER, lesson_name(name), problem, problem, fix, outcome, cited=cited, **more
    )


def id_of(event):
    return f"{event.kind}:{event.hash}"


def record(daemon, day, *events, analyser=ANALYSER):
    """As the whole study of that day's chat."""
    state = daemon.ledger.state
    chat = state.sessions.transcripts[f"/{path_of(day)}"]
    drafts, stretches = [], []
    for event in events:
        indexes = [int(one.turn) for one in event.cited]
        cited = tuple(replace(one, turn=chat.turns[int(one.turn)]) for one in event.cited)
        drafts.append(draft(replace(event, analyser=analyser, cited=cited)))
        stretches.append(Stretch(drafts[-1].id, min(indexes), max(indexes)))
    previous = state.lessons.chats[chat.key].event_id
    studied = ChatStudied(analyser, "", chat.path, chat.position, 0, (*stretches,), 0, 0, previous)
    daemon.ledger.append([*drafts, studied])


def teach(repo, by_day):
    """Each day has a chat that says what was drawn from it. Call it before a daemon starts."""
    for day, events in by_day.items():
        opening = " ".join(e.problem if e.kind == "lesson" else e.fix for e in events)
        write_chat(
            repo, day, opening, " ".join(e.fix for e in events if e.kind == "lesson") or "Ok"
        )
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        for day, events in by_day.items():
            record(daemon, day, *events)
