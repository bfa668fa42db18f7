"""The agents that add to findings: a class, remarks and relations, docs, references, insights."""

import functools
from collections.abc import Iterator
from pathlib import Path

import pydantic

from loregraph.daemon.analysers.findings import documentation
from loregraph.daemon.analysers.findings.comparable import card_of, leading
from loregraph.daemon.analysers.findings.relations import RelationFinder
from loregraph.daemon.analysers.findings.remarks import Reverts, remarks_on
from loregraph.daemon.analysers.findings.topics import web_topic
from loregraph.daemon.analysers.insights import text
from loregraph.daemon.analysers.ontology.classifying import Classifier
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.workflows.agents.checks import EntityCards
from loregraph.daemon.workflows.ontologies import load_ontologies, ontologies_in
from loregraph.daemon.workflows.task import Agent, Task, mean
from loregraph.events.support import limits
from loregraph.events.support.paths import ONTOLOGY_FOLDER
from loregraph.events.support.spelling import words_in
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import REFERENCES, Amendment, Finding, Output
from loregraph.events.types.registers import INSIGHT, ONTOLOGY, UPPER_ONTOLOGY, key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.knowledge.merged_entities import shared_now
from loregraph.projections.view import View

_MOST_ESCALATIONS = 20
_MOST_MATCHES = 60
_MOST_REFERENCES = 3


class OntologyClassification(Agent):
    """Gives each finding a class of the upper ontology, or of one of the project's own."""

    runs_without_findings = True

    def run(self, task: Task) -> Output:
        world = task.world
        with world.reading() as view:
            files = view.checked_out.files
            blobs = {Path(p): files[p] for p in files if p.rpartition("/")[0] == ONTOLOGY_FOLDER}

        def read(path: Path) -> bytes:
            return world.contents([blobs[path]], limits.SETTINGS_BYTES).get(blobs[path], b"")

        on_disk, committed = load_ontologies(world.project), ontologies_in(blobs, read)
        # What is not committed is private, and so are the names of its classes.
        for_private, for_shared = Classifier(on_disk), Classifier(committed)
        results, refusals = {}, []
        for finding in leading(task.findings):
            world.check_cancelled()
            classifier = for_private if finding.private else for_shared
            results[finding.id], refused = classifier.classify(finding)
            refusals += refused[:1]
        lower = sum(result["ontology"] != UPPER_ONTOLOGY for result in results.values())
        said = f"Classified {counted(len(results), 'finding')}, {lower} in the project's classes."
        if committed.classes != on_disk.classes:
            said += (
                f" Shared findings get only the classes that are committed in {ONTOLOGY_FOLDER}."
            )
        if refusals:
            said += f" {len(refusals)} did not pass a closer class's validation ({refusals[0]})."
        return Output(
            confidence=mean((one["confidence"] for one in results.values()), task.confidence),
            summary=said,
            amendments=tuple(Amendment(id=k, fields={ONTOLOGY: v}) for k, v in results.items()),
            escalations=on_disk.problems[:_MOST_ESCALATIONS],
            counts={"classified": len(results), "lower": lower, "invalid": len(refusals)},
        )


class ObservationGeneration(Agent):
    """Adds what became of a finding and where it came from, and relates it to other entities."""

    max_relations: int = pydantic.Field(4, ge=0, le=20)
    """How many it adds to one finding."""

    def run(self, task: Task, entities: EntityCards) -> Output:
        cards = [card_of(finding) for finding in leading(task.findings)]
        keys = {card.key for card in cards if not card.private}
        with task.world.reading() as view:
            undone = Reverts(view.state.history, task.scope.history).undone
        others = [card for card in entities.existing(task)[0] if card.key not in keys]
        relations = RelationFinder([*cards, *others], undone)
        remarks = task.world.read_each(lambda view, card: remarks_on(view, card, undone), cards)
        amendments, confidences = [], []
        for card, new in zip(cards, remarks, strict=True):
            links = dict(relations.links(card)[: self.max_relations])
            confidences += [*(remark.confidence for remark in new), *links.values()]
            amendment = Amendment(
                id=card.finding.id,
                observations=tuple(remark.text for remark in new),
                evidence=tuple(remark.evidence for remark in new),
                relations=tuple(links),
            )
            amendments += [amendment] if new or links else []
        said, related = sum(map(len, remarks)), sum(len(one.relations) for one in amendments)
        return Output(
            confidence=mean(confidences, task.confidence),
            summary=f"Added {counted(said, 'observation')} and {counted(related, 'relation')}.",
            amendments=tuple(amendments),
            counts={"observations": said, "relations": related},
        )


