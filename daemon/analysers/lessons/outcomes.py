"""What shows whether a fix worked. The agent's own word never does."""

import re
from collections.abc import Sequence

import msgspec

from loregraph.daemon.analysers.lessons.episodes import (
    Episode,
    StudiedExchange,
    is_another_problem,
    recurs,
    steps_in,
)
from loregraph.daemon.analysers.lessons.messages import UserMessage
from loregraph.daemon.analysers.lessons.runs import CommandRun
from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran, Said, Step, Where, edits_in
from loregraph.events.types.values import Outcome
from loregraph.projections.text.error_signatures import signature
from loregraph.projections.text.sentences import plain
from loregraph.projections.text.shortening import cut
from loregraph.projections.text.words import topic_of

_QUOTE_CHARS = 120
_PRAISE = topic_of(
    "works worked working fixed great fine well perfect perfectly thanks thank expected everything"
    " behaving properly correctly much better good nice awesome trick confirmed solved gone"
    " okay right correct passes passing green tests build problem issue error errors went away yep"
    " cheers brilliant finally lot"
)

_TEST_FILE = re.compile(r"(?:^|[/\\_.])(?:tests?|specs?)[/\\_.]|Tests?\.\w+$")
_TEST_FAILURE = re.compile(
    r"\bFAIL|\bAssertionError|(?i:\btests?\b[^.\n]{0,40}fail|failing tests?)"
)
_BUILD_FAILURE = re.compile(
    r"\.\w{1,5}(?::\d+:\d+|\(\d+,\d+\))|\b(?:TS|CS|E)\d{4}\b|\b(?:lint|compil|undefined:"
    r"|unknown field)"
    r"|\bbuild (?:fail|error)|\btype error|For the code present",
    re.I,
)
_OF_THE_LAST = re.compile(
    r"\W*(?:\w+[,.!]+ +)?(?:(?:that|it|this) (?:\w+ )?)?(?:work(?:s|ed)|fixed|did|solved)\b", re.I
)
_CHECKING = re.compile(
    r"\b(?:verif|prov(?:e|ing)|confirm|end.to.end|e2e|repro|smoke|compare|empiric|re-?(?:run|test"
    r"|try)|test)",
    re.I,
)


class Judgement(msgspec.Struct, frozen=True):
    outcome: Outcome
    basis: str
    where: Where | None = None


def judge(episode: Episode, attempt: int, about: set[str], is_ci: bool) -> Judgement:
    """`attempt` is the exchange in which the last fix was made or advised."""
    earlier, later = episode.exchanges[: attempt + 1], episode.exchanges[attempt + 1 :]
    next_ones = [*later, *_replies(episode.following)]
    for exchange in reversed(earlier[-1:] + later):
        if exchange is not episode.exchanges[0] and exchange.message.verdict == "abandoned":
            basis = f"It was given up: {_quote(exchange.message)}"
            return Judgement("failed", basis, exchange.said.where)
    for exchange in reversed(next_ones):
        message, where = exchange.message, exchange.said.where
        praised = topic_of(message.verdict_words) - _PRAISE
        is_ours = len(praised) < 2 or praised & about or _OF_THE_LAST.match(message.verdict_words)
        if message.verdict == "works" and is_ours:
            return Judgement("fixed", f"The user said: {_quote(message)}", where)
        if recurs(earlier, message) and not is_another_problem(earlier, exchange):
            said = f"The user said: {_quote(message)}"
            return Judgement("failed", said if message.verdict else "The error came back.", where)
    if by_run := _by_run(episode, is_ci):
        return by_run
    if episode.following and _got_further(earlier[-1].message, episode.following[0].message):
        basis = "The user's next run no longer showed this error."
        return Judgement("fixed", basis, episode.following[0].said.where)
    return Judgement("unknown", "Nothing in the chat shows whether it worked.")


