"""Decides which commits came from a chat's turns, and how sure that is."""

import bisect
import functools
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator

import msgspec

from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.links import TurnLink
from loregraph.events.types.observed import CommitSeen, TurnSeen
from loregraph.projections.chats.edits import distinctive, file_name, written_by
from loregraph.projections.text.paths import is_absolute

# Raise this when the same chats and commits would get other links.
ANALYSER = 6

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
REACH_MS = 30 * DAY_MS
"""How long after an edit its commit may come: a squash waits for a review."""
MARGIN_MS = 2 * DAY_MS
"""A chat's time may be local without saying so, and commits are looked up by whole days."""

_LEAST_CONFIDENCE = 0.6
_MOST_UNSEEN_CONFIDENCE = 0.85
_BY_DELAY = ((30 * MINUTE_MS, 0.55), (4 * HOUR_MS, 0.45), (DAY_MS, 0.35), (7 * DAY_MS, 0.2))
_CLOCK_SLACK_MS = 15 * MINUTE_MS
_LEAST_SHARE = 0.6
_LEAST_COPIED_SHARE = 0.7
_LEAST_CHARS = 30
_MOST_LINES = 300
_MOST_COMMITS_COMPARED = 100
_FEWEST_SUBJECT_CHARS = 10
_ANNOUNCEMENT_CHARS = 300
_FLEETING = (
    r"\b(?:revert(?:ing)?|undo|temporarily|invert(?:ing)?|(?:change|put|switch) \w+ back"
    r"|restor(?:e|ing) (?:it|them|the (?:original|correct)))\b"
)
_COMMIT_OUTPUT = r"(?m)(?:^|>|\"|\\n)\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] ([^\n]*)"


class Act(msgspec.Struct, frozen=True, gc=False):
    """A turn that wrote files, or may have made a commit."""

    turn: str
    position: int
    time_ms: int | None
    is_timed: bool
    """If not, `time_ms` is the last time that the chat gave before it."""
    written: tuple[str, ...]
    commits: bool
    lead: int | None = None
    """The position of the agent's remark that announced it."""


class ActiveChat(msgspec.Struct, frozen=True):
    transcripts: tuple[str, ...]
    """The paths of its copies."""
    acts: tuple[Act, ...]
    span: tuple[int, int] | tuple[None, None] = (None, None)
    """The times of its first and last act, if all have one."""

    def names(self) -> set[str]:
        return {file_name(mention) for act in self.acts for mention in act.written}


class WrittenFile(msgspec.Struct, frozen=True):
    path: str
    is_sure: bool
    """If not, it may be a namesake in another project."""


class CandidateCommit(msgspec.Struct, frozen=True, gc=False):
    """A commit that may have come from a chat."""

    sha: str
    parents: tuple[str, ...]
    author: str
    authored_ms: int
    committed_ms: int
    subject: str
    paths: tuple[str, ...]
    detail: str
    is_local_merge: bool
    """Its author made it, and not a forge, so it may hold their edits."""

    @classmethod
    def of(cls, event: CommitSeen) -> "CandidateCommit":
        return cls(
            event.sha,
            event.parents,
            event.author,
            event.authored_ms,
            event.committed_ms,
            subject=event.message.partition("\n")[0],
            # A commit that deletes a file holds none of the edits to it.
            paths=tuple(change.path for change in event.changes if change.status != "D"),
            detail=event.detail,
            is_local_merge=len(event.parents) > 1 and event.author == event.committer,
        )

    def is_in_reach(self, first_ms: int | None, last_ms: int | None) -> bool:
        """A rebase keeps the time of writing, and an amend moves only the other."""
        if first_ms is None or last_ms is None:
            return True
        return self.committed_ms >= first_ms - MARGIN_MS and self.authored_ms <= last_ms + REACH_MS


class Lookups(msgspec.Struct, frozen=True):
    """Values that are too large to hand over whole."""

    turn: Callable[[int], TurnSeen]
    """At a position."""
    added: Callable[[CandidateCommit, str], str | None]
    """The lines that a commit added to a file, if they are known."""
    descendants: Callable[[str], set[str]]


