"""A request from a signed-in browser. Pages and actions reach the vault only through it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from starlette.datastructures import QueryParams

from vaultwire.adapters.dispatch import call_operation
from vaultwire.engine.api.service import VaultService
from vaultwire.schemas.callers import OWNER
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import Answer, OutputT, ReadOperation, ServiceOperation, WriteOperation
from vaultwire.schemas.operations.console import CONSOLE_TITLE, Title

TemplateContext = dict[str, Any]  # What a page hands to its template.
_Operation = ReadOperation[Any, OutputT] | WriteOperation[Any, OutputT] | ServiceOperation[Any, OutputT]


@dataclass(frozen=True)
class PageRequest:
    _vault: VaultService
    query: QueryParams
    is_live_update: bool  # The script wants only the live parts of a page that is already shown.

    async def call(self, operation: _Operation[OutputT], /, **arguments: Any) -> OutputT:
        """The call is not logged, because a page takes many reads and they would bury the agents' calls."""
        return cast(OutputT, await call_operation(self._vault, OWNER, operation.name, arguments, audited=False))

    async def try_call(self, operation: _Operation[OutputT], /, **arguments: Any) -> tuple[OutputT | None, str | None]:
        """The answer, or else why there is none. A page shows that under its form, which can then be corrected."""
        try:
            return await self.call(operation, **arguments), None
        except Refusal as refusal:
            return None, str(refusal)

    async def call_audited(self, operation: str, arguments: dict[str, Any]) -> Answer:
        return await call_operation(self._vault, OWNER, operation, arguments)

    def find_title(self, key: str) -> str | None:
        """The title of a note, task or proposal. This blocks, and is for templates, which run on their own thread."""
        with suppress(Refusal):
            return cast(Title, self._vault.call(OWNER, CONSOLE_TITLE.name, {"key": key}, audited=False)).title
        return None

    def get_text(self, name: str) -> str | None:
        return self.query.get(name, "").strip() or None

    def get_number(self, name: str) -> int:
        text = self.get_text(name) or "0"
        if not (text.isdecimal() and len(text) < 10):
            raise Refusal(f"`{name}` in this address is not a number. Choose the page again from the menu.")
        return int(text)
