import pytest

from loregraph.daemon.analysers.findings.remarks import Reverts
from support.watching import running_daemon


@pytest.fixture
def shas(repo):
    """A commit, its revert and that one's revert."""
    made = [repo.commit("Start", {"a.py": "x = 1\n"}), repo.commit("Tune", {"a.py": "x = 2\n"})]
    for _ in range(2):
        repo.git("revert", "--no-edit", "HEAD")
        made.append(repo.git("rev-parse", "HEAD"))
    return made[1:]


def test_a_revert_counts_until_it_is_reverted_whatever_the_times(repo, shas):
    tuned, undone, redone = shas
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        history = daemon.ledger.state.history
    for times in ((1, 2, 3), (3, 2, 1)):
        for sha, time_ms in zip(shas, times, strict=True):
            history.commits[sha].time_ms = time_ms
        assert Reverts(history, shas).undone == {undone: redone}
        assert Reverts(history, shas[:2]).undone == {tuned: undone}
