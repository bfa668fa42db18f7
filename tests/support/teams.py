"""Clones of one repository, each with its daemon."""

from loregraph.clients import Client
from support.repos import Repo

EXPORT = ".data/knowledge-export/coding.json"
CHANGES = ".data/knowledge-export/changes"
CHECKPOINT = ".data/ukb-last-run.json"


def published(repo):
    return "".join(file.read_text() for file in (repo.root / ".data").rglob("*") if file.is_file())


class Clone(Repo):
    def __init__(self, root):
        super().__init__(root)
        self.lore = Client(root, timeout=60)

    def push(self, message="share knowledge"):
        sha = self.commit(message)
        self.git("push", "origin", "HEAD")
        return sha

    def pull(self, *options):
        self.git("pull", "--no-edit", *(options or ["--no-rebase"]))

    def shared(self):
        """Its digest, once it has seen all that happened before."""
        self.lore.search("")
        return self.lore.status().digests.shared

    def knows(self, name):
        return name in [hit.title for hit in self.lore.search(name, kind="entity").results]

    def said(self, name):
        return self.lore.show(name).entity.observations

    def is_clean(self):
        return not self.git("status", "--porcelain")


class Team:
    def __init__(self, folder):
        self._folder = folder
        self._count = 0
        first = Repo.create(folder / "first")
        first.commit("base", {"README": "hello\n"})
        self.origin = first.clone(folder / "origin.git", "--bare")

    def clone(self, of=None):
        self._count += 1
        root = (of or self.origin).clone(self._folder / f"clone{self._count}").root
        Repo(root).git("config", "user.name", f"User {self._count}")
        return Clone(root)
