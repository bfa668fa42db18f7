import json

import msgspec

from loregraph.events.secrets import mask_secrets, may_hold_secret


def check(text):
    """The masked text, once all that masking promises is seen to hold."""
    masked = mask_secrets(text)
    assert masked.count("\n") == text.count("\n")
    assert mask_secrets(masked) == masked
    if masked != text:
        assert may_hold_secret(msgspec.json.encode({"text": text}))
        assert may_hold_secret(json.dumps([text]).encode())
    return masked
