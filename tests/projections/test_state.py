from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.events.types.observed import TurnGrew
from loregraph.projections.state import _FOLDS


def test_every_event_has_a_fold():
    # The log's reader gives a growth as the whole turn.
    assert set(EVENT_TYPES.values()) - _FOLDS.keys() == {TurnGrew}
