"""Tokens that their issuer's prefix gives away, wherever they stand."""

import re
from collections.abc import Iterator
from functools import cache

from loregraph.events.secrets.spans import Span, regex

_ALNUM = "[A-Za-z0-9]"
# A kind, the prefixes of its tokens, and what follows a prefix.
_SHAPES = (
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{20,}+"),
    ("github-token", "github_pat_", r"\w{22,}+"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- glcbt-", r"[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    ("aws-key", "AKIA ASIA", "[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", "AIza", r"[\w-]{30,}+"),
    ("google-token", "ya29. GOCSPX-", r"[\w-]{20,}+(?:\.[\w-]++)*+"),
    ("slack-token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{9,}+"),
    ("anthropic-key", "sk-ant-", r"[\w-]{20,}+"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{20,}+"),
    ("openrouter-key", "sk-or-v1-", _ALNUM + "{32,}+"),
    ("openai-key", "sk-", _ALNUM + r"{20}[\w-]*+"),
    ("groq-key", "gsk_", _ALNUM + "{20,}+"),
    ("xai-key", "xai-", _ALNUM + "{40,}+"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", _ALNUM + "{16,}+"),
    ("npm-token", "npm_", _ALNUM + "{30,}+"),
    ("pypi-token", "pypi-", r"(?:AgE|[A-Za-z0-9]{20})[\w-]{20,}+"),
    ("huggingface-token", "hf_", _ALNUM + "{30,}+"),
    ("docker-token", "dckr_pat_", r"[\w-]{20,}+"),
    ("digitalocean-token", "dop_v1_", _ALNUM + "{40,}+"),
    ("shopify-token", "shpat_ shpss_", _ALNUM + "{32,}+"),
    ("sendgrid-key", "SG.", r"[\w-]{20,24}\.[\w-]{30,}+"),
    ("jwt", "eyJ", r"[\w-]{8,}+(?:\.[\w-]{2,}+){0,4}"),
)
# A prefix is found by the first of these that it holds. They are rare in prose and in JSON.
ANCHORS = "_-AJGy"


@cache
def _shapes(anchor: str, bounded: bool) -> tuple[str, list[tuple[int, str]]]:
    """Return a pattern that starts at `anchor`, and for each group its lead and its kind."""
    branches, groups = [], []
    for kind, prefixes, body in _SHAPES:
        for prefix in prefixes.split():
            if next(char for char in ANCHORS if char in prefix) != anchor:
                continue
            lead = prefix.index(anchor)
            head, rest = re.escape(prefix), re.escape(prefix[lead + 1 :])
            # A short prefix also ends words and occurs in base64, unless after an escape.
            edge = rf"(?:(?<![A-Za-z0-9]{head})|(?<=\\[nrt]{head})|(?<=(?:%3D|%20|\[0m){head}))"
            is_short = len(prefix) <= 4 and not prefix.startswith("gh")
            branches.append(f"{rest}(?<={head}){edge * (bounded and is_short)}{body}()")
            groups.append((lead, kind))
    guard = r"(?=[\w.-]{10})" if anchor in "_-" else ""
    return f"{re.escape(anchor)}{guard}(?:{'|'.join(branches)})", groups


def hint(anchor: str) -> str:
    # JSON spells a control character with letters, so nothing is known of what precedes a token.
    return _shapes(anchor, bounded=False)[0]


def tokens(data: bytes) -> Iterator[Span]:
    for anchor in ANCHORS:
        pattern, groups = _shapes(anchor, bounded=True)
        for found in regex(pattern).finditer(data):
            lead, kind = groups[(found.lastindex or 0) - 1]
            if kind != "jwt" or found[0].count(b".") >= 2 or b".eyJ" in found[0]:
                yield found.start() - lead, found.end(), kind
