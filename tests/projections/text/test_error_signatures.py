import pytest

from loregraph.projections.text.error_signatures import error_lines, rated_errors, signature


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
        ("open /home/ann/app.yml: no such file", r"open C:\bo\app.yml: no such file"),
        ("a/a_test.go:9: got 3, want 4", "b/b_test.go:70: got 3, want 4"),
        ("open /a/b: file name too long", "open /c/d: file name too long"),
        ("AssertionError: 3 workers leaked", "AssertionError: 5 workers leaked"),
    ],
)  # fmt: skip
def test_circumstances_are_ignored(one, other):
    assert signature(one) == signature(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'rate'", "KeyError: 'total'"),
        ("login failed with status 405", "login failed with status 500"),
        ("AssertionError: assert 404 == 200", "AssertionError: assert 3 == 4"),
        ("assert 404 == 200 + where 404 = r.code", "assert 500 == 200 + where 500 = r.code"),
        ("a_test.go:9: got 3, want 4", "a_test.go:9: got 7, want 1"),
        (
            "FileNotFoundError: [Errno 2] No such file or directory: 'out/model.bin'",
            "FileNotFoundError: [Errno 2] No such file or directory: 'config/app.yml'",
        ),
        ("open a/b.txt: permission denied", "open a/c.txt: permission denied"),
        ("jinja2.TemplateNotFound: a/b.html", "jinja2.TemplateNotFound: a/c.html"),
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


@pytest.mark.parametrize(
    "line",
    [
        'psycopg2.OperationalError: connection to "db", port 5432 failed: timeout expired',
        "error: job 12 failed: disk is full",
        "jinja2.exceptions.TemplateNotFound: index.html",
        "django.core.exceptions.ImproperlyConfigured: Set SECRET_KEY",
        "java.lang.NullPointerException",
        "open /a/b: file name too long",
        "zsh: bad CPU type in executable: ./tool",
        "listen tcp 127.0.0.1:80: bind: address already in use",
    ],
)
def test_an_error_is_rated_as_one(line):
    [(rating, found)] = rated_errors(f"Starting\n{line}\nDone")
    assert (rating >= 4, found) == (True, line)


@pytest.mark.parametrize("line", ["Tests: 2 failed, 3 passed", "Found 3 errors in 2 files"])
def test_a_count_only_says_that_something_failed(line):
    assert rated_errors(line) == [(1, line)]


@pytest.mark.parametrize("last", ["KeyboardInterrupt", "Abort: the cart is empty"])
@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("2026-03-01T10:00:00Z ", "\r\n")])
def test_a_tracebacks_last_line_is_an_error(last, prefix, newline):
    lines = ["Traceback (most recent call last):", '  File "a.py", line 3, in f', "    pay", last]
    assert rated_errors(newline.join(prefix + line for line in lines)) == [(5, last)]
