"""Kills the real daemon again and again while clients write, then counts each write in the vault.

Clients on the owner's socket retry with their keys. Clients of `vaultwire mcp` give no key and never
retry: the relay sends what is unanswered to the next daemon.
"""

import itertools
import json
import os
import random
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

from tests.support import COMMAND, eventually, read_files, write_files
from vaultwire.adapters import client
from vaultwire.ops.home import find_home
from vaultwire.schemas.errors import Refusal

_LINKING = [f"links/{number}.md" for number in range(4)]
_FILES = {"shared.md": "# Shared\n", "moved-0.md": "# Moved\n"} | dict.fromkeys(_LINKING, "See [[moved-0]].\n")
_TAGGED = [f"tagged/{number}.md" for number in range(3)]
# Each tick of this task adds the next occurrence, so a tick that is lost or doubled shows in the count.
_FILES |= {"tasks.md": "- [ ] Water 🔁 every day 📅 2030-01-01\n", "trusted/log.md": "# Shared\n"}
_FILES |= dict.fromkeys(_TAGGED, "Filed under #tag-0.\n")
_FILES |= {"Outline.md": "# Part-0\n", "Cites.md": "See [[Outline#Part-0]].\n"}
_DAILY = "Daily/2030-01-02.md"
_FILES |= {_DAILY: "# Shared\n", ".obsidian/daily-notes.json": '{"folder": "Daily"}'}
_TIMEOUT_SECONDS = 300


def kill_round(folder, kills, seed, relays=0):
    """Returns counts, of which `lost`, `doubled` and `torn` must be 0."""
    with patch.dict(os.environ, VAULTWIRE_HOME=str(folder / "home")):
        return _Round(find_home(write_files(folder / "vault", _FILES)), relays).run(kills, random.Random(seed))


