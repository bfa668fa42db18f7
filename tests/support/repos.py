"""Real git repositories, driven as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

LOREGRAPH = str(Path(sys.executable).with_name("loregraph"))
HISTORY = ".specstory/history"


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *options):
        Path(root).mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "--initial-branch=main", *options)
        return repo

    def __fspath__(self):
        return str(self.root)

    @property
    def store(self):
        return self.root / ".git" / "loregraph"

    def git(self, *arguments, stdin=None, env=None, check=True):
        done = subprocess.run(
            ["git", *map(os.fspath, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            env={**os.environ, **(env or {})},
        )
        assert not check or done.returncode == 0, done.stderr + done.stdout
        return done.stdout.decode(errors="replace").strip()

    def clone(self, root, *options):
        self.git("clone", *options, self.root.as_uri(), root)
        return Repo(root)

    def write(self, path, content, mode="w"):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, f"{mode}b") as handle:
            handle.write(content if isinstance(content, bytes) else content.encode())
        return file

    def commit(self, message, files=None, *, author=None, date=None):
        """Commit everything, after writing `files` (None deletes one)."""
        for path, content in (files or {}).items():
            if content is None:
                (self.root / path).unlink()
            else:
                self.write(path, content)
        self.git("add", "--all")
        options = [f"--author={author}"] if author else []
        env = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        self.git("commit", "--allow-empty", "-m", message, *options, env=env)
        return self.git("rev-parse", "HEAD")

    def add_history(self, count):
        """Many commits, quickly."""
        commits = "".join(
            f"commit refs/heads/main\ncommitter Test <test@example.com> {1_600_000_000 + n} +0000\n"
            f"data <<END\nbulk change {n}\nEND\nM 644 inline f{n % 50}.txt\ndata <<END\n{n}\nEND\n"
            for n in range(count)
        )
        self.git("fast-import", "--quiet", stdin=commits.encode())
        self.git("reset", "--hard")

    def commit_count(self):
        return int(self.git("rev-list", "--all", "--count"))

    def cli(self, *arguments, stdin=None, env=None):
        return subprocess.run(
            [LOREGRAPH, *map(os.fspath, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
        )

    def json(self, verb, *arguments, status=0, **options):
        done = self.cli(verb, "--json", *arguments, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)


def seeds(usual):
    """Of a test whose every run takes seconds."""
    return range(int(os.environ.get("LOREGRAPH_TEST_SEEDS", usual)))
