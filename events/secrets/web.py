"""Credentials in URLs and HTTP headers."""

from collections.abc import Iterator

from loregraph.events.secrets.likeness import Likeness, judge
from loregraph.events.secrets.spans import QUOTE, Span, any_of, regex
from loregraph.events.secrets.words import Word

LOGIN_HINT = r"//[^ /]*@"
_LOGIN = r"""://([^\s/:@\[\]"'<>`]{0,128}+)(?::([^\s/"<>`]{1,256}))?@(?=[\w\[$<{])"""

_CREDENTIAL = r"(?P<value>[\w.~+/-]{8,}+=*+)"
_HEADER_SIGN = rf"{QUOTE}?\]?\*{{0,2}}[ \t]{{0,4}}[:=,](?:\*\*)?[ \t]{{0,4}}\[?{QUOTE}?"
_SCHEME = any_of("basic token bot apikey api-key key negotiate")
_COOKIE = r"""([\w.%-]{1,80}+)=(?:\\?")?([^\s;,"'`\\]{0,4096}+)"""
_NEXT_COOKIE = r"""(?:\\?")?(?:; ?(?:[a-z]{1,12}; ?){0,4}|, \d\d[^;\n]{10,30}; ?)"""
_LOGIN_COOKIE = r"\Aid\Z|sess|sid(?!e)|auth|token|jwt|[cx]srf|remember|login|logged|secret|key"


def url_logins(data: bytes) -> Iterator[Span]:
    for found in regex(_LOGIN).finditer(data):
        user, password = found.groups()
        if password is None or password == b"x-oauth-basic":
            if len(user) >= 32 and user.isalnum():
                yield *found.span(1), "token"
        elif judge(password) and not regex(r"\d{1,5}[?#,]").match(password):
            yield *found.span(2), "password"


def bearer(data: bytes, folded: bytes, word: Word) -> Iterator[Span]:
    found = regex(r"[ \t]{1,4}" + _CREDENTIAL).match(folded, word.end)
    if found and judge(data[found.start("value") : found.end()]) >= Likeness.MIXED:
        yield *found.span("value"), "token"


def authorization(data: bytes, folded: bytes, word: Word) -> Iterator[Span]:
    if found := regex(rf"{_HEADER_SIGN}(?:({_SCHEME}) )?{_CREDENTIAL}").match(folded, word.end):
        least = Likeness.CHOSEN if found[1] else Likeness.RANDOM
        if judge(data[found.start("value") : found.end()]) >= least:
            yield *found.span("value"), "token"


def cookies(data: bytes, folded: bytes, word: Word) -> Iterator[Span]:
    """A cookie is a secret if its name tells of a login, or its value is long and random."""
    if folded.startswith(b"curl", word.start):
        gap = regex(rf"(?:[^\n]|(?<=\\)\n){{0,300}}? -b {QUOTE}?").match(folded, word.end)
    else:
        gap = regex(rf"s?(?:{_HEADER_SIGN}| {QUOTE}?)").match(folded, word.end)
    for _ in range(64):
        if not (gap and (cookie := regex(_COOKIE).match(folded, gap.end()))):
            return
        value = data[cookie.start(2) : cookie.end(2)]
        if regex(_LOGIN_COOKIE).search(cookie[1]):
            is_secret = judge(value) >= Likeness.WORD
        else:
            is_secret = len(value) >= 20 and judge(value) == Likeness.RANDOM
        if is_secret:
            yield *cookie.span(2), "token"
        gap = regex(_NEXT_COOKIE).match(folded, cookie.end())


def slack_webhook(data: bytes, folded: bytes, word: Word) -> Iterator[Span]:
    if found := regex(r"/services/(T\w{6,16}/B\w{6,16}/\w{16,}+)").match(data, word.end):
        yield *found.span(1), "slack-webhook"
