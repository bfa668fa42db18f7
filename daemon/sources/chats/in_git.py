"""Finds the chats that Entire and git-ai keep in refs of their own, and the commits that name them.

The team's are in this clone's own refs and in origin's. Another remote's are a stranger's: their
paths say so, and they never stand in for the team's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from loregraph import __version__
from loregraph.daemon.core.source import Source
from loregraph.daemon.formats.chats import entire, git_ai
from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat
from loregraph.daemon.git import trees
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.default_branch import team_remote
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.chats.reader import TranscriptFile
from loregraph.daemon.sources.chats.summaries import Summaries
from loregraph.events.replies import Problem
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.limits import MB, TRANSCRIPT_BYTES
from loregraph.events.support.paths import Store, is_of_other_remote
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.wording import counted
from loregraph.events.types.registers import hash_value

_PATTERNS = (
    f"refs/heads/{entire.BRANCH}",
    f"refs/remotes/*/{entire.BRANCH}",
    entire.REFS,
    git_ai.REF,
    git_ai.REMOTE_REFS,
)


class SavedChat(TranscriptFile, frozen=True, kw_only=True):
    """Its path is `REF:PATH`, and its `root` is git's folder."""

    blobs: tuple[str, ...]
    session: str
    tool: str
    key: str | None = None
    """Which of a note's chats it is."""
    saved_ms: int | None = None

    def load(self) -> bytes:
        if self.size > TRANSCRIPT_BYTES:
            raise LoregraphError("too_large", f"It is over {TRANSCRIPT_BYTES // MB} MB.")
        assert self.root
        read = read_blobs(Git(self.root), self.blobs, TRANSCRIPT_BYTES)
        return entire.joined([raw for _, raw in read if isinstance(raw, bytes)])

    def parse(self, known: KnownChat) -> ParsedChat:
        anew = KnownChat(self.session, erased=known.erased)
        if self.key is None:
            chat = entire.parse(self.load(), anew, self.tool)
        else:
            chat = git_ai.Note(self.load()).parse(self.key, anew)
        chat.hash = hash_value([__version__, self.blobs])
        return replace(chat, bookmark=None, turns=[] if chat.hash == known.hash else chat.turns)


class Naming(msgspec.Struct, frozen=True, gc=False):
    """A commit came of a chat, by its trailer or its note."""

    name: str
    """The checkpoint's id, or the commit's."""
    is_note: bool
    time_ms: int | None = None


class KeptInGit(msgspec.Struct):
    files: dict[str, SavedChat] = {}
    """By path."""
    namings: dict[str, list[Naming]] = {}
    """By the id that its agent gave a chat."""
    notes: dict[str, str] = {}
    """The blob of each commit's note."""
    refs: set[str] = set()
    """As paths spell them."""
    missing: set[str] = set()
    """The paths whose content this clone lacks."""
    problems: list[Problem] = []


@dataclass
class ChatsInGit(Source):
    name = "checkpoints"
    watches = {"git": ("packed-refs",), "refs": ("*",)}
    scans_at_start = True

    worktrees: Worktrees
    store: Store

    def __post_init__(self) -> None:
        self.found: KeptInGit | None = None
        """None until a scan has ended."""
        self.version = 0
        self._seen: object = None

    def problems(self, checkout: str) -> Iterable[Problem]:
        return self.found.problems if self.found else ()

    def scan(self) -> None:
        root = self.worktrees.common_dir
        try:
            refs = _refs(Git(root))
            # What a partial clone lacked comes in a pack, and moves no ref.
            seen = (refs, refs and signature(root / "objects/pack"))
            if seen == self._seen:
                return
            found = self._find(root, refs) if refs else KeptInGit()
        except LoregraphError as error:
            seen, problem = None, Problem(entire.BRANCH, error.message)
            found = replace(self.found or KeptInGit(), problems=[problem])
        self._seen = seen
        if found != self.found:
            self.found = found
            self.version += 1

    def _find(self, root: Path, refs: list[tuple[str, str]]) -> KeptInGit:
        git = Git(root)
        listed, sizes = trees.files_of(git, {tree for _, tree in refs})
        summaries = Summaries(git, self.store.cache / "chats-in-git", sizes, self.worker)
        finder = _Finder(root, sizes, summaries)
        finder.found.refs = {name for name, _ in refs}
        finder.add_checkpoints([(r, listed[t]) for r, t in refs if not r.startswith(git_ai.REF)])
        finder.add_notes([(ref, listed[tree]) for ref, tree in refs if ref.startswith(git_ai.REF)])
        summaries.save()
        if missing := finder.found.missing:
            message = f"This clone lacks {counted(len(missing), 'saved chat')}, and fetches none."
            finder.found.problems.append(Problem(min(missing), message))
        return finder.found


