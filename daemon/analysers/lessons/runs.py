"""What a command was for, and whether it passed."""

import re
from typing import Literal

import msgspec

from loregraph.projections.text.commands import usage_of
from loregraph.projections.text.error_signatures import (
    MARKED,
    error_lines,
    faults_in,
    is_warning,
    ranked_errors,
)
from loregraph.projections.text.shell import simple_commands
from loregraph.projections.text.words import word_list, word_set

Purpose = Literal["test", "build", "other", "look"]

_LOOKING = word_list(
    """[ awk cat cd cut date diff do done du echo else export fd fi file find for gh git grep head
    if jq less ls mkdir nl printf ps pwd rg sed set sleep sort stat tail tee test then tr tree true
    uniq wc which xargs rm cp mv touch trap pkill kill rmdir ln chmod open while wait exit"""
)
_SETTING = ("cd", "export")
_NARROWING = ("grep", " -run", " -k ", " -t ", "--filter")
_MOST_DROPPED, _MOST_ADDED = 2, 4
_CHANGE = re.compile(
    r"\b(?:sed|perl) -\w*i|\bcat >>? ?(?![\"']?(?:/tmp|/private|\$))\w+[/.]"
    r"|\.write_text\(|open\(\w+, ?['\"]w"
    r"|\b(?:npm|pnpm|yarn|pip3?|uv|cargo|brew|apt(?:-get)?|go) (?:install|add|get"
    r"|uninstall|remove) \w"
    r"|\bgit (?:mv|rm|revert) |\bchmod "
)
_CHOSEN_TESTS = re.compile(r"(?: -run| -k| -t|--filter|--grep)[ =][\"']?(\w+)")
_REFUSALS = ("doesn't want to proceed", "tool_use_error", "running in background", "rejected by")
_BAD_EXIT = re.compile(r"(?:exit(?:ed with)?[ _](?:code|status))\W{1,3}[1-9]", re.I)
_LOGGED = re.compile(r"(?:ERROR|WARN)\b.* \w+=")
_SUCCESS = re.compile(r"^(?:ok|OK|PASS)\b|\bpass(?:ed|ing)\b", re.M)
_FAILURE = re.compile(
    r"^(?:--- )?FAIL|^Traceback |^panic:|\b[1-9]\d* (?:failed|failing|errors?\b|issues?\b)", re.M
)


class CommandRun(msgspec.Struct, frozen=True):
    command: str
    """The part that does the work, as in `pytest -x` of `cd app && pytest -x | tail`."""
    purpose: Purpose
    passed: bool | None
    """None if it was not run, or its result is not shown."""
    errors: tuple[str, ...] = ()
    note: str = ""
    """The start of the call, where an agent says what it is for."""
    script: str = ""
    """All that the call ran."""
    some_passed: bool = False
    """It shows tests that passed, whether or not others failed."""
    is_silent: bool = False
    """It printed nothing, as most compilers do when all is well."""

    @property
    def faults(self) -> tuple[str, ...]:
        return tuple(line for line in self.errors if not is_warning(line))

    @property
    def went_well(self) -> bool:
        return bool(self.passed or self.is_silent)

    def repeats(self, failed: "CommandRun") -> bool:
        is_shown = self.passed is not None or self.is_silent
        return is_shown and (self.command == failed.command or self.makes_good(failed))

    def does_the_work_of(self, other: "CommandRun") -> bool:
        return working_words(self.script) == working_words(other.script)

    def respells(self, failed: "CommandRun") -> bool:
        """It passed with a little added, or with something else for what the error names.

        A run that leaves out anything else, or filters its output anew, may only hide the error.
        """
        ours, theirs = working_words(self.script), working_words(failed.script)
        dropped, named = theirs - ours, word_set(" ".join(failed.errors))
        # To leave out a `cd` only makes up for where the shell happened to be.
        is_blamed = not dropped or set() < word_set(" ".join(dropped), 2) <= named - {"cd"}
        is_small = len(dropped) <= _MOST_DROPPED and len(ours - theirs) <= _MOST_ADDED
        is_small &= bool(ours & theirs) and not any("/" in word for word in dropped)
        is_filtered = any(way in self.script and way not in failed.script for way in _NARROWING)
        return bool(self.passed and ours != theirs and is_blamed and is_small and not is_filtered)

    def makes_good(self, failed: "CommandRun") -> bool:
        """Whether this passed, and ran at least what had failed."""
        if not self.passed or self.command == failed.command:
            return bool(self.passed)
        # A build is often one of several commands in a call.
        if failed.purpose == "build" and f"{failed.command} " in f"{self.note} ":
            return True
        if self.purpose == "other" or self.command.split()[:2] != failed.command.split()[:2]:
            return False
        chosen = _CHOSEN_TESTS.findall(self.command)
        targets = {word for word in self.command.split() if "/" in word and word != "./..."}
        is_as_wide = targets <= set(failed.command.split())
        return is_as_wide and all(name in f"{failed.command} {failed.errors}" for name in chosen)


def changes_things(command: str) -> bool:
    return bool(_CHANGE.search(command))


def read_run(command: str, note: str, output: str) -> CommandRun:
    purpose, part = _purpose(command)
    if purpose == "look" or any(words in output[:300] for words in _REFUSALS):
        return CommandRun(part, purpose, None)
    if not output:
        return CommandRun(part, purpose, None, script=command, is_silent=True)
    is_failure = bool(_BAD_EXIT.search(output[:400]) or _FAILURE.search(output))
    # Tests that pass print errors too, on purpose.
    some_passed = purpose == "test" and bool(_SUCCESS.search(output))
    if some_passed and not is_failure:
        return CommandRun(part, purpose, True, (), note, command, some_passed)
    lines = [line for rating, line in ranked_errors(output) if rating >= MARKED]
    if purpose == "test":
        # What the code logs is often from a test that passed.
        lines = [line for line in lines if not _LOGGED.match(line)] or lines
    errors = tuple(lines[:3])
    return CommandRun(part, purpose, not (is_failure or errors), errors, note, command, some_passed)


def faults_shown(command: str, output: str, *, failed: bool | None) -> list[str]:
    """The errors of a command that failed, whatever status the end of its pipe gave.

    One that only reads may well print errors of others, unless it asked to see its own.
    """
    if "loregraph" in (simple.program for simple in simple_commands(command)):
        return []
    if failed:
        return faults_in(output) or error_lines(output)
    run = read_run(command, "", output)
    is_own = "2>&1" in command if run.purpose == "look" else run.passed is False
    return faults_in(output) if is_own else []


def working_words(script: str) -> set[str]:
    working = (
        s for s in simple_commands(script) if s.program in _SETTING or s.program not in _LOOKING
    )
    return {word for simple in working for word in simple.text.partition(" 2>")[0].split()}


def _purpose(command: str) -> tuple[Purpose, str]:
    working = [
        (usage.purpose if usage else None, simple.text.partition(" 2>")[0])
        for simple in simple_commands(command)
        if simple.program not in _LOOKING
        for usage in [usage_of(simple.words())]
    ]
    tests = [shown for purpose, shown in working if purpose == "test"]
    others = [shown for purpose, shown in working if purpose not in ("build", "lint")]
    if tests:
        return "test", tests[0]
    if others:
        return "other", others[-1]
    return ("build", working[-1][1]) if working else ("look", "")
