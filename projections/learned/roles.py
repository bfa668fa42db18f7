"""What an agent's sentence does, by its words alone: it tells a cause, a fix or a reason."""

from loregraph.projections.learned.classifier import Chances, classifier
from loregraph.projections.learned.features import sentence_groups
from loregraph.projections.text.prose import Sentence


def roles_of(sentence: Sentence) -> Chances:
    return classifier("told").chances_of(sentence_groups(sentence))
