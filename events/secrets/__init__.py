"""Recognises credentials in text.

A token or a private key is known by its shape. Any other secret needs an introducer, such as a
setting's name, a sentence, a flag or a header. Its syntax says where the value stands and how
much like a secret it must look, and `likeness.py` alone judges that.

Rules work on UTF-8 bytes, whose `lower` keeps offsets. Each starts from a literal, and looks a
bounded way round it, so time is linear. One automaton finds all the words and prefixes in one pass.
`may_hold_secret` looks for the same literals.

A change that recognises more secrets must raise `PROJECTION_VERSION`, in `projections/state.py`,
so that what is already logged is read and masked again.
"""

from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from loregraph.events.secrets import commands, shapes, web, words
from loregraph.events.secrets.named_values import named_values
from loregraph.events.secrets.private_keys import private_keys
from loregraph.events.secrets.spans import Cue, Span, regex, spliced

_MOST_PASSES = 16
# By the sense of a word. Any other is part of a name.
_RULES = {
    "authorization": web.authorization,
    "bearer": web.bearer,
    "cookie": web.cookies,
    "slack": web.slack_webhook,
    "stdin": commands.piped_value,
}
# For the rules that start from a sign. Testing for a byte is far faster than starting a search.
_DASH, _AT = b"-@"
_HINTS = (
    (_DASH, commands.HINT),
    (_AT, web.LOGIN_HINT),
    # Some encoders escape all but ASCII, which would hide a word of another language.
    (ord("\\"), r"\\u(?!00[01])"),
)


def mask_secrets(text: str) -> str:
    """Replace each credential by `[redacted:<kind>]`. Every line keeps its number."""
    data = original = text.encode(errors="surrogatepass")
    # A mask changes what its neighbours stand next to, so go on until nothing more is found.
    for _ in range(_MOST_PASSES):
        if not (spans := sorted(_find(data), key=lambda span: (span[0], -span[1]))):
            return text if data is original else data.decode(errors="surrogatepass")
        data = _replace(data, spans)
    # Only a chain of secrets, built so that each mask uncovers the next, comes this far.
    return _replace(data, [(0, len(data), "secret")]).decode()


def may_hold_secret(encoded: bytes) -> bool:
    """Return False only if `mask_secrets` would change no string in this JSON."""
    for sign, pattern in _HINTS:
        if sign in encoded and regex(pattern).search(encoded):
            return True
    if not (cues := _cues_in(folded := encoded.lower())):
        return False
    return bool(words.find(folded, cues)) or any(shapes.tokens(encoded, cues, is_json=True))


@cache
def _automaton() -> tuple[BytesAhoCorasick, list[bytes]]:
    literals = [*words.senses(), *shapes.BY_CUE]
    return BytesAhoCorasick(literals, implementation=Implementation.DFA), literals


def _cues_in(folded: bytes) -> list[Cue]:
    automaton, literals = _automaton()
    found = automaton.find_matches_as_indexes(folded, overlapping=True)
    return [(literals[number], end) for number, _, end in found] if found else []


def _find(data: bytes) -> Iterator[Span]:
    """Yield the most telling kinds first: of two equal spans, the first names the mask."""
    cues = _cues_in(folded := data.lower())
    if cues:  # The mark of a private key holds a word too.
        yield from private_keys(data)
        yield from shapes.tokens(data, cues)
    if _AT in data:
        yield from web.url_logins(data)
    if _DASH in data:
        yield from commands.flag_values(data)
    done = 0
    for word in words.find(folded, cues) if cues else ():
        if word.start >= done:
            rule = _RULES.get(word.sense, named_values)
            for span in rule(data, folded, word):
                yield span
                done = max(done, span[1])


def _replace(data: bytes, spans: list[Span]) -> bytes:
    masks = []
    for start, end, kind in spans:
        # A rule's greatest length counts bytes, so it can stop inside a character.
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end += 1
        masks.append((start, end, f"[redacted:{kind}]"))
    return spliced(data, masks)
