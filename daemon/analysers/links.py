"""Decides which commits came from a chat's turns, and how sure that is."""

import bisect
import functools
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator

import msgspec

from loregraph.daemon.formats.chats.entire import checkpoints_in
from loregraph.events.support.dates import DAY_MS
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.links import TurnLink
from loregraph.events.types.observed import CommitSeen, TurnSeen
from loregraph.projections.chats.edits import (
    WrittenLines,
    distinctive,
    file_name,
    unnamed_edits,
    written_by,
)
from loregraph.projections.text.paths import is_absolute

# Raise this when the same chats and commits would get other links.
ANALYSER = 7

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
REACH_MS = 30 * DAY_MS
"""A commit that comes later than this after an edit must show more to be taken for its squash."""
MARGIN_MS = 2 * DAY_MS
"""A chat's time may be local without saying so, and commits are looked up by whole days."""

_LEAST_CONFIDENCE = 0.6
_MOST_UNSEEN_CONFIDENCE = 0.85
_BY_DELAY = ((30 * MINUTE_MS, 0.55), (4 * HOUR_MS, 0.45), (DAY_MS, 0.35), (7 * DAY_MS, 0.2))
_CLOCK_SLACK_MS = 15 * MINUTE_MS
_LEAST_SHARE = 0.6
_LEAST_COPIED_SHARE = 0.7
_LEAST_CHARS = 30
_FEWEST_SWAPPED_LINE_CHARS = 8
_WITH_TRANSCRIPT = 0.4
_MOST_LINES = 300
_MOST_SWAPS = 20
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
    patches: bool = False
    """It shows an edit that names no file."""
    read: tuple[str, ...] = ()
    """Only if it `patches`."""


class Credit(msgspec.Struct, frozen=True, gc=False):
    """A checkpoint or a note says that a commit came of the chat."""

    name: str
    """One of that commit's `names`."""
    signal: str
    time_ms: int
    turn: str
    """The agent's last by then."""


class ActiveChat(msgspec.Struct, frozen=True):
    transcripts: tuple[str, ...]
    """The paths of its copies."""
    acts: tuple[Act, ...]
    span: tuple[int, int] | tuple[None, None] = (None, None)
    """The times of its first and last act, if all have one."""
    credits: tuple[Credit, ...] = ()
    """The earliest first."""

    def names(self) -> set[str]:
        return {file_name(mention) for act in self.acts for mention in act.written + act.read}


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
    names: tuple[str, ...] = ()
    """Its own id, and those of its checkpoints."""
    counts: bool = True
    """If not, it was rewritten or its branch deleted, and it only leads to its copies."""

    @classmethod
    def of(cls, event: CommitSeen, *, counts: bool = True) -> "CandidateCommit":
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
            names=(event.sha, *checkpoints_in(event.message)),
            counts=counts,
        )

    def is_in_reach(self, first_ms: int | None, last_ms: int | None) -> bool:
        """A rebase keeps the time of writing, and an amend moves only the other."""
        is_soon = last_ms is None or self.authored_ms <= last_ms + REACH_MS
        return is_soon and self.may_follow(first_ms)

    def may_follow(self, time_ms: int | None) -> bool:
        return time_ms is None or self.committed_ms >= time_ms - MARGIN_MS


class Change(msgspec.Struct, frozen=True, gc=False):
    """A file's lines in a commit, without their layout. A merge adds those that no parent had."""

    added: str = ""
    removed: str = ""


class Lookups(msgspec.Struct, frozen=True):
    """Values that are too large to hand over whole."""

    turn: Callable[[int], TurnSeen]
    """At a position."""
    change: Callable[[CandidateCommit, str], Change | None]
    """What a commit did to a file, if that is known."""
    descendants: Callable[[str], set[str]]


class _Match(msgspec.Struct, frozen=True):
    commit: CandidateCommit
    confidence: float
    signals: tuple[str, ...]
    path: str | None = None


