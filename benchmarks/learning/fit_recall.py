"""Fits the weights with which `recall` chooses a passage, ranks it and believes it.

    python benchmarks/learning/fit_recall.py CLONES MODELS STORES [--without REPOSITORY...]

MODELS is a `model_folder` with the reranker. STORES keeps each repository's chats, indexed, and the
reranker's scores. Each stage learns from what those before it made of repositories that they had
not seen, as it will in use. So the figures that are printed are of unseen repositories.
"""

import argparse
import dataclasses
import functools
import gc
import math
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from corpus import git_object, labelled, mark_of, real_chats
from fitting import Example, fit, save

from loregraph.daemon.services.embedding import model
from loregraph.daemon.services.embedding.cache import CACHE_NAME, VectorCache
from loregraph.daemon.services.embedding.encoder import Encoder, Reranker
from loregraph.events.log.reader import LogReader
from loregraph.events.support.paths import Store
from loregraph.projections.audit import advance
from loregraph.projections.learned.classifier import BIAS, Classifier, Weights
from loregraph.projections.learned.features import sentence_features
from loregraph.projections.queries.chats.exchanges import Exchange, exchange_around
from loregraph.projections.queries.recall import ranking
from loregraph.projections.queries.recall.passages import ROLES, Line, lines_of
from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.recall.ranking import Judges, Passage, Rerank
from loregraph.projections.queries.recall.reading import read
from loregraph.projections.queries.recall.topics import Topic, find_topics
from loregraph.projections.queries.search.filters import SearchContext
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.index import INDEX_NAME, SearchIndex
from loregraph.projections.search.pieces import plain
from loregraph.projections.search.vectors import Vectors
from loregraph.projections.state import State
from loregraph.projections.view import View

sys.path.append(str(Path(__file__).parents[1]))
from harness import corpus_of, embedded

FOLDS = 5
EVERY = ""
"""The fold of the weights that are shipped, which leaves nothing out."""
SMALL_CORPORA = 200
TOP = 5
REPEATS = 8
PLAIN_SHARE = 1 / 3
"""Of the sentences with no role, so many stand for all."""


class Chats:
    """A repository's store, read without its daemon."""

    def __init__(self, store: Store) -> None:
        self.log = LogReader(store.log)
        self.view = View(advance(State(), self.log))
        self.index, cache = (
            SearchIndex(store.cache / INDEX_NAME),
            VectorCache(store.cache / CACHE_NAME),
        )
        rows = [row for page in self.index.pieces() for row in page]
        vectors = cache.get({key for *_, key in rows})
        self._pieces = [(document, line, vectors[key]) for document, line, key in rows]
        self._documents = {m.id: m for m in self.index.describe({row[0] for row in rows})}
        self.whole = self._matcher(self.index, self._pieces)

    def exchange_at(self, name: str, line: int) -> Exchange | None:
        sessions = self.view.state.sessions
        for chat in (t for t in sessions.transcripts.values() if Path(t.path).name == name):
            places = (sessions.place_of(chat, index) for index in range(len(chat.turns)))
            if place := next((place for place in places if place.first_line == line), None):
                return exchange_around(self.view, place)
        return None

    def only(self, stretch: Exchange, folder: str) -> Matcher:
        """Over an index of these turns alone."""
        positions = {turn.position for _, turn, _ in stretch.turns(self.view)}
        records = sorted(self.log.at(positions).values(), key=lambda record: record.position)
        index = SearchIndex(Path(tempfile.mkdtemp(dir=folder), INDEX_NAME))
        index.add([(record, self.log.event(record)) for record in records], self.log)
        ids = {(m.key, m.part): m.id for m in index.describe(range(1, index.size() + 1))}
        named = ((self._documents[document], *rest) for document, *rest in self._pieces)
        kept = [(ids[m.key, m.part], *rest) for m, *rest in named if (m.key, m.part) in ids]
        return self._matcher(index, kept)

    def _matcher(self, index: SearchIndex, pieces: list[tuple]) -> Matcher:
        index.vectors = Vectors()
        index.vectors.add([row[:2] for row in pieces], [row[2] for row in pieces])
        return Matcher(self.view, index, SearchContext())


@dataclasses.dataclass(eq=False)
class Asking:
    repository: str
    chats: Chats
    matcher: Matcher
    text: str
    vector: bytes
    marks: set[str]
    """Of the sentences that answer it."""
    exchanges: set[Exchange]

    def is_answer(self, line: Line) -> bool:
        return mark_of(line.sentence.text) in self.marks

    def is_shown(self, passage: Passage) -> bool:
        return any(map(self.is_answer, passage.lines))

    def topics(self, means: str) -> list[Topic]:
        vector = None if means == "words" else self.vector
        return [
            t for t in find_topics(self.matcher, read_question(self.text), vector) if t.exchange
        ]


