import json

import pytest

from support import records, troubles
from support.agent_chats import Claude

ERROR = "KeyError: 'ledger_currency'"
OUTPUT = f'Traceback (most recent call last):\n  File "billing.py", line 2, in total\n{ERROR}'
BROKEN = "    currency = settings['ledger_currency']"
MENDED = "    currency = settings.get('ledger_currency', 'EUR')"
OTHER = "def label(invoice):\n    return invoice.customer_name.title()\n"


def billing(line):
    return f"def total(settings):\n{line}\n    return currency\n" + "\n" * 30 + OTHER


def mend(repo, home, closing=(), session="mender"):
    chat, path = Claude(repo.root, session), str(repo.root / "billing.py")
    chat.write(
        home,
        chat.user(0, "Run the monthly billing"),
        chat.call(1, "a", "Bash", command="python billing.py 2>&1 | tail"),
        chat.result(2, "a", OUTPUT),
        chat.call(3, "b", "Edit", file_path=path, old_string=BROKEN, new_string=MENDED),
        chat.result(4, "b", "Done."),
        chat.call(5, "c", "Bash", command="python billing.py 2>&1 | tail"),
        chat.result(6, "c", "12 invoices sent"),
        *(chat.agent(7, words) for words in closing),
    )
    repo.write("billing.py", billing(MENDED))


@pytest.fixture
def shop(repo, home):
    repo.commit("Add billing", {"billing.py": billing(BROKEN)})
    return repo


def told(lore, moment, text="", session="reader", **more):
    return lore.remind(moment, session=session, text=text, **more).results


def test_an_error_that_an_agent_mended_in_silence_is_told_once_a_session(shop, home, lore):
    mend(shop, home)
    lore.update()
    piped = {"command": "python billing.py 2>&1 | tail -5"}
    (hit,) = told(lore, "command", OUTPUT, **piped)
    assert MENDED.strip() in hit.fix
    assert (hit.outcome, hit.private) == ("fixed", True)
    assert lore.recall(ERROR).results[0].id == hit.id
    assert lore.list(kind="lesson").results == []

    lore.daemon("stop")
    assert told(lore, "command", OUTPUT, **piped) == []
    assert told(lore, "command", OUTPUT, subagent="helper", **piped)
    assert told(lore, "command", OUTPUT, "mender", **piped) == []
    for session in ("reader", "mender"):
        told(lore, "compacted", session=session)
        assert told(lore, "command", OUTPUT, session, **piped)

    lore.forget(hit.id)
    assert told(lore, "command", OUTPUT, "later", **piped) == []


def test_only_a_command_that_failed_with_a_known_error_is_answered(shop, home, lore):
    mend(shop, home)
    lore.update()
    for command, output in [
        ("cat old.log", OUTPUT),
        ("pytest", f"{OUTPUT.partition(chr(10))[2]}\n3 passed"),
        ("loregraph recall - < log 2>&1", OUTPUT),
        ("python billing.py", "KeyError: 'tax_region'"),
        ("python billing.py", "12 invoices sent"),
    ]:
        assert told(lore, "command", output, command=command) == [], command
    assert told(lore, "prompt", f"This is back:\n{OUTPUT}")


def test_an_explained_fix_guards_its_lines_and_answers_a_prompt(shop, home, lore):
    cause = "The root cause was that `total` crashes when the settings lack `ledger_currency`."
    fix = "I fixed it by giving `ledger_currency` a default of EUR in `total`."
    mend(shop, home, [f"{cause} {fix}"])
    shop.commit("Bill in euros", {"billing.py": billing(MENDED)})
    lore.update()
    (lesson,) = lore.list(kind="lesson").results
    assert [hit.id for hit in told(lore, "command", OUTPUT, "a", failed=True)] == [lesson.id]
    assert told(lore, "edit", OTHER, paths="billing.py") == []
    assert told(lore, "edit", MENDED, paths="billing.py", written=f"{MENDED}\n    log()") == []
    (hit,) = told(lore, "edit", MENDED, paths="billing.py", written=BROKEN)
    assert hit.id == lesson.id
    for unrelated in ("Commit this", "Add a page that lists the customers"):
        assert told(lore, "prompt", unrelated, "b") == []
    again = "The billing total crashes again when ledger_currency is missing from the settings"
    assert [hit.id for hit in told(lore, "prompt", again, "b")] == [lesson.id]