class _Match(msgspec.Struct, frozen=True):
    commit: CandidateCommit
    confidence: float
    signals: tuple[str, ...]
    path: str | None = None


class LinkFinder:
    def __init__(self, chat: ActiveChat, commits: list[CandidateCommit], lookups: Lookups) -> None:
        self._chat, self._commits, self._lookups = chat, commits, lookups
        self._touching: dict[str, list[CandidateCommit]] = defaultdict(list)
        for commit in commits:
            for path in commit.paths:
                self._touching[path].append(commit)
        self._files = find_files(chat, self._touching)
        saving = [commit for path in chat.transcripts for commit in self._touching.get(path, ())]
        self._saving = {commit.sha for commit in saving}
        self._owners = {part for commit in saving for part in _name_and_address(commit)}
        self._written_ms: dict[str, list[int]] = defaultdict(list)
        for act in chat.acts:
            for file in filter(None, map(self._files.get, act.written)):
                bisect.insort(self._written_ms[file.path], act.time_ms or 0)
        self._descendants = functools.cache(lookups.descendants)
        self._copies: dict[tuple[str, str], list[CandidateCommit]] = {}

    def links(self) -> set[TurnLink]:
        read = self._lookups.turn
        found: dict[tuple[str, str], list[_Match]] = defaultdict(list)
        for act in self._chat.acts:
            files = {file for mention in act.written if (file := self._files.get(mention))}
            if not files and not act.commits:
                continue
            turn = read(act.position)
            matches = list(self._made(act, turn)) if act.commits else []
            is_fleeting = act.lead is not None and _announces_fleeting_edit(read(act.lead))
            for file in files:
                edited = self._edited(act, turn, file)
                matches += [m for m in edited if "content" in m.signals or not is_fleeting]
            for match in matches:
                found[act.turn, match.commit.sha].append(match)
        return {
            TurnLink(
                *pair,
                round(max(match.confidence for match in matches), 2),
                tuple(sorted({signal for match in matches for signal in match.signals})),
                tuple(sorted({match.path for match in matches if match.path})),
            )
            for pair, matches in found.items()
        }

    def _made(self, act: Act, turn: TurnSeen) -> Iterator[_Match]:
        """By what `git commit` printed, or by its message: that outlasts a rebase, and `-q`."""
        shown = (b.text for b in turn.blocks if b.kind == "output" or turn.role != "agent")
        printed = [found for text in shown for found in re.findall(_COMMIT_OUTPUT, text)]
        commands = [c for c in turn.commands if re.search(r"\bgit\b[^|;&\n]* commit\s", c)]
        said = "\n".join([*commands, *(subject for _, subject in printed)])
        quoted = [c for c in self._commits if c.sha.startswith(tuple(sha for sha, _ in printed))]
        yield from (_Match(commit, 1.0, ("hash",)) for commit in quoted)
        if not act.is_timed or act.time_ms is None:
            return
        subjects = {commit.subject for commit in quoted}
        for commit in self._commits:
            if (
                -MINUTE_MS <= commit.authored_ms - act.time_ms <= _CLOCK_SLACK_MS
                and len(commit.subject) >= _FEWEST_SUBJECT_CHARS
                and commit.subject not in subjects
                and re.search(rf"(?m)(?:^|[\"']){re.escape(commit.subject)}(?:$|[\"'])", said)
            ):
                subjects.add(commit.subject)
                yield _Match(commit, 0.9, ("message", "time"))

    def _edited(self, act: Act, turn: TurnSeen, file: WrittenFile) -> list[_Match]:
        path = file.path
        slack_ms = _CLOCK_SLACK_MS if act.is_timed else DAY_MS
        later = [
            commit
            for commit in self._touching[path]
            if commit.is_in_reach(act.time_ms, act.time_ms)
            and commit.committed_ms >= (act.time_ms or 0) - slack_ms
        ][:_MOST_COMMITS_COMPARED]
        written = written_by(turn, file_name(path))
        if by_content := self._by_content(act, written.added, path, later):
            return by_content
        if not file.is_sure or (match := self._by_time(act, path, later)) is None:
            return []
        added = self._lookups.added(match.commit, path)
        if added is not None and sum(map(len, written.added)) >= _LEAST_CHARS:
            # What it wrote is plain to see, and was not committed.
            return []
        if added and any(line in added for line in written.around):
            match = _Match(match.commit, 0.9, (*match.signals, "content"), path)
        return [match] + [
            _Match(copy, match.confidence - 0.05, ("copy", "file"), path)
            for copy in self._copies_of(match.commit, path, later)
        ]

    def _by_content(
        self, act: Act, lines: frozenset[str], path: str, later: list[CandidateCommit]
    ) -> list[_Match]:
        """The first commit to add the lines, on each line of history: a squash is one too."""
        matches: list[_Match] = []
        for commit in later if lines else ():
            if any(commit.sha in self._descendants(match.commit.sha) for match in matches):
                continue
            if (share := _share(lines, self._lookups.added(commit, path) or "")) >= _LEAST_SHARE:
                signals = ("content", "file", *(("time",) if act.time_ms else ()))
                matches.append(_Match(commit, 0.8 + 0.18 * share, signals, path))
        return matches

    def _by_time(self, act: Act, path: str, later: list[CandidateCommit]) -> _Match | None:
        """An edit whose text is unknown went into its author's next commit of that file."""
        if (time_ms := act.time_ms) is None:
            return None
        firsts: dict[str, CandidateCommit] = {}
        # git rounds down to seconds.
        after = [commit for commit in later if _made_ms(commit, time_ms) > time_ms - 1000]
        for commit in sorted(after, key=lambda commit: _made_ms(commit, time_ms)):
            if self._may_be_own(commit):
                firsts.setdefault("" if self._owners else commit.author, commit)
        matches = [self._rated(act, time_ms, path, commit) for commit in firsts.values()]
        best = max(matches, key=lambda match: match.confidence, default=None)
        return best if best and best.confidence >= _LEAST_CONFIDENCE else None

    def _rated(self, act: Act, time_ms: int, path: str, commit: CandidateCommit) -> _Match:
        made_ms = _made_ms(commit, time_ms)
        confidence = next((c for most_ms, c in _BY_DELAY if made_ms - time_ms <= most_ms), 0.0)
        signals = ["file", "time"]
        if not act.is_timed or made_ms != commit.authored_ms:
            confidence -= 0.1
        if self._was_passed_over(time_ms, made_ms, commit.author):
            confidence -= 0.15
        changed = [other for other in commit.paths if ".specstory/" not in other]
        shared = sum(self._wrote(other, 0, made_ms) for other in changed)
        confidence += 0.2 * shared / max(len(changed), 1)
        for signal, weight, holds in (
            ("other-files", 0.05, shared > 1),
            ("transcript", 0.15, commit.sha in self._saving),
            ("author", 0.05, bool(self._owners)),
        ):
            if holds:
                confidence += weight
                signals.append(signal)
        return _Match(commit, min(confidence, _MOST_UNSEEN_CONFIDENCE), tuple(signals), path)

    def _was_passed_over(self, edit_ms: int, made_ms: int, author: str) -> bool:
        """A commit in between took the chat's later edits without this one, which may be undone."""
        first, last = (
            bisect.bisect(self._commits, ms, key=lambda commit: commit.authored_ms)
            for ms in (edit_ms, made_ms - _CLOCK_SLACK_MS)
        )
        return any(
            self._wrote(path, edit_ms, commit.authored_ms)
            for commit in self._commits[first:last]
            if commit.author == author
            for path in commit.paths
        )

    def _wrote(self, path: str, first_ms: int, last_ms: int) -> bool:
        times = self._written_ms.get(path, [])
        return bisect.bisect_left(times, first_ms) < bisect.bisect(times, last_ms)

    def _may_be_own(self, commit: CandidateCommit) -> bool:
        """Whoever committed the transcript had the chat."""
        return not self._owners or bool(self._owners & _name_and_address(commit))

    def _copies_of(
        self, first: CandidateCommit, path: str, later: list[CandidateCommit]
    ) -> list[CandidateCommit]:
        """The squashes, cherry-picks and rebases that make the same change to the file."""
        if (first.sha, path) not in self._copies:
            added = (self._lookups.added(first, path) or "").split("\n")
            lines = frozenset(distinctive(added))
            self._copies[first.sha, path] = [
                commit
                for commit in later
                if commit.sha not in self._descendants(first.sha)
                and commit.authored_ms >= first.authored_ms
                and _share(lines, self._lookups.added(commit, path) or "", of_lines=True)
                >= _LEAST_COPIED_SHARE
            ]
        return self._copies[first.sha, path]


