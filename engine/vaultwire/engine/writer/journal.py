"""The journal: what was asked, by whom, and the bytes before and after. It is durable state, in SQLite."""

import os
import re
import secrets
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import msgspec
import structlog
from msgspec import Struct

from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.plans import Move

log = structlog.get_logger()

FORMAT = 1
UNDO_DAYS = 30  # How long the bytes for undo, and idempotency keys, are kept.
UNDO_BYTES = 500_000_000  # How much of those bytes is kept, compressed. The oldest are dropped first.
HISTORY_DAYS = 365
_PRUNED_SHARE = 0.9  # Pruning leaves this share of `UNDO_BYTES`, so that it does not run after every write.
_MIN_FREE_BYTES = 1_000_000

State = Literal["pending", "done", "failed", "partial"]

# With `secure_delete`, text that has been pruned does not linger in free pages.
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON")
# An approval's answer lists the proposals that it applied. The condition is on one of them, as `value`.
_APPROVAL_OF = (
    "name = 'review_approve' AND EXISTS (SELECT 1 FROM json_each(CAST(answer AS TEXT), '$.applied') WHERE {})"
)
_TABLES = """
CREATE TABLE journal (id TEXT NOT NULL);
CREATE TABLE operations (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at REAL NOT NULL, caller TEXT NOT NULL,
    name TEXT NOT NULL, summary TEXT NOT NULL, key TEXT, digest TEXT NOT NULL, answer BLOB NOT NULL,
    marks BLOB NOT NULL, state TEXT NOT NULL
);
CREATE UNIQUE INDEX keys ON operations (caller, key) WHERE key IS NOT NULL;
CREATE INDEX unfinished ON operations (state) WHERE state IN ('pending', 'partial');
CREATE TABLE steps (
    operation INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE, number INTEGER NOT NULL,
    path TEXT NOT NULL, source TEXT, before TEXT, after TEXT, PRIMARY KEY (operation, number)
) WITHOUT ROWID;
CREATE INDEX steps_by_path ON steps (path);
CREATE INDEX steps_by_source ON steps (source) WHERE source IS NOT NULL;
CREATE TABLE contents (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE marks (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
"""


class StepEntry(Struct, frozen=True):
    """A move if `source` is set. Otherwise a put, between the contents with these hashes."""

    path: str
    source: str | None
    before: str | None
    after: str | None


class Entry(Struct, frozen=True):
    id: str
    at: float
    caller: str
    name: str
    summary: str
    key: str | None
    digest: str  # The hash of the request, to tell a retry from another request with the same key.
    answer: bytes
    marks: dict[str, bytes]
    state: State
    steps: tuple[StepEntry, ...]


class JournalError(Refusal):
    """The journal could not be read or written."""


class JournalLost(JournalError):
    """The journal was damaged and has been replaced, so its idempotency keys are forgotten."""


