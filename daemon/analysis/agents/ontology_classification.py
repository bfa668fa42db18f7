"""Gives each finding a class of the upper ontology, or of one of the project's own."""

import statistics

from loregraph.daemon.analysis.cards import leading
from loregraph.daemon.analysis.ontology import load_ontologies
from loregraph.daemon.analysis.ontology.classifying import Classifier
from loregraph.daemon.analysis.ontology.upper import UPPER_NAME
from loregraph.daemon.analysis.task import AgentParameters, Task
from loregraph.events.findings import Amendment, Output
from loregraph.events.wording import counted

_MOST_ESCALATIONS = 20


class Parameters(AgentParameters):
    pass


def run(task: Task[Parameters]) -> Output:
    ontologies = load_ontologies(task.world.project)
    classifier = Classifier(ontologies)
    results, refusals = {}, []
    for finding in leading(task.findings):
        task.world.check_cancelled()
        results[finding.id], refused = classifier.classify(finding)
        refusals += refused[:1]
    lower = sum(result["ontology"] != UPPER_NAME for result in results.values())
    summary = f"Classified {counted(len(results), 'finding')}, {lower} in the project's classes."
    if refusals:
        summary += f" {len(refusals)} did not pass a closer class's validation ({refusals[0]})."
    confidences = [result["confidence"] for result in results.values()]
    return Output(
        confidence=statistics.fmean(confidences or [task.confidence]),
        summary=summary,
        amendments=tuple(Amendment(id=k, fields={"ontology": v}) for k, v in results.items()),
        escalations=ontologies.problems[:_MOST_ESCALATIONS],
        counts={"classified": len(results), "lower": lower, "invalid": len(refusals)},
    )
