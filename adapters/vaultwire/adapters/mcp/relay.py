"""`vaultwire mcp`: MCP on stdio, passed line by line to the daemon.

The relay keeps just enough to outlive a daemon: the messages that set up the session, and the requests
that have no answer yet. It sends both again to the next daemon. It does not import the MCP library,
which would make each agent wait over ten times as long.
"""

import os
import socket
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from vaultwire.adapters import client, wire
from vaultwire.adapters.mcp import messages
from vaultwire.adapters.mcp.batches import BATCH_REVISION, Batch, split_batch
from vaultwire.adapters.mcp.messages import LISTEN, Message, encode_message, parse_message
from vaultwire.ops.home import Home
from vaultwire.schemas.errors import Refusal

_MAX_SENDS = 5  # If this many daemons exit while they hold a request, that request is probably the cause.
# The relay stops reading from its client while unanswered requests take this much memory.
_MAX_PENDING_BYTES = 20_000_000
_REQUEST_OVERHEAD_BYTES = 2_000  # What a parsed request takes beyond its text.
_DRAIN_SECONDS = 5.0
_RESUBSCRIBE_SECONDS = 1.0
_REPLAY_ID = "vaultwire-replay-"
_ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
_STREAM_ID = "io.modelcontextprotocol/subscriptionId"
_URI = "uri:"


class _PendingRequest:
    def __init__(self, message: Message, size: int, sends: int) -> None:
        self.message, self.size, self.sends = message, size + _REQUEST_OVERHEAD_BYTES, sends
        self.acknowledged = False  # Whether the client has been told that its subscription stream is open.


