"""Words a commit that tells a choice and its reason, judged by its own message and changes."""

from loregraph.daemon.analysers.commits.messages import CommitMessage
from loregraph.daemon.analysers.commits.titles import reverted_subject, title_of
from loregraph.daemon.analysers.history.naming import (
    NAME_CHARS,
    SENTENCE_CHARS,
    day_of,
    name_of,
)
from loregraph.events.types.findings import Finding
from loregraph.events.types.observed import CommitSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.learned.classifier import Features, classifier
from loregraph.projections.learned.subjects import split_labels, subject_chances
from loregraph.projections.text.shortening import cut
from loregraph.projections.text.words import word_list

ID_PREFIX = "git_history:"

# `benchmarks/learning/fit_commits.py` reports the precision at these.
_LEAST_CHOICE = 0.3
_LEAST_CHOICE_EARLY = 0.15
_SURE_CHOICE = 0.98
_LEAST_KEEP = 0.75
_LEAST_KEEP_ARGUED = 0.7
_LEAST_KEEP_OF_DEPENDENCY = 0.55
_LEAST_KEEP_EARLY = 0.5
_FEWEST_ARGUING_SENTENCES = 7
_LEAST_REASON = 0.3
_SURE_REASON = 0.5
_MOST_REASONS = 3
_WIDE = 4
_TYPES = {"decision": "Decision", "architecture": "ArchitecturalChange", "evolution": "Evolution"}
_CONVENTIONAL_TYPES = word_list("build chore ci docs feat fix perf refactor revert style test")


def may_be_choice(subject: str, *, is_early: bool = False) -> bool:
    least = _LEAST_CHOICE_EARLY if is_early else _LEAST_CHOICE
    return subject_chances(subject)["choice"] >= least


def choice_features(told: CommitMessage, *, is_early: bool) -> Features:
    """A project's first choices are told in few words. Later, a short message is mostly tidying."""
    if not (is_early and told.is_brief):
        return told.features
    return {**told.features, "early": 1.0, "early reason": told.features["choice with reason"]}


def gives_reason(told: CommitMessage, *, is_early: bool) -> bool:
    is_spared = is_early and told.is_brief
    if not (is_spared or told.changed.source or told.changed.manifests):
        return False
    reason = max(told.roles[n]["reason"] for n in (0, *told.best(1, 0, "reason")))
    return reason >= (_LEAST_REASON if is_spared else _SURE_REASON)


def least_to_keep(told: CommitMessage, *, is_early: bool) -> float:
    if is_early and told.is_brief:
        return _LEAST_KEEP_EARLY
    if told.changed.manifests:
        return _LEAST_KEEP_OF_DEPENDENCY
    return _LEAST_KEEP_ARGUED if len(told.sentences) >= _FEWEST_ARGUING_SENTENCES else _LEAST_KEEP


def commit_finding(commit: CommitSeen, *, is_early: bool = False) -> Finding | None:
    """Its `about` are all the paths that it could be about, as they were, the central first."""
    if not (is_early or "\n" in commit.message.strip()):
        return None
    told = CommitMessage(commit.message, commit.changes)
    if not ((changed := told.changed).source or changed.manifests or changed.others):
        return None
    # A subject that leaves no doubt needs no more words than an early one.
    is_early |= subject_chances(told.subject)["choice"] >= _SURE_CHOICE
    if not gives_reason(told, is_early=is_early) or " " not in told.title:
        return None
    chances = classifier("commit_choices").chances(choice_features(told, is_early=is_early))
    if chances["keep"] < least_to_keep(told, is_early=is_early):
        return None
    name, sureness = _name(told), chances["keep"]
    reasons = told.best(_MOST_REASONS, _LEAST_REASON, "reason")
    # The body's first sentence mostly says what the reasons are about.
    said = told.quoted([1, *reasons]) if reasons else ""
    author = commit.author.partition(" <")[0]
    observations = (
        *([f"{name}: {said}"] if said else []),
        f"On {day_of(commit.authored_ms)}, {author} committed “{cut(told.title, SENTENCE_CHARS)}” "
        f"({commit.sha[:8]}), which {changed.described(commit.message)}.",
    )
    is_structural = bool(changed.reshaped or changed.manifests)
    return Finding(
        id=ID_PREFIX + commit.sha,
        name=name,
        type=_TYPES[max(_TYPES, key=chances.__getitem__)],
        observations=observations,
        evidence=(Evidence(commit=commit.sha),),
        confidence=round(0.5 + 0.45 * sureness, 2),
        significance=5 + round(2 * sureness) + (len(changed.source) >= _WIDE) + is_structural,
        time_ms=commit.committed_ms,
        about=tuple(changed.central(commit.message)),
    )


def _name(told: CommitMessage) -> str:
    if reverted := reverted_subject(told.subject):
        return name_of(f"Revert “{name_of(title_of(reverted))}”")
    name = name_of(told.title)
    # The part of the project that a label names, as in "fix(parser): " or "parser: ".
    labels = (label.rpartition("(")[2].rstrip(")") for label in split_labels(told.subject)[0])
    areas = (one for one in labels if one.lower() not in _CONVENTIONAL_TYPES)
    area = next((one for one in areas if one.replace("-", "").replace("_", "").isalpha()), "")
    is_news = name and area.lower() not in name.lower()
    return f"{name} ({area})" if is_news and len(name + area) + 3 <= NAME_CHARS else name
