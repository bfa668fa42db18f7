"""A chat in which a problem is met and worked on."""

from loregraph.daemon.analysers.lessons.chats import study_chat
from loregraph.daemon.formats.chats.specstory import parse
from loregraph.events.log.drafts import draft
from support import chats

ERROR = "KeyError: 'currency_code'"
REPORT = f"The invoice export dies:\n\n```\n{ERROR}\n```"
CAUSE = "The problem is that `export_rows` reads `currency_code`, but old invoices do not have it."
FIX = "I changed `export_rows` to fall back on the account's currency for old invoices."
FILE = "billing/export.py"


def attempt(fix=FIX, *between):
    """One answer: a diagnosis, an edit, whatever else is given, and a summary."""
    return "\n\n".join((CAUSE, chats.edit(f"/home/ann/shop/{FILE}"), *between, fix))


def timed(*texts, day=1, session=chats.SESSION):
    """The user and the agent take turns, a minute apart."""
    return chats.header(session) + "".join(
        (chats.agent if number % 2 else chats.user)(text, f"2026-03-{day:02} 10:{number:02}:00Z")
        for number, text in enumerate(texts)
    )


def solved(session=chats.SESSION):
    return timed(REPORT, attempt(), "That works now, thanks.", session=session)


def with_ids(turns):
    """Parsed turns, as the analyser takes them."""
    return [(draft(turn.event).id, turn.event) for turn in turns]


def lessons_in(turns, kind="lesson"):
    drawn = (found.lesson for found in study_chat(with_ids(turns), "chat").found)
    return [lesson for lesson in drawn if lesson.kind == kind]


def lessons_of(*texts, kind="lesson"):
    return lessons_in(parse(timed(*texts)).turns, kind)
