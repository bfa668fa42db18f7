"""What a commit's subject announces: a fix, or a choice."""

import functools
import itertools
import re

from loregraph.projections.learned.classifier import Chances, classifier
from loregraph.projections.learned.features import tokens_of, word_features

# As in "fix(parser)!: ", "[net] ", "SHOP-12 " and "Fix #12: ".
_LABEL = re.compile(
    r"\[[^\]]{1,30}\] *|(?:\w+ #|#)?[\w.,*/+-]{1,30}(?: ?\([^)]*\))?!?: +|[A-Z]{2,}-\d+ +"
)
_MOST_LABELS = 3


def split_labels(subject: str) -> tuple[list[str], str]:
    """What stands before its sentence, and the sentence."""
    labels: list[str] = []
    while len(labels) < _MOST_LABELS and (found := _LABEL.match(subject)):
        labels.append(found[0].strip("[]!: "))
        subject = subject[found.end() :]
    return labels, subject.strip()


def subject_features(subject: str) -> dict[str, float]:
    labels, sentence = split_labels(subject)
    named = [token for label in labels for token in tokens_of(label)]
    words = sentence.split() or [""]
    # A capital within the sentence mostly marks a product, as in "from Redis to Postgres".
    products = (before for before, word in itertools.pairwise(words) if word[0].isupper())
    return {
        **{f"before a capital={word.lower()[:6]}": 0.7 for word in products},
        **word_features(sentence),
        **{f"label={token}": 0.5 for token in named},
        **{f"type={token}": 1.0 for token in named[:1]},
        f"opens={subject[:3].lower()}": 0.7,
        f"verb={words[0].lower()[:5]}": 1.0,
    }


@functools.lru_cache(maxsize=1 << 12)
def subject_chances(subject: str) -> Chances:
    """Of `fix`, and of `choice`: a decision, or a change of the design or of what is supported."""
    return classifier("subjects").chances(subject_features(subject))


def may_be_fix(subject: str) -> bool:
    """For a caller who has other signs too."""
    return subject_chances(subject)["fix"] >= 0.2


def is_fix(subject: str) -> bool:
    return subject_chances(subject)["fix"] >= 0.5
