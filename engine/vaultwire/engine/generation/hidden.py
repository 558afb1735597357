"""The files of a generation that do not exist for any agent. `pipeline/hiding.py` keeps this up to date."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from vaultwire.engine.cow_map import CowMap, Groups
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.paths import is_note
from vaultwire.schemas.config import Config


class HiddenNote(Struct, frozen=True, omit_defaults=True):
    """What must be remembered of a hidden note in case its properties become unreadable."""

    attachments: tuple[str, ...] = ()  # The `name_key` of each attachment that it links to.
    hash: str = ""  # Set while the note no longer says that it is hidden, so that a rename does not reveal it.


class Quotation(NamedTuple):
    """A file that repeats what others hold. It is hidden from whoever may not see them."""

    kind: Literal["copy", "pack", "proposal", "report"]
    sources: tuple[str, ...]  # A health report lists none, because it covers the whole vault.
    record_id: str = ""  # The memory record that a proposal becomes when it is applied.
    is_source_gone: bool = False  # A proposal's note is gone, perhaps to a place that agents may not see.


@dataclass(frozen=True, eq=False)
class HiddenFiles:
    paths: frozenset[str] = frozenset()  # Hidden notes, their attachments, and the files that quote them.
    # The notes with `vaultwire: hidden`.
    notes: CowMap[HiddenNote] = field(default_factory=CowMap)  # Also deleted or ignored ones with attachments.
    by_attachment: Groups = field(default_factory=CowMap)  # The hidden notes that link to each name.
    quotations: CowMap[Quotation] = field(default_factory=CowMap)  # By the path of the quoting note.
    by_source: Groups = field(default_factory=CowMap)  # The quoting notes, by folded source path and by record id.
    ignore: tuple[str, ...] = field(default=(), compare=False)  # The patterns that the generation was built under.
    documents: bool = False  # Whether agents may not read documents and images. They still see their names.
    # The last generation that took something away from agents. What they saw before it may not be shown again.
    withdrawn_at: int = field(default=0, compare=False)
    # Filters derived from these fields, by an agent's folders. They outlive generations that hide nothing new.
    filters: dict[tuple[str, ...], Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def follows(self, config: Config) -> bool:
        return self.ignore == config.ignore and self.documents != config.agents_read_documents

    @cached_property
    def attachment_names(self) -> frozenset[str]:
        return frozenset(name_key(path) for path in self.paths if not is_note(path))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"filters": {}}
