import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.clients import Client, LoregraphError
from support import chats
from support.repos import HISTORY, Repo
from support.watching import titles

MESSAGES = [
    "the parser can't read tabs",
    "add a pre-push hook",
    "use std::vec for the queue",
    "port the core to C++",
    "port the shell to C",
    "mail goes to a@b now",
    "do NOT retry twice",
    'strip a lone " from names',
    "清空redis缓存后重试",
    "speed up CI",
    "record the decision",
    "rewrite it in Go",
    "upload to S3",
    "raise maxRetryDelay a little, which helps on slow links",
    "lower max_retry_delay a little, which helps on fast links",
    "handle KeyError: 'relationType' in HTTPServer",
    "déjà vu in the café",
]


@pytest.fixture(scope="module")
def lore(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("search"))
    repo.write("src/sessionStore.ts", "")
    for message in MESSAGES:
        repo.commit(message)
    long_turn = "\n".join(f"step {n} " + ("connections dropped" * (n == 250)) for n in range(400))
    repo.write(f"{HISTORY}/2026-03-01_10-00Z-flaky-uploads.md", chats.chat("why?", long_turn))
    with Client(repo) as client:
        client.update()
        yield client
        client.daemon("stop")


@pytest.mark.parametrize("query", ["can't", "pre-push", "std::vec", "C++", "a@b", "NOT", '"'])
def test_syntax_is_taken_as_text(lore, query):
    assert titles(lore, query, kind="commit") == [m for m in MESSAGES if query in m]


@pytest.mark.parametrize("query", ["", "  ", "*", "title:port", "NEAR(a b)", "\0", "zzz OR hook"])
def test_nothing_relevant_gives_nothing(lore, query):
    assert lore.search(query).results == []


@settings(max_examples=100)
@given(st.text(st.sampled_from("\"'*^():{}+-_#\\ aAN缓é\u0301\0²İ") | st.characters(codec="utf-8")))
def test_no_text_is_a_syntax_error(lore, query):
    assert lore.search(query).position > 0


@pytest.mark.parametrize("query", ["缓存", "redis", "缓", "redis缓存", "缓存后重试"])
def test_cjk_is_found_inside_a_sentence(lore, query):
    assert titles(lore, query) == ["清空redis缓存后重试"]


@pytest.mark.parametrize("query", ["CI", "Go", "S3"])
def test_short_words_are_whole_words(lore, query):
    assert titles(lore, query) == [m for m in MESSAGES if query in m.split()]
    assert titles(lore, query.lower()) == titles(lore, query)


@pytest.mark.parametrize("query", ["retry delay", "maxRetryDelay", "max_retry_delay"])
def test_identifiers_are_found_by_their_parts(lore, query):
    found = titles(lore, query)
    assert set(found) == {MESSAGES[13], MESSAGES[14]}
    assert " " in query or query in found[0]


@pytest.mark.parametrize("query", ["KeyError: 'relationType'", "http server", "keyerror"])
def test_error_messages_are_found(lore, query):
    assert titles(lore, query) == [MESSAGES[15]]


def test_accents_and_endings_do_not_matter(lore):
    assert titles(lore, "cafe deja") == [MESSAGES[16]]
    assert titles(lore, "recorded decisions") == [MESSAGES[10]]


def test_a_question_finds_most_of_its_words_and_says_so(lore):
    answer = lore.search("why is the queue still a std::vec?")
    assert [hit.title for hit in answer.results] == [MESSAGES[2]]
    assert "the telling ones" in answer.notes[0]


@pytest.mark.parametrize("query", ["connections dropped", "dropping connection"])
def test_a_long_turn_is_cited_by_the_lines_that_match(lore, query):
    [hit] = lore.search(query).results
    lines = (lore.project.root / hit.path).read_text().split("\n")
    assert lines[hit.lines[0] - 1 : hit.lines[1]] == ["step 250 connections dropped"]
    assert (hit.evidence[0].path, hit.evidence[0].lines) == (hit.path, hit.lines)


def test_files_sessions_and_commit_ids_are_found(lore):
    assert titles(lore, "session store", kind="file") == ["src/sessionStore.ts"]
    assert titles(lore, "flaky", kind="session") == ["flaky uploads"]
    assert titles(lore, lore.status().head[:8]) == [MESSAGES[-1]]


@pytest.mark.parametrize(
    "query",
    ["why did we drop redis?", "what did we decide about redis", "when was redis introduced"],
)
def test_the_words_that_make_a_question_need_not_be_in_the_answer(lore, query):
    assert titles(lore, query) == ["清空redis缓存后重试"]


def test_a_file_is_found_by_its_whole_path(lore):
    assert titles(lore, "src/sessionStore.ts") == ["src/sessionStore.ts"]


def test_limit_cuts_and_says_so(lore):
    assert [lore.search("port", limit=n).truncated for n in (1, 2)] == [True, False]


def test_an_oversized_query_is_refused(lore):
    assert lore.search("word " * 200_000).results == []
    with pytest.raises(LoregraphError, match="1 MB at most"):
        lore.search("word " * 300_000)
