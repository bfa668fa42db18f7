"""The agents, by the names that workflows give them. A new one is one more line in `AGENTS`."""

from dataclasses import dataclass

import msgspec

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.parts import needs
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.agents import checks, enrichment
from loregraph.daemon.workflows.agents.code_graph import CodeGraph
from loregraph.daemon.workflows.agents.git_history import GitHistory
from loregraph.daemon.workflows.agents.persistence import Persistence
from loregraph.daemon.workflows.agents.semantic_analysis import SemanticAnalysis
from loregraph.daemon.workflows.agents.vibe_history import VibeHistory
from loregraph.daemon.workflows.task import Agent, Task
from loregraph.events.types.findings import Output

AGENTS: dict[str, type[Agent]] = {
    "git_history": GitHistory,
    "vibe_history": VibeHistory,
    "code_graph": CodeGraph,
    "semantic_analysis": SemanticAnalysis,
    "ontology_classification": enrichment.OntologyClassification,
    "web_search": enrichment.WebSearch,
    "insight_generation": enrichment.InsightGeneration,
    "observation_generation": enrichment.ObservationGeneration,
    "documentation_linker": enrichment.DocumentationLinker,
    "quality_assurance": checks.QualityAssurance,
    "deduplication": checks.Deduplication,
    "content_validation": checks.ContentValidation,
    "persistence": Persistence,
}


@dataclass
class Toolbox:
    """The parts of the daemon that an agent may ask for. Each is handed only those it names."""

    indexer: Indexer
    embedder: Embedder
    sharing: Sharing
    cards: checks.EntityCards

    def run(self, agent: Agent, task: Task) -> Output:
        parts = {type(part): part for part in vars(self).values()}
        output = agent.run(task, *(parts[kind] for kind in needs(type(agent).run)[1:]))
        kept = tuple(one for one in output.findings if one.confidence >= agent.min_confidence)
        return msgspec.structs.replace(output, findings=kept)
