import pytest

from loregraph.daemon.formats.junit import read_report


@pytest.mark.parametrize(
    ("case", "test", "message"),
    [
        (
            '<testcase classname="tests.t" name="a"><failure message="assert 1 == 2">E</failure>',
            "tests.t::a",
            "assert 1 == 2",
        ),
        (
            '<testcase classname="x.T" name="a"><error message="no bean" type="x.WiringError"/>',
            "x.T::a",
            "x.WiringError: no bean",
        ),
        (
            '<testcase classname="x/p" name="TestA"><failure message="Failed">'
            "<![CDATA[=== RUN TestA\n    a_test.go:9: got 3, want 4]]></failure>",
            "x/p::TestA",
            "a_test.go:9: got 3, want 4",
        ),
        (
            '<testcase classname="cart adds" name="cart adds">'
            "<failure>TypeError: \x1b[31mx\x1b[0m is not a function\n at cart.js:3</failure>",
            "cart adds",
            "TypeError: x is not a function",
        ),
    ],
    ids=["pytest", "maven", "go", "jest"],
)
def test_each_runners_failure_is_read(case, test, message):
    others = '<testcase name="ok"/><testcase name="later"><skipped/></testcase>'
    report = read_report(
        f"<testsuites><testsuite>{case}</testcase>{others}</testsuite></testsuites>"
    )
    assert {name: error.split("\n")[0] for name, error in report.failed.items()} == {test: message}
    assert report.passed == {"ok"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE t [<!ENTITY a "b">]><testsuite name="&a;"/>', "declares entities"),
        ("<testsuite><testcase", "not valid XML.*line 1"),
        ("<html/>", "its root is <html>"),
        ("<testsuite/>", "no <testcase>"),
    ],
)
def test_what_is_no_report_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_report(text)


def test_a_module_that_could_not_be_loaded_is_cleared_once_its_tests_run():
    broken = (
        '<testcase classname="" name="tests.cart"><error message="collection failure"/></testcase>'
    )
    red = read_report(f'<testsuite name="pytest">{broken}</testsuite>')
    green = read_report(
        '<testsuite><testcase classname="tests.cart.TestSum" name="a"/></testsuite>'
    )
    [module] = red.failed
    assert (red.clears(module), green.clears(module), green.clears("tests.car")) == (
        False,
        True,
        False,
    )


def test_only_errors_and_relative_places_are_kept():
    detail = """customer = {'name': 'Ann Private', 'error': 'none'}
    def test_total(customer):
>       assert total(customer) == 3
/home/ann/shop/tests/test_cart.py:9: in test_total
  File "/ci/work/shop/cart.py", line 4, in total
/home/ann/.venv/lib/site-packages/money/sums.py:7: in add
E       OSError: cannot read /home/ann/shop/rates.csv
E
E         + where rows = ['Ann Private']"""
    message = "OSError: cannot read /home/ann/shop/rates.csv&#10; + where rows = ['Ann Private']"
    case = f'<testcase name="a"><failure message="{message}">{detail}</failure></testcase>'
    report = read_report(f"<testsuite>{case}</testsuite>", "/home/ann/shop", {"cart.py"})
    assert report.failed["a"].split("\n") == [
        "OSError: cannot read rates.csv",
        "tests/test_cart.py:9: in test_total",
        '  File "cart.py", line 4, in total',
        "site-packages/money/sums.py:7: in add",
        "E       OSError: cannot read rates.csv",
    ]
