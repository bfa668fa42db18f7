"""Whatever git commands come between writes and chats, nothing is lost and nothing leaks."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from support import troubles
from support.agent_chats import Claude
from support.organisations import stream_bytes
from support.repos import HISTORY
from support.teams import Clone, Team
from support.watching import stored_bytes, wait_until

COMMANDS = [
    *("switch main", "switch side", "switch --detach HEAD~", "rebase main", "merge --no-edit side"),
    *("stash", "stash --include-untracked", "stash --all", "stash pop", "clean -xfd"),
    *("reset HEAD~", "reset --hard HEAD~", "reset --hard origin/main", "push origin main"),
]


def everyday_life(folders, home, nats, done):
    class EverydayLife(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.team = Team(next(folders))
            self.main = self.here = self.team.clone()
            self.main.git("config", "loregraph.name", f"example/{self.main.root.parent.name}")
            self.main.git("branch", "side")
            self.main.lore.org("join", nats.url)
            self.words = (f"{self.main.root.parent.name}w{n}x" for n in itertools.count())
            self.shared, self.private, self.chats = set(), set(), set()

        def teardown(self):
            self.main.lore.daemon("stop")

        @rule(private=st.booleans())
        def add(self, private):
            word = next(self.words)
            self.here.lore.add(f"Note {word}", observation=word, private=private)
            (self.private if private else self.shared).add(word)
            self.check("add")

        @rule(by_agent=st.booleans())
        def chat(self, by_agent):
            """Two at a time, as git's `clean` of one chat among committed ones is its `rm`."""
            for word in itertools.islice(self.words, 2):
                report = f"The {word} export dies:\n\n```\nKeyError: '{word}'\n```"
                if by_agent:
                    claude = Claude(self.here.root, word)
                    claude.write(home, claude.user(1, report))
                    self.private.add(word)
                else:
                    said = (report, troubles.attempt(), "That works now, thanks.")
                    session = word.encode().hex()
                    self.here.write(f"{HISTORY}/{word}.md", troubles.timed(*said, session=session))
                    self.chats.add(word)
            self.check("chat")

        @rule()
        def commit(self):
            # git itself lets go of what is committed on no branch.
            if self.here.git("branch", "--show-current"):
                self.here.commit("Work")
                self.check("commit")

        @rule(command=st.sampled_from(COMMANDS))
        def git(self, command):
            # Stepping back from what others have is a revert, which is meant to undo.
            if "HEAD~" not in command or "detach" in command or self.has_unpushed():
                self.here.git(*command.split(), check=False)
                for verb in ("rebase", "merge"):
                    self.here.git(verb, "--abort", check=False)
                self.check(command.split()[0])

        @rule()
        def add_or_remove_worktree(self):
            if self.here is self.main:
                root = self.main.root.with_name(next(self.words))
                self.main.git("worktree", "add", "-b", root.name, root)
                self.here = Clone(root)
            else:
                self.main.git("worktree", "remove", "--force", self.here.root)
                self.here = self.main
            self.check("worktree")

        @rule()
        def move(self):
            if self.here is self.main:
                self.main.lore.daemon("stop")
                root = self.main.root.rename(self.main.root.with_name(next(self.words)))
                self.main = self.here = Clone(root)
                self.check("move")

        def has_unpushed(self):
            return self.here.git("rev-list", "origin/main..HEAD")

        def holds(self, revisions, words):
            text = self.main.git("grep", "-h", "w[0-9]*x", *revisions, check=False)
            return {word for word in words if word in text}

        def check(self, step):
            done.add(step)
            lore = self.here.lore
            lore.update()
            for word in self.shared | self.private | self.chats:
                assert lore.search(word, kind=("entity", "turn")).results, f"{word} is lost"

            heads = [checkout.git("rev-parse", "HEAD") for checkout in (self.main, self.here)]
            hidden = self.private | (self.chats - self.holds(heads, self.chats))
            exported = stored_bytes(self.here.root / ".data").decode()
            assert not [word for word in hidden if word in exported]

            wait_until(lambda: lore.org().unsent == 0)
            sent, pushed = stream_bytes(nats).decode(), self.holds(["origin/main"], self.shared)
            assert {w for w in self.shared | self.private | self.chats if w in sent} == pushed

    return EverydayLife


def test_nothing_is_lost_and_nothing_leaks(tmp_path, nats, home):
    folders, done = (tmp_path / f"life{number}" for number in itertools.count()), set()
    machine = everyday_life(folders, home, nats, done)
    run_state_machine_as_test(machine, settings=settings(max_examples=3, stateful_step_count=25))
    assert done >= {"add", "chat", "commit", "worktree", "move", "switch", "stash", "reset"}
