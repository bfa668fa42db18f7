"""What was dismissed under one analyser stays so when another cuts the episodes otherwise."""

from loregraph.daemon.analysers.lessons.lesson import ANALYSER
from loregraph.projections.queries.lessons.drawn import drawn, retirement
from loregraph.projections.view import View
from support.studies import id_of, lesson, record, said, write_chat
from support.watching import running_daemon


def test_a_dismissed_lesson_stays_dismissed_under_another_name(repo):
    repo.commit("base", {"a.py": "a = 0\n"})
    write_chat(repo, 1, *(f"Turn {number}\n" + "More.\n" * 30 for number in range(12)))
    dismissed = [
        lesson("told", "Its fix is told here", "a", opens=0, told=3),
        lesson("opened", "It opens here", "b", opens=4, told=5),
        lesson("sibling", "It shares its turn", "c", opens=8, told=9, line=3),
    ]
    kept = lesson("kept", "It was left alone", "d", opens=9, told=9, line=25)
    again = [
        lesson("told 2", "Cut later", "a", opens=2, told=3, line=9),
        lesson("opened 2", "Cut longer", "b", opens=4, told=7),
        lesson("sibling 2", "Near the dismissed one", "c", opens=9, told=9, line=5),
    ]
    standing = [
        lesson("kept 2", "Near the one that was kept", "d", opens=8, told=9, line=22),
        lesson("new", "Never drawn before", "e", opens=10, told=11),
        said("Turn 0"),
    ]
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        with daemon.paused():
            record(daemon, 1, *dismissed, kept, analyser=ANALYSER - 1)
            daemon.ledger.append([retirement(map(id_of, dismissed))])
            record(daemon, 1, *again, *standing)
        view = View(daemon.ledger.state)
        found = [*drawn(view, "lesson"), *drawn(view, "rule")]
        assert {one.id for one in found} == set(map(id_of, standing))