def find_files(chat: ActiveChat, known: Container[str]) -> dict[str, WrittenFile]:
    """The file behind each path that the chat wrote to.

    The checkout's folder on its author's machine is the one that explains most of the paths.
    """
    base = next((p.partition(".specstory/")[0] for p in chat.transcripts if ".specstory/" in p), "")
    mentions = sorted({mention for act in chat.acts for mention in act.written})
    readings = {
        mention: [(root, path) for root, path in _readings(mention, base) if path in known]
        for mention in mentions
    }
    votes = Counter(root for options in readings.values() for root, _ in options if root)
    home = min(votes, key=lambda root: (-votes[root], len(root), root), default="")
    files = {}
    for mention, options in readings.items():
        if options:
            root, path = next((option for option in options if option[0] == home), options[0])
            files[mention] = WrittenFile(path, root in ("", home))
    return files


def _readings(mention: str, base: str) -> Iterator[tuple[str, str]]:
    """Each folder that could be the checkout, with the path in it; no folder if that is plain."""
    spelled = posixpath.normpath(mention.replace("\\", "/").removeprefix("file://"))
    if not is_absolute(spelled):
        yield "", posixpath.normpath(base + spelled)
        if spelled.startswith(base):
            yield "", spelled
    elif base and f"/{base}" in spelled:
        yield "", base + spelled.rpartition(f"/{base}")[2]
    else:
        parts = spelled.split("/")
        for start in range(1, len(parts)):
            root, tail = "/".join(parts[:start]) + "/", "/".join(parts[start:])
            yield root, tail
            if base:
                yield root, base + tail


