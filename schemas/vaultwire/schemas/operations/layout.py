"""The owner's operations on the layout: init, migrate and sweep."""

from typing import Annotated

from msgspec import Meta

from vaultwire.schemas.layout import ShippedLayoutName
from vaultwire.schemas.operations.base import WriteOperation
from vaultwire.schemas.operations.files import ChangeInput, ChangeResult
from vaultwire.schemas.operations.writes import ApplyInput


class InitInput(ChangeInput, frozen=True):
    layout: (
        Annotated[ShippedLayoutName, Meta(description="Default: the one that the vault has, or `default`.")] | None
    ) = None


class MigrateInput(ApplyInput, frozen=True):
    to: Annotated[ShippedLayoutName, Meta(description="The layout to move to. Default: the current one.")] | None = None
    source: (
        Annotated[ShippedLayoutName, Meta(description="Take notes from this layout's built-in folders, not your own.")]
        | None
    ) = None


class SweepInput(ApplyInput, frozen=True):
    links: Annotated[bool, Meta(description="Also add a link back wherever one entity links to another.")] = False


INIT = WriteOperation(
    "init", "Set a vault up, or restore what it lacks. Nothing is overwritten.", InitInput, ChangeResult, alone=True
)
MIGRATE = WriteOperation(
    "migrate",
    "Move agents' notes to another layout or a newer version, and keep their links.",
    MigrateInput,
    ChangeResult,
    alone=True,
)
SWEEP = WriteOperation(
    "sweep", "Fill in the properties that notes in the layout's folders lack.", SweepInput, ChangeResult, alone=True
)

OPERATIONS = (INIT, MIGRATE, SWEEP)
