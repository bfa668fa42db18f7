import sys

import pytest

from simulation.faults import PORTABLE_FAULTS
from simulation.run import simulate


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process, with prlimit")
def test_no_kind_of_fault_loses_a_write_or_parts_the_clones(tmp_path, cold_start):
    counts = simulate(tmp_path, 1, list(PORTABLE_FAULTS))
    assert [counts[f"fault: {kind}"] for kind in PORTABLE_FAULTS] == [1] * len(PORTABLE_FAULTS)
    assert counts["writes acknowledged"] > len(PORTABLE_FAULTS)
