"""A year of one person's seeded work on a repository, beside a fresh index of how it ends.

Each working day has a branch with saves and two commits, a teammate's commit, a rebase, a merge,
a look at an old branch, a chat that is saved twice, `update` and some questions. Every tenth ends
with a restart.
"""

import itertools
import random
import shutil
import statistics
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from harness import duration, git, heading, judged, row, scratch_repository, seconds

from loregraph.clients import Client
from speed_parts.costs import resident_mb
from speed_parts.indexing import await_idle, client, typical_files
from speed_parts.store_size import events_mb, files_mb, largest
from speed_parts.transcripts import transcript
from speed_parts.words import Words

DAYS = 220
_DAYS_A_RESTART = 10
_OLD_BRANCH_EVERY = 5
_MOST_GROWTH = 1.25
_CHATS = ".specstory/history"
_SUBJECTS = (
    "Add {0} to the {1}",
    "Fix the {0} when the {1} is empty",
    "Tidy the {0} of the {1}",
    "Use a {0} instead of a {1}\n\nThe {1} was read on every call, because it could not be shared.",
)


@dataclass
class _Quarter:
    starts_s: list[float] = field(default_factory=list)
    answers_s: list[float] = field(default_factory=list)
    updates_s: list[float] = field(default_factory=list)
    memory_mb: list[float] = field(default_factory=list)

    def medians(self) -> list[float]:
        return [statistics.median(samples or [0]) for samples in vars(self).values()]


_MEASURES = (
    ("Restart to a first `search` and `explain`", duration),
    ("A `search`, an `explain` and a `recall`", duration),
    ("`update`", duration),
    ("The daemon's memory, before a restart", "{:.0f} MB".format),
)


class _Person:
    def __init__(self, lore: Client, seed: int) -> None:
        self.lore, self._root = lore, lore.cwd
        self._chance = random.Random(seed)
        self._words, self._numbers = Words(self._chance), itertools.count()
        self._files = typical_files(self._root)

    def work(self, day: int) -> None:
        root = self._root
        ours, theirs = self._chance.sample(self._files, 2)
        git(root, "checkout", "-b", "topic")
        self._change(ours, drafts=2)
        self._change(ours)
        git(root, "checkout", "trunk")
        self._change(theirs)
        if day % _OLD_BRANCH_EVERY == 0:
            self._switch("checkout", "old")
        self._switch("rebase", "trunk", "topic")
        git(root, "checkout", "-B", "trunk")
        git(root, "branch", "-D", "topic")
        chat = transcript(day, self._words)
        for text in (chat[: chat.index("_**User", len(chat) // 2)], chat):
            (root / _CHATS / f"chat-{day}.md").write_text(text)
            self._be_seen()

    def ask(self, quarter: _Quarter) -> None:
        lore, question = self.lore, self._words.sentence()
        words, path = " ".join(self._words.nouns(2)), self._chance.choice(self._files)
        asked = seconds(lambda: (lore.search(words), lore.explain(path), lore.recall(question)))
        quarter.answers_s.append(asked)

    def restart(self, quarter: _Quarter) -> None:
        daemon = psutil.Process(await_idle(self.lore, but=("embeddings",)).daemon.pid)
        quarter.memory_mb.append(resident_mb({daemon}))
        self.lore.daemon("stop")
        with Client(self._root, timeout=600) as new:
            path = self._files[0]
            quarter.starts_s.append(seconds(lambda: (new.search("config"), new.explain(path))))

    def _change(self, path: str, drafts: int = 0) -> None:
        """`drafts` are the saves that the daemon sees before the one that is committed."""
        file, nouns = self._root / path, self._words.nouns(2)
        before, name = file.read_bytes(), f"{self._words.verb()}_{nouns[0]}_{next(self._numbers)}"
        for left in range(drafts, -1, -1):
            body = (
                f'    """{self._words.sentence()}"""\n    return {nouns[1]}.{self._words.verb()}()'
            )
            file.write_bytes(before + f"\n\ndef {name}({nouns[1]}):\n{body}\n".encode())
            if left:
                self._be_seen()
        self._switch("commit", "-m", self._chance.choice(_SUBJECTS).format(*nouns), "--", path)

    def _switch(self, *arguments: str) -> None:
        git(self._root, *arguments)
        self._be_seen()

    def _be_seen(self) -> None:
        """A query waits for the scans, as the minutes between a person's steps would."""
        self.lore.search("config", kind="entity", limit=1)


def measure_year(source: Path, days: int, seed: int) -> None:
    with scratch_repository(source) as clone, client(clone) as lore:
        heading(f"{source.resolve().name}: {days} working days, by quarter")
        git(clone, "branch", "old")
        git(clone, "checkout", "-b", "trunk")
        (clone / _CHATS).mkdir(parents=True, exist_ok=True)
        lore.init()
        person, quarters = _Person(lore, seed), [_Quarter() for _ in range(4)]
        stores_mb = [_stopped_store_mb(lore)]
        for number, quarter in enumerate(quarters):
            began = lore.status().position
            last = days * (number + 1) // 4
            for day in range(days * number // 4 + 1, last + 1):
                person.work(day)
                quarter.updates_s.append(seconds(lore.update))
                person.ask(quarter)
                if day % _DAYS_A_RESTART == 0 or day == last:
                    person.restart(quarter)
            stores_mb.append(_stopped_store_mb(lore))
        sizes, logged = files_mb(lore), events_mb(lore.project.store.log, began)
        fresh, fresh_mb = _fresh(clone, seed)
    _report(quarters, fresh)
    added = [after - before for before, after in itertools.pairwise(stores_mb)]
    shown = ", ".join(f"{mb:.1f} MB" for mb in added)
    row("Added to the store", shown, "the second", *judged(added[3] / added[1], _MOST_GROWTH))
    compared = f"fresh: {fresh_mb:.1f} MB; before the year: {stores_mb[0]:.1f} MB"
    row("The store", f"{stores_mb[4]:.1f} MB", compared, *judged(stores_mb[4] / fresh_mb, None))
    row("Its files, in MB", largest(sizes))
    row("The last quarter's events, in MB before compression", largest(logged))


def _report(quarters: list[_Quarter], fresh: _Quarter) -> None:
    """The first quarter fills caches, so the last is held to the second."""
    columns = zip(*(quarter.medians() for quarter in quarters), strict=True)
    for (name, shown), values, anew in zip(_MEASURES, columns, fresh.medians(), strict=True):
        compared = f"the second; fresh: {shown(anew)}" if anew else "the second"
        judgement = judged(values[3] / values[1], _MOST_GROWTH)
        row(name, ", ".join(map(shown, values)), compared, *judgement)


def _fresh(used: Path, seed: int) -> tuple[_Quarter, float]:
    with scratch_repository(used) as clone, client(clone) as lore:
        git(clone, "fetch", "origin", "+refs/remotes/origin/*:refs/remotes/first/*")
        shutil.copytree(used / _CHATS, clone / _CHATS, dirs_exist_ok=True)
        lore.init()
        store_mb, person, quarter = _stopped_store_mb(lore), _Person(lore, seed), _Quarter()
        for _ in range(3):
            for _ in range(_DAYS_A_RESTART):
                person.ask(quarter)
            person.restart(quarter)
        return quarter, store_mb


def _stopped_store_mb(lore: Client) -> float:
    """With all embedded, and with no write-ahead files."""
    await_idle(lore)
    lore.daemon("stop")
    return files_mb(lore).total()
