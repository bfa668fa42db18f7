"""Looks up topics on the web, if the user has switched that on."""

import re

import pydantic

from loregraph.daemon.services.web.duckduckgo import SearchFailed, search
from loregraph.daemon.services.web.topics import topic_of
from loregraph.daemon.workflows.cards import leading
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.support.wording import counted
from loregraph.events.types.findings import REFERENCES, Amendment, Finding, Output
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.lens import shared_now

_MOST_RESULTS = 3
_FINDINGS_A_LOCK = 50

References = list[dict[str, str]]


class Parameters(AgentParameters):
    max_searches: int = pydantic.Field(3, ge=0, le=10)
    """For how many of the most significant findings."""


def run(task: Task[Parameters]) -> Output:
    world = task.world
    shared = [finding for finding in leading(task.findings) if not finding.private]
    found = _earlier(task, shared)
    reused = len(found)
    answers: dict[str, References] = {}
    escalations = []
    for finding, topic in _topics(task, shared):
        if finding.id in found or world.is_dry:
            continue
        world.check_cancelled()
        try:
            if topic not in answers:
                answers[topic] = search(world.settings.web_search_url, topic)[:_MOST_RESULTS]
        except SearchFailed as error:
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
        amendments=tuple(Amendment(id=k, fields={REFERENCES: v}) for k, v in sorted(found.items())),
        escalations=tuple(escalations),
        counts={"searches": len(answers), "reused": reused},
    )


def _earlier(task: Task[Parameters], findings: list[Finding]) -> dict[str, References]:
    """An empty list is an answer too."""
    found = {}
    for start in range(0, len(findings), _FINDINGS_A_LOCK):
        with task.world.reading() as view:
            lens = view.state.knowledge.lens(shared_now)
            for finding in findings[start : start + _FINDINGS_A_LOCK]:
                if isinstance(known := lens.entity(key_of(finding.name)).extra(REFERENCES), list):
                    found[finding.id] = known
    return found


def _topics(task: Task[Parameters], findings: list[Finding]) -> list[tuple[Finding, str]]:
    with task.world.reading() as view:
        authors = list(view.state.history.authors)
    names = " ".join(author.partition("<")[0] for author in authors if "[bot]" not in author)
    people = set(re.findall(r"\w+", names.lower()))
    ranked = sorted(findings, key=lambda f: (-f.significance, -f.confidence, f.id))
    topics = [(finding, topic) for finding in ranked if (topic := topic_of(finding, people))]
    return topics[: task.parameters.max_searches]