def askings(clones: Path, models: Path, stores: Path, without: Sequence[str]) -> Iterator[Asking]:
    encoder = Encoder(model.model_folder(model.ENGLISH, str(models)))
    questions = dict(labelled("questions"))
    for repository, rows in (one for one in labelled("chats") if one[0] not in without):
        if not (folder := stores / repository).exists():
            files = (
                (row["name"], row["format"], git_object(clones, repository, "blob", row["blob"]))
                for row in rows
            )
            with corpus_of(files, folder, [f'model_folder = "{models.resolve()}"']) as corpus:
                embedded(corpus.lore)
        chats = Chats(Store(folder / "repository/.git/loregraph"))
        names = {row["blob"]: row["name"] for row in rows}
        for row in questions[repository]:
            text, answers = row["question"], row["answers"]
            vector = encoder.encode(plain(read_question(text).gist))
            marks = {mark for answer in answers for mark in answer["sentences"]}
            exchanges = {chats.exchange_at(names[one["blob"]], one["line"]) for one in answers}
            yield Asking(repository, chats, chats.whole, text, vector, marks, exchanges - {None})


def in_small_corpora(asked: list[Asking], folder: str) -> Iterator[Asking]:
    """Each in one exchange or one stretch of chat: that which answers it, or else that which is
    most like it, or one at random."""
    draw = random.Random(0)
    for is_answered in (True, False):
        chosen = [one for one in asked if (one.exchanges if is_answered else not one.marks)]
        for number, one in enumerate(draw.sample(chosen, min(SMALL_CORPORA, len(chosen)))):
            if is_answered:
                stretch = min(one.exchanges, key=msgspec.structs.astuple)
            else:
                topics = one.topics("meaning")
                stretch = (topics[0] if number % 4 < 2 else draw.choice(topics)).exchange
            if number % 2:
                stretch = Exchange(stretch.transcript, max(stretch.start - 60, 0), stretch.end + 60)
            yield dataclasses.replace(one, matcher=one.chats.only(stretch, folder))


class Fitting:
    """Holds the weights of each stage, for each fold that they have not seen."""

    def __init__(self, asked: list[Asking], told: list[Example]) -> None:
        self.fold: dict[str, str] = {}
        sizes = Counter(dict.fromkeys(map(str, range(FOLDS)), 0))
        for repository, count in Counter(one.repository for one in asked).most_common():
            self.fold[repository] = smallest = min(sizes, key=sizes.get)
            sizes[smallest] += count
        self.columns: dict[tuple[str, str], dict[str, Weights]] = {}
        self._roles = {}
        for fold in sizes:
            seen = [one for one in told if self.fold.get(one.repository) not in (fold, None)]
            weights = fit(seen, ROLES, 0.5)
            weights.features[BIAS] = [
                odds + math.log(PLAIN_SHARE) for odds in weights.features[BIAS]
            ]
            chances = Classifier(weights).chances
            self._roles[fold] = functools.cache(lambda s, of=chances: of(sentence_features(s)))

    def learn(self, stage: str, means: str, examples: list[Example], freedom: float = 1) -> None:
        for fold in (*self._roles, EVERY):
            seen = [one for one in examples if self.fold[one.repository] != fold]
            self.columns.setdefault((f"recall_{stage}", fold), {})[means] = fit(
                seen, [means], freedom
            )

    def weights(self, name: str, fold: str) -> Weights:
        columns = self.columns[name, fold]
        names = dict.fromkeys(name for one in columns.values() for name in one.features)
        rows = {n: [one.features.get(n, [0])[0] for one in columns.values()] for n in names}
        return Weights(list(columns), rows)

    def judges(self, means: str, one: Asking) -> Judges:
        fold = self.fold[one.repository]
        named = functools.cache(lambda name: Classifier(self.weights(name, fold)))
        return Judges(means, named, self._roles[fold])


def told_examples(clones: Path) -> list[Example]:
    """As the classifier `told` has them. The shipped one has seen the sentences that answer."""
    draw, examples = random.Random(0), []
    for chat in real_chats(clones):
        for exchange, labels in zip(chat.exchanges, chat.labels, strict=True):
            for said in dict.fromkeys([*exchange.told[:14], *exchange.told[-28:]]):
                roles = {role for role in ROLES if mark_of(said.text) in labels.get(role, ())}
                if roles or draw.random() < PLAIN_SHARE:
                    features = sentence_features(said.sentence)
                    examples.append(Example(chat.repository, features, roles))
    return examples


def example(one: Asking, features: dict, means: str, is_so: bool) -> Example:
    """Of the ways in which questions open, only the common ones get weights."""
    kinds = ("error:", "why:", "how:")
    kept = {n: v for n, v in features.items() if v and (":" not in n or n.startswith(kinds))}
    return Example(one.repository, kept, {means} if is_so else set())


