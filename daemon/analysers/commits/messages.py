"""Reads a commit: what each sentence of its message does, and what a classifier sees of it."""

import functools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from loregraph.daemon.analysers.commits.changed_files import ChangedFiles, changed_files
from loregraph.daemon.analysers.commits.titles import title_of
from loregraph.events.types.observed import PathChange
from loregraph.projections.learned.classifier import Chances, Features, classifier
from loregraph.projections.learned.features import sentence_features, tokens_of
from loregraph.projections.learned.subjects import subject_chances, subject_features
from loregraph.projections.text.prose import Sentence, sentences_in
from loregraph.projections.text.sentences import finished, leans_back
from loregraph.projections.text.trailers import without_trailers

ROLES = ("problem", "cause", "fix", "reason")

_READ_CHARS = 4000
_MOST_SENTENCES = 16
_QUOTED_CHARS = 420
_FEWEST_WORDS = 3
_BRIEF = 4
_WRAPPED_CHARS = 55
_OF_CODE = frozenset("_/`(")


@dataclass
class CommitMessage:
    """Most commits are ruled out early, so each part is worked out when it is asked for."""

    message: str
    changes: Sequence[PathChange]

    @functools.cached_property
    def sentences(self) -> list[Sentence]:
        """The subject, and then those of the body."""
        return commit_sentences(self.message)

    @property
    def subject(self) -> str:
        return self.sentences[0].text

    @functools.cached_property
    def changed(self) -> ChangedFiles:
        return changed_files(self.changes)

    @functools.cached_property
    def roles(self) -> list[Chances]:
        """For each sentence."""
        return list(map(classifier("commit_sentences").chances, self._role_features))

    @functools.cached_property
    def features(self) -> Features:
        """Of the whole, with its changed files."""
        announced = subject_chances(self.subject)
        return commit_features(
            self.sentences, self._role_features, announced, self.roles, self.changed
        )

    @functools.cached_property
    def _role_features(self) -> list[Features]:
        return role_features(self.sentences, subject_chances(self.subject))

    @property
    def has_prose(self) -> bool:
        return any(map(self._is_quotable, range(len(self.sentences))))

    @property
    def title(self) -> str:
        return title_of(self.subject)

    @property
    def is_brief(self) -> bool:
        return len(self.sentences) <= _BRIEF and all(s.form == "text" for s in self.sentences)

    def best(self, most: int, least: float, *roles: str) -> list[int]:
        """The numbers of the body's sentences that most surely have one of these roles."""
        rated = {
            number: max(chances[role] for role in roles)
            for number, chances in enumerate(self.roles)
            if self._is_quotable(number)
        }
        ranked = sorted(rated, key=lambda number: -rated[number])
        return sorted(number for number in ranked[:most] if rated[number] >= least)

    def quoted(self, numbers: Collection[int], without: Collection[int] = ()) -> str:
        """In their order, each after the one that it leans on."""
        before = (number - 1 for number in numbers if leans_back(self.sentences[number].text))
        chosen = filter(self._is_quotable, sorted({*numbers, *before}.difference(without)))
        return " ".join(finished(self.sentences[number].text) for number in chosen)

    def _is_quotable(self, number: int) -> bool:
        """Prose that does not repeat the subject, as a squashed branch's first line does."""
        text, form = self.sentences[number].text, self.sentences[number].form
        is_prose = form in ("text", "item") and text.count(" ") + 1 >= _FEWEST_WORDS
        return is_prose and len(text) <= _QUOTED_CHARS and text.rstrip(".") not in self.subject


def commit_sentences(message: str) -> list[Sentence]:
    subject, *lines = message[:_READ_CHARS].replace("\r", "").split("\n")
    while len(subject) > _WRAPPED_CHARS and subject[-1] != "." and lines and lines[0][:1].islower():
        subject += f" {lines.pop(0)}"
    body = without_trailers(lines)
    said = list(sentences_in(body, is_wrapped=True))[:_MOST_SENTENCES]
    return [Sentence(-1, subject or "."), *said]


def role_features(sentences: Sequence[Sentence], announced: Chances) -> list[Features]:
    found: list[Features] = []
    for number, sentence in enumerate(sentences):
        part = "body" if number else "subject"
        own = sentence_features(sentence) if number else subject_features(sentence.text)
        own |= {f"{part}:{label}": 2 * chance for label, chance in announced.items()}
        own[f"place:{min(number, 4)}"] = 1.0
        own[f"{part}:before:{min(len(sentences) - number - 1, 3)}"] = 1.0
        opening = tokens_of(sentences[number - 1].text[:20])[:1] if number > 1 else ()
        found.append(own | {f"after={token}": 0.5 for token in opening})
    return found


def commit_features(
    sentences: Sequence[Sentence],
    features: Sequence[Features],
    announced: Chances,
    roles: Sequence[Chances],
    changed: ChangedFiles,
) -> Features:
    words = dict.fromkeys(name for each in features[1:7] for name in each if name[0] == "=")
    found = dict.fromkeys((f"body{name}" for name in words), 5 / math.sqrt(len(words) + 20))
    found |= features[0]
    for role in ROLES:
        first, second, *_ = *sorted((one[role] for one in roles[1:]), reverse=True), 0.0, 0.0
        found |= {f"first:{role}": 3 * first, f"second:{role}": 2 * second}
        found[f"in subject:{role}"] = 2 * roles[0][role]
        anywhere = max(first, roles[0][role])
        for label, chance in announced.items():
            found[f"{label} with {role}"] = 4 * math.sqrt(chance * anywhere)
    verb = next(name for name in features[0] if name.startswith("verb="))
    found[f"reasoned {verb}"] = 2.5 * math.sqrt(max(one["reason"] for one in roles))
    found["all reasons"] = 2 * math.log1p(sum(one["reason"] for one in roles))
    found["brief cause"] = found["fix with cause"] * (len(sentences) <= _BRIEF)
    found |= _style(sentences[1:])
    counts = {
        "sentences": len(sentences) - 1,
        "items": sum(sentence.form == "item" for sentence in sentences),
        "source": len(changed.source),
        "manifests": len(changed.manifests),
        "others": len(changed.others),
        **{status: len(changed.with_status(status)) for status in "ADR"},
    }
    return found | {f"{name}:{min(count, 16).bit_length()}": 0.7 for name, count in counts.items()}


def _style(body: Sequence[Sentence]) -> Features:
    """An argument is prose. A list of edits is items, and full of names."""
    words = [word for sentence in body for word in sentence.text.split()]
    names = sum(not _OF_CODE.isdisjoint(word) for word in words)
    return {
        "prose": math.log1p(sum(len(one.text) for one in body if one.form == "text")) / 3,
        "items": 2 * sum(one.form == "item" for one in body) / (len(body) + 1),
        "names": 8 * names / (len(words) + 5),
    }
