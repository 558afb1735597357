"""A simulated machine underneath the real writer, which fails at a chosen step.

Every call by which the writer changes or flushes the vault, and every journal transaction, is a numbered
step. The calls reach real files. Beside them a model keeps what a power cut could leave:

- A file's bytes last only once the file has been flushed.
- A change of names is atomic, and lasts once a folder that it touches has been flushed.
- Of the other changes any subset may last, except that those of one name keep their order.

SQLite is trusted to keep a transaction whole, and to have flushed it when it returns.
"""

import errno
import os
import shutil
import sqlite3
import stat
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

from vaultwire.engine.disk import durable, platform
from vaultwire.engine.writer import journal, staging

# What each kind of file system lacks.
SYSTEMS = {
    "full": (),
    "no-exchange": ("exchange",),
    "links-only": ("exchange", "no-replace"),
    "bare": ("exchange", "no-replace", "link"),
}
_ERRORS = {"full": errno.ENOSPC, "denied": errno.EACCES}


class Death(BaseException):
    pass


@dataclass(frozen=True)
class Fault:
    """`death`, or `full` or `denied`, which fail one step or, if `lasting`, every step until the fault is cleared."""

    kind: str
    step: int
    lasting: bool = False


@dataclass(eq=False)
class _Node:
    mode: int
    names: dict | None = None  # A folder's, as they were at the start.
    written: bytes = b""
    flushed: bytes = b""


@dataclass(eq=False)
class _Change:
    names: dict  # From (folder, name) to the node that is now there, or None.
    earlier: list = field(default_factory=list)
    flushed: bool = False


@contextmanager
def lacking(features):
    """Make the writer's calls answer as a file system does that lacks these features."""
    rename, link = platform.rename, os.link
    missing = [{"exchange": platform.EXCHANGE, "no-replace": platform.NO_REPLACE}.get(name) for name in features]

    def limited_rename(*arguments):
        if arguments[-1] in missing:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        rename(*arguments)

    def limited_link(*arguments, **options):
        if "link" in features:
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))
        link(*arguments, **options)

    with patch.object(platform, "rename", limited_rename), patch.object(os, "link", limited_link):
        yield


class _InOrder:
    """Stands in for the flushing threads, so that each run numbers its steps the same way."""

    def __init__(self, *_):
        pass

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except OSError as error:
            future.set_exception(error)
        return future

    def shutdown(self):
        pass


