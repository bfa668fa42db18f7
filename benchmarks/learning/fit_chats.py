"""Fits the classifiers that read chats.

    python benchmarks/learning/fit_chats.py CLONES [--model FOLDER] [--without REPOSITORY...]

Each stage learns from what the one before it made of repositories that it had not seen, as it will
in use. With the multilingual model's folder, those for other languages are fitted too.
"""

import argparse
import itertools
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from corpus import Chat, labelled, mark_of, real_chats, written_chats, written_sentences
from fitting import Example, fit, held_out, report, save

from loregraph.daemon.analysers.lessons import reading
from loregraph.daemon.analysers.lessons.chats import candidates_in
from loregraph.daemon.analysers.lessons.episodes import Episode, episodes_of
from loregraph.daemon.analysers.lessons.exchanges import Exchange, Spoken
from loregraph.daemon.analysers.lessons.outcomes import LOOK_AHEAD, outcome_clues
from loregraph.daemon.analysers.lessons.reading import Embed, Reading
from loregraph.daemon.services.embedding.encoder import Encoder
from loregraph.daemon.services.embedding.model import ModelFolder
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.learned.classifier import Classifier
from loregraph.projections.learned.features import foreign_features, sentence_features
from loregraph.projections.text.prose import Sentence

ACTS = ("new", "still", "more", "works")
LABELS = {
    "asked": ("problem", "rule", "decision", "reason", "clear"),
    "told": ("problem", "cause", "fix", "keep", "decision", "reason", "clear"),
    "message": ACTS,
}
# How many of its first and last sentences the labellers saw.
SHOWN = {"asked": (25, 3), "told": (14, 28)}
ENGLISH_TAUGHT = {"asked": 2000, "told": 4000, "message": 2000}
FOREIGN = ("de", "zh")
Rated = dict[object, dict[str, float]]
"""By a sentence in its place, by an exchange for its message, or by an invented sentence."""


@dataclass(eq=False)
class Item:
    key: object
    repository: str
    sentence: Sentence
    labels: set[str] | None
    """None if no labeller saw it."""


def is_real(repository: str) -> bool:
    return "+" in repository


def is_english(repository: str) -> bool:
    return is_real(repository) or not repository.rpartition("_")[2].startswith(FOREIGN)


def items_of(chats: list[Chat], name: str) -> list[Item]:
    items = [Item(object(), *written) for written in written_sentences(name)]
    for chat in chats:
        for exchange, labels in zip(chat.exchanges, chat.labels, strict=True):
            if name == "message":
                acts = set(labels.get("act", ()))
                items.append(Item(exchange, chat.repository, exchange.opening, acts))
                continue
            spoken, (first, last) = getattr(exchange, name), SHOWN[name]
            for number, one in enumerate(spoken):
                was_shown = not first <= number < len(spoken) - last
                roles = roles_of(one, labels) if was_shown else None
                items.append(Item(one, chat.repository, one.sentence, roles))
    return items


def roles_of(spoken: Spoken, labels: dict) -> set[str]:
    mark = mark_of(spoken.text)
    roles = {role for role, marks in labels.items() if isinstance(marks, list) and mark in marks}
    roles -= set() if "clear" in roles else {"rule"}
    return roles | {"keep"} if labels.get("repair") == 2 and roles & {"cause", "fix"} else roles


def learn(
    name: str, labels: tuple[str, ...], examples: list[Example], freedom: float, is_scored=is_real
) -> list[dict]:
    """Saves the weights, and returns each example's chances from a fit without its repository."""
    known = [one for one in examples if one.labels is not None]
    chances = held_out(known, labels, freedom)
    real = [n for n, one in enumerate(known) if is_scored(one.repository)]
    report(name, [known[n] for n in real], [chances[n] for n in real])
    save(name, weights := fit(known, labels, freedom))
    fitted, unseen = Classifier(weights), iter(chances)
    return [
        fitted.chances(one.features, one.vector) if one.labels is None else next(unseen)
        for one in examples
    ]


def by_words(name: str, items: list[Item]) -> Rated:
    examples = [Example(i.repository, sentence_features(i.sentence), i.labels) for i in items]
    chances = learn(name, LABELS[name], examples, 0.5 if name == "told" else 1.0)
    return {item.key: its for item, its in zip(items, chances, strict=True)}


def by_meaning(name: str, items: list[Item], embed: Embed) -> None:
    """The model puts a sentence near its translations, so English ones teach other languages."""
    examples = [
        Example(
            item.repository,
            {} if is_english(item.repository) else foreign_features(item.sentence),
            item.labels,
            embed(item.sentence.text),
        )
        for item in items
        if item.labels is not None
    ]
    learn(f"foreign_{name}", LABELS[name], examples, 1.0, is_scored=lambda its: not is_english(its))


