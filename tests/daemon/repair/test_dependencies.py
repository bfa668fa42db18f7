from loregraph.daemon.repair.dependencies import KeptEvents
from loregraph.events.types.base import Event
from loregraph.events.types.observed import RefMoved
from support.logs import commit, write_log


def test_an_event_that_repair_has_not_heard_of_builds_on_the_one_before_it(tmp_path):
    class Counted(Event, frozen=True, tag="counted"):
        previous: str | None = None

    [record] = write_log(tmp_path / "events.db", [commit("a" * 40)])
    kept = KeptEvents(edits=())
    assert kept.suffice_for(Counted()) and not kept.suffice_for(Counted(record.id))
    assert kept.suffice_for(RefMoved("main", None, record.id))
    kept.keep(record, record.event())
    assert kept.suffice_for(Counted(record.id))