class Machine:
    def __init__(self, root, system="full"):
        self.root, self._system = root, system
        self.arm(None)
        self._snapshot_disk()

    def arm(self, fault):
        """Start counting steps again. None clears the fault."""
        self._fault, self.steps, self._has_failed = fault, [], False

    @contextmanager
    def running(self):
        self._native_rename = platform.rename
        transaction = journal.Journal._transaction

        @contextmanager
        def stepped_transaction(instance):
            with transaction(instance) as db:
                yield db
                self._step("commit", sqlite3.OperationalError("database or disk is full"))
            with instance._translate_errors():
                self._step("committed", sqlite3.OperationalError("disk I/O error"))

        with ExitStack() as stack:
            for owner, name, value in (
                (durable, "os", _Calls(self)),
                (durable, "open_descriptor", self._opened(durable.open_descriptor)),
                (durable, "ThreadPoolExecutor", _InOrder),
                (platform, "rename", self._special_rename),
                (platform, "sync", self._flush),
                (journal.Journal, "_transaction", stepped_transaction),
                (journal, "_PRAGMAS", ("synchronous = OFF", *(p for p in journal._PRAGMAS if "sync" not in p))),
                (staging, "SLOT_GRACE_SECONDS", 0),
                (staging, "RECHECK_SECONDS", ()),
                (staging, "_MAX_PASS_SECONDS", 3600),
                (platform, "EXCHANGE_MAY_OVERWRITE", False),  # The trial would add steps to the first write only.
            ):
                stack.enter_context(patch.object(owner, name, value))
            stack.enter_context(lacking(SYSTEMS[self._system]))
            yield self

    def cut_power(self, lasts):
        """Rebuild the vault from what was flushed, and from whatever else `lasts()` lets through."""
        for change in self._changes:
            if lasts():
                self._persist(change)
        entries = {}
        for change in self._changes:
            if change.flushed:
                for (folder, name), node in change.names.items():
                    entries.setdefault(folder, {})[name] = node
        built = {}

        def build(path, node):
            if node.names is not None:
                path.mkdir()
                for name, child in (node.names | entries.get(node, {})).items():
                    if child:
                        build(path / name, child)
            elif node in built:
                os.link(built[node], path)
            else:
                torn = node.written[: len(node.written) // 2] if lasts() else b""
                built[node] = path
                path.write_bytes(node.written if node.flushed == node.written else torn)
            path.chmod(node.mode)

        shutil.rmtree(self.root)
        with patch.object(os, "link", _LINK):
            build(self.root, self._top)
        self._snapshot_disk()

    def _snapshot_disk(self):
        self._nodes, self._changes, self._latest = {}, [], {}

        def visit(path):
            status = path.lstat()
            if status.st_ino not in self._nodes:
                node = self._nodes[status.st_ino] = _Node(stat.S_IMODE(status.st_mode))
                if stat.S_ISDIR(status.st_mode):
                    node.names = {child.name: visit(child) for child in path.iterdir()}
                else:
                    node.written = node.flushed = path.read_bytes()
            return self._nodes[status.st_ino]

        self._top = visit(self.root)

    def _step(self, name, error=None):
        fault, number = self._fault, len(self.steps)
        self.steps.append(name)
        if fault and (number == fault.step or (self._has_failed and (fault.lasting or fault.kind == "death"))):
            self._has_failed = True
            if fault.kind == "death":
                raise Death
            raise error or OSError(_ERRORS[fault.kind], os.strerror(_ERRORS[fault.kind]))

    def _node(self, descriptor):
        return self._nodes[os.fstat(descriptor).st_ino]

    def _record(self, *places, new=False):
        """Note what these (folder, name) places hold now, as one atomic change."""
        change = _Change({})
        for folder, name in places:
            try:
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
            except FileNotFoundError:
                status = None
            if new:
                names = {} if stat.S_ISDIR(status.st_mode) else None
                self._nodes[status.st_ino] = _Node(stat.S_IMODE(status.st_mode), names)
            place = (self._node(folder), name)
            change.names[place] = status and self._nodes[status.st_ino]
            change.earlier += filter(None, [self._latest.get(place)])
            self._latest[place] = change
        self._changes.append(change)

    def _persist(self, change):
        if not change.flushed:
            change.flushed = True
            for earlier in change.earlier:
                self._persist(earlier)

    def _flush(self, descriptor):
        node = self._node(descriptor)
        self._step("flush file" if node.names is None else "flush folder")
        node.flushed = node.written
        for change in self._changes:
            if any(folder is node for folder, _ in change.names):
                self._persist(change)

    def _special_rename(self, one, old, other, new, how):
        self._step("exchange" if how == platform.EXCHANGE else "rename")
        self._native_rename(one, old, other, new, how)
        self._record((one, old), (other, new))

    def _opened(self, real):
        @contextmanager
        def opened(name, flags, within):
            if flags & os.O_CREAT:
                self._step("create")
            with real(name, flags, within) as descriptor:
                if flags & os.O_CREAT:
                    self._record((within, name), new=True)
                yield descriptor

        return opened


_LINK = os.link


class _Calls:
    """The `os` module as `durable.py` sees it. A call that is not listed here fails the proof."""

    _HARMLESS = ("open", "close", "stat", "fstat", "listdir", "access", "strerror", "fchown")

    def __init__(self, machine):
        self._machine = machine

    def __getattr__(self, name):
        assert name.isupper() or name in self._HARMLESS, f"the model does not know os.{name}"
        return getattr(os, name)

    def write(self, descriptor, data):
        self._machine._step("write")
        count = os.write(descriptor, data[: max(40, len(data) // 2)])  # Short, so that a fault can tear a file.
        self._machine._node(descriptor).written += bytes(data[:count])
        return count

    def fchmod(self, descriptor, mode):
        os.fchmod(descriptor, mode)
        self._machine._node(descriptor).mode = mode

    def mkdir(self, name, mode, *, dir_fd):
        self._machine._step("mkdir")
        os.mkdir(name, mode, dir_fd=dir_fd)
        self._machine._record((dir_fd, name), new=True)

    def unlink(self, name, *, dir_fd):
        self._machine._step("unlink")
        os.unlink(name, dir_fd=dir_fd)
        self._machine._record((dir_fd, name))

    def rmdir(self, name, *, dir_fd):
        self._machine._step("rmdir")
        os.rmdir(name, dir_fd=dir_fd)
        self._machine._record((dir_fd, name))

    def rename(self, old, new, *, src_dir_fd, dst_dir_fd):
        self._machine._step("plain rename")
        os.rename(old, new, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)
        self._machine._record((src_dir_fd, old), (dst_dir_fd, new))

    def link(self, old, new, *, src_dir_fd, dst_dir_fd, follow_symlinks):
        self._machine._step("link")
        os.link(old, new, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd, follow_symlinks=follow_symlinks)
        self._machine._record((src_dir_fd, old), (dst_dir_fd, new))
