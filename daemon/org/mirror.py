"""A checkout of a repository's default branch, and of nothing else, for `org serve` to index.

Private knowledge, untracked chats, edits and other branches are not in it, so no answer can hold
them. It borrows the repository's objects, and changes nothing there.
"""

import fcntl
import hashlib
import itertools
import os
import shutil
from pathlib import Path

from loregraph.daemon.git.blobs import object_format
from loregraph.daemon.git.default_branch import default_branch, reviewed_branch
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.org.names import NAME_KEY, repository_name
from loregraph.daemon.settings import TeamSettings
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.paths import cache_home, find_project

# These outrank the repository's own attributes, which could name a filter to run.
_AS_COMMITTED = "* -filter -text -ident -working-tree-encoding\n"
_CONFIG = {"core.hooksPath": os.devnull, "core.logAllRefUpdates": "false", "gc.auto": "0"}


class Mirror:
    def __init__(self, folder: Path) -> None:
        self._team = None
        if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
            self.source = self._common_dir = folder.resolve()
        else:
            project = find_project(folder)
            self.source, self._common_dir = project.root, project.common_dir
            self._team = TeamSettings(Worktrees(project))
        self._theirs = Git(self.source)
        self._branch()
        self.name = repository_name(self.source)
        self.root = Path()
        self._shown: tuple[str, str] | None = None
        self._marks: object = None

    def create(self) -> None:
        """Or take up the one that an earlier run left."""
        self.root = self._claim_folder()
        git, git_dir = Git(self.root), self.root / ".git"
        git.run("init --template=", f"--object-format={object_format(self._theirs)}")
        for key, value in {**_CONFIG, NAME_KEY: self.name}.items():
            git.run("config --local", "--", key, value)
        (git_dir / "info").mkdir(exist_ok=True)
        (git_dir / "info/attributes").write_text(_AS_COMMITTED)
        (git_dir / "objects/info/alternates").write_bytes(bytes(self._common_dir / "objects"))
        # Nothing else uses it, so a lock is one that a killed git has left.
        for lock in (*git_dir.glob("*.lock"), *git_dir.glob("refs/**/*.lock")):
            lock.unlink()
        self.follow(is_thorough=True)

    def follow(self, *, is_thorough: bool) -> None:
        refs = self._common_dir / "refs"
        places = [refs / "heads", *refs.glob("remotes/*"), self._common_dir / "packed-refs"]
        marks = [signature(place) for place in (*places, self._common_dir / "reftable")]
        if marks == self._marks and not is_thorough:
            return
        name, tips = self._branch()
        # Of two tips, the one that the other leads to.
        tip = self._theirs.text("merge-base --independent", *tips).split()[0]
        if (name, tip) != self._shown:
            self._check_out(name, tip)
        self._shown, self._marks = (name, tip), marks

    def _branch(self) -> tuple[str, list[str]]:
        if self._team:
            name, tips = reviewed_branch(self._theirs, self._team.current().default_branch)
            if not (tips or self._theirs.run("for-each-ref --count=1 refs/remotes")):
                # It has never exchanged anything with its remote, so this is the only version.
                name, tips = default_branch(self._theirs, None, may_guess=False)
        else:
            head = self._theirs.text("symbolic-ref -q --short HEAD", fine=(0, 1))
            name, tips = default_branch(self._theirs, head)
        if not tips:
            remedy = "Push or fetch it, or name it with `git remote set-head origin BRANCH`."
            raise LoregraphError("not_found", f"{self.source} has no default branch. {remedy}")
        return name, tips

    def _check_out(self, name: str, tip: str) -> None:
        git, ref, edge = Git(self.root), f"refs/heads/{name}", self.root / ".git/shallow"
        try:
            shutil.copyfile(self._common_dir / "shallow", edge)
        except FileNotFoundError:
            edge.unlink(missing_ok=True)
        git.run("read-tree --reset -u --no-recurse-submodules", tip)
        for other in set(git.run("for-each-ref --format=%(refname)").split()) - {ref.encode()}:
            git.run("update-ref -d", decode_name(other))
        git.run("symbolic-ref HEAD", ref)
        git.run("update-ref", ref, tip)

    def _claim_folder(self) -> Path:
        """Each server has its own, should two on one machine serve this repository."""
        home = cache_home() / "loregraph" / "served"
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        stem = hashlib.sha256(bytes(self._common_dir)).hexdigest()[:16]
        for number in itertools.count():
            # It is held until this process ends.
            lock = os.open(home / f"{stem}-{number}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                os.close(lock)
        (root := home / f"{stem}-{number}").mkdir(exist_ok=True)
        return root.resolve()