def in_place(speaker: str, items: list[Item], chats: list[Chat], alone: Rated) -> Rated:
    labels, judged, examples = {item.key: item.labels for item in items}, [], []
    for chat in chats:
        for exchange in chat.exchanges:
            its = {one: alone[one] for one in getattr(exchange, speaker)}
            for one, features in reading.in_place(exchange, speaker, its):
                judged.append(one)
                examples.append(Example(chat.repository, features, labels[one]))
    # Its place tells nothing of whether a sentence is a rule, and only adds noise.
    roles = tuple(role for role in LABELS[speaker] if role != "rule")
    chances = learn(f"{speaker}_in_place", roles, examples, 0.3)
    chances = [alone[one] | its for one, its in zip(judged, chances, strict=True)]
    return dict(zip(judged, chances, strict=True))


def readings(chats: list[Chat], alone: Rated, placed: Rated) -> list[list[Reading]]:
    found, examples, unanswered = [], [], []
    for chat in chats:
        before = None
        for exchange, labels in zip(chat.exchanges, chat.labels, strict=True):
            sentences = {s: placed[s] for s in exchange.asked + exchange.told if s in placed}
            found.append((one := Reading(exchange, sentences, alone[exchange]), before))
            acts = set(labels.get("act", ()))
            acts |= {"goes on"} if acts & {"still", "more"} else set()
            truth = {*acts, *("repair", "keep")[: labels.get("repair", 0)]}
            examples.append(Example(chat.repository, reading.exchange_clues(one, before), truth))
            # A message is also read before the agent has answered it.
            if len(found) % 4 == 0:
                asked = {spoken: its for spoken, its in sentences.items() if spoken.step < 0}
                early = Reading(Exchange(exchange.said), asked, one.message)
                unanswered.append(
                    Example(chat.repository, reading.exchange_clues(early, before), acts)
                )
            before = one
    chances = learn("exchange", (*ACTS, "goes on", "repair", "keep"), examples + unanswered, 0.15)
    whole = (reading.judged(*pair, its) for pair, its in zip(found, chances, strict=False))
    return [list(itertools.islice(whole, len(chat.exchanges))) for chat in chats]


def outcomes(chats: list[Chat], read: list[list[Reading]]) -> None:
    examples = [
        Example(chat.repository, outcome_clues(its[n], its[n + 1 :][:LOOK_AHEAD]), {outcome})
        for chat, its in zip(chats, read, strict=True)
        for n, labels in enumerate(chat.labels)
        if (outcome := labels.get("outcome"))
    ]
    chances = learn("outcome", ("fixed", "failed", "unknown"), examples, 0.2)
    pairs = [(e, max(p, key=p.get)) for e, p in zip(examples, chances, strict=True)]
    right = [found in one.labels for one, found in pairs if is_real(one.repository)]
    print(f"outcome right: {sum(right) / len(right):.3f}")


def worth(chats: list[Chat], read: list[list[Reading]]) -> None:
    """Real ones were judged as they are worded. An invented one has the label of its source."""
    judged = {
        (row["kind"], row["mark"]): row["keep"] for _, rows in labelled("drawn") for row in rows
    }
    examples = defaultdict(list)
    for chat, its in zip(chats, read, strict=True):
        labels = dict(zip(its, chat.labels, strict=True))
        for episode in episodes_of(its):
            for candidate in candidates_in(episode, ""):
                drawn = candidate.placed.lesson
                is_kept = judged.get((drawn.kind, mark_of(drawn.fix[:60])))
                if chat.is_written:
                    is_kept = is_labelled(drawn, [labels[one] for one in episode.readings], episode)
                if is_kept is not None:
                    truth = {"keep"} if is_kept else set()
                    examples[drawn.kind].append(Example(chat.repository, candidate.clues, truth))
    for kind, some in examples.items():
        learn(f"worth_{kind}", ("keep",), some, 0.1)


def is_labelled(drawn: LessonDrawn, labels: list[dict], episode: Episode) -> bool:
    if drawn.kind == "lesson":
        return any(its["repair"] for its in labels)
    return any(
        {drawn.kind, "clear"} <= roles_of(spoken, its) and spoken.text[1:-1] in drawn.fix
        for one, its in zip(episode.readings, labels, strict=True)
        for spoken in one.sentences
    )


def fit_english(chats: list[Chat]) -> None:
    """All but the first stage serves other languages too."""
    chats, alone, placed = [chat for chat in chats if is_english(chat.repository)], {}, {}
    for name in LABELS:
        items = [item for item in items_of(chats, name) if is_english(item.repository)]
        alone |= by_words(name, items)
        if name != "message":
            placed |= in_place(name, items, chats, alone)
    outcomes(chats, read := readings(chats, alone, placed))
    worth(chats, read)


def fit_foreign(chats: list[Chat], model: Path) -> None:
    """Embedding is slow, so it takes only a part of what is English."""
    embed = Encoder(ModelFolder(model)).encode
    for name in LABELS:
        items = items_of(chats, name)
        english = [item for item in items if is_english(item.repository)]
        others = [item for item in items if not is_english(item.repository)]
        by_meaning(name, others + random.Random(1).sample(english, ENGLISH_TAUGHT[name]), embed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--without", nargs="+", default=[], metavar="OWNER+NAME")
    given = parser.parse_args()
    everything = [*real_chats(given.clones), *written_chats()]
    kept = [chat for chat in everything if chat.repository not in given.without]
    fit_english(kept)
    if given.model:
        fit_foreign(kept, given.model)