class Relay:
    def __init__(self, home: Home, agent: str | None, output: BinaryIO) -> None:
        self._home, self._agent, self._output = home, agent, output
        self._state = threading.Condition()  # Guards the fields below, and is never held during I/O.
        self._connection: client.Connection | None = None
        self._pending: dict[str | int, _PendingRequest] = {}
        self._pending_bytes = 0
        self._session: dict[str, Message] = {}  # The handshake, and subscriptions by URI.
        self._revision = ""
        self._batches: list[Batch] = []
        self._send_lock = threading.Lock()
        self._output_lock = threading.Lock()

    def run(self, source: BinaryIO) -> None:
        """Return once `source` has closed and the outstanding answers have been passed on."""
        threading.Thread(target=self._keep_connected, daemon=True).start()
        for line, is_whole in messages.read_lines(source):
            if is_whole:
                self._handle_client_line(line)
            else:
                self._send_error(messages.guess_request_id(line), messages.INVALID_REQUEST, wire.TOO_LARGE)
            with self._state:
                self._state.wait_for(lambda: self._pending_bytes < _MAX_PENDING_BYTES)
        with self._state:
            self._state.wait_for(lambda: not self._has_unanswered(), _DRAIN_SECONDS)
        self._output_lock.acquire(timeout=1)  # Do not end in the middle of a line.

    def _handle_client_line(self, line: bytes) -> None:
        if not line.strip():
            return None
        if self._revision == BATCH_REVISION and (items := split_batch(line)):
            return self._handle_batch(Batch(items))
        message = parse_message(line)
        if not message and not messages.is_json(line):
            return self._send_error(None, messages.PARSE_ERROR, "That line is not JSON.")
        if not message or not messages.is_readable(message):
            reason = f"That line is not a JSON-RPC message in UTF-8, nested at most {messages.MAX_DEPTH} deep."
            key = None if line.lstrip().startswith(b"[") else messages.guess_request_id(line)
            return self._send_error(key, messages.INVALID_REQUEST, reason)
        self._revision = messages.get_stated_revision(message) or self._revision
        method, params = message.get("method"), message.get("params")
        key = messages.get_request_id(message)
        is_request = isinstance(method, str) and key is not None
        if not (isinstance(method, str) or "result" in message or "error" in message):
            return self._send_error(key, messages.INVALID_REQUEST, "That message names no `method`.")
        if "id" in message and "method" in message and key is None:
            return self._send_error(None, messages.INVALID_REQUEST, "An `id` must be a string or an integer.")
        if method == "notifications/cancelled" and isinstance(params, dict):
            cancelled = messages.get_request_id({"id": params.get("requestId")})
            self._write_to_client(b"", cancelled, self._pending.get(cancelled) if cancelled is not None else None)
        if is_request and method == "tools/call" and isinstance(params, dict):
            meta = params.get("_meta")
            params["_meta"] = (meta if isinstance(meta, dict) else {}) | {wire.ATTEMPT_KEY: os.urandom(12).hex()}
        line = encode_message(message)
        with self._send_lock:
            with self._state:
                connection = self._connection
                if is_request:
                    self._drop_pending(key)
                    request = self._pending[message["id"]] = _PendingRequest(message, len(line), 1 if connection else 0)
                    self._pending_bytes += request.size
                elif method == "notifications/initialized":
                    self._session[method] = message
                self._state.notify_all()
            if connection:
                with suppress(OSError):  # The reader sees the same failure, and reconnects.
                    connection.socket.sendall(line)

    def _handle_batch(self, batch: Batch) -> None:
        if batch.unanswered:
            with self._state:
                self._batches.append(batch)
        else:
            self._write_to_client(batch.add_answer(None, b""))
        for message in batch.messages:
            self._handle_client_line(encode_message(message))

    def _keep_connected(self) -> None:
        should_start = True
        while True:
            try:
                connect = client.connect if should_start else client.try_connect
                if connection := connect(self._home, "mcp", self._agent):
                    self._relay_answers(connection)
            except (Refusal, OSError) as error:
                with suppress(OSError):
                    print(f"vaultwire: {error}", file=sys.stderr, flush=True)
                self._fail_pending(str(error), sends=0)
                if isinstance(error, client.UnknownAgent):
                    self._forget_subscriptions()
            self._fail_pending("The daemon ended each time it was given this request.", _MAX_SENDS)
            with self._state:
                # Only a request starts a daemon. A subscription just waits for one, or it would undo `vaultwire stop`.
                subscribed = self._pending or any(key.startswith(_URI) for key in self._session)
                timeout = _RESUBSCRIBE_SECONDS if subscribed else None
                should_start = self._state.wait_for(self._has_unanswered, timeout)

    def _relay_answers(self, connection: client.Connection) -> None:
        # The replay has its own thread, since the daemon may stop reading until its answers are read.
        resume = threading.Thread(target=self._replay_session, args=(connection,), daemon=True)
        resume.start()
        with suppress(ConnectionError):
            for line in connection.lines:
                if line.endswith(b"\n"):
                    self._handle_daemon_line(line)
        with suppress(OSError):
            connection.socket.shutdown(socket.SHUT_RDWR)
        resume.join()
        with self._send_lock, self._state:
            self._connection = None
        connection.close()

    def _replay_session(self, connection: client.Connection) -> None:
        with self._send_lock:
            with self._state:
                self._connection = connection
                replay = [
                    message | {"id": f"{_REPLAY_ID}{key}"} if "id" in message else message
                    for key, message in self._session.items()
                ]
                opening: list[Message] = []  # A handshake that is still unanswered must precede the replayed session.
                for request in self._pending.values():
                    request.sends += request.message["method"] != LISTEN
                    is_opening = request.message["method"] in ("server/discover", "initialize")
                    (opening if is_opening else replay).append(request.message)
            with suppress(OSError):
                connection.socket.sendall(b"".join(map(encode_message, opening + replay)))

    def _handle_daemon_line(self, line: bytes) -> None:
        message = messages.parse_envelope(line)
        answer_id = None if "method" in message else message.get("id")
        if isinstance(answer_id, str) and answer_id.startswith(_REPLAY_ID):
            if answer_id.startswith(_REPLAY_ID + _URI):
                self._notify_updated(uri=answer_id.removeprefix(_REPLAY_ID + _URI))
            return
        if message.get("method") == _ACKNOWLEDGED and self._is_resumed(params := message["params"]):
            for uri in params["notifications"].get("resourceSubscriptions") or ():
                self._notify_updated(uri=uri, _meta=params["_meta"])
            return
        with self._state:
            request = self._pending.get(answer_id) if answer_id is not None else None
            if request and "result" in message:
                self._record_session_request(request.message)
        self._write_to_client(line, answer_id, request)

    def _is_resumed(self, acknowledgement: Message) -> bool:
        """Record that a stream was acknowledged, and return whether an earlier daemon had acknowledged it too."""
        with self._state:
            if not (stream := self._pending.get(acknowledgement["_meta"][_STREAM_ID])):
                return False
            was_acknowledged, stream.acknowledged = stream.acknowledged, True
        return was_acknowledged

    def _notify_updated(self, **params: object) -> None:
        """A new daemon cannot tell what a subscriber has missed, so it is told to read again."""
        notification = {"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": params}
        self._write_to_client(encode_message(notification))

    def _record_session_request(self, request: Message) -> None:
        if request["method"] == "initialize":
            self._session = {"initialize": request} | self._session
        elif request["method"] == "resources/subscribe":
            self._session[_URI + request["params"]["uri"]] = request
        elif request["method"] == "resources/unsubscribe":
            self._session.pop(_URI + request["params"]["uri"], None)

    def _forget_subscriptions(self) -> None:
        with self._state:
            self._session = {key: message for key, message in self._session.items() if not key.startswith(_URI)}

    def _has_unanswered(self) -> bool:
        return any(request.message["method"] != LISTEN for request in self._pending.values())

    def _drop_pending(self, key: Any) -> None:
        if request := self._pending.pop(key, None):
            self._pending_bytes -= request.size
            self._state.notify_all()

    def _fail_pending(self, reason: str, sends: int) -> None:
        with self._state:
            lost = [(key, request) for key, request in self._pending.items() if request.sends >= sends]
        for key, request in lost:
            self._send_error(key, messages.INTERNAL_ERROR, reason, request)

    def _send_error(
        self, key: str | int | None, code: int, reason: str, request: _PendingRequest | None = None
    ) -> None:
        self._write_to_client(messages.encode_error(key, code, reason, self._revision), key, request)

    def _write_to_client(self, line: bytes, key: Any = None, request: _PendingRequest | None = None) -> None:
        with self._output_lock:
            with self._state:
                if request and self._pending.get(key) is request:
                    self._drop_pending(key)
                if batch := next((batch for batch in self._batches if key in batch.unanswered), None):
                    line = batch.add_answer(key, line)
                    self._batches = [batch for batch in self._batches if batch.unanswered]
            try:
                self._output.write(line)
                self._output.flush()
            except BrokenPipeError:
                os._exit(0)


def relay_stdio(home: Home, agent: str | None) -> NoReturn:
    Relay(home, agent, sys.stdout.buffer).run(sys.stdin.buffer)
    os._exit(0)  # The thread that reads from the daemon may still hold standard output.
