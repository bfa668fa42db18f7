import subprocess
import sys

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from loregraph.events.support.ordering import ordered_json, ordered_msgpack

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | st.text()
    | st.binary(),
    lambda inner: (
        st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner) | st.sets(st.text())
    ),
    max_leaves=12,
)


@given(values)
def test_ids_and_digests_are_those_of_the_encoders_own_order(value):
    assert ordered_json(value) == msgspec.json.encode(value, order="deterministic")
    assert ordered_msgpack(value) == msgspec.msgpack.encode(value, order="deterministic")


def test_many_keys_that_are_nearly_in_order_end_no_process():
    script = """
from loregraph.events.types.derived import CodeIndexed
from loregraph.events.log.drafts import draft
from loregraph.projections.snapshot import encode_snapshot
from loregraph.projections.state import State
keys = ["z", *(f"{number:06}" for number in range(200_000))]
draft(CodeIndexed("", None, dict.fromkeys(keys), None))
encode_snapshot(State(unread=dict.fromkeys(keys, 1)))
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
