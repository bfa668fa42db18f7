"""Whatever git commands come between writes and chats, nothing is lost and nothing leaks."""

import itertools
import random

import pytest

from support import troubles
from support.agent_chats import Claude
from support.organisations import stream_bytes
from support.repos import HISTORY, seeds
from support.teams import Clone
from support.watching import stored_bytes, wait_until

COMMANDS = [
    *("switch main", "switch side", "switch --detach HEAD~", "rebase main", "merge --no-edit side"),
    *("stash", "stash --include-untracked", "stash --all", "stash pop", "clean -xfd"),
    *("reset HEAD~", "reset --hard HEAD~", "reset --hard origin/main", "push origin main"),
]


class EverydayLife:
    def __init__(self, team, home, nats):
        self.home, self.nats = home, nats
        self.main = self.here = team.clone()
        self.main.git("config", "loregraph.name", "example/shop")
        self.main.git("branch", "side")
        self.main.lore.org("join", nats.url)
        self.words = (f"w{n}x" for n in itertools.count())
        self.shared, self.private, self.chats = set(), set(), set()

    def add(self, private):
        word = next(self.words)
        self.here.lore.add(f"Note {word}", observation=word, private=private)
        (self.private if private else self.shared).add(word)

    def chat(self, by_agent):
        word = next(self.words)
        report = f"The {word} export dies:\n\n```\nKeyError: '{word}'\n```"
        if by_agent:
            claude = Claude(self.here.root, word)
            claude.write(self.home, claude.user(1, report))
            self.private.add(word)
        else:
            said = (report, troubles.attempt(), "That works now, thanks.")
            session = word.encode().hex().ljust(8, "0")
            self.here.write(f"{HISTORY}/{word}.md", troubles.timed(*said, session=session))
            self.chats.add(word)

    def commit(self):
        # git itself lets go of what is committed on no branch.
        if self.here.git("branch", "--show-current"):
            self.here.commit("Work")

    def git(self, command):
        # Stepping back from what others have is a revert, which is meant to undo.
        if "HEAD~" not in command or "detach" in command or self.has_unpushed():
            self.here.git(*command.split(), check=False)
            for verb in ("rebase", "merge"):
                self.here.git(verb, "--abort", check=False)

    def add_or_remove_worktree(self):
        if self.here is self.main:
            root = self.main.root.with_name(next(self.words))
            self.main.git("worktree", "add", "-b", root.name, root)
            self.here = Clone(root)
        else:
            self.main.git("worktree", "remove", "--force", self.here.root)
            self.here = self.main

    def move(self):
        if self.here is self.main:
            self.main.lore.daemon("stop")
            root = self.main.root.rename(self.main.root.with_name(next(self.words)))
            self.main = self.here = Clone(root)

    def has_unpushed(self):
        return self.here.git("rev-list", "origin/main..HEAD")

    def holds(self, revisions, words):
        text = self.main.git("grep", "-h", "w[0-9]*x", *revisions, check=False)
        return {word for word in words if word in text}

    def check(self):
        lore = self.here.lore
        lore.update()
        for word in self.shared | self.private | self.chats:
            assert lore.search(word, kind=("entity", "turn")).results, f"{word} is lost"

        heads = [self.here.git("rev-parse", "HEAD")]
        hidden = self.private | (self.chats - self.holds(heads, self.chats))
        exported = stored_bytes(self.here.root / ".data").decode()
        assert not [word for word in hidden if word in exported]

        wait_until(lambda: lore.org().unsent == 0)
        sent, pushed = stream_bytes(self.nats).decode(), self.holds(["origin/main"], self.shared)
        assert {w for w in self.shared | self.private | self.chats if w in sent} == pushed


@pytest.mark.parametrize("seed", seeds(1))
def test_nothing_is_lost_and_nothing_leaks(team, nats, home, seed):
    life = EverydayLife(team, home, nats)
    writes = [(life.add, True), (life.add, False), (life.add, False), (life.chat, False)]
    steps = [*writes, (life.commit,), (life.commit,), (life.add_or_remove_worktree,)] * 2
    steps += [(life.chat, True), (life.move,), *((life.git, command) for command in COMMANDS)]
    random.Random(seed).shuffle(steps)
    for step, *arguments in [*writes, *steps]:
        print(step.__name__, *arguments)
        step(*arguments)
        life.check()
