import pytest

from loregraph.projections.code.removals import removed_lines, renames

GUARD = "if order.is_cancelled():\n    return\n"
REST = "charge_the_card(order)\nsend_the_receipt(order)\nclose_the_order(order)\n"


@pytest.mark.parametrize(
    ("texts", "removed"),
    [
        ({"a": (REST + GUARD, "x\ny\n" + REST)}, {"a": {4, 5}}),
        ({"a": (GUARD + REST, REST + GUARD)}, {}),
        ({"a": (GUARD + REST, REST), "b": ("x\n", "x\n" + GUARD)}, {}),
        ({"a": (GUARD + REST, REST), "b": ("x\n", "x\nreturn\n")}, {"a": {1, 2}}),
        ({"a": (GUARD, ""), "b": (GUARD, ""), "c": ("x\n", "x\n" + GUARD)}, {"b": {1, 2}}),
        ({"a": (REST, REST.replace("(order)", "(\r\n  order,\r\n)"))}, {}),
        ({"a": ("x = 1\n", "x = 10\n")}, {"a": {1}}),
        ({"a": ("# Never twice.\n\n" + REST, REST)}, {"a": {1}}),
        ({"a": ("x\ny\nz\n", ""), "b": ("", "x\nz\n")}, {"a": {2}}),
    ],
)
def test_what_is_moved_or_reformatted_is_not_removed(texts, removed):
    assert removed_lines(texts, renames(texts)) == removed