def _announces_fleeting_edit(turn: TurnSeen) -> bool:
    """A trial, or the undoing of one, leaves nothing to commit."""
    said = " ".join(block.text for block in turn.blocks if block.kind == "prose")
    return bool(re.search(_FLEETING, said[-_ANNOUNCEMENT_CHARS:].lower()))


def _share(lines: frozenset[str], added: str, *, of_lines: bool = False) -> float:
    """How much of the smaller of the two is in the other: a tool may write a whole file anew."""
    # Joined, so that a line is found even if a formatter has wrapped it.
    joined = added.replace("\n", "")
    sample = sorted(lines)[:: len(lines) // _MOST_LINES + 1]
    whole = set(added.split("\n"))
    found = lines & whole | {line for line in sample if line not in whole and line in joined}
    chars, total = sum(map(len, found)), sum(map(len, lines))
    if chars < _LEAST_CHARS:
        return 0.0
    return min(chars / (total if of_lines else min(total, len(joined))), 1.0)


def _made_ms(commit: CandidateCommit, edit_ms: int) -> int:
    """A commit that was written shortly before the edit may have been amended with it."""
    is_amended = commit.authored_ms <= edit_ms - 1000 and (
        commit.committed_ms - commit.authored_ms <= HOUR_MS
    )
    return commit.committed_ms if is_amended else commit.authored_ms


def _name_and_address(commit: CandidateCommit) -> set[str]:
    return set(commit.author.casefold().removesuffix(">").split(" <")) - {""}
