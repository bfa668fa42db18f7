"""Following a repository step by step ends where a first index of it does."""

import contextlib
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from loregraph.projections import audit
from loregraph.projections.snapshot import encode_snapshot
from support import chats
from support.repos import HISTORY, Repo
from support.watching import fresh_digests, running_daemon

branches = st.sampled_from(["main", "one", "two/x"])
files = st.sampled_from(["a", "b", "dir/c"])
transcripts = st.sampled_from([f"{HISTORY}/a.md", f"{HISTORY}/b.md", f"pkg/{HISTORY}/c.md"])
pieces = st.sampled_from(
    [
        *(chats.header(), chats.header("2" * 8), chats.user("go"), chats.user("stop")),
        *(chats.agent("ok"), chats.agent(chats.shell("ls", "a")), "```\n", "more é\n"),
    ]
)


class Following(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.repo = Repo.create(Path(self.folder.name).resolve())
        self.repo.write(".git/info/exclude", ".specstory\n")
        self.repo.commit("base")
        self.steps = 0
        self.running = contextlib.ExitStack()
        self.daemon = self.running.enter_context(running_daemon(self.repo))

    def teardown(self):
        with self.folder, self.running:
            self.daemon.catch_up()
            ledger = self.daemon.ledger
            assert ledger.state.counts().commits == self.repo.commit_count()
            assert ledger.state.digests() == fresh_digests(self.repo)
            projection = (ledger.state.position, encode_snapshot(ledger.state))
            assert audit.verify(self.daemon.store.log, projection=projection).ok

    def done(self):
        self.steps += 1
        self.daemon.catch_up()

    @rule(path=files, who=st.sampled_from(["A <a@example.com>", "B <b@example.com>"]))
    def commit(self, path, who):
        self.repo.commit(f"step {self.steps}", {path: str(self.steps)}, author=who)
        self.done()

    @rule(branch=branches, path=files)
    def commit_on_branch(self, branch, path):
        self.repo.git("branch", branch, check=False)
        self.repo.git("switch", branch)
        self.commit(path, "A <a@example.com>")

    @rule(
        command=st.sampled_from(
            ["commit --amend --allow-empty -m amended", "reset --hard HEAD~", "switch --detach"]
        )
    )
    def rewrite(self, command):
        self.repo.git(*command.split(), check=False)
        self.done()

    @rule(command=st.sampled_from(["rebase -Xours", "merge -Xours", "branch -D"]), branch=branches)
    def combine_or_delete(self, command, branch):
        self.repo.git(*command.split(), branch, check=False)
        self.repo.git(command.split()[0], "--abort", check=False)
        self.done()

    @rule(name=st.sampled_from(["A", "Somebody"]))
    def edit_mailmap(self, name):
        self.repo.commit("mailmap", {".mailmap": f"{name} <a@example.com>\n"})
        self.done()

    @rule(path=transcripts, added=st.lists(pieces, max_size=4), mode=st.sampled_from("aaw"))
    def write_transcript(self, path, added, mode):
        self.repo.write(path, "".join(added), mode)
        self.done()

    @rule(path=transcripts, lost=st.integers(1, 60))
    def cut_transcript(self, path, lost):
        file = self.repo.write(path, chats.user("last"), "a")
        self.done()
        file.write_bytes(file.read_bytes()[:-lost])
        self.done()

    @rule(path=transcripts, to=st.none() | transcripts, keep=st.booleans())
    def move_transcript(self, path, to, keep):
        file = self.repo.write(path, "", "a")
        content = file.read_bytes()
        if not keep:
            file.unlink()
        if to:
            self.repo.write(to, content)
        self.done()

    @rule()
    def restart(self):
        self.running.close()
        self.daemon = self.running.enter_context(running_daemon(self.repo))


TestFollowing = Following.TestCase
TestFollowing.settings = settings(max_examples=7, stateful_step_count=16)
