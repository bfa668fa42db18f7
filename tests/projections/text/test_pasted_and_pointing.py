import pytest

from loregraph.projections.text.diffs import diff_lines
from loregraph.projections.text.pronouns import points_elsewhere


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("message", "lines"),
    [
        ("See:\n@@ -1,2 +1 @@\n kept\n- old\nNever do so.", {1, 2, 3}),
        ("  11    kept\n  12 +  new\n\n- An item", {0, 1}),
        ("+ // new", {0}),
        ("- old\n+ new", {0, 1}),
        ("- One\n  goes on\n- Two", set()),
        ("+ One\n+ Two", set()),
    ],
)
def test_a_diff_is_told_from_a_list(message, lines, end):
    assert diff_lines(message.replace("\n", end)) == lines


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Please don’t ever do this without asking me", True),
        ("Never delete those again, it is rude.", True),
        ("Never edit these files.", False),
        ("Remember that in tests we use SQLite.", False),
        ("If the build breaks, fix it.", False),
        ("Never do this: `git push -f`", False),
        ("Note this, the API is versioned by date.", False),
    ],
)
def test_a_pronoun_with_nothing_to_stand_for_points_elsewhere(words, expected):
    assert points_elsewhere(words) == expected
