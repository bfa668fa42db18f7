import re
from pathlib import Path

from loregraph.events import types
from loregraph.events.types.catalog import EVENT_TYPES

SOURCE = "".join(file.read_text() for file in Path(types.__file__).parent.glob("*.py"))


def test_every_event_is_found_and_has_a_tag_of_its_own():
    assert sorted(re.findall(r'\btag="(.+?)"', SOURCE)) == list(EVENT_TYPES)


def test_a_stored_type_imports_nothing_that_may_change_freely():
    imported = set(re.findall(r"from loregraph\.(\w+\.\w+)", SOURCE))
    assert imported == {"events.types", "events.support"}
