import msgspec

from loregraph.projections.support.lazy import SavedMap, as_stored, lazily


def test_only_what_is_read_is_decoded_and_changes_are_saved_with_the_rest():
    decoded = []

    def decode(raw):
        decoded.append(value := msgspec.msgpack.decode(raw))
        return value

    saved = msgspec.msgpack.encode({"a": [1], "b": [2], "c": [3]})
    held = lazily(msgspec.msgpack.decode(saved, type=SavedMap[list]), decode)
    assert ("c" in held, len(held), list(held), held.get("d")) == (True, 3, ["a", "b", "c"], None)
    held["a"].append(5)
    held.setdefault("d", []).append(4)
    del held["c"]
    again = msgspec.msgpack.decode(msgspec.msgpack.encode(as_stored(held)))
    assert decoded == [[1, 5]]
    assert again == {"a": [1, 5], "b": [2], "d": [4]} == dict(held.items())
