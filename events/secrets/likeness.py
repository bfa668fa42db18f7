"""The one judgement of a value: how much it looks like a secret, whatever introduced it."""

from enum import IntEnum

from loregraph.events.secrets import lookalikes
from loregraph.events.secrets.spans import PIECE, regex


class Likeness(IntEnum):
    NONE = 0
    """A placeholder, a reference, a path, a state or code: `$TOKEN`, `/etc/key`, `disabled`."""
    TEXT = 1
    """Any other literal: `root`, `mandatory`."""
    WORD = 2
    """A word that describes nothing: `sunflower`."""
    PHRASE = 3
    """Words run together: `purple-elephant`."""
    CHOSEN = 4
    """What people choose: `hunter2`, `correct-horse-battery`."""
    MIXED = 5
    """What a password policy makes them choose: `Winter2024!`, `Tr0ub4dor&3`."""
    RANDOM = 6
    """What a machine makes."""


# So much of a value is judged, however long it is.
JUDGED_BYTES = 120
_TERM = b"Term"
_DOTTED_WORDS = r"[a-z]{4,}(?:\.[a-z]{4,}){2,}"
_LONG_WORDS = r"[A-Z]?[a-z]{3,}+(?:[A-Z][a-z]{2,}+)++"
_UNSPEAKABLE = r"\A[^aeiouy]+\Z|[^aeiouyhlrst]{3}|[^aeiouy]{6}|q[^ul]|[jvz][^aeiouy]"
_SIGN_AMONG_LETTERS = r"[^\W_][!@#$%^&*+?~=;|]+[^\W_]|\A[!@#$%^&*][^\W_]|[^\W_][!@#$%^&*]+\Z"


def judge(value: bytes, *, may_be_code: bool = False) -> Likeness:
    """With `may_be_code`, the value stands unquoted where a variable could."""
    value = value[:JUDGED_BYTES]
    if len(value) < 4 or not regex(r"[^\W_]").search(value) or _is_stand_in(value):
        return Likeness.NONE
    plain = regex(lookalikes.TECHNICAL).sub(_TERM, value)
    # The letters of a word such as `zurückgesetzt` are no punctuation.
    plain = regex(r"[\x80-\xff]+").sub(b"e", plain)
    if b" " in plain:
        return _judge_sentence(plain)
    if _is_code(plain, may_be_code):
        return Likeness.NONE if may_be_code or _is_telling(plain) else Likeness.TEXT
    if len(plain) >= 10 and _is_scrambled(plain):
        return Likeness.RANDOM
    if regex(lookalikes.OWN_SECRET).fullmatch(value):
        return Likeness.CHOSEN
    if regex(r"\d").search(plain) or regex(_SIGN_AMONG_LETTERS).search(plain.removesuffix(b"!")):
        return _judge_chosen(plain)
    likeness = _judge_words(plain, may_be_code)
    # People keep accents out of passwords, so such a word is mostly one of the sentence.
    return likeness if value.isascii() else min(likeness, Likeness.TEXT)


def _is_stand_in(value: bytes) -> bool:
    return bool(
        regex(lookalikes.STAND_IN).fullmatch(value)
        or regex(lookalikes.PLACEHOLDER).search(value.lower())
    )


def _is_code(value: bytes, may_be_code: bool) -> bool:
    """A token with dots or a password with a bracket has the same syntax, but not such names."""
    has_number = regex(r"\d\D*\d").search(value)
    if (
        may_be_code
        and not has_number
        and regex(r"[\w.]*(?:\Z|[(\[])").match(value)
        and _is_telling(value)
    ):
        return True
    code = regex(f"{lookalikes.CALL}|{lookalikes.SETTING}").match(value)
    if not code and (may_be_code or not (has_number or regex(_DOTTED_WORDS).fullmatch(value))):
        code = regex(lookalikes.MEMBER).fullmatch(value)
    if not code or (not may_be_code and len(code[0]) < 5):
        return False
    return not any(len(name) > 5 and _is_scrambled(name) for name in code[0].split(b"."))


def _is_telling(value: bytes) -> bool:
    return regex(lookalikes.TELLING).search(_spoken(value)) is not None


