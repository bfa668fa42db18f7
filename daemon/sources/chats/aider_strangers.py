"""Aider's history may be committed. What only somebody else's branch put in it is not read."""

from collections.abc import Iterable

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.formats.chats.aider import launches, launches_in
from loregraph.daemon.git.blobs import files_at, read_blobs
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.strangers import strangers_chats
from loregraph.daemon.git.working_tree import is_tracked
from loregraph.daemon.settings import TeamSettings
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.limits import TRANSCRIPT_BYTES
from loregraph.events.support.paths import AIDER_HISTORY, Project


class TrustedLaunches:
    """It names those that may be read, so that no failure or race lets another through."""

    def __init__(self, ledger: Ledger, team: TeamSettings) -> None:
        self._ledger, self._team = ledger, team
        self._known: dict[str, tuple[object, set[str]]] = {}
        self.faults: dict[str, str] = {}
        """The histories of which git could not tell, with the cause."""

    def locations(self, checkouts: Iterable[Project]) -> set[str]:
        found, faults = set[str](), {}
        for project in checkouts:
            file = f"{project.root}/{AIDER_HISTORY}"
            try:
                found |= self._in(project, file)
            except GitFailed as error:
                faults[file] = f"Its chats may be from somebody else's branch. {error.message}"
            except (OSError, LoregraphError):
                continue  # Aider's store says why the file cannot be read.
        self.faults = faults
        return found

    def _in(self, project: Project, file: str) -> set[str]:
        if (mark := signature(file)) is None:
            return set()
        with self._ledger.reading():
            version = mark, [ref.target for ref in self._ledger.state.history.refs.values()]
        if self._known.get(file, (None,))[0] != version:
            here = launches_in(file)
            # By their words, as git changes a checkout's files before it moves HEAD.
            theirs = {
                name
                for name, text in self._unmerged(project)
                if name in here and here[name].text.startswith(text)
            }
            self._known[file] = version, {f"{file}/{name}" for name in here.keys() - theirs}
        return self._known[file][1]

    def _unmerged(self, project: Project) -> set[tuple[str, str]]:
        git = Git(project.root)
        try:
            tips = self._team.default_tips(git)
            others = ["--remotes", "HEAD", "FETCH_HEAD"]
            theirs = strangers_chats(git, [AIDER_HISTORY], others, tips) if tips else set()
            if not theirs:
                return set()
            merged = _launches(git, [f.id for f in files_at(git, tips, [AIDER_HISTORY]).values()])
            return _launches(git, [blob for _, blob in theirs]) - merged
        except GitFailed:
            # As in a partial clone. A file that is not committed is still ours.
            if is_tracked(project, AIDER_HISTORY):
                raise
            return set()


def _launches(git: Git, blobs: list[str]) -> set[tuple[str, str]]:
    contents = (
        raw for _, raw in read_blobs(git, blobs, TRANSCRIPT_BYTES) if isinstance(raw, bytes)
    )
    return {(name, launch.text) for raw in contents for name, launch in launches(raw).items()}
