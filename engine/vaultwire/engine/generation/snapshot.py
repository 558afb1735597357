"""Everything known about the vault at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from vaultwire.engine.cow_map import CowMap, Groups
from vaultwire.engine.generation.hidden import HiddenFiles
from vaultwire.engine.generation.lint_history import Findings, LintHistory
from vaultwire.engine.graph.links import LinkGraph
from vaultwire.engine.index.store import IndexSnapshot
from vaultwire.engine.model.catalog import Catalog
from vaultwire.engine.model.clutter import Clutter
from vaultwire.engine.model.name_registry import NameRegistry
from vaultwire.engine.model.projects import Projects
from vaultwire.engine.model.review_queue import ReviewQueue
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.files import ONLY_IN_CLOUD, FileInfo
from vaultwire.schemas.findings import LintConfig
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.notes import Note
from vaultwire.schemas.obsidian import ObsidianSettings

T = TypeVar("T")


class Counts(NamedTuple):
    notes: int
    attachments: int
    findings: int


@dataclass(frozen=True)
class Generation:
    """Never changes. A request holds one from start to end while the pipeline makes the next."""

    number: int
    index: IndexSnapshot
    notes: CowMap[Note] = field(default_factory=CowMap)
    skipped: CowMap[str] = field(default_factory=CowMap)  # Why a path was not read.
    files: CowMap[FileInfo] = field(default_factory=CowMap)  # Notes and attachments alike.
    documents: CowMap[Note] = field(default_factory=CowMap)  # The text of PDFs, text files, tables and bases.
    bases: CowMap[Note] = field(default_factory=CowMap)  # These still run for an agent that may read no documents.
    graph: LinkGraph = field(default_factory=LinkGraph)
    findings: Findings = field(default_factory=CowMap)
    finding_count: int = 0
    attachment_count: int = 0
    memory: Catalog = field(default_factory=Catalog)
    projects: Projects = field(default_factory=Projects)
    queue: ReviewQueue = field(default_factory=ReviewQueue)
    registry: NameRegistry = field(default_factory=NameRegistry)
    duplicate_groups: Groups = field(default_factory=CowMap)  # Notes by the keys that duplicates share.
    # The rules and layout that the findings follow. There is no layout until the first build.
    rules: LintConfig = field(default_factory=LintConfig)
    layout: Layout | None = None
    obsidian: ObsidianSettings = field(default_factory=ObsidianSettings)
    clutter: Clutter = field(default_factory=Clutter)  # Templates and excluded files.
    unindexed_targets: frozenset[str] = frozenset()  # The folders and dot-files that are linked to, and exist.
    hidden: HiddenFiles = field(default_factory=HiddenFiles)
    # The findings of the vault without its hidden files. The same as `findings` while nothing is hidden.
    agent_findings: Findings = field(default_factory=CowMap)
    agent_finding_count: int = 0
    folders: tuple[str, ...] = ()  # If there are any, this is the vault as an agent limited to them sees it.
    # Shared by all the generations of one run.
    history: LintHistory = field(default_factory=LintHistory, compare=False, repr=False)
    _computed: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False, init=False)

    def get_indexed(self, path: str) -> Note:
        """The note or document at a path that a search returned."""
        return self.notes.get(path) or self.documents[path]

    def count_contents(self) -> Counts:
        return Counts(len(self.notes), self.attachment_count, self.finding_count)

    def list_evicted(self) -> list[str]:
        """The notes and folders that are only in the cloud. Memory records come first, as they matter most."""
        return self.compute_once(_list_evicted)

    def collect_findings(self) -> Findings:
        """`findings` as a complete map, which is cheap to keep, compare and iterate."""
        return self.findings

    def find_earlier_findings(self, caller: Caller, number: int) -> Findings | None:
        """What the caller saw in that generation. None if that is not known, or includes what it may no longer see."""
        if caller.role != "owner" and number < self.hidden.withdrawn_at:
            return None
        return self.history.find_findings(caller, number)

    def compute_once(self, compute: Callable[..., T], *arguments: object) -> T:
        """Caches `compute(self, *arguments)` for this generation. Use it for work that covers the whole vault."""
        if (key := (compute, *arguments)) not in self._computed:
            self._computed[key] = compute(self, *arguments)
        result: T = self._computed[key]
        return result


def _list_evicted(generation: Generation) -> list[str]:
    evicted = (path for path in generation.skipped if generation.skipped[path] == ONLY_IN_CLOUD)
    return sorted(evicted, key=lambda path: path not in generation.memory.unread)
