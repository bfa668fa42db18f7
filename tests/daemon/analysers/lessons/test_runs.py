"""What a command and its output show."""

import pytest

from loregraph.daemon.analysers.lessons.runs import read_run


def test_what_passing_tests_log_is_not_the_failure():
    output = 'ERROR Failed to count rows error="no such table"\n--- FAIL: TestSlug (0.00s)\nFAIL'
    assert read_run("go test ./...", "", output).errors == ("--- FAIL: TestSlug (0.00s)",)


@pytest.mark.parametrize("command", ["rm -f a", "/bin/rm -f a", "sudo rm a", "(rm -f a; ls)"])
def test_tidying_up_is_no_passing_run(command):
    assert read_run(command, "", "done").passed is None