def _is_scrambled(value: bytes) -> bool:
    """Whether letters, capitals and digits follow each other as they do in no name."""
    pieces = regex(PIECE).findall(value)
    if (
        len(pieces) >= 4
        and sum(map(len, pieces)) < 2.9 * len(pieces)
        and not regex("[a-z_-]+").fullmatch(value)
    ):
        return True
    if len(regex(r"[A-Za-z]\d+(?=[A-Za-z])").findall(value)) >= 2:
        return True
    longest = max(regex(r"[A-Za-z\d]*").findall(value), key=len)
    if len(longest) < 12 or regex(_LONG_WORDS).fullmatch(longest):
        return False
    # A name may hold an abbreviation, but is not made of them.
    words = [piece for piece in regex(PIECE).findall(longest) if piece.isalpha()]
    unspeakable = [word for word in words if regex(_UNSPEAKABLE).search(word.lower())]
    vowels = len(longest) - len(longest.translate(None, b"aeiouAEIOU"))
    if len(words) > 4:
        return 3 * len(unspeakable) > len(words)
    return 3 * sum(map(len, unspeakable)) > len(longest) and vowels < 0.3 * len(longest)


def _spoken(value: bytes) -> bytes:
    return b" ".join(piece for piece in regex(PIECE).findall(value) if piece.isalpha()).lower()


def _says(spoken: bytes, words: str) -> bool:
    return regex(rf"\b{words}\b").search(spoken) is not None


def _judge_sentence(value: bytes) -> Likeness:
    """Text with spaces is a label or a message, unless it is a few unrelated words."""
    spoken = _spoken(value)
    if value != value.strip() or _is_telling(value):
        return Likeness.NONE
    is_passphrase = regex(r"[a-z]{3,}(?: [a-z]{3,}){2,}(?: ?\d+)?").fullmatch(value)
    return (
        Likeness.PHRASE
        if is_passphrase and not _says(spoken, lookalikes.GRAMMAR)
        else Likeness.TEXT
    )


def _judge_chosen(value: bytes) -> Likeness:
    # As in `test-key-123` and `refresh_token_1`.
    is_dummy = (
        value.islower()
        and _is_telling(value)
        and _says(_spoken(value), f"(?:{lookalikes.DUMMY}|token)")
    )
    if len(value) < 6 or is_dummy:
        return Likeness.TEXT
    is_product = regex(r"[A-Z][a-z]+\d(?:[A-Z][a-z]+)*").fullmatch(value)  # `Log4Shell`
    has_cases = not (value.islower() or value.isupper() or is_product)
    is_varied = has_cases or regex(rf"{_SIGN_AMONG_LETTERS}|[a-z]\d{{3,}}[a-z]").search(value)
    is_mixed = len(value) >= 8 and is_varied and regex(r"\d").search(value)
    return Likeness.MIXED if is_mixed else Likeness.CHOSEN


def _judge_words(value: bytes, may_be_code: bool) -> Likeness:
    spoken = _spoken(value)
    count = spoken.count(b" ") + 1
    if regex(lookalikes.STATE).fullmatch(value.lower().strip(b"!?")):
        return Likeness.NONE
    if regex(f"{lookalikes.GENERIC}|{lookalikes.GRAMMAR}").fullmatch(spoken):
        return Likeness.NONE
    is_variable = 1 < count < 4 and b"-" not in value
    if may_be_code and (is_variable or not regex(r"[\w-]+!?").fullmatch(value)):
        return Likeness.NONE
    is_label = count > 1 and _is_telling(value) and not value.endswith(b"-secret")
    is_ordinary = _says(spoken, lookalikes.GRAMMAR) or _says(spoken, lookalikes.DUMMY)
    if len(value) < 6 or is_label or is_ordinary or _TERM in value or b"/" in value:
        return Likeness.TEXT
    if count > 3 or (count == 1 and len(value) >= 22):
        return Likeness.CHOSEN
    if count == 3 and not spoken.endswith(b"ed"):
        return Likeness.CHOSEN if b"-" in value else Likeness.PHRASE
    if regex(lookalikes.DESCRIPTIVE_ENDING + r"\Z").search(spoken):
        return Likeness.TEXT
    return Likeness.PHRASE if len(value) >= (12 if b"-" in value else 16) else Likeness.WORD
