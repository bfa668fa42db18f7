"""Whether a fix worked, by what ran and what the person said next, never by the agent's word."""

from collections.abc import Sequence

import msgspec

from loregraph.daemon.analysers.lessons import clues
from loregraph.daemon.analysers.lessons.clues import Clues
from loregraph.daemon.analysers.lessons.exchanges import Exchange
from loregraph.daemon.analysers.lessons.reading import Reading
from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran, Where
from loregraph.events.types.values import Outcome
from loregraph.projections.learned.classifier import classifier
from loregraph.projections.text.error_signatures import signatures_of
from loregraph.projections.text.sentences import plain
from loregraph.projections.text.shortening import cut

LOOK_AHEAD = 2
"""How many of the messages after a fix bear on it."""

_QUOTE_CHARS = 120
_LIKELY, _MAY_BE_BACK, _A_SIGN = 0.5, 0.35, 0.25


class Judgement(msgspec.Struct, frozen=True):
    outcome: Outcome
    basis: str
    where: Where | None = None


_UNKNOWN = Judgement("unknown", "Nothing in the chat shows whether it worked.")


def judge(tried: Reading, later: Sequence[Reading]) -> Judgement:
    """Plain evidence decides. The classifier weighs the rest, and still must have some to show."""
    runs = _runs_after_fix(tried.exchange)
    passed = [ran for ran in runs if ran.run.passed]
    if verdict := _verdict(later[:1]):
        return verdict
    if runs and _came_back(runs[-1], tried.exchange):
        return Judgement("failed", "The error came back in the next run.", runs[-1].where)
    if again := [ran for ran in passed if _makes_good(ran, tried.exchange)]:
        return _passed(again[0], "What had failed then passed")
    # A verdict may come after a question, but not after other work.
    is_open = later and later[0].chances["repair"] < _LIKELY and not later[0].exchange.edits
    if is_open and (verdict := _verdict(later[1:])):
        return verdict
    chances = classifier("outcome").chances(outcome_clues(tried, later))
    # Where nobody plainly said so, its guess of a failure is mostly wrong.
    if max(chances, key=chances.__getitem__) != "fixed":
        return _UNKNOWN
    if checks := [ran for ran in passed if ran.run.purpose != "build"]:
        return _passed(checks[-1], "After the fix, this passed")
    if later and later[0].message["works"] >= _A_SIGN:
        return _said("fixed", later[0])
    if later and later[0].exchange.errors and tried.exchange.errors:
        basis = "The user's next run no longer showed this error."
        return Judgement("fixed", basis, later[0].exchange.said.where)
    return _UNKNOWN


def _verdict(replies: Sequence[Reading]) -> Judgement | None:
    for reply in replies:
        works, still = reply.verdict("works"), reply.verdict("still")
        if works >= _LIKELY or still >= max(_MAY_BE_BACK, works):
            return _said("fixed" if works > still else "failed", reply)
    return None


def outcome_clues(tried: Reading, later: Sequence[Reading]) -> Clues:
    exchange, runs = tried.exchange, _runs_after_fix(tried.exchange)
    passed = [ran for ran in runs if ran.run.passed]
    found = {f"passed:{ran.run.purpose}": 1.0 for ran in passed} | {
        "made good": 2.0 * any(_makes_good(ran, exchange) for ran in passed),
        "last run failed": float(bool(runs) and not runs[-1].run.passed),
        "came back": 2.0 * (bool(runs) and _came_back(runs[-1], exchange)),
        "error pasted": float(bool(exchange.errors)),
        "error pasted, then passed": float(bool(exchange.errors and passed)),
        f"replies:{len(later)}": 1.0,
        **{f"it was:{act}": chance for act, chance in tried.chances.items()},
    }
    open_ = 1.0
    for number, reply in enumerate(later):
        found |= {f"reply {number}:{n}": 3 * open_ * p for n, p in reply.chances.items()}
        is_same = bool(reply.exchange.signatures & exchange.signatures)
        found[f"reply {number}:same error"] = 2.0 * is_same
        found[f"reply {number}:other error"] = float(bool(reply.exchange.errors) and not is_same)
        found[f"reply {number}:same subject"] = 2 * clues.shared(
            reply.exchange.topic, exchange.topic
        )
        found[f"reply {number}:same answer"] = 2 * clues.shared(
            reply.exchange.answer_topic, exchange.answer_topic
        )
        # Once a verdict is given or other work is done, what follows is about something else.
        open_ *= 1 - max(reply.chances[name] for name in ("works", "still", "repair"))
    if later:
        found |= clues.as_odds("reply", later[0].chances) | clues.as_odds("words", later[0].message)
    return found


def _runs_after_fix(exchange: Exchange) -> list[Ran]:
    edits = [n for n, s in enumerate(exchange.steps) if isinstance(s, FileEdit) and s.changes_code]
    after = exchange.steps[edits[-1] :] if edits else []
    return [step for step in after if isinstance(step, Ran) and step.run.passed is not None]


def _makes_good(ran: Ran, exchange: Exchange) -> bool:
    """It ran what had failed, for the agent or in the report that the person pasted."""
    failures = (step for step in exchange.steps if isinstance(step, Ran) and step.run.errors)
    is_pasted = bool(exchange.errors) and ran.run.purpose == "test" and "FAIL" in exchange.said.text
    return is_pasted or any(ran.run.makes_good(failure.run) for failure in failures)


def _came_back(ran: Ran, exchange: Exchange) -> bool:
    return not exchange.signatures.isdisjoint(signatures_of(ran.run.errors))


def _passed(ran: Ran, what: str) -> Judgement:
    command = cut(plain(ran.run.command), 80).replace("`", "")
    return Judgement("fixed", f"{what}: `{command}`.", ran.where)


def _said(outcome: Outcome, reply: Reading) -> Judgement:
    words = cut(reply.exchange.opening.text, _QUOTE_CHARS)
    return Judgement(outcome, f"The user said: “{words}”", reply.exchange.said.where)
