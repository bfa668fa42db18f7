import pytest

from loregraph.daemon.services.embedding.languages import LanguageSurvey
from loregraph.projections.learned.language import is_foreign
from support.chats import chat
from support.watching import running_daemon

GERMAN = [
    "Der Export bricht bei großen Dateien mit einem Timeout ab.",
    "Geht leider immer noch nicht, schau bitte nochmal in den Worker.",
    "Super, jetzt läuft der Job auch auf dem Server durch.",
]
CHINESE = ["导出大文件的时候总是 timeout", "还是不行，再看一下 worker", "现在可以了，提交吧"]
LOG = "It fails:\n```\nSchwerwiegend: Kein Git-Repository oder eines der Elternverzeichnisse\n```"


def english(count):
    return [f"Please move table {n} across and run the migration again." for n in range(count)]


@pytest.mark.parametrize(
    "text", [*GERMAN, *CHINESE, "Почему сборка падает?", "¿Por qué falla eso?"]
)
def test_other_languages_are_foreign(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ok",
        LOG,
        "kubernetes nginx redis timeout",
        "The Größe field and the Straße field are swapped",
        "Move the label 登录 to the header of the page",
        "TypeError: cannot read properties of undefined at src/app/kaputt.ts:12",
    ],
)
def test_english_with_logs_names_or_a_few_foreign_words_is_not(text):
    assert not is_foreign(text)


@pytest.mark.parametrize(
    ("chats", "is_due"),
    [
        ([GERMAN[:1]], True),
        ([CHINESE, english(100)], True),
        ([GERMAN[:2], GERMAN[2:], english(100)], True),
        ([GERMAN[:1], GERMAN[:1], GERMAN[:1], english(100)], False),
        ([[LOG, GERMAN[0], *english(3)]], False),
    ],
)
def test_a_foreign_chat_calls_for_the_other_model_and_an_odd_message_does_not(repo, chats, is_due):
    for number, typed in enumerate(chats):
        turns = [text for said in typed for text in (said, "Done.")]
        session = f"0a1b2c3d-0000-4000-8000-00000000000{number}"
        repo.write(f".specstory/history/{number}.md", chat(*turns, session=session))
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        assert LanguageSurvey(daemon.ledger, repo.store / "cache").catch_up() == is_due
