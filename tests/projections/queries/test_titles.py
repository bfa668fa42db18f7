"""A chat's title says what it is about, and tells it from the others."""

import pytest

from loregraph.projections.text.requests import request_in
from support import chats
from support.agent_chats import Claude
from support.repos import HISTORY

REVIEW = "<command-message>review</command-message>\n<command-name>/review</command-name>"


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("Implement the following plan:\n\n# Plan: Cache `tax` rates\n\n## Why", "Cache tax rates"),
        (f"{REVIEW}\n<command-args>12</command-args>", "/review 12"),
        ("<setup>\nYou work in an app.\n</setup>\n\nround the **totals**", "round the totals"),
        ("<user_query>\nround the totals\n</user_query>", "round the totals"),
        ("we get this error:\n```\nno such table\n```", "we get this error: no such table"),
        ("see https://example.com/shop/pull/7", "see pull/7"),
        ("<command-name>/model</command-name>", ""),
        ("<local-command-stdout>Bye</local-command-stdout>", ""),
    ],
)
def test_a_request_loses_its_markup(message, title):
    assert request_in(message, 80) == title


def test_titles_tell_chats_apart(home, repo, lore, personal_settings):
    def save(name, *texts):
        return repo.write(
            f"{HISTORY}/2026-03-01_10-00Z-{name}.md", chats.chat(*texts, session=name)
        )

    def titles(*sessions):
        lore.update()
        return [lore.show(f"session:{session}").entity.name for session in sessions]

    repo.commit("start", {"a.py": "a = 1\n"})
    names = ["command-message-review", "command-message", "why-is-the-cart", "tax-rates"]
    save(names[0], REVIEW, "One finding.", "rename the total then")
    rival = save(names[1], REVIEW, "None.", "check the refunds too")
    save(names[2], "why is the cart empty after a login?")
    save(names[3], "have a look at this")
    claude = Claude(repo.root, "own")
    claude.write(home, claude.user(1, "hi"), claude.user(2, "Do this:\n# Split the invoices"))
    assert titles(*names, "own") == [
        "/review · rename the total then",
        "/review · check the refunds too",
        "why is the cart empty after a login?",
        "tax rates",
        "Split the invoices",
    ]
    rival.unlink()
    assert titles(names[0]) == ["/review"]