class Journal:
    """Safe for any thread. Every change is on the disk before its method returns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        try:
            self._open()
        except (sqlite3.DatabaseError, OSError) as error:
            if not _is_corruption(error):
                message = f"The journal {path} cannot be opened: {error}."
                raise JournalError(self.describe_full_disk(error) or message) from None
            self._replace_damaged(error)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def begin(self, entries: Sequence[Entry], contents: dict[str, bytes]) -> None:
        with self._transaction() as db:
            for digest, data in contents.items():
                packed = zlib.compress(data, 1)
                added = db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (digest, packed)).rowcount
                self._content_bytes += added * len(packed)
            for entry in entries:
                *fields, marks, state, steps = msgspec.structs.astuple(entry)
                row = (*fields, msgspec.msgpack.encode(marks), state)
                number = db.execute("INSERT INTO operations VALUES (NULL,?,?,?,?,?,?,?,?,?,?)", row).lastrowid
                db.executemany(
                    "INSERT INTO steps VALUES (?,?,?,?,?,?)",
                    ((number, index, *msgspec.structs.astuple(step)) for index, step in enumerate(steps)),
                )

    def finish(self, outcomes: Iterable[tuple[Entry, State]]) -> None:
        with self._transaction() as db:
            for entry, state in outcomes:
                key = None if state == "failed" else entry.key  # A write that failed may be tried again.
                db.execute("UPDATE operations SET state = ?, key = ? WHERE id = ?", (state, key, entry.id))
                if state == "done":
                    db.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", entry.marks.items())

    def checkpoint(self) -> None:
        """Empty SQLite's log. A commit that reported an error could otherwise reappear from it at the next start."""
        self._query("PRAGMA wal_checkpoint(TRUNCATE)")

    def find_by_key(self, caller: str, key: str) -> Entry | None:
        return next(iter(self._select_entries("caller = ? AND key = ?", caller, key)), None)

    def find_by_id(self, operation: str) -> Entry | None:
        return next(iter(self._select_entries("id = ?", operation)), None)

    def list_unfinished(self, state: Literal["pending", "partial"]) -> list[Entry]:
        """The operations in this state, oldest first."""
        return self._select_entries("state IN ('pending', 'partial') AND state = ? ORDER BY number", state)

    def history(
        self,
        limit: int,
        offset: int = 0,
        path: str = "",
        caller: str | None = None,
        since: float = 0,
        by_agents: bool = False,
    ) -> list[Entry]:
        """Operations that changed the vault, newest first. `path` limits them to a file or folder.

        An approval counts for the owner, and also for each agent whose proposal it applied.
        """
        under = "(path = ?1 OR path BETWEEN ?1 || '/' AND ?1 || '/' || x'F7')"
        touching = f"SELECT operation FROM steps WHERE {under} OR {under.replace('path', 'source')}"
        changed = f"number IN ({touching})" if path else "EXISTS (SELECT 1 FROM steps WHERE operation = o.number)"
        is_author = "NOT (?6 AND {0} = 'owner') AND (?2 IS NULL OR ?2 IN ({0}, substr({0}, instr({0}, ':') + 1)))"
        approved = _APPROVAL_OF.format(is_author.format("json_extract(value, '$.caller')"))
        return self._select_entries(
            f"state IN ('done', 'partial') AND at >= ?5 AND {changed} AND ({is_author.format('caller')} OR {approved}) "
            "ORDER BY number DESC LIMIT ?3 OFFSET ?4",
            *(path, caller, limit, offset, since, by_agents),
        )

    def find_approval(self, after: str, proposal: str) -> str | None:
        """The id of the latest operation since `after` that applied a proposal."""
        applies_it = _APPROVAL_OF.format("json_extract(value, '$.proposal') = ?2")
        rows = self._query(
            "SELECT id FROM operations WHERE number > (SELECT number FROM operations WHERE id = ?1) "
            f"AND state = 'done' AND {applies_it} ORDER BY number DESC LIMIT 1",
            *(after, proposal),
        )
        return rows[0][0] if rows else None

    def moves_after(self, operation: str) -> list[Move]:
        """The moves made since an operation, oldest first."""
        later = "operation > (SELECT number FROM operations WHERE id = ?) AND state = 'done' ORDER BY operation"
        return [move for _, move in self._select_moves(later, operation)]

    def moves_since(self, timestamp: float) -> list[Move]:
        """The moves made since a time, oldest first."""
        return [move for _, move in self._select_moves("at >= ? AND state = 'done' ORDER BY +operation", timestamp)]

    def list_timed_moves(self, timestamp: float) -> list[tuple[float, Move]]:
        """Like `moves_since`, with the time of each. It includes pending ones, which are indexed before they end."""
        return self._select_moves("at >= ? AND state IN ('done', 'pending') ORDER BY +operation", timestamp)

    def paths_created_after(self, operation: str) -> set[str]:
        rows = self._query(
            "SELECT path FROM steps WHERE operation > (SELECT number FROM operations WHERE id = ?) "
            "AND source IS NULL AND before IS NULL",
            operation,
        )
        return {path for (path,) in rows}

    def has_contents(self, entry: Entry) -> bool:
        """Whether all the bytes that the operation read and wrote are still kept."""
        digests = {digest for step in entry.steps for digest in (step.before, step.after) if digest}
        return all(self._query("SELECT 1 FROM contents WHERE hash = ?", digest) for digest in digests)

    def read_content(self, digest: str) -> bytes | None:
        """None once it has been pruned."""
        rows = self._query("SELECT data FROM contents WHERE hash = ?", digest)
        try:
            return zlib.decompress(rows[0][0]) if rows else None
        except zlib.error:
            raise JournalError("The journal's copy of that file is damaged.") from None

    def read_mark(self, name: str) -> bytes | None:
        return next((value for (value,) in self._query("SELECT value FROM marks WHERE name = ?", name)), None)

    def read_mark_before(self, operation: str, name: str) -> bytes | None:
        """The value that a mark had when an operation began."""
        earlier = self._select_entries(
            "state = 'done' AND number < (SELECT number FROM operations WHERE id = ?) AND instr(marks, ?) "
            "ORDER BY number DESC",
            *(operation, name.encode()),
        )
        return next((entry.marks[name] for entry in earlier if name in entry.marks), None)

    def is_over_limit(self) -> bool:
        """Whether the undo data may have outgrown `UNDO_BYTES` since the last `prune`."""
        return self._content_bytes > UNDO_BYTES

    def prune(self) -> None:
        """Erase what is past its age limit, and then the oldest undo data that is past the size limit."""
        undo, history = (time.time() - days * 86_400 for days in (UNDO_DAYS, HISTORY_DAYS))
        with self._transaction() as db:
            db.execute("DELETE FROM operations WHERE at < ? AND state != 'pending'", (history,))
            db.execute("UPDATE operations SET key = NULL WHERE at < ? AND key NOTNULL AND state != 'pending'", (undo,))
            sizes = dict(db.execute("SELECT hash, length(data) FROM contents"))
            kept = self._choose_kept_contents(sizes, undo)
            db.executemany("DELETE FROM contents WHERE hash = ?", ((digest,) for digest in sizes.keys() - kept))
            # A single operation that is over the limit stays, and must not cause a prune until the next write.
            self._content_bytes = min(sum(sizes[digest] for digest in kept), UNDO_BYTES)
        # SQLite reuses free pages, so the file needs shrinking only after a large drop.
        [(free_bytes,)] = self._query("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
        if free_bytes > UNDO_BYTES / 2:
            self._query("VACUUM")
        self.checkpoint()

    def _choose_kept_contents(self, sizes: dict[str, int], oldest: float) -> set[str]:
        """Whole operations, newest first, while they fit. Unfinished ones and the newest are kept at any size."""
        rows = self._db.execute(
            "SELECT operation, state, before, after FROM steps JOIN operations o ON o.number = operation "
            "WHERE at >= ? OR state = 'pending' ORDER BY operation DESC",
            (oldest,),
        )
        kept: set[str] = set()
        total = 0
        for (_, state), steps in groupby(rows, key=lambda row: row[:2]):
            digests = {digest for step in steps for digest in step[2:] if digest in sizes} - kept
            total += sum(sizes[digest] for digest in digests)
            if total <= UNDO_BYTES * _PRUNED_SHARE or not kept or state in ("pending", "partial"):
                kept |= digests
        return kept

    def describe_full_disk(self, error: Exception | None = None) -> str | None:
        """A message if the state folder's disk is full, which SQLite often reports as a plain I/O error."""
        is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        with suppress(OSError):
            is_full = is_full or shutil.disk_usage(self._path.parent).free < _MIN_FREE_BYTES
        message = f"The disk that holds Vaultwire's state folder, {self._path.parent}, is full. Free some space there."
        return message if is_full else None

    def list_damaged_files(self) -> list[Path]:
        """Earlier journals that were found damaged."""
        return sorted(self._path.parent.glob(f"{self._path.stem}.damaged-*{self._path.suffix}"))

    def _select_entries(self, condition: str, *values: object) -> list[Entry]:
        steps = "SELECT path, source, before, after FROM steps WHERE operation = ? ORDER BY number"
        with self._translate_errors():
            rows = self._db.execute(f"SELECT * FROM operations o WHERE {condition}", values).fetchall()
            return [
                msgspec.convert(
                    dict(
                        zip(Entry.__struct_fields__, fields, strict=False),
                        marks=msgspec.msgpack.decode(marks),
                        state=state,
                        steps=[StepEntry(*row) for row in self._db.execute(steps, (number,))],
                    ),
                    Entry,
                )
                for number, *fields, marks, state in rows
            ]

    def _select_moves(self, condition_and_order: str, value: object) -> list[tuple[float, Move]]:
        rows = self._query(
            "SELECT at, source, path FROM steps JOIN operations o ON o.number = operation "
            f"WHERE source IS NOT NULL AND {condition_and_order}, steps.number",
            value,
        )
        return [(at, Move(source, path)) for at, source, path in rows]

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._translate_errors():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._translate_errors(), self._db:
            yield self._db

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.DatabaseError, msgspec.MsgspecError) as error:
                if _is_corruption(error):
                    self._replace_damaged(error)
                    raise JournalLost("The journal was damaged, and a new one has been started.") from None
                raise JournalError(self.describe_full_disk(error) or f"The journal failed: {error}.") from None

    def _open(self) -> None:
        os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
        db = self._db = sqlite3.connect(self._path, check_same_thread=False)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            db.close()
            raise JournalError(
                f"The journal {self._path} has format {version}, from a newer Vaultwire; this one reads "
                f"{FORMAT}. Upgrade Vaultwire. Nothing was changed."
            )
        for pragma in _PRAGMAS:
            db.execute(f"PRAGMA {pragma}")
        if version == 0 and not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            own_id = f"INSERT INTO journal VALUES ('{secrets.token_hex(6)}');"
            db.executescript(f"BEGIN; {_TABLES} {own_id} PRAGMA user_version = {FORMAT}; COMMIT;")
        elif version != FORMAT or db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("its pages are inconsistent")
        # Names this journal's staging folder, so that no other machine or journal clears it.
        self.id = str(db.execute("SELECT max(id) FROM journal").fetchone()[0])
        if not re.fullmatch("[0-9a-f]{12}", self.id):
            raise sqlite3.DatabaseError("its id is lost")
        # An upper bound, which costs no scan. `prune` replaces it with the exact size.
        self._content_bytes = self._path.stat().st_size
        with suppress(FileNotFoundError):
            self._content_bytes += Path(f"{self._path}-wal").stat().st_size

    def _replace_damaged(self, error: Exception) -> None:
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        aside = self._path.with_stem(f"{self._path.stem}.damaged-{stamp}")
        log.error("journal damaged; starting a new one", cause=str(error), kept=str(aside))
        for suffix in ("-wal", "-shm", ""):  # Before closing, which would delete the log.
            if (file := Path(f"{self._path}{suffix}")).exists():
                file.rename(f"{aside}{suffix}")
        self._db.close()
        self._open()


def _is_corruption(error: Exception) -> bool:
    """Whether the file is damaged, as opposed to a temporary failure such as a full disk or a lock."""
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith(("no such ", "Could not decode", "unsupported file format"))
    return type(error) is sqlite3.DatabaseError or isinstance(error, msgspec.MsgspecError)
