"""The one cache with a bound."""

from loregraph.projections.support.recent import Recent


def test_what_was_used_longest_ago_makes_room():
    kept = Recent(6, len)
    for word in ("ab", "cd", "ef"):
        kept.put(word, word)
    assert kept.get("ab") == "ab"
    kept.put("gh", "gh")
    assert [word for word in ("ab", "cd", "ef", "gh") if word in kept] == ["ab", "ef", "gh"]


def test_a_value_beyond_the_bound_is_kept_alone_until_the_next():
    kept = Recent(6, len)
    kept.put("small", "ab")
    kept.put("large", "x" * 100)
    assert (kept.get("small"), kept.get("large")) == (None, "x" * 100)
    kept.put("small", "ab")
    assert "large" not in kept
