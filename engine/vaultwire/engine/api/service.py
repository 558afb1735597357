"""A running vault as the adapters see it. They use this in place of the pipeline, the writer and the settings."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from vaultwire.engine.api import calls
from vaultwire.engine.api.permissions import list_allowed_operations
from vaultwire.engine.generation.lint_history import Findings, diff_findings
from vaultwire.engine.graph.links import LinkGraph
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.model.review_queue import ReviewQueue
from vaultwire.engine.runtime.heartbeat import Heartbeat
from vaultwire.engine.runtime.vault import FolderGuard, Vault
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.config import Config
from vaultwire.schemas.findings import Finding, report_order
from vaultwire.schemas.operations.base import Answer, Operation
from vaultwire.schemas.operations.reads import Progress
from vaultwire.schemas.proposals import Proposal


class IndexState(NamedTuple):
    generation: int | None  # None until the vault has been indexed, and during an outage.
    notes: int
    outage: str | None  # Why the vault cannot be read.
    progress: Progress

    @property
    def is_reading(self) -> bool:
        """Whether the first scan is still listing or reading files."""
        return self.generation is None and not self.outage and not 0 < self.progress.total <= self.progress.done


class Baseline(NamedTuple):
    """What notifications compare. Keeping a whole generation instead would keep old notes and an old index alive."""

    findings: Findings
    queue: ReviewQueue
    graph: LinkGraph

    def list_new_errors(self, earlier: "Baseline") -> list[Finding]:
        """Return the errors that `earlier` did not have, the most important first.

        An unresolved link counts, whatever its severity, only if it worked before. People write new ones on purpose.
        """
        added, _ = diff_findings(earlier.findings, self.findings)
        errors = (
            finding
            for finding in added
            if (
                earlier._had_working_link(finding) if finding.rule == "unresolved-link" else finding.severity == "error"
            )
        )
        return sorted(errors, key=report_order)

    def _had_working_link(self, finding: Finding) -> bool:
        names = self.graph.names
        # A relative link also breaks when its own note moves.
        sources = [finding.path] if finding.path in names else names.by_name.get(name_key(finding.path), ())
        return any(
            (resolved := names.resolve(target, source)) and resolved in self.graph.targets.get(source, ())
            for source in sources
            for target in {finding.subject, unquote(finding.subject)}
        )

    def list_new_proposals(self, earlier: "Baseline") -> list[Proposal]:
        known = {proposal.id for proposal in earlier.queue.list_open() if proposal.state == "pending"}
        return [new for new in self.queue.list_open() if new.state == "pending" and new.id not in known]


class VaultService:
    """Safe to use from any thread. Only `call` and `wait_until_ready` can take long."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self.root, self.agents = vault.root, vault.agents

    def call(
        self, caller: Caller, name: str, arguments: Mapping[str, Any], attempt: str | None = None, audited: bool = True
    ) -> Answer:
        return (calls.call if audited else calls.call_unaudited)(self._vault, caller, name, arguments, attempt)

    def list_operations(self, caller: Caller) -> dict[str, Operation]:
        return list_allowed_operations(self.get_config(), caller)

    def wait_until_ready(self, caller: Caller) -> None:
        """Raises `Refusal` if the vault cannot be read, as any read would."""
        self._vault.build_context(caller)

    def get_config(self) -> Config:
        return self._vault.settings.current()

    def get_index_state(self) -> IndexState:
        pipeline = self._vault.pipeline
        if generation := pipeline.generation:
            return IndexState(generation.number, len(generation.notes), None, pipeline.progress())
        return IndexState(None, 0, pipeline.outage, pipeline.progress())

    def take_baseline(self) -> Baseline | None:
        generation = self._vault.pipeline.generation
        return Baseline(generation.findings, generation.queue, generation.graph) if generation else None

    def create_heartbeat(self) -> Heartbeat:
        return Heartbeat(self._vault)

    def subscribe_to_generations(self, on_publish: Callable[[], None]) -> AbstractContextManager[None]:
        """`on_publish` is called on the pipeline's thread, and must return at once."""
        return _subscribe(self._vault.pipeline.listeners, lambda _: on_publish())

    def subscribe_to_config(self, on_change: Callable[[], None]) -> AbstractContextManager[None]:
        """`on_change` is called on the pipeline's thread, and must return at once."""
        return _subscribe(self._vault.pipeline.config_listeners, on_change)


@contextmanager
def open_vault(
    root: Path, state: Path, config: Path, guard: FolderGuard, on_failure: Callable[[], None]
) -> Iterator[VaultService]:
    """Run a vault for the length of the block. `on_failure` is called, on another thread, if it cannot go on."""
    with Vault(root, state, config, on_failure, guard) as vault:
        yield VaultService(vault)


@contextmanager
def _subscribe(listeners: list[Any], listener: Callable[..., None]) -> Iterator[None]:
    listeners.append(listener)
    try:
        yield
    finally:
        listeners.remove(listener)
