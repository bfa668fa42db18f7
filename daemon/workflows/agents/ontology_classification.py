"""Gives each finding a class of the upper ontology, or of one of the project's own."""

import statistics
from pathlib import Path

from loregraph.daemon.analysers.ontology import load_ontologies
from loregraph.daemon.analysers.ontology.classifying import Classifier
from loregraph.daemon.analysers.ontology.loading import ontologies_in
from loregraph.daemon.analysers.ontology.model import Ontologies
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.workflows.cards import leading
from loregraph.daemon.workflows.task import AgentParameters, Task, World
from loregraph.events.support import limits
from loregraph.events.support.paths import ONTOLOGY_FOLDER
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import Amendment, Output
from loregraph.events.types.registers import ONTOLOGY, UPPER_ONTOLOGY

_MOST_ESCALATIONS = 20


class Parameters(AgentParameters):
    pass


def run(task: Task[Parameters]) -> Output:
    ontologies = load_ontologies(task.world.project)
    committed = _committed(task.world)
    # What is not committed is private, and so are the names of its classes.
    for_private, for_shared = Classifier(ontologies), Classifier(committed)
    results, refusals = {}, []
    for finding in leading(task.findings):
        task.world.check_cancelled()
        classifier = for_private if finding.private else for_shared
        results[finding.id], refused = classifier.classify(finding)
        refusals += refused[:1]
    lower = sum(result["ontology"] != UPPER_ONTOLOGY for result in results.values())
    summary = f"Classified {counted(len(results), 'finding')}, {lower} in the project's classes."
    if committed.classes != ontologies.classes:
        summary += f" Shared findings get only the classes that are committed in {ONTOLOGY_FOLDER}."
    if refusals:
        summary += f" {len(refusals)} did not pass a closer class's validation ({refusals[0]})."
    confidences = [result["confidence"] for result in results.values()]
    return Output(
        confidence=statistics.fmean(confidences or [task.confidence]),
        summary=summary,
        amendments=tuple(Amendment(id=k, fields={ONTOLOGY: v}) for k, v in results.items()),
        escalations=ontologies.problems[:_MOST_ESCALATIONS],
        counts={"classified": len(results), "lower": lower, "invalid": len(refusals)},
    )


def _committed(world: World) -> Ontologies:
    with world.reading() as view:
        files = view.state.checkout(view.checkout).files
        blobs = {
            Path(path): files[path] for path in files if path.rpartition("/")[0] == ONTOLOGY_FOLDER
        }

    def read(path: Path) -> bytes:
        [(_, content)] = read_blobs(Git(world.project.root), [blobs[path]], limits.SETTINGS_BYTES)
        return content if isinstance(content, bytes) else b""

    return ontologies_in(blobs, read)
