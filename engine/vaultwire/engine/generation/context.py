"""Everything that an operation may know."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.paths.scope import compile_scope
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.config import Config
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.memory import Project

if TYPE_CHECKING:
    from vaultwire.engine.embeddings.vectors import VectorIndex


@dataclass(frozen=True)
class Context:
    generation: Generation
    caller: Caller
    config: Config
    layout: Layout
    now: datetime  # In the machine's time zone.
    root: str = field(default="", kw_only=True)  # For images and large files, which the generation does not hold.
    vectors: "VectorIndex | None" = field(default=None, kw_only=True)  # Includes hidden notes; filter before use.
    # The folders that an agent is limited to today, by its identity. Empty if it has no limits or is not registered.
    find_agent_folders: Callable[[str], tuple[str, ...]] = field(default=lambda identity: (), kw_only=True)
    # Whether an instruction file includes the note at this path. The caller need not be able to see that file.
    is_imported_instruction: Callable[[str], bool] = field(default=lambda path: False, kw_only=True)

    def is_in_reach(self, path: str) -> bool:
        """Whether a file at this path would be neither ignored nor outside the caller's folders."""
        folders, scope = self.generation.folders or ("",), compile_scope(self.config.ignore)
        return any(paths.is_within(path, folder) for folder in folders) and not scope.excludes(path)

    def identify_project(self, given: str) -> Project:
        return self.generation.projects.identify(given, self.layout.folders.project_memory)


def is_limited(caller: Caller, generation: Generation | None) -> bool:
    """Whether the index may hold notes that the caller must learn nothing about."""
    hides_text = generation and (generation.hidden.paths or generation.hidden.documents)
    return bool(caller.folders or (caller.role != "owner" and hides_text))
