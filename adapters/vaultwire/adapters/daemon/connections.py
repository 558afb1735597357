"""Greets each client of the Unix socket, and serves it in its role."""

import os
import re
import time
from collections.abc import Awaitable, Callable

import anyio.to_thread
import msgspec
import structlog
from anyio.abc import SocketAttribute, SocketStream

from vaultwire.adapters import wire
from vaultwire.adapters.daemon.line_stream import LineStream
from vaultwire.adapters.dispatch import call_operation
from vaultwire.engine.access.credentials import Agent
from vaultwire.engine.api.service import VaultService
from vaultwire.schemas.callers import OWNER
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.version import VERSION

log = structlog.get_logger()

_MAX_IMPORT_DELAY_SECONDS = 0.5

_ServeRelay = Callable[[VaultService, LineStream, Agent | None], Awaitable[None]]


class Connections:
    def __init__(self, vault: VaultService, on_demand: bool, stop: Callable[[str], None]) -> None:
        self._vault, self._on_demand, self._stop = vault, on_demand, stop
        self._open_count = 0
        self._last_disconnect = time.monotonic()
        self._serve_relay: _ServeRelay | None = None

    def idle_seconds(self) -> float:
        """HTTP clients cannot start a daemon, so it never counts as idle while any agent has a credential."""
        agents = self._vault.agents
        last_seen = max(self._last_disconnect, agents.tickets.last_visit)
        return 0.0 if self._open_count or agents.has_credentials() else time.monotonic() - last_seen

    async def load_mcp(self) -> _ServeRelay:
        """The MCP library is slow to import, and commands need not wait for it."""
        # While a thread imports, each system call of another waits for the GIL, and a scan all but stands still. So the
        # pipeline first reads its files, which a second process can then parse during the import.
        with anyio.move_on_after(_MAX_IMPORT_DELAY_SECONDS):
            while self._serve_relay is None and self._vault.get_index_state().is_reading:
                await anyio.sleep(0.005)
        if self._serve_relay is None:
            self._serve_relay = await anyio.to_thread.run_sync(_import_mcp_server)
        return self._serve_relay

    async def handle(self, stream: SocketStream) -> None:
        self._open_count += 1
        try:
            async with stream:
                await self._greet(LineStream(stream))
        except Exception:  # One client must not take down the rest.
            log.exception("connection failed")
        finally:
            self._open_count -= 1
            self._last_disconnect = time.monotonic()

    async def _greet(self, lines: LineStream) -> None:
        if (line := await lines.receive()) is None:
            return None
        hello = msgspec.json.decode(line, type=wire.Hello)
        if self._on_demand and hello.get("starts") and _parse_version(hello["version"]) > _parse_version(VERSION):
            return self._stop("upgraded")  # The client starts the new one.
        ready = self._vault.get_index_state().generation is not None
        welcome = wire.Welcome(pid=os.getpid(), ready=ready, on_demand=self._on_demand)
        try:
            agent = None if (name := hello.get("agent")) is None else self._vault.agents.require_agent(name)
        except Refusal as refusal:
            return await _send_json(lines, {**welcome, "error": str(refusal)})
        await _send_json(lines, welcome)
        if hello["role"] == "mcp":
            serve_relay = await self.load_mcp()
            await serve_relay(self._vault, lines, agent)
        else:
            await self._serve_owner(lines)

    async def _serve_owner(self, lines: LineStream) -> None:
        while (line := await lines.receive()) is not None:
            request = msgspec.json.decode(line, type=wire.Request)
            if request["name"] == "stop":
                # This duplicate is never closed, so the client's stream ends only when the process does.
                os.dup(lines.stream.extra(SocketAttribute.raw_socket).fileno())
                await _send_json(lines, {"answer": {}})
                return self._stop("asked to")
            try:
                answer = await call_operation(self._vault, OWNER, request["name"], request["arguments"])
                await _send_json(lines, {"answer": answer})
            except Refusal as refusal:
                await _send_json(lines, {"error": str(refusal)})


def _import_mcp_server() -> _ServeRelay:
    from vaultwire.adapters.mcp.server import serve_relay

    return serve_relay


async def _send_json(lines: LineStream, message: object) -> None:
    await lines.send(msgspec.json.encode(message) + b"\n")


def _parse_version(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