class _Round:
    def __init__(self, home, relays):
        self._home = home
        self._token_writers = [self._capture, self._append, self._prepend, self._capture_daily] + [self._relay] * relays
        self._clients = [*self._token_writers, self._move, self._rename_tag, self._tick_task]
        self._clients += [self._approve_rename] * bool(relays)
        self._acknowledged = [[] for _ in self._clients]
        self._moves = self._renames = self._ticks = self._approvals = 0
        self._retries = []
        self._connecting = threading.Lock()
        self._ending = False

    def run(self, kills, rng):
        try:
            with self._connect() as connection:
                connection.call("trust", {"folder": "trusted", "allow": "add"})
            with ThreadPoolExecutor(len(self._clients)) as pool:
                try:
                    running = [pool.submit(each, number) for number, each in enumerate(self._clients)]
                    for _ in range(kills):
                        self._kill(running, rng)
                finally:
                    self._ending = True
                for each in running:
                    each.result()
        finally:
            client.stop_daemon(self._home)
        return self._count(kills)

    def _kill(self, running, rng):
        with self._connect() as connection:
            counts_before = list(map(len, self._acknowledged))

            def all_are_writing():
                for each in running:
                    assert not each.done(), each.exception()
                return all(len(done) > count + 1 for done, count in zip(self._acknowledged, counts_before, strict=True))

            eventually(all_are_writing, _TIMEOUT_SECONDS)
            time.sleep(rng.uniform(0, 0.05))  # The kill comes at a random moment.
            os.kill(connection.welcome["pid"], signal.SIGKILL)
            connection.lines.read()

    def _connect(self):
        with self._connecting:  # One daemon is started, not one for each client.
            return client.connect(self._home, "owner")

    def _tokens(self, number):
        for count in itertools.takewhile(lambda _: not self._ending, itertools.count()):
            yield (token := f"w{number}x{count}z")
            self._acknowledged[number].append(token)

    @contextmanager
    def _owner(self):
        """A function that calls an operation as the owner, again and again until a daemon answers."""
        connection = self._connect()

        def call(name, arguments, key):
            nonlocal connection
            while True:
                try:
                    return connection.call(name, arguments | {"key": key})
                except Refusal as refusal:
                    assert "ended before it answered" in str(refusal), refusal
                    self._retries.append(key)
                    connection.socket.close()
                    connection = self._connect()

        yield call
        connection.close()

    def _as_owner(self, number, request):
        with self._owner() as call:
            for token in self._tokens(number):
                assert call(*request(token), token)["outcome"] == "saved"

    def _capture(self, number):
        self._as_owner(number, lambda token: ("capture", {"title": "Note", "text": token}))

    def _append(self, number):
        self._as_owner(number, lambda token: ("edit_note", {"path": "shared.md", "op": "append", "text": token}))

    def _prepend(self, number):
        self._as_owner(number, lambda token: ("edit_note", {"path": "shared.md", "op": "prepend", "text": token}))

    def _capture_daily(self, number):
        self._as_owner(number, lambda token: ("capture", {"kind": "journal", "date": "2030-01-02", "text": token}))

    def _move(self, number):
        def request(_):
            self._moves += 1
            return "mv", {"source": f"moved-{self._moves - 1}.md", "destination": f"moved-{self._moves}.md"}

        self._as_owner(number, request)

    def _rename_tag(self, number):
        def request(_):
            self._renames += 1
            return "reorganize", {"op": "rename_tag", "old": f"tag-{self._renames - 1}", "new": f"tag-{self._renames}"}

        self._as_owner(number, request)

    def _tick_task(self, number):
        def request(_):
            self._ticks += 1
            return "edit_note", {"path": "tasks.md", "op": "set_task", "find": "[ ] Water", "text": "x"}

        self._as_owner(number, request)

    def _approve_rename(self, number):
        with self._agent(number) as call_tool, self._owner() as call:
            for token in self._tokens(number):
                names = {"old": f"Part-{self._approvals}", "new": f"Part-{self._approvals + 1}"}
                proposal = call_tool("reorganize", {"op": "rename_heading", "path": "Outline.md", **names}, token)
                selection = {"ids": [proposal["proposal"]]}
                call("review_show", selection, f"show-{token}")
                assert call("review_approve", selection, token)["outcome"] == "saved"
                self._approvals += 1

    def _relay(self, number):
        writes = [("capture", {"title": "Note"}), ("edit_note", {"path": "trusted/log.md", "op": "append"})]
        with self._agent(number) as call_tool:
            for token, (name, arguments) in zip(self._tokens(number), itertools.cycle(writes)):
                assert call_tool(name, arguments | {"text": token}, token)["outcome"] == "saved"

    @contextmanager
    def _agent(self, number):
        """A function that calls a tool through `vaultwire mcp`."""
        command = [COMMAND, "mcp", "--vault", str(self._home.root)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as relay:

            def send(method, params, **identity):
                print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **identity}), file=relay.stdin)
                relay.stdin.flush()
                return json.loads(relay.stdout.readline()) if identity else None

            info = {"name": f"relay-{number}", "version": "1"}
            send("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}, id=0)
            send("notifications/initialized", {})

            def call_tool(name, arguments, identity):
                reply = send("tools/call", {"name": name, "arguments": arguments}, id=identity)
                assert "structuredContent" in reply["result"], reply
                return reply["result"]["structuredContent"]

            yield call_tool

    def _count(self, kills):
        files = {path: data.decode() for path, data in read_files(self._home.root).items()}
        found = Counter(re.findall(r"w\d+x\d+z", "".join(files.values())))
        written = [token for tokens in self._acknowledged[: len(self._token_writers)] for token in tokens]
        tasks = Counter(line[:11] for line in files.pop("tasks.md").splitlines())
        moved = {f"moved-{self._moves}.md": "# Moved\n"} | dict.fromkeys(_LINKING, f"See [[moved-{self._moves}]].\n")
        renamed = dict.fromkeys(_TAGGED, f"Filed under #tag-{self._renames}.\n")
        part = f"Part-{self._approvals}"
        renamed |= {"Outline.md": f"# {part}\n", "Cites.md": f"See [[Outline#{part}]].\n"}
        torn = sum(files.pop(path, None) != text for path, text in (moved | renamed).items())
        torn += tasks != {"- [x] Water": self._ticks, "- [ ] Water": 1}
        for path in ("shared.md", "trusted/log.md"):
            torn += not re.fullmatch(r"(w\d+x\d+z\n\n)*# Shared\n(\n?w\d+x\d+z\n)*", files.pop(path))
        torn += not re.fullmatch(r"# Shared\n(\n?## .+\n\nw\d+x\d+z\n)*", files.pop(_DAILY))
        proposals = [files.pop(path) for path in list(files) if "\ntype: memory_proposal\n" in files[path]]
        torn += len(proposals) != self._approvals
        torn += sum(not re.fullmatch(r"---\n(.+\n)+---\n\n?w\d+x\d+z\n", text) for text in files.values())
        logs = "".join(log.read_text() for log in self._home.state.glob("daemon.log*"))
        return Counter(
            kills=kills,
            writes=len(written),
            moves=self._moves,
            renames=self._renames,
            ticks=self._ticks,
            approvals=self._approvals,
            retried=len(self._retries),
            recovered=logs.count("recovered an interrupted write"),
            lost=sum(not found[token] for token in written),
            doubled=sum(count > 1 for count in found.values()),
            torn=torn,
        )