class LinkFinder:
    def __init__(self, chat: ActiveChat, commits: list[CandidateCommit], lookups: Lookups) -> None:
        self._chat, self._lookups = chat, lookups
        self._commits = [commit for commit in commits if commit.counts]
        named = {credit.name: list[CandidateCommit]() for credit in chat.credits}
        self._touching: dict[str, list[CandidateCommit]] = defaultdict(list)
        for commit in commits:
            for path in commit.paths:
                self._touching[path].append(commit)
            for name in named.keys() & commit.names:
                named[name].append(commit)
        self._credited = [(credit, named[credit.name]) for credit in chat.credits]
        self._namesakes = grouped_by(sorted(self._touching), file_name)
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
            files = {file for mention in act.written for file in self._files_named(mention)}
            if not (files or act.commits or act.patches):
                continue
            turn = read(act.position)
            matches = list(self._made(act, turn)) if act.commits else []
            matches += self._patched(act, turn) if act.patches else []
            is_fleeting = act.lead is not None and _announces_fleeting_edit(read(act.lead))
            for file in files:
                edited = self._edited(act, turn, file)
                matches += [m for m in edited if "content" in m.signals or not is_fleeting]
            for match in matches:
                if match.commit.counts:
                    found[act.turn, match.commit.sha].append(match)
        self._add_credits(found)
        return {
            TurnLink(
                *pair,
                round(max(match.confidence for match in matches), 2),
                tuple(sorted({signal for match in matches for signal in match.signals})),
                tuple(sorted({match.path for match in matches if match.path})),
            )
            for pair, matches in found.items()
        }

    def _add_credits(self, found: dict[tuple[str, str], list[_Match]]) -> None:
        """A named commit's links are certain, and one of them stands for what no edit shows."""
        turns = grouped_by(found, lambda pair: pair[1])
        for credit, commits in self._credited:
            for commit in (commit for commit in commits if commit.counts):
                pairs = turns.get(commit.sha, [])
                is_made = any(all(match.path is None for match in found[pair]) for pair in pairs)
                for pair in pairs if is_made else [*pairs, (credit.turn, commit.sha)]:
                    found[pair].append(_Match(commit, 1.0, (credit.signal,)))

    def _files_named(self, mention: str) -> list[WrittenFile]:
        """Some agents give only a file's name, without its folder."""
        found = [self._files[mention]] if mention in self._files else []
        paths = set(self._namesakes.get(mention, ())) - {file.path for file in found}
        return found + [WrittenFile(path, is_sure=False) for path in paths]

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

    def _after(self, act: Act, commits: list[CandidateCommit]) -> list[CandidateCommit]:
        first_ms = (act.time_ms or 0) - (_CLOCK_SLACK_MS if act.is_timed else DAY_MS)
        return [commit for commit in commits if commit.committed_ms >= first_ms]

    def _patched(self, act: Act, turn: TurnSeen) -> Iterator[_Match]:
        commits = self._after(act, self._commits)[:_MOST_COMMITS_COMPARED]
        changes = grouped_by(((p, c) for c in commits for p in c.paths), lambda pair: pair[0])
        for written in unnamed_edits(turn):
            # With no file to go by, a short text could be anywhere.
            lines = WrittenLines(written.added)
            matches = [
                match
                for path, pairs in changes.items()
                for match in self._by_content(act, lines, path, [commit for _, commit in pairs])
            ]
            matches.sort(key=lambda match: (-match.confidence, match.commit.authored_ms))
            yield from (match for match in matches if match.path == matches[0].path)

    def _edited(self, act: Act, turn: TurnSeen, file: WrittenFile) -> list[_Match]:
        path = file.path
        every = self._after(act, self._touching[path])
        later = [commit for commit in every if commit.counts][:_MOST_COMMITS_COMPARED]
        written = written_by(turn, file_name(path))
        if by_content := self._by_content(act, written, path, later):
            return by_content
        match = self._by_time(act, path, later) if file.is_sure else None
        named = self._by_credit(act, path)
        if named and not (match and match.commit.authored_ms < named[0].commit.authored_ms):
            return self._with_copies(named, written, later)
        found = self._with_copies([match] if match else [], written, later)
        if file.is_sure and (first := self._by_time(act, path, every)) and not first.commit.counts:
            copies = self._with_copies([first], written, later)[1:]
            if copies and not (match and any(copy.commit == match.commit for copy in copies)):
                return copies
        return found

    def _with_copies(
        self, matches: list[_Match], written: WrittenLines, later: list[CandidateCommit]
    ) -> list[_Match]:
        """The matches that the edit's text does not rule out, each followed by its copies."""
        found = []
        for match in matches:
            change = self._lookups.change(match.commit, path := match.path or "")
            # A commit that names the chat need hold only some of what it is seen to write.
            wanted = written.added if match.confidence == 1 else ()
            is_shown = sum(map(len, written.added)) >= _LEAST_CHARS
            if change and is_shown and not any(line in change.added for line in wanted):
                continue
            if change and any(line in change.added for line in written.around):
                match = _Match(match.commit, 0.9, (*match.signals, "content"), match.path)
            found += [match] + [
                _Match(copy, match.confidence - 0.05, ("copy", "file"), match.path)
                for copy in self._copies_of(match.commit, path, later)
            ]
        return found

    def _by_content(
        self, act: Act, written: WrittenLines, path: str, later: list[CandidateCommit]
    ) -> list[_Match]:
        """The first commit to add the lines, on each line of history: a squash is one too."""
        matches: list[_Match] = []
        for commit in later if written.added or written.swaps else ():
            if any(commit.sha in self._descendants(match.commit.sha) for match in matches):
                continue
            change = self._lookups.change(commit, path) or Change()
            is_late = not commit.is_in_reach(act.time_ms, act.time_ms)
            share = _share(written.added, change.added, of_lines=is_late)
            if (share := max(share, _swapped_share(written.swaps, change))) >= _LEAST_SHARE:
                signals = ("content", "file", *(("time",) if act.time_ms and not is_late else ()))
                matches.append(_Match(commit, 0.8 + 0.18 * share, signals, path))
        return matches

    def _by_credit(self, act: Act, path: str) -> list[_Match]:
        """The next commit of the file that names the chat; with no time to go by, all of them."""
        matches: list[_Match] = []
        for credit, commits in self._credited:
            # git rounds down to seconds.
            if not act.is_timed or credit.time_ms > (act.time_ms or 0) - 1000:
                matches += [_Match(c, 1.0, ("file",), path) for c in commits if path in c.paths]
            if matches and act.is_timed:
                break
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
        if best and best.confidence < _LEAST_CONFIDENCE and best.commit.sha in self._saving:
            # A squash brings the transcript with its edits, however long the review took.
            best = self._rated(act, time_ms, path, best.commit, _WITH_TRANSCRIPT)
        return best if best and best.confidence >= _LEAST_CONFIDENCE else None

    def _rated(
        self, act: Act, time_ms: int, path: str, commit: CandidateCommit, least: float = 0.0
    ) -> _Match:
        made_ms = _made_ms(commit, time_ms)
        confidence = max([least, *(c for most_ms, c in _BY_DELAY if made_ms - time_ms <= most_ms)])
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
            change = self._lookups.change(first, path) or Change()
            lines = frozenset(distinctive(change.added.split("\n")))

            def repeats(other: Change) -> bool:
                share = _share(lines, other.added, of_lines=True)
                return share >= _LEAST_COPIED_SHARE or other == change != Change()

            self._copies[first.sha, path] = [
                commit
                for commit in later
                if commit.sha not in self._descendants(first.sha)
                and commit.authored_ms >= first.authored_ms
                and repeats(self._lookups.change(commit, path) or Change())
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


def _swapped_share(swaps: frozenset[tuple[str, str]], change: Change) -> float:
    """How many of the swaps turn a line that the commit removes into one that it adds."""
    if not 0 < len(swaps) <= _MOST_SWAPS:
        return 0.0
    added, removed = set(change.added.split("\n")), change.removed.split("\n")
    lines = [line for line in removed if len(line) >= _FEWEST_SWAPPED_LINE_CHARS]
    return sum(
        any(line.replace(old, new, n) in added for line in lines if old in line for n in (1, -1))
        for old, new in swaps
    ) / len(swaps)


def _made_ms(commit: CandidateCommit, edit_ms: int) -> int:
    """A commit that was written shortly before the edit may have been amended with it."""
    is_amended = commit.authored_ms <= edit_ms - 1000 and (
        commit.committed_ms - commit.authored_ms <= HOUR_MS
    )
    return commit.committed_ms if is_amended else commit.authored_ms


def _name_and_address(commit: CandidateCommit) -> set[str]:
    return set(commit.author.casefold().removesuffix(">").split(" <")) - {""}