def fit_passages(fitting: Fitting, means: str, asked: list[Asking], small: list[Asking]) -> dict:
    """Returns the passages of each question, the best first."""
    topics = {one: one.topics(means) for one in (*asked, *small)}
    pairs = [(one, topic) for one in asked if one.exchanges for topic in topics[one]]
    fitting.learn(
        "topic", means, [example(o, t.features, means, t.exchange in o.exchanges) for o, t in pairs]
    )
    examples = []
    for one, topic in (pair for pair in pairs if pair[1].exchange in pair[0].exchanges):
        messages, _ = read(one.matcher, one.chats.log, topic)
        lines = lines_of(topic, messages, fitting.judges(means, one).roles_of)
        examples += [example(one, line.features, means, one.is_answer(line)) for line in lines]
    fitting.learn("line", means, examples)
    found = {
        one: ranking.read_best(one.matcher, one.chats.log, its, fitting.judges(means, one))
        for one, its in topics.items()
    }
    examples = [example(o, p.features, means, o.is_shown(p)) for o in asked for p in found[o]]
    fitting.learn("passage", means, examples, 0.3)
    return {one: ranking.ranked(its, fitting.judges(means, one)) for one, its in found.items()}


def fit_reranking(fitting: Fitting, found: dict, asked: list[Asking], rerank: Rerank) -> dict:
    examples = []
    for one in asked:
        ranking.add_reranking(best := found[one][: ranking.RERANKED], rerank)
        for passage in best:
            features = ranking.reranking_features(passage, best)
            examples.append(example(one, features, "meaning", one.is_shown(passage)))
    fitting.learn("reranking", "meaning", examples)
    return {
        one: ranking.reranked(its, fitting.judges("meaning", one), rerank)
        for one, its in found.items()
    }


def fit_belief(fitting: Fitting, means: str, found: dict[Asking, list[Passage]]) -> None:
    """The labellers' unanswerable questions are fewer and shorter, and neither may be learnt."""

    def group(one: Asking) -> tuple[bool, int]:
        terms = len(found[one][0].topic.asked.question.terms)
        return one.matcher is one.chats.whole, min(max(terms, 4), 12) // 2

    asked = [one for one in found if found[one]]
    groups, sides = Counter(map(group, asked)), Counter((group(o), bool(o.marks)) for o in asked)
    examples = []
    for one in asked:
        times = round(REPEATS * groups[group(one)] / sides[group(one), bool(one.marks)] / 2)
        examples += [example(one, found[one][0].fit, means, bool(one.marks))] * times
    fitting.learn("belief", means, examples, 5 / REPEATS)


def report(name: str, fitting: Fitting, means: str, found: dict[Asking, list[Passage]]) -> None:
    def is_answered(one: Asking) -> bool:
        return any(fitting.judges(means, one).odds("belief", p.fit) >= 0 for p in found[one][:1])

    answerable = [one for one in found if one.marks]
    measures = {
        "right exchange": [
            any(p.topic.exchange in o.exchanges or o.is_shown(p) for p in found[o][:TOP])
            for o in answerable
        ],
        "shown": [any(map(one.is_shown, found[one][:TOP])) for one in answerable],
        "shown first": [any(map(one.is_shown, found[one][:1])) for one in answerable],
        "answered": list(map(is_answered, answerable)),
        "refused": [not is_answered(one) for one in found if not one.marks],
    }
    print(
        f"{name}:",
        ", ".join(f"{n} {np.mean(m):.1%} of {len(m)}" for n, m in measures.items()),
        flush=True,
    )


def fit_all(
    asked: list[Asking], small: list[Asking], told: list[Example], rerank: Rerank
) -> Fitting:
    fitting = Fitting(asked, told)
    for means in ("words", "meaning"):
        found = fit_passages(fitting, means, asked, small)
        fit_belief(fitting, means, found)
        report(f"{means}, small corpora", fitting, means, {one: found[one] for one in small})
        report(means, fitting, means, found := {one: found[one] for one in asked})
    report("reranked", fitting, means, fit_reranking(fitting, found, asked, rerank))
    return fitting


def remembering(reranker: Reranker, known: dict[str, float]) -> Callable:
    def rerank(question: str, passages: Sequence[str]) -> list[float]:
        new = [text for text in passages if f"{question}\n{text}" not in known]
        scores = zip(new, reranker.scores(question, new), strict=True)
        known.update({f"{question}\n{text}": score for text, score in scores})
        return [known[f"{question}\n{text}"] for text in passages]

    return rerank


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clones", "models", "stores"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--without", nargs="+", default=[], metavar="OWNER+NAME")
    given = parser.parse_args()
    gc.disable()
    cache = given.stores / "reranked.msgpack"
    known = msgspec.msgpack.decode(cache.read_bytes()) if cache.exists() else {}
    rerank = remembering(Reranker(model.model_folder(model.RERANKER, str(given.models))), known)
    asked = list(askings(given.clones, given.models, given.stores, given.without))
    with tempfile.TemporaryDirectory() as folder:
        small = list(in_small_corpora(asked, folder))
        fitting = fit_all(asked, small, told_examples(given.clones), rerank)
    cache.write_bytes(msgspec.msgpack.encode(known))
    for name in (name for name, fold in fitting.columns if fold == EVERY):
        save(name, fitting.weights(name, EVERY))


if __name__ == "__main__":
    main()
