"""Encodings in which equal values give equal bytes.

The encoders' own `order` is not used: their sort takes quadratic time on keys that are nearly in
order, and with tens of thousands it overflows the stack. `to_builtins` sorts as Python does.
"""

import msgspec

_json, _msgpack = msgspec.json.Encoder().encode, msgspec.msgpack.Encoder().encode
_BYTES = (bytes, bytearray)
_UNORDERED = (str, int)


def in_order(value: object) -> object:
    """As plain containers, with keys and sets sorted. Any mapping counts as a dict."""
    return msgspec.to_builtins(value, order="deterministic", builtin_types=_BYTES, enc_hook=dict)


def ordered_json(value: object) -> bytes:
    return _json(value if isinstance(value, _UNORDERED) else in_order(value))


def ordered_msgpack(value: object) -> bytes:
    return _msgpack(in_order(value))
