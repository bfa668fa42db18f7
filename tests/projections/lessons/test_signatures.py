import pytest

from loregraph.projections.lessons.signatures import error_lines, signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pkg/a/b.go:12:3: undefined: rate", "./c.go:480:11: undefined: rate"),
        (
            "OSError: cannot open '/home/ann/x.db' after 3.5s",
            r"OSError: cannot open 'C:\Users\bo\y.db' after 20ms",
        ),
        (
            "Error: job 0a1b2c3d-0000-4000-8000-000000000001 not found",
            "2026-03-01T10:00:00.123Z \x1b[31mERROR:\x1b[0m Job 99f3e2d1aa not found",
        ),
        ("fatal: bad object at line 7", "build\tRun tests\t2026-03-01T10:00:00Z fatal: bad object"
         " at line 90"),
    ],
)  # fmt: skip
def test_circumstances_are_ignored(one, other):
    assert signature(one) == signature(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'rate'", "KeyError: 'total'"),
        ("login failed with status 405", "login failed with status 500"),
    ],
)
def test_other_errors_differ(one, other):
    assert signature(one) != signature(other)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_telling_line_of_a_long_log_comes_first(newline):
    lines = [f"test_error_{number} PASSED" for number in range(5000)]
    lines += ["    raise ValueError(rate)", "ValueError: no rate for EUR", "Error: exit code 1"]
    assert error_lines(newline.join(lines)) == ["ValueError: no rate for EUR", "Error: exit code 1"]


def test_an_error_is_found_inside_a_question():
    assert error_lines("Seen `fatal: not a git repository` before?") == [
        "fatal: not a git repository"
    ]
    assert error_lines("How do we handle errors in the exporter?") == []
