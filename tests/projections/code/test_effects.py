import pytest

from loregraph.projections.code.effects import effect_on
from loregraph.projections.code.patches import Patch, file_changes

GUARD = ["    if not order.lines:", "        raise EmptyOrder(order.number)"]
SEND = ["    parcel = pack(order.lines, carrier)", "    return carrier.send(parcel, timeout=30)"]
HEAD, FIXED = ["def ship(order, carrier):"], ["def ship(order, carrier):", *GUARD, *SEND]
BILL = ["def bill(order):", *(f"    total_{n} = price_of(order.lines[{n}])" for n in range(5))]
HASTY = SEND[1].replace("30", "3")
ADDING, CHANGING, DELETING = (
    Patch([], GUARD),
    Patch([HASTY], SEND[1:]),
    Patch(["    db.close()"], []),
)


@pytest.mark.parametrize(
    ("fix", "after", "verb"),
    [
        (ADDING, {"a": HEAD + SEND}, "undoes"),
        (ADDING, {"a": HEAD + [f"    # {line}" for line in GUARD] + SEND}, "undoes"),
        (ADDING, {"a": HEAD + [x.replace("order.", "job.") for x in GUARD] + SEND}, "rewrites"),
        (ADDING, {"a": HEAD + SEND, "a.orig": FIXED}, "undoes"),
        (ADDING, {"a": []}, "rewrites"),
        (ADDING, {"a": HEAD + SEND, "b": GUARD}, None),
        (ADDING, {"a": HEAD + [f"    {line}" for line in GUARD] + SEND}, None),
        (ADDING, {"a": FIXED + BILL}, None),
        (CHANGING, {"a": [*FIXED[:-1], HASTY, *BILL]}, "undoes"),
        (CHANGING, {"a": [*FIXED[:-1], SEND[1].replace("30", "60")]}, "rewrites"),
        (DELETING, {"a": [*FIXED, "    db.close()"]}, "undoes"),
        (DELETING, {"a": [*FIXED, *BILL, "    db.close()"]}, None),
        (Patch(SEND[:1], SEND[:1]), {"a": [*HEAD, SEND[0], *GUARD, SEND[1]]}, "undoes"),
    ],
)
def test_what_a_change_does_to_a_fix(fix, after, verb):
    texts = {path: ("\n".join(FIXED) * (path == "a"), "\n".join(x)) for path, x in after.items()}
    effect = effect_on(file_changes(texts)[0], fix)
    assert (effect and effect.verb) == verb
