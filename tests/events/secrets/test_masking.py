"""Made-up credentials are built by concatenation, so that scanners pass over this file."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.events.secrets import may_hold_secret
from support.masking import check

NOISE = "q7Zp2Lw9Xc4Vb8Nm1Kd5Rt3Hy6Gf0JsUeAo2Ti7Wx4Cz9Bv5Mn8Lk1Pq3Rs6Yd0Fh"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY_LINES = [NOISE[:64], NOISE[::-1][:64], "Zk3w9Q=="]
SHA = "3f2a9c1d5e7b8046a1c3e5f7092b4d6f8a0c2e41"

TOKENS = [
    ("github-token", "gh" + "p_" + NOISE[:36]),
    ("github-token", "github" + "_pat_" + NOISE[:22] + "_" + NOISE[:59]),
    ("gitlab-token", "gl" + "pat-" + NOISE[:20]),
    ("aws-key", "AK" + "IA" + NOISE[:16].upper()),
    ("google-key", "AI" + "za" + NOISE[:35]),
    ("google-token", "ya" + "29." + NOISE),
    ("slack-token", "xo" + "xb-1234567890-" + NOISE[:24]),
    ("openai-key", "s" + "k-" + NOISE[:48]),
    ("openai-key", "s" + "k-proj-" + NOISE[:9] + "_" + NOISE),
    ("anthropic-key", "s" + "k-ant-api03-" + NOISE),
    ("groq-key", "gs" + "k_" + NOISE[:52]),
    ("stripe-key", "s" + "k_live_" + NOISE[:24]),
    ("npm-token", "np" + "m_" + NOISE[:36]),
    ("pypi-token", "py" + "pi-AgE" + NOISE),
    ("huggingface-token", "h" + "f_" + NOISE[:34]),
    ("sendgrid-key", "S" + "G." + NOISE[:22] + "." + NOISE[:43]),
    ("jwt", "ey" + "J" + NOISE[:17] + ".ey" + "J" + NOISE[:30] + "." + NOISE[:43]),
]
IN_CONTEXT = [
    ("postgres://app:{}@db.internal:5432/shop", "hunter" + "2"),
    ("redis://:{}@cache", "p@ss" + "w0rd!"),
    ("https://{}@example.org/repo.git", SHA),
    ("curl -s -u ann:{} https://example.org", "opensesame"),
    ("https://hooks.slack" + ".com/services/{}", "T0AB12CD3/B0EF45GH6/" + NOISE[:24]),
    ("Authorization: Bearer {}", NOISE[:30]),
    ('{{"Authorization": "Basic {}"}}', "YW5uOm9w" + "ZW5zZXNhbWU="),
    ("authorization: token {}", SHA),
    ("export API_KEY={}", NOISE[:20]),
    ("AWS_SECRET_ACCESS_KEY = {}", NOISE[:20] + "/" + NOISE[20:39]),
    ("MAPS_KEY={}\nDEBUG=1", NOISE[:24]),
    ("DB_PASSWORD={}", "correcthorse"),
    ("DB_PASS={} ./run", "Winter" + "2024!"),
    ('"password": "{}",', "hunter" + "2"),
    ('{{\\"client_secret\\": \\"{}\\"}}', NOISE[:24]),
    ("password: str = '{}'", "Tr0ub4dor" + "&3"),
    ("  x-api-key: {}", SHA[:32]),
    ("**Password:** {}", "s3cr3t" + "Pw"),
    ("mysql --password {} shop", "s3cr3t" + "Pw"),
    ("GET /v1?access_token={}&page=2", NOISE[:24]),
    ("Server=db;Pwd={};Encrypt=true", "s3cr3t" + "Pw"),
]
HARMLESS = [
    f"Revert {SHA}",
    "session 7d1c2b3a-4e5f-4a6b-8c7d-9e0f1a2b3c4d",
    f"CACHE_KEY={SHA}",
    f"key: {SHA}",
    "password = request.form['password']",
    "password = get_password2(user)",
    "password=password1",
    "token = self.oauth2.access_token",
    "token: Optional[str] = None",
    "secret = base64EncodedSecret",
    'if password == "":',
    "API_KEY=your-api-key-here",
    "API_KEY=${API_KEY_2024}",
    "PASSWORD=$DB_PASSWORD",
    "PWD=/home/ann2/shop",
    '"password": "<password>"',
    '"password": "********"',
    "password: required when the account is local",
    "First pass: python3.11 only",
    "max_tokens=100000",
    "Authorization: Bearer $TOKEN",
    "Use bearer authentication.",
    "postgres://user:password@localhost/db",
    "https://example.org:8080/a@b ssh://git@example.org/x",
    "docker run -u 1000:1000 app",
    "task-" + NOISE[:30],
    "sk-learn-compatible-estimators-in-python",
    "npm_config_registry",
    f'if line.startswith("{BEGIN}"):\n    return parse(line)',
    f"It starts with {BEGIN} and ends with {END}.",
    "naïve İ \ud800",
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("around", ["{}", "é `{}`.", "a\n{}\nb", "a\\n{}", "X={}", "\x1b{}"])
def test_known_tokens_are_masked(kind, token, around):
    assert check(around.format(token)) == around.format(f"[redacted:{kind}]")


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT, ids=[text for text, _ in IN_CONTEXT])
def test_only_the_value_is_masked(around, secret):
    kinds = ("password", "token", "secret", "slack-webhook")
    assert check(around.format(secret)) in [around.format(f"[redacted:{kind}]") for kind in kinds]


@pytest.mark.parametrize("text", HARMLESS, ids=ascii)
def test_code_placeholders_and_prose_are_kept(text):
    assert check(text) == text


@pytest.mark.parametrize(
    "separator",
    ["\n", "\r\n", "\\n", " ", "\n+", "\n    12→", "\n> ", '\\n" +\n  "', "\nid.pem:7:"],
)
@pytest.mark.parametrize(
    "lines",
    [[BEGIN, *KEY_LINES, END], [BEGIN, *KEY_LINES[:2]], [BEGIN, NOISE[:64], "Zk3w9Q==", END]],
    ids=["whole", "no end", "short"],
)
def test_private_keys_are_masked(separator, lines):
    masked = check("Here:\n" + separator.join(lines) + "\nIs it valid?")
    assert masked.replace("\n", "") == "Here:[redacted:private-key]Is it valid?"


def test_a_key_whose_beginning_was_cut_off_is_masked():
    masked = check("\n".join(["Tail:", *KEY_LINES, END, "done"]))
    assert masked == "Tail:\n[redacted:private-key]\n\n\n\ndone"


def test_an_encrypted_key_is_masked():
    lines = [BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *KEY_LINES]
    assert check("\n".join(lines)).strip() == "[redacted:private-key]"


def test_an_ordinary_commit_is_not_suspected():
    commit = {"sha": SHA, "author": "Ann <ann@example.org>", "message": "Fix https://example.org/a"}
    assert not may_hold_secret(msgspec.json.encode(commit))


PIECES = [
    *(token for _, token in TOKENS),
    *(around.format(secret) for around, secret in IN_CONTEXT),
    *KEY_LINES,
    *(BEGIN, END, "password", "TOKEN", "Bearer ", "://", "curl -u ", "[redacted:secret]"),
    *"\n\t \"'\\=:@-_.é",
]


@settings(derandomize=True, max_examples=250, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_mixture_keeps_its_lines_and_is_masked_once(text):
    check(text)
