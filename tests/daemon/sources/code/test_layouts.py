"""The project layouts of the shared cases, as `explain` answers for them."""

import json

from loregraph.events.support.errors import LoregraphError


def test_every_shared_layout_has_its_callers_and_no_others(shared, repo, lore):
    """One daemon serves them all: each case replaces the files of the one before."""
    wrong = []
    for case in json.loads((shared / "inputs/code.json").read_text("utf-8")):
        repo.git("checkout", "--orphan", case["name"])
        repo.git("rm", "-rfq", "--ignore-unmatch", ".")
        repo.commit(case["name"], case["files"])
        lore.update(dry_run=True)  # It waits for the code, and spares the analysis.
        for expected in case["expect"]:
            try:
                callers = lore.explain(expected["symbol"]).callers
            except LoregraphError as error:
                wrong.append(f"{case['name']}: {error}")
                continue
            resolved = {each.path for each in callers if each.confidence == "resolved"}
            lacking = set(expected["used_by"]) - resolved
            false = set(expected["not_used_by"]) & {each.path for each in callers}
            if lacking or false:
                wrong.append(f"{case['name']}: {expected['symbol']} lacks {lacking}, has {false}")
    assert not wrong, "\n".join(wrong)
