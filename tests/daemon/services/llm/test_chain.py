import contextlib
import email.utils
import threading
import time

import pydantic
import pytest

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.services.llm.failures import failure_of
from loregraph.daemon.services.llm.providers import Provider, chain_of
from loregraph.daemon.services.llm.session import Llm
from loregraph.daemon.settings import load_settings
from loregraph.events.support.paths import Store
from support.llm import BREAK_OFF, HANG, TRICKLE, Http, LlmServer, completion

KEY = "loopback-key"
GOOD = {"colour": "teal"}
NAMES = ["groq", "gemini", "custom", "anthropic", "openai"]


class Answer(pydantic.BaseModel):
    colour: str


def like_openai(status, kind, code, message):
    return Http(status, {"error": {"message": message, "type": kind, "param": None, "code": code}})


def like_gemini(status, name, message, *details):
    error = {"code": status, "message": message, "status": name, "details": details}
    return Http(status, [{"error": error}])


def like_anthropic(status, kind, message):
    return Http(status, {"type": "error", "error": {"type": kind, "message": message}})


def like_llama(status, kind, message):
    return Http(status, {"error": {"code": status, "message": message, "type": kind}})


WRONG_KEY = {
    "groq": like_openai(401, "invalid_request_error", "invalid_api_key", "Invalid API Key"),
    "gemini": like_gemini(
        400, "INVALID_ARGUMENT", "API key not valid.", {"reason": "API_KEY_INVALID"}
    ),
    "custom": like_llama(401, "authentication_error", "Invalid API Key"),
    "anthropic": like_anthropic(401, "authentication_error", "invalid x-api-key"),
    "openai": like_openai(401, "invalid_request_error", "invalid_api_key", f"Incorrect: {KEY}"),
}
LIMITED = {
    "groq": like_openai(429, "tokens", "rate_limit_exceeded", "Rate limit reached for model"),
    "gemini": like_gemini(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted"),
    "custom": Http(429, "Too Many Requests"),
    "anthropic": like_anthropic(429, "rate_limit_error", "Rate limited"),
    "openai": like_openai(429, "requests", "rate_limit_exceeded", "Rate limit reached"),
}
DOWN = {
    "groq": like_openai(503, "internal_server_error", None, "Service Unavailable"),
    "gemini": like_gemini(503, "UNAVAILABLE", "The model is overloaded."),
    "custom": like_llama(503, "unavailable_error", "Loading model"),
    "anthropic": like_anthropic(529, "overloaded_error", "Overloaded"),
    "openai": like_openai(500, "server_error", None, "The server had an error"),
}


def after(answer, retry_after):
    return Http(answer.status, answer.body, {"retry-after": retry_after})


def ask(llm, text="sky", *, private=False):
    reply = llm.ask("Name its colour.", {"thing": text}, Answer, private=private)
    return reply and reply.colour


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda *answers: servers.enter_context(LlmServer(*answers))


@pytest.fixture
def ledger(tmp_path):
    with contextlib.closing(Ledger(Store(tmp_path))) as ledger:
        yield ledger


@pytest.fixture
def llm_of(personal_settings, ledger):
    def opened(text, check_cancelled=lambda: None, *, is_dry=False, ledger=ledger):
        personal_settings.write_text(text)
        settings, problems = load_settings()
        assert not problems
        return Llm(settings.llm, ledger, check_cancelled, is_dry=is_dry)

    return opened


@pytest.fixture
def with_spare(serve, llm_of):
    """A provider that answers as told, before another that works."""

    def chained(name, *answers, **llm):
        first, spare = serve(*answers), serve({"colour": "spare"})
        other = "groq" if name == "openai" else "openai"
        text = first.settings(name, providers=[name, other], **llm)
        return first, llm_of(text + spare.settings(other).removeprefix("[llm]"))

    return chained


# Its OpenAI-compatible endpoint gives no reason in `details`, and words it by the kind of key.
GEMINI_ON_KEYS = (
    "Please pass a valid API key",
    "Invalid Auth key.",
    "API key expired. Please renew the API key.",
    "Missing or invalid Authorization header.",
)


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        *WRONG_KEY.items(),
        *(("gemini", like_gemini(400, "INVALID_ARGUMENT", said)) for said in GEMINI_ON_KEYS),
    ],
)
def test_a_refused_key_is_not_tried_again(with_spare, name, refusal):
    server, llm = with_spare(name, refusal)
    assert [ask(llm, "sky"), ask(llm, "sea")] == ["spare", "spare"]
    assert len(server.requests) == 1
    (failure,) = llm.failures
    assert f"llm.{name}.api_key" in failure and KEY not in failure
    assert not llm.is_spent


@pytest.mark.parametrize("name", NAMES)
def test_passing_errors_are_retried_and_then_fall_through(with_spare, name):
    limited, down = after(LIMITED[name], "0"), after(DOWN[name], "0")
    server, llm = with_spare(name, limited, down, GOOD, down)
    assert [ask(llm, "sky"), ask(llm, "sea")] == ["teal", "spare"]
    assert (len(server.requests), llm.calls, llm.failures) == (6, 2, [])


