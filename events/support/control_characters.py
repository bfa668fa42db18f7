"""Characters that a terminal obeys, and does not show."""

_REORDERING = (0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_RAW_IN_JSON = (*range(0x7F, 0xA0), *_REORDERING)
_SPELLED = {code: ascii(chr(code))[1:-1] for code in (*range(0x20), *_RAW_IN_JSON)}
_SPELLED_BUT_LAYOUT = {code: text for code, text in _SPELLED.items() if chr(code) not in "\n\t"}


def inert(text: str, *, keep_layout: bool = False) -> str:
    """With each of them spelled out, and each half of a character too."""
    if text.isprintable():
        return text
    spelled = text.translate(_SPELLED_BUT_LAYOUT if keep_layout else _SPELLED)
    return spelled.encode(errors="backslashreplace").decode()


def inert_json(encoded: bytes) -> bytes:
    """The same value. JSON itself escapes only those below the space."""
    text = encoded.decode()
    if text.isprintable():
        return encoded
    for code in _RAW_IN_JSON:
        text = text.replace(chr(code), f"\\u{code:04x}")
    return text.encode()
