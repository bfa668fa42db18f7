"""What to do about a step, given the faults that quality assurance found in its work."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from loregraph.events.run_replies import Decision
from loregraph.events.types.findings import Fault

_TOLERATED_SHARE = 0.3
_MOST_GUIDANCE = 10


class Route(msgspec.Struct, frozen=True):
    decision: Decision
    reason: str
    guidance: tuple[str, ...] = ()


def route(step: str, made: int, faults: Sequence[Fault], *, may_retry: bool) -> list[Route]:
    """`made` is how many findings and readings the step brought."""
    # Saying what is already known is no mistake that another attempt could mend.
    wrong = {f.finding: f for f in faults if f.kind != "novelty"}
    kinds = Counter(fault.kind for fault in wrong.values())
    verdict = f"{made - len(wrong)} of {made} passed"
    if kinds:
        verdict += "; " + ", ".join(f"{count} lacked {kind}" for kind, count in kinds.items())
    guidance = tuple(fault.message for fault in wrong.values())[:_MOST_GUIDANCE]
    if len(wrong) <= _TOLERATED_SHARE * made:
        return [Route("proceed", f"{verdict}.")]
    if may_retry:
        return [Route("retry", f"{verdict}.", guidance)]
    if len(wrong) < made:
        return [Route("proceed", f"{verdict}, and no retry is left.", guidance)]
    routes = [Route("skip", f"{verdict}, and no retry is left.", guidance)]
    if kinds["evidence"] == made:
        reason = f"All that {step} found cites evidence that does not exist. {guidance[0]}"
        routes.append(Route("escalate", reason))
    return routes