class DocumentationLinker(Agent):
    """Cites the passages of the project's committed documentation that explain a finding."""

    max_docs: int = pydantic.Field(2, ge=1, le=10)
    """How many passages one finding cites."""

    def run(self, task: Task, indexer: Indexer) -> Output:
        code, findings = task.world.base.code, leading(task.findings)
        text_of = functools.cache(lambda key: indexer.read(lambda index: index.passage(key)))

        def matching(search: str) -> Iterator[documentation.DocSection]:
            for match in indexer.read(lambda index: index.match(search, ["doc"], _MOST_MATCHES)):
                for path, section in documentation.prose_sections(code, match.key):
                    yield documentation.DocSection(path, section, text_of(match.key))

        amendments, confidences = [], []
        for finding in findings:
            task.world.check_cancelled()
            matches = {s: list(matching(s)) for s in documentation.searches_for(code, finding)}
            if kept := documentation.doc_links(code, finding, matches)[: self.max_docs]:
                confidences += [one.confidence for one in kept]
                docs = [{"path": e.path, "lines": list(e.lines), "title": e.title} for e in kept]
                cited = tuple(Evidence(path=one.path, lines=one.lines) for one in kept)
                amendments.append(Amendment(id=finding.id, evidence=cited, fields={"docs": docs}))
        return Output(
            confidence=mean(confidences, task.confidence),
            summary=f"Linked {counted(len(confidences), 'passage')} to {len(amendments)} of "
            f"{len(findings)} findings.",
            amendments=tuple(amendments),
            counts={"documented": len(amendments), "links": len(confidences)},
        )


class WebSearch(Agent):
    """Looks up topics on the web, if the user has switched that on."""

    max_searches: int = pydantic.Field(3, ge=0, le=10)
    """For how many of the most significant findings."""

    def why_idle(self, task: Task) -> str | None:
        if not task.world.settings.web_search:
            return "It is off until your settings have `web_search = true`."
        return "A dry run sends nothing." if task.world.is_dry else super().why_idle(task)

    def run(self, task: Task) -> Output:
        # Imported here because it loads HTTP and TLS, and is off for most.
        from loregraph.daemon.services import duckduckgo

        world, url = task.world, task.world.settings.web_search_url
        shared = [finding for finding in leading(task.findings) if not finding.private]
        earlier = zip(shared, world.read_each(_references, shared), strict=True)
        # An empty list is an answer too.
        found = {finding.id: known for finding, known in earlier if isinstance(known, list)}
        reused, answers, escalations = len(found), {}, []
        for finding, topic in _topics(task, shared)[: self.max_searches]:
            if finding.id in found or world.is_dry:
                continue
            world.check_cancelled()
            try:
                if topic not in answers:
                    answers[topic] = duckduckgo.search(url, topic)[:_MOST_REFERENCES]
            except duckduckgo.SearchFailed as error:
                escalations.append(
                    f"The web search failed: {error}. `loregraph update --full` tries again, and "
                    "`web_search = false` in your settings turns it off."
                )
                break
            found[finding.id] = answers[topic]
        sent = f" ({'; '.join(answers)})" if answers else ""
        tried = len(found) + len(escalations)
        return Output(
            confidence=sum(map(bool, found.values())) / tried if tried else task.confidence,
            summary=f"Searched for {counted(len(answers), 'topic')}{sent}, and reused {reused}.",
            amendments=tuple(Amendment(id=k, fields={REFERENCES: found[k]}) for k in sorted(found)),
            escalations=tuple(escalations),
            counts={"searches": len(answers), "reused": reused},
        )


def _references(view: View, finding: Finding) -> object:
    return view.state.knowledge.merged(shared_now).entity(key_of(finding.name)).extra(REFERENCES)


def _topics(task: Task, findings: list[Finding]) -> list[tuple[Finding, str]]:
    with task.world.reading() as view:
        authors = list(view.state.history.authors)
    names = " ".join(author.partition("<")[0] for author in authors if "[bot]" not in author)
    people = set(words_in(names.lower()))
    ranked = sorted(findings, key=lambda f: (-f.significance, -f.confidence, f.id))
    return [(finding, topic) for finding in ranked if (topic := web_topic(finding, people))]


class InsightGeneration(Agent):
    """Writes a document for the findings whose sources explain them. A reading replaces it."""

    min_significance: int = pydantic.Field(5, ge=1, le=10)
    max_insights: int = pydantic.Field(10, ge=0, le=200)
    """In one run."""

    def run(self, task: Task) -> Output:
        chosen = text.most_significant(task.findings, self.min_significance, self.max_insights)
        written = zip(chosen, task.world.read_each(text.in_own_words, chosen), strict=True)
        return Output(
            confidence=mean(finding.confidence for finding in chosen),
            summary=f"Wrote {counted(len(chosen), 'document')}.",
            amendments=tuple(Amendment(id=one.id, fields={INSIGHT: said}) for one, said in written),
            counts={"documents": len(chosen)},
        )