def test_a_hang_and_cut_off_json_fall_through_until_it_is_given_up(with_spare):
    cut_off = completion('{"colour": "te', finish_reason="length")
    server, llm = with_spare(
        "custom", HANG, Http(200, '{"choices": [{"mess'), cut_off, timeout_seconds=1
    )
    assert [ask(llm, thing) for thing in "abcd"] == ["spare"] * 4
    assert len(server.requests) == 3
    assert "cut off" in llm.failures[0]


def test_a_trickle_times_out_and_a_broken_connection_is_retried(serve, llm_of):
    llm = llm_of(serve(TRICKLE, BREAK_OFF, GOOD).settings(timeout_seconds=1))
    assert [ask(llm), ask(llm)] == [None, "teal"]
    assert "within 1 s" in llm.failures[0]


@pytest.mark.parametrize(
    "answer",
    [
        after(LIMITED["groq"], "3600"),
        after(LIMITED["groq"], "Fri, 01 Jan 2100 00:00:00 GMT"),
        like_gemini(429, "RESOURCE_EXHAUSTED", "Quota", {"retryDelay": "900s"}),
        like_openai(429, "insufficient_quota", "insufficient_quota", "You exceeded your quota"),
        like_openai(404, "invalid_request_error", "model_not_found", f"No model for {KEY}"),
        like_openai(429, "rate_limit_error", "project_spend_limit_exceeded", "Limit"),
        like_openai(429, "rate_limit_error", "credit_balance_exhausted", "None left"),
        like_openai(403, "request_forbidden", None, "Country not supported"),
        like_anthropic(400, "invalid_request_error", "You reached your specified API usage limits"),
        Http(429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}),
        like_gemini(400, "FAILED_PRECONDITION", "No free tier in your country"),
        Http(307, "", {"location": "/elsewhere"}),
    ],
)
def test_what_will_not_pass_soon_ends_the_provider(serve, llm_of, answer):
    llm = llm_of((server := serve(answer)).settings())
    assert [ask(llm, "sky"), ask(llm, "sea")] == [None, None]
    assert len(server.requests) == 1 and llm.is_spent
    assert f"HTTP {answer.status}" in llm.failures[0] and KEY not in llm.failures[0]


def test_what_the_model_wrote_is_not_taken_for_the_error(serve, llm_of):
    error = {"code": "json_validate_failed", "failed_generation": 'A "credit balance" is kept'}
    llm = llm_of(serve(Http(400, {"error": error}), GOOD).settings("groq"))
    assert [ask(llm, "sky"), ask(llm, "sea")] == [None, "teal"]


@pytest.mark.parametrize("name", NAMES)
def test_the_limit_on_a_reply_has_the_name_that_its_provider_documents(serve, llm_of, name):
    ask(llm_of((server := serve(GOOD)).settings(name)))
    field = "max_completion_tokens" if name in ("groq", "openai") else "max_tokens"
    assert {key for key in server.requests[0].body if key.startswith("max_")} == {field}


def test_retry_after_is_waited_for(serve, llm_of):
    def wait_s(header):
        return failure_of(Provider("custom", "", ""), 429, "", header).wait_s

    assert wait_s(email.utils.formatdate(time.time() + 1000, usegmt=True)) == pytest.approx(
        990, abs=10
    )
    assert [wait_s(text) for text in ("7", "-1", "nan", "soon")] == [7, None, None, None]
    times = []
    answers = [after(LIMITED["groq"], "1"), GOOD]
    server = serve(lambda _: times.append(time.monotonic()) or answers.pop(0))
    assert ask(llm_of(server.settings())) == "teal"
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("answer", [HANG, after(LIMITED["groq"], "29")])
def test_cancelling_ends_a_request_or_a_wait(serve, llm_of, answer):
    server, cancelled = serve(answer), threading.Event()

    def check():
        if cancelled.is_set():
            raise InterruptedError
        if server.was_asked.is_set():
            threading.Timer(0.1, cancelled.set).start()

    with pytest.raises(InterruptedError):
        ask(llm_of(server.settings(timeout_seconds=3600), check))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("said", "colour"),
    [
        ('Sure {thing}!\n```json\n{"colour": "teal"}\n```\nAnything else?', "teal"),
        ('<think>{"colour": "red"}?</think>{"colour": "teal"}', "teal"),
        ('{"color": "teal"}', None),
        ('{"colour": "\\ud800"}', None),
        ('{"colour": ' + "[" * 5000, None),
        ("", None),
    ],
    ids=range(6),
)
def test_replies_are_validated(serve, llm_of, said, colour):
    assert ask(llm_of(serve(said).settings())) == colour


def test_a_server_without_structured_output_is_asked_more_loosely(serve, llm_of):
    refusal = like_openai(400, "invalid_request_error", None, "Unsupported: response_format")
    server = serve(lambda request: refusal if "response_format" in request.body else GOOD)
    llm = llm_of(server.settings())
    assert [ask(llm, "sky"), ask(llm, "sea")] == ["teal", "teal"]
    formats = [request.body.get("response_format", {}).get("type") for request in server.requests]
    assert formats == ["json_schema", "json_object", None, None]


