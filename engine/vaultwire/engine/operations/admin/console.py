"""The `console` operation: issues a one-time link that signs a browser in."""

from urllib.parse import urljoin

from vaultwire.engine.runtime.vault import Vault
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import Input
from vaultwire.schemas.operations.console import CONSOLE_PATH, SIGN_IN_PATH, ConsoleLink


def console(vault: Vault, caller: Caller, request: Input) -> ConsoleLink:
    address = vault.agents.find_address()
    if not address.url:
        raise Refusal(f"The console cannot be served. {address.problem}")
    return ConsoleLink(urljoin(address.url, f"{CONSOLE_PATH}{SIGN_IN_PATH}/{vault.agents.tickets.issue()}"))