def test_a_decision_guards_its_symbol_until_it_is_superseded(shop, lore):
    lore.add("One currency", type="Decision", observation="Audits.", about="billing.py:total")
    assert told(lore, "edit", OTHER, paths="billing.py") == []
    assert told(lore, "edit", BROKEN, paths=["/etc/hostname", "new.py"]) == []
    path = str(shop.root / "billing.py")
    assert [hit.title for hit in told(lore, "edit", BROKEN, paths=path)] == ["One currency"]
    lore.add("Any currency", type="Decision", about="billing.py", supersedes="One currency")
    assert [hit.title for hit in told(lore, "edit", "", "next", paths=path)] == ["Any currency"]


def test_rules_are_told_at_the_start_and_again_after_compaction(shop, lore):
    lore.add("Round half up", type="Convention", observation="The tax office does.")
    lore.capture(text=json.dumps(records.record(files=["billing.py"])))
    titles = [[hit.title for hit in told(lore, m)] for m in ("start", "start", "compacted")]
    assert ["Round half up" in shown for shown in titles] == [True, False, True]
    kept = [file.read_text() for file in (lore.project.store.cache / "heard").iterdir()]
    assert ["half" in text for text in kept] == [False]
    (hit,) = told(lore, "command", records.ERROR, failed=True)
    assert hit.fix == records.FIX


def test_a_strangers_chat_is_told_only_once_it_is_merged(team):
    stranger, me = team.clone(), team.clone()
    stranger.git("switch", "-c", "theirs")
    stranger.write(".specstory/history/fix.md", troubles.solved())
    stranger.push()
    me.git("fetch")
    me.git("switch", "--detach", "origin/theirs")
    me.lore.update()
    assert me.lore.recall(troubles.ERROR).results
    assert told(me.lore, "command", troubles.ERROR, failed=True) == []
    assert "export_rows" not in str(told(me.lore, "start"))
    me.git("switch", "main")
    me.git("merge", "origin/theirs")
    me.lore.update()
    assert told(me.lore, "command", troubles.ERROR, failed=True)


def test_an_error_is_told_by_its_name_and_not_by_its_kind(shop, home, lore):
    chat, missing = Claude(shop.root), "zoneinfo.ZoneInfoNotFoundError: 'No time zone found'"
    chat.write(
        home,
        chat.user(0, "Print the report"),
        *(chat.call(1, "a", "Bash", command="python report.py"), chat.result(2, "a", missing)),
        *(chat.call(3, "b", "Bash", command="pip install tzdata"), chat.result(4, "b", "Done")),
        *(chat.call(5, "c", "Bash", command="python report.py"), chat.result(6, "c", "42 rows")),
    )
    undefined = "error[E0425]: cannot find function `{}` in this scope"
    lore.capture(text=json.dumps(records.record(error=undefined.format("is_terminal"))))
    lore.update()
    (hit,) = told(lore, "prompt", "ZoneInfoNotFoundError again, any idea?")
    assert hit.fix == "Ran `pip install tzdata`."
    assert told(lore, "command", undefined.format("zebra_count"), failed=True) == []
    assert told(lore, "prompt", "the tests are failing, fix them") == []


def test_a_pasted_log_is_asked_by_its_error_and_not_by_its_routine_lines(shop, home, lore):
    routine = "The billing total reads ledger_currency from the settings of each tenant"
    cause = "The root cause was that `total` crashes when the settings lack `ledger_currency`."
    mend(shop, home, [f"{cause} I fixed it by giving `ledger_currency` a default of EUR."])
    lore.update()
    other = "ConnectionRefusedError: [Errno 111] Connection refused"
    assert told(lore, "prompt", f"Still broken\n{routine}\n" * 30 + other) == []
    assert told(lore, "prompt", "Still broken\n" + "Worker is ready\n" * 100 + OUTPUT)
