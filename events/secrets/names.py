"""What the name round a telling word says that it holds: `DB_PASSWORD`, but not `render_pass`."""

from typing import NamedTuple

from loregraph.events.secrets.likeness import Likeness
from loregraph.events.secrets.lookalikes import HASH
from loregraph.events.secrets.spans import PIECE, any_of, preceding, regex
from loregraph.events.secrets.words import ENDINGS, Word

_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
# Before "pass", these make it a password.
_ACCOUNT = any_of(
    "db database sql mysql pg postgres redis mongo smtp mail email imap ftp ssh ldap vpn wifi wpa"
    " admin root login account auth basic master bind my user"
)
_AFTER_USER = r"(?:user(?:name)?|login)\W{1,4}[\w.@-]+\W{1,8}(?:and )?\Z|-pass(?:in|out)? \Z"
# Before "key" or "token", these make it one that a person may have chosen, or one that was issued.
_CHOSEN = any_of("api secret jwt client webhook encryption master")
_ISSUED = any_of(
    "access private auth signing licen[sc]e account app service role admin subscription refresh bot"
)
# After these, the word names something else, or a switch.
_OTHER = any_of(
    "pub public publishable cache page next continuation idempotency existing by com sur ask val"
    " render shadow first second last single multi low high"
)
_SWITCH = any_of("allow require use has is enable disable show hide forgot skip no need invalid")
# After the word, these make it a fact about a secret.
_ABOUT = any_of(
    "policy hasher algo[a-z]* mode method scheme encoder field prompt command cmd env var"
    " ids? names? hash file path dir url uri arn address type fingerprint prefix version header"
    " regex pattern chars ref at min max"
)


class Name(NamedTuple):
    end: int
    kind: str
    least: Likeness
    """What a value must look like at least, however firmly it is introduced."""
    is_setting: bool
    """Written as an environment variable or a flag."""
    is_flag: bool
    is_label: bool
    """Capitalised or in another script, as in a note and unlike most variables."""
    may_be_said: bool
    """In a sentence too, it means a secret."""
    other_values: str | None
    """A pattern for the values that show it to mean something else."""


def name_of(data: bytes, word: Word) -> Name | None:
    """None if the name is not that of a secret."""
    rest = regex(r"\w{0,40}+").match(data, word.end) if data[word.end - 1] < 0x80 else None
    tail = rest[0] if rest else b""
    if word.sense == "token" and tail.lower() == b"s":
        return None  # A model's usage is counted in `input_tokens`.
    before = preceding(data, word.start, 48)
    head = before[len(before.rstrip(_NAME_BYTES)) :]
    is_upper = (head + data[word.start : word.end]).isupper()
    has_other_tail = bool(tail) and not regex(rf"(?:{ENDINGS} ?)+").fullmatch(_spoken(tail))
    # API_KEY_OPENAI is a key, and `key_length` is not.
    if has_other_tail and not (is_upper and tail.startswith(b"_")):
        return None
    qualifiers, lead = _spoken(head), before.lower()
    if (
        (head and regex(rf"\b{_OTHER}\Z").search(qualifiers))
        or (has_other_tail and regex(rf"\b{_ABOUT}\b").search(_spoken(tail)))
        or before.removesuffix(head).endswith(b"[redacted:")
    ):
        return None
    if word.sense in ("password", "identified"):
        kind, least = "password", Likeness.TEXT
    elif word.sense == "pass":
        kind, least = "password", _least_for_pass(data, word, lead, is_upper)
    else:
        kind, least = "secret", _least_for_key(data, word, lead, is_upper)
    if not least:
        return None
    may_be_said, other_values = word.sense != "pass" or least < Likeness.MIXED, None
    if word.sense == "key" and least == Likeness.RANDOM:
        other_values = rf".{{0,19}}|{HASH}"
    elif data[word.start : word.end].lower() == b"pwd" and not _ends_with(lead, _ACCOUNT):
        # It is mostly the working directory.
        may_be_said, other_values = lead.endswith(b"--"), r".*[/\\|].*"
    if has_other_tail:
        least = max(least, Likeness.CHOSEN if kind == "password" else Likeness.RANDOM)
    if head and regex(rf"\b{_SWITCH}\b").search(qualifiers):
        least = max(least, Likeness.MIXED)
    is_flag = head.startswith(b"-")
    end = word.end + len(tail)
    is_label = not (head or data[word.start : word.end])[:1].islower()
    return Name(end, kind, least, is_upper or is_flag, is_flag, is_label, may_be_said, other_values)


def _spoken(name: bytes) -> bytes:
    return b" ".join(regex(PIECE).findall(name)).lower() if name else b""


def _ends_with(lead: bytes, words: str) -> bool:
    return regex(rf"{words}[-_. ]?\Z").search(lead[-16:]) is not None


def _least_for_pass(data: bytes, word: Word, lead: bytes, is_upper: bool) -> Likeness:
    """It is mostly a verb, a stage or a test's verdict."""
    if lead.endswith(b"_") and (is_upper or _ends_with(lead, _ACCOUNT)):
        return Likeness.WORD
    if data[word.start : word.end].lower() != b"pass" or lead.endswith(b"--"):
        return Likeness.CHOSEN
    if is_upper:
        return Likeness.CHOSEN if data.startswith(b"=", word.end) else Likeness.NONE
    is_login = _ends_with(lead, _ACCOUNT) or regex(_AFTER_USER).search(lead)
    is_field = regex(r"""["']?[:=] ?["']""").match(data, word.end) and not lead[-1:].isalnum()
    return Likeness.CHOSEN if is_login or (is_field and lead[-1:] != b"_") else Likeness.MIXED


def _least_for_key(data: bytes, word: Word, lead: bytes, is_upper: bool) -> Likeness:
    """Most keys are a table's or a cache's, and most tokens a parser's."""
    is_of_api = regex(r"(?i) (?:d[ea] (?:la )?|d')?api\b").match(data, word.end)
    is_variable = is_upper and word.sense != "key" and lead.endswith(b"_")
    if is_of_api or is_variable or _ends_with(lead, _CHOSEN):
        return Likeness.PHRASE
    if _ends_with(lead, _ISSUED):
        return Likeness.CHOSEN if word.sense == "token" else Likeness.MIXED
    if word.sense != "key":
        return Likeness.MIXED
    is_named = is_upper or lead.endswith((b"_", b"?", b"&", b"--"))
    is_said = data.startswith((b" is", b" for"), word.end) or _ends_with(lead, r"\b(?:my|the|this)")
    is_english = data[word.start : word.end].lower() == b"key"
    return Likeness.RANDOM if is_named or is_said or not is_english else Likeness.NONE