def _refs(git: Git) -> list[tuple[str, str]]:
    """Each with its tree, the team's first and under one name."""
    listing = git.text("for-each-ref", "--format=%(refname) %(tree)", *_PATTERNS)
    if not (rows := [line.split(" ") for line in listing.split("\n") if line]):
        return []
    remote = team_remote(git.text("remote").split())
    names = {
        f"refs/heads/{entire.BRANCH}": entire.BRANCH,
        f"refs/remotes/{remote}/{entire.BRANCH}": entire.BRANCH,
        f"{git_ai.REMOTE_REFS}/{remote}": git_ai.REF,
    }
    refs = [(names.get(name, name), tree) for name, tree in rows if tree]
    return sorted(refs, key=lambda ref: is_of_other_remote(ref[0]))


class _Finder:
    def __init__(self, root: Path, sizes: dict[str, int], summaries: Summaries) -> None:
        self._root, self._sizes, self._summaries = root, sizes, summaries
        self.found = KeptInGit()

    def add_checkpoints(self, refs: list[tuple[str, dict[str, str]]]) -> None:
        owners: dict[str, bool] = {}
        saves = [
            (checkpoint, files.get(about, ""), f"{ref}:{chunks[0]}", [files[c] for c in chunks])
            for ref, files in refs
            for checkpoint, about, chunks in entire.saves_in(ref, files)
            if owners.setdefault(checkpoint, is_of_other_remote(ref)) == is_of_other_remote(ref)
        ]
        metadata = self._summaries.of({s[1] for s in saves}, entire.read_metadata, entire.Metadata)
        unknown = entire.read_metadata(b"")
        edited = {save[0] for save in saves if metadata.get(save[1], unknown).has_edits}
        chats = []
        for checkpoint, about, path, blobs in saves:
            said = metadata.get(about, unknown)
            session = said.session or checkpoint
            chats.append(self._chat(path, tuple(blobs), session, said.agent, said.time_ms))
            # A checkpoint also saves the chats that were merely open.
            if said.has_edits or checkpoint not in edited:
                self._name(session, Naming(checkpoint, False, said.time_ms))
        sessions = grouped_by(filter(None, chats), lambda chat: chat.session).values()
        firsts = {chat.blobs[0] for saved in sessions if saved[1:] for chat in saved}
        openings = self._summaries.of(firsts, entire.opening_of, str)
        for saved in sessions:
            ours = [chat for chat in saved if not is_of_other_remote(chat.path)] or saved
            for alike in grouped_by(ours, lambda chat: openings.get(chat.blobs[0])).values():
                self._keep_fullest((chat.size, chat) for chat in alike)

    def add_notes(self, refs: list[tuple[str, dict[str, str]]]) -> None:
        paths = {}
        for ref, files in reversed(refs):
            for path, blob in files.items():
                # git moves a note into deeper folders as their number grows.
                commit = path.replace("/", "")
                self.found.notes[commit], paths[commit] = blob, f"{ref}:{commit}"
        kind = list[git_ai.NotedChat] | None
        noted = self._summaries.of(set(self.found.notes.values()), git_ai.chats_in, kind)
        sessions: dict[str, list[tuple[int, SavedChat]]] = {}
        for commit, blob in self.found.notes.items():
            if blob not in noted:
                self.found.missing.add(paths[commit])
            for one in noted.get(blob) or ():
                self._name(one.session, Naming(commit, True))
                path = f"{paths[commit]}#{one.key[:40]}"
                about = (one.session, one.tool, one.time_ms)
                if one.messages and (chat := self._chat(path, (blob,), *about)):
                    saved = sessions.setdefault(one.session, [])
                    saved.append((one.messages, replace(chat, key=one.key)))
        for saved in sessions.values():
            self._keep_fullest(saved)
        if bad := [paths[c] for c, blob in self.found.notes.items() if noted.get(blob, ()) is None]:
            message = f"Skipped {counted(len(bad), 'note')} that git-ai's format does not fit."
            self.found.problems.append(Problem(min(bad), message))

    def _chat(
        self, path: str, blobs: tuple[str, ...], session: str, tool: str, saved_ms: int | None
    ) -> SavedChat | None:
        if not all(blob in self._sizes for blob in blobs):
            self.found.missing.add(path)
            return None
        mark = (int(hash_value(blobs), 16), sum(self._sizes[blob] for blob in blobs))
        chat = SavedChat("", path, path, mark, blobs=blobs, session=session, tool=tool)
        return replace(chat, root=self._root, saved_ms=saved_ms)

    def _name(self, session: str, naming: Naming) -> None:
        self.found.namings.setdefault(session, []).append(naming)

    def _keep_fullest(self, saves: Iterable[tuple[int, SavedChat]]) -> None:
        """A chat is saved again, longer, for each commit."""
        _, chat = min(saves, key=lambda s: (is_of_other_remote(s[1].path), -s[0], s[1].path))
        self.found.files[chat.path] = chat