def _replies(following: list[StudiedExchange]) -> list[StudiedExchange]:
    """A verdict may come after a question or two, but not after other work or another problem."""
    for number, exchange in enumerate(following[:-1]):
        if exchange.message.verdict or exchange.has_change or exchange.is_problem:
            return following[: number + 1]
    return following


def end_of(failure: Ran, ahead: Sequence[Step]) -> tuple[int, Judgement] | None:
    """Which later run first shows that an error is gone."""
    signatures = set(map(signature, failure.run.errors))
    for number, step in enumerate(ahead):
        if not isinstance(step, Ran):
            continue
        if step.run.makes_good(failure.run):
            return number, _passed(step, "What had failed then passed")
        if step.run.errors and not signatures.intersection(map(signature, step.run.errors)):
            # After another command's error, the cause that is told may be that one's.
            if step.run.command != failure.run.command:
                return None
            basis = "The next run no longer showed this error."
            return number, Judgement("fixed", basis, step.where)
    return None


def _passed(ran: Ran, what: str) -> Judgement:
    command = cut(plain(ran.run.command), 80).replace("`", "")
    return Judgement("fixed", f"{what}: `{command}`.", ran.where)


def is_slip(errors: Sequence[str]) -> bool:
    """Whether a compiler or a linter raised them, which says all that there is to learn."""
    return any(map(_BUILD_FAILURE.search, errors))


def _quote(message: UserMessage) -> str:
    return f"“{cut(message.verdict_words.rstrip(':'), _QUOTE_CHARS)}”"


def _got_further(before: UserMessage, after: UserMessage) -> bool:
    """The same thing was run again, and its output was sent."""
    is_rerun = bool({*before.commands} & {*after.commands}) or (
        before.is_about_ci and after.is_about_ci and bool(after.errors)
    )
    return is_rerun and bool(before.errors) and not before.signatures & after.signatures


def _by_run(episode: Episode, is_ci: bool) -> Judgement | None:
    steps = steps_in(episode.exchanges)
    edits = {n: s for n, s in enumerate(steps) if isinstance(s, FileEdit) and s.changes_code}
    if not edits:
        return None
    opening = episode.exchanges[0]
    text = opening.said.text[:20_000]
    paths = [path for edit in edits_in(steps) for path in edit.paths]
    named = [number for number, edit in edits.items() if edit.paths]
    # A test that is added once the fix was tried out does not undo that.
    named = [n for n in named if not all(map(_TEST_FILE.search, edits[n].paths))] or named
    failing = {s.run.command for s in steps[: min(edits)] if isinstance(s, Ran) and s.run.errors}
    found = None
    for number in range(max(named or edits), len(steps)):
        if not isinstance(ran := steps[number], Ran) or ran.run.passed is None:
            continue
        run = ran.run
        if not run.passed:
            is_same = opening.message.signatures & set(map(signature, run.errors))
            if is_same:
                found = Judgement("failed", "The error came back in the next run.", ran.where)
        elif run.command in failing or _is_what_failed(run, opening.message, text):
            found = _passed(ran, "What had failed then passed")
        elif is_ci or (found and found.outcome == "fixed"):
            continue
        elif run.purpose == "test" and any(map(_TEST_FILE.search, paths)):
            found = _passed(ran, "The tests, changed along with the fix, passed")
        elif run.purpose == "other" and _is_a_check(run, steps[number - 1]):
            found = _passed(ran, "The fix was tried out, with no error")
    return found


def _is_what_failed(run: CommandRun, message: UserMessage, text: str) -> bool:
    if run.purpose == "other":
        return any(run.command.split()[-3:] == sent.split()[-3:] for sent in message.commands)
    if _TEST_FAILURE.search(text):
        return run.purpose == "test"
    return bool(message.errors and _BUILD_FAILURE.search(text))


def _is_a_check(run: CommandRun, before: Step) -> bool:
    if run.command.endswith(("--version", "--help")):
        return False
    announced = before.text[-300:] if isinstance(before, Said) else ""
    return bool(_CHECKING.search(f"{run.note.partition('`')[0]} {announced}"))