def test_a_reply_is_logged_without_the_key_and_reused_after_a_restart(serve, llm_of, tmp_path):
    server = serve({"colour": f"teal {KEY}"})
    (folder := tmp_path / "store").mkdir()
    for calls in (1, 0):
        with contextlib.closing(Ledger(Store(folder))) as ledger:
            llm = llm_of(server.settings(), ledger=ledger)
            assert (ask(llm), ask(llm), llm.calls) == ("teal [key]", "teal [key]", calls)
            assert [record.type for record in ledger.log.read()] == ["llm.replied"]
    assert len(server.requests) == 1


@pytest.mark.parametrize("budget", [{"max_calls": 2}, {"max_tokens": 20_000}])
def test_the_budget_ends_the_calls_but_not_reuse(serve, llm_of, budget):
    server = serve(completion(GOOD, tokens=9000))
    llm = llm_of(server.settings(**budget))
    assert [ask(llm, thing) for thing in "abca"] == ["teal", "teal", None, "teal"]
    assert len(server.requests) == 2 and llm.is_spent
    assert next(iter(budget)) in llm.failures[0]


def test_a_dry_run_counts_what_is_not_known_and_sends_nothing(serve, llm_of):
    ask(llm_of((server := serve(GOOD)).settings()), "a")
    llm = llm_of(server.settings() + 'embedding_model = "e"', is_dry=True)
    assert [ask(llm, thing) for thing in "abbc"] == ["teal", None, None, None]
    assert llm.embed(["a"], private=False) is None
    assert (llm.calls, len(server.requests)) == (3, 1)


def test_private_text_and_secrets_stay_here(serve, llm_of):
    llm = llm_of((server := serve(GOOD)).settings() + 'embedding_model = "e"')
    assert ask(llm, private=True) is None and llm.embed(["a"], private=True) is None
    assert not server.requests
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    assert ask(llm_of(server.settings(allow_private=True)), f"use {secret}", private=True) == "teal"
    assert secret not in str(server.requests[0].body)


def test_embeddings_come_in_the_order_of_their_texts(serve, llm_of):
    def vectors(request):
        texts = enumerate(request.body["input"])
        return Http(200, {"data": [{"index": n, "embedding": [int(t)]} for n, t in texts][::-1]})

    server, texts = serve(vectors, vectors, Http(200, {"data": []})), list(map(str, range(150)))
    assert llm_of(server.settings()).embed(texts, private=False) is None
    llm = llm_of(server.settings() + 'embedding_model = "e"')
    assert llm.embed(texts, private=False) == [[n] for n in range(150)]
    assert llm.embed(texts, private=False) is None and "one vector" in llm.failures[0]


def test_the_environment_gives_keys_and_nothing_else(serve, llm_of, monkeypatch):
    server, decoy = serve(GOOD), serve(GOOD)
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, decoy.url)
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "for-openai")
    for name in ("NO_PROXY", "no_proxy", "LOREGRAPH_LLM_API_KEY", "GROQ_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai")
    assert llm_of("").is_off and llm_of(server.settings(providers=[])).is_off
    for name in ("custom", "openai"):
        assert ask(llm_of(f'[llm.{name}]\nbase_url = "{server.url}"'), name) == "teal"
    assert "for-openai" not in str(server.requests[0].headers)
    assert server.requests[1].headers["authorization"] == "Bearer for-openai"
    keyless = llm_of(f'[llm.groq]\nbase_url = "{server.url}"')
    assert ask(keyless) is None and "GROQ_API_KEY" in keyless.failures[0]
    assert len(server.requests) == 2 and not decoy.requests


def test_the_order_is_the_usual_one_unless_it_is_set(personal_settings):
    tables = "[llm.OpenAI]\n[llm.anthropic]\n[llm.groq]\n"
    for start, names in [
        ("", ["groq", "anthropic", "openai"]),
        ('[llm]\nproviders = ["OpenAI", "gemini"]\n', ["openai", "gemini"]),
    ]:
        personal_settings.write_text(start + tables)
        assert [provider.name for provider in chain_of(load_settings()[0].llm)] == names


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[llm]\nproviders = ["custom"]', "base_url"),
        ('[llm.openai]\nbase_ulr = "http://127.0.0.1/"', "openai.base_ulr"),
        (f'[llm.custom]\nbase_url = "http://me:{KEY}@127.0.0.1/"', "custom.base_url"),
        ('[llm.custom]\nbase_url = "localhost:8080"', "custom.base_url"),
    ],
)
def test_a_mistake_in_the_settings_leaves_every_llm_off(personal_settings, text, named):
    personal_settings.write_text(text)
    settings, (problem,) = load_settings()
    assert not chain_of(settings.llm)
    assert named in problem.message and KEY not in problem.message
