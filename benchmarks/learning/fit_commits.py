"""Fits the classifiers of commits: their subjects, their sentences, and each as a whole.

    python benchmarks/learning/fit_commits.py CLONES

Each is fitted on what the one before it says of repositories that it did not see.
"""

import itertools
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus import LABELS, labelled, mark_of
from fitting import Example, fit, held_out, report, save

from loregraph.daemon.analysers.commits.messages import (
    ROLES,
    CommitMessage,
    commit_features,
    commit_sentences,
    role_features,
)
from loregraph.daemon.analysers.history.commit_findings import (
    choice_features,
    gives_reason,
    least_to_keep,
)
from loregraph.daemon.analysers.lessons.commits import is_lesson, told_fix
from loregraph.events.types.observed import PathChange
from loregraph.projections.learned.classifier import Features, classifier
from loregraph.projections.learned.subjects import subject_features

CHOICES = ("decision", "architecture", "evolution")
WRITTEN = "written"
WRITTEN_PARTS = 4
# Small, plain projects are rare among the real ones.
WRITTEN_WEIGHT = 4
WRITTEN_CHANGES = (["a.py"], ["a.py", "b.py"], ["a.py"], ["a.py", "package.json"], ["a.toml"])
TAGS = {role[0]: role for role in ROLES}


@dataclass
class Commit:
    repository: str
    message: str
    changes: list[PathChange]
    row: dict


def real_commits(clones: Path) -> Iterator[Commit]:
    for repository, rows in labelled("commits"):
        command = ["git", "-C", clones / repository, "log", "--no-walk=unsorted", "--stdin"]
        command += ["--name-status", "-M100%", "--format=%x00%B%x00"]
        asked = "\n".join(row["commit"] for row in rows).encode()
        log = subprocess.run(command, input=asked, check=True, capture_output=True).stdout
        parts = log.decode(errors="replace").split("\0")
        for row, message, paths in zip(rows, parts[1::2], parts[2::2], strict=True):
            lines = (line.split("\t") for line in paths.split("\n") if line)
            changes = [PathChange(status[0], *reversed(names)) for status, *names in lines]
            yield Commit(repository, message, changes, row)


def written_commits() -> Iterator[Commit]:
    for number, line in enumerate((LABELS / "commits/written.txt").read_text().splitlines()):
        labels, *parts = line.split(" | ")
        row, texts = {"labels": labels.split()}, []
        for part in parts:
            tags, _, text = part.partition(": ")
            if not (text and set(tags) <= TAGS.keys()):
                tags, text = "", part
            texts.append(text)
            for tag in tags:
                row.setdefault(TAGS[tag], []).append(mark_of(text))
        changes = [PathChange("M", path) for path in WRITTEN_CHANGES[number % len(WRITTEN_CHANGES)]]
        yield Commit(f"{WRITTEN} {number % WRITTEN_PARTS}", "\n\n".join(texts), changes, row)


def learn(name: str, examples: list[Example], labels: Sequence[str], freedom: float) -> list[dict]:
    written = [one for one in examples if one.repository.startswith(WRITTEN)]
    weighted = examples + written * (WRITTEN_WEIGHT - 1)
    chances = held_out(weighted, labels, freedom)[: len(examples)]
    real = len(examples) - len(written)
    report(name, examples[:real], chances[:real])
    save(name, fit(weighted, labels, freedom))
    return chances


def report_found(label: str, commits: list[Commit], passed: list[bool]) -> None:
    for source, is_written in (("real", False), (WRITTEN, True)):
        pairs = [
            (label in commit.row["labels"], is_found)
            for commit, is_found in zip(commits, passed, strict=True)
            if commit.repository.startswith(WRITTEN) == is_written
        ]
        right, (true, found) = pairs.count((True, True)), map(sum, zip(*pairs, strict=True))
        print(f"{label}, {source}: {right} of {found} found are right, of {true} that there are")


def main(clones: Path) -> None:
    commits = [*real_commits(clones), *written_commits()]
    sentences = [commit_sentences(commit.message) for commit in commits]
    subjects = []
    for commit, said in zip(commits, sentences, strict=True):
        labels = {"choice" if label in CHOICES else label for label in commit.row["labels"]}
        subjects.append(Example(commit.repository, subject_features(said[0].text), labels))
    announced = learn("subjects", subjects, ("fix", "choice"), 1.5)

    features = list(map(role_features, sentences, announced))
    marked = [
        Example(commit.repository, own, {r for r in ROLES if mark in commit.row.get(r, ())})
        for commit, said, each in zip(commits, sentences, features, strict=True)
        if not commit.row.get("picked")
        for mark, own in zip((mark_of(one.text) for one in said), each, strict=True)
    ]
    rated = iter(learn("commit_sentences", marked, ROLES, 1.0))

    roles = [
        list(map(classifier("commit_sentences").chances, each))
        if commit.row.get("picked")
        else list(itertools.islice(rated, len(each)))
        for commit, each in zip(commits, features, strict=True)
    ]
    told = [CommitMessage(commit.message, commit.changes) for commit in commits]
    for one, own, subject, its_roles in zip(told, features, announced, roles, strict=True):
        one.roles = its_roles
        one.features = commit_features(one.sentences, own, subject, its_roles, one.changed)

    def wholes(each: Iterable[Features]) -> list[Example]:
        pairs = zip(commits, each, strict=True)
        return [Example(commit.repository, own, set(commit.row["labels"])) for commit, own in pairs]

    lessons = learn("commit_lessons", wholes(one.features for one in told), ["lesson"], 0.15)
    judged = zip(told, lessons, strict=True)
    report_found(
        "lesson", commits, [is_lesson(*pair) and bool(told_fix(pair[0])) for pair in judged]
    )

    early = [commit.repository.startswith(WRITTEN) for commit in commits]
    seen = (choice_features(one, is_early=is_new) for one, is_new in zip(told, early, strict=True))
    choices = learn("commit_choices", wholes(seen), ["keep", *CHOICES], 0.15)
    kept = [
        gives_reason(one, is_early=is_new)
        and chances["keep"] >= least_to_keep(one, is_early=is_new)
        for one, chances, is_new in zip(told, choices, early, strict=True)
    ]
    report_found("keep", commits, kept)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
