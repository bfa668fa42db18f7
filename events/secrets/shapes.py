"""Tokens that their issuer's prefix gives away, wherever they stand."""

from collections.abc import Iterator

from loregraph.events.secrets.spans import Cue, Span, regex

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
# A short prefix also ends words and occurs in base64, unless after an escape.
_EDGE = r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D|%20|\[0m)"
BY_CUE = {
    prefix.lower().encode(): (kind, prefix.encode(), body)
    for kind, prefixes, body in _SHAPES
    for prefix in prefixes.split()
}


def tokens(data: bytes, cues: list[Cue], *, is_json: bool = False) -> Iterator[Span]:
    """JSON spells a control character with letters, so nothing is known of what precedes one."""
    done: dict[bytes, int] = {}
    for cue, end in cues:
        if cue not in BY_CUE or end <= done.get(cue, 0):
            continue
        (kind, prefix, body), start = BY_CUE[cue], end - len(cue)
        needs_edge = len(cue) <= 4 and not (is_json or cue.startswith(b"gh"))
        if not data.startswith(prefix, start) or (
            needs_edge and not regex(_EDGE).match(data, start)
        ):
            continue
        if found := regex(body).match(data, end):
            done[cue] = found.end()
            if kind != "jwt" or is_json or found[0].count(b".") >= 2 or b".eyJ" in found[0]:
                yield start, found.end(), kind
