"""Puts the daemon together. A new source is one more line in `SOURCES`."""

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.parts import Parts
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.startup import Startup
from loregraph.daemon.org.member import Member
from loregraph.daemon.scrubbing import Scrubber
from loregraph.daemon.settings import load_settings
from loregraph.daemon.sources.chats.in_git import ChatsInGit
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.code.pruning import Pruning
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.code.ua_graph import UaGraphSource
from loregraph.daemon.sources.code.upkeep import Upkeep
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.anchors import AnchorSource
from loregraph.daemon.sources.knowledge.exporter import Exporter
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.daemon.sources.lessons import LessonSource
from loregraph.daemon.sources.links.source import LinkSource
from loregraph.daemon.sources.snapshots import Snapshots
from loregraph.daemon.sources.store_upkeep import StoreUpkeep
from loregraph.daemon.sources.watch.folders import Folders
from loregraph.daemon.workflows.stale_findings import StaleFindings
from loregraph.events.support.paths import Project

SOURCES: tuple[type[Source], ...] = (
    Folders,
    Scrubber,
    GitSource,
    ChatsInGit,
    TranscriptSource,
    KnowledgeSource,
    Edits,
    UaGraphSource,
    CodeSource,
    AnchorSource,
    LinkSource,
    LessonSource,
    StaleFindings,
    Indexer,
    Embedder,
    Exporter,
    Member,
    Upkeep,
    Pruning,
    Snapshots,
    StoreUpkeep,
)


def assemble(project: Project, *, is_served: bool = False) -> Parts:
    """Opens the log. Nothing runs yet."""
    settings, problems = load_settings()
    parts = Parts(project, project.store, settings, Startup(is_served, problems))
    for source in SOURCES:
        parts.get(source)
    return parts


def start(parts: Parts) -> None:
    parts.get(Scheduler).start([parts.get(source) for source in SOURCES])


def close(parts: Parts) -> None:
    parts.get(Scheduler).close()
    parts.get(Ledger).close()
