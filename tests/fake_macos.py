"""Runs the real macOS branches against a fake of the system, on any system.

The fake follows Apple's manual pages for rename(2), fcntl(2), setattrlist(2) and getiopolicy_np(3), its note TN3150
on dataless files, FSEvents.h and libproc.h. It shows that our code is right if those are, and nothing about a real
Mac.
"""

import ctypes
import errno
import importlib
import os
import queue
import stat
import struct
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import psutil

from vaultwire.engine.disk import macos, platform
from vaultwire.engine.watch import watcher

MUST_SCAN_SUBFOLDERS, KERNEL_DROPPED, ROOT_CHANGED, MODIFIED, IS_FILE = 0x1, 0x4, 0x20, 0x1000, 0x10000
_stat, _fstat, _read, _listdir = os.stat, os.fstat, os.read, os.listdir


class _Status:
    """A `stat_result` with the fields that only macOS has."""

    def __init__(self, status, mac):
        self._status = status
        self.st_flags = 0x40000000 if status.st_ino in mac.evicted else 0
        self.st_birthtime = mac.birth_times.get(status.st_ino, status.st_ctime)

    def __getattr__(self, name):
        return getattr(self._status, name)


class _Stream:
    """Stands in for `_watchdog_fsevents.Stream`. It delivers only the events that a test sends."""

    def __init__(self, mac, path):
        self._mac, self.path, self.events = mac, path, queue.SimpleQueue()

    def run(self, callback, started):
        if self._mac.refuses_streams:
            raise SystemError("Cannot start fsevents stream.")
        self._mac.streams.append(self)
        started()
        for path, flags, delivered in iter(self.events.get, None):
            callback([path], [0], [flags], [0])
            delivered.set()

    def stop(self):
        self.events.put(None)


class FakeMac:
    def __init__(self):
        self.birth_times, self.evicted = {}, {}  # By inode.
        self.streams, self.flushes = [], []
        self.is_fat = self.refuses_streams = self.may_download = False
        self.flush_error = self.download_error = None
        self.stored_root = None  # The vault's path as the disk spells it.
        self.online = threading.Event()
        self.online.set()

    @contextmanager
    def running(self):
        extension = SimpleNamespace(Stream=lambda paths, latency: _Stream(self, *paths))
        sys.modules.setdefault("_watchdog_fsevents", extension)
        source = importlib.import_module("vaultwire.engine.watch.fsevents").FSEventsSource
        with (
            patch.multiple(platform, _LIBC=self, sync=self._fsync, **{n: getattr(macos, n) for n in macos.__all__}),
            patch.multiple(macos, _LIBC=self, fcntl=self),
            patch.multiple(
                os,
                stat=lambda *given, **options: _Status(_stat(*given, **options), self),
                fstat=lambda descriptor: _Status(_fstat(descriptor), self),
                read=lambda descriptor, size: _read(self._download(descriptor), size),
                listdir=lambda folder=".": _listdir(self._download(folder)),
            ),
            patch("watchdog.observers.fsevents._fsevents", extension),
            patch.object(watcher, "SystemEvents", source),
        ):
            try:
                yield self
            finally:
                self.online.set()

    def evict(self, path):
        """A file keeps its size but holds only zeros until it is downloaded, so a read that comes early is seen."""
        data = None if path.is_dir() else path.read_bytes()
        if data is not None:
            path.write_bytes(bytes(len(data)))
        self.evicted[_stat(path).st_ino] = path, data

    def send_event(self, path, flags=MODIFIED | IS_FILE):
        self.streams[-1].events.put((str(path), flags, delivered := threading.Event()))
        assert delivered.wait(20)

    def _download(self, file):
        if self.evicted and (inode := _stat(file).st_ino) in self.evicted:
            if code := self.download_error if self.may_download else errno.EDEADLK:
                raise OSError(code, os.strerror(code))
            self.online.wait()
            path, data = self.evicted[inode]
            if data is not None:
                path.write_bytes(data)
            del self.evicted[inode]
        return file

    def _fsync(self, descriptor):
        self.flushes.append("folder" if stat.S_ISDIR(_fstat(descriptor).st_mode) else "file")

    # The rest stands in for the `fcntl` module and the C library.

    def fcntl(self, descriptor, command, buffer=None):
        if command == 50:  # F_GETPATH
            return os.fsencode(self.stored_root or _find_path(descriptor)).ljust(len(buffer), b"\0")
        assert command == 51  # F_FULLFSYNC
        if self.flush_error:
            raise OSError(self.flush_error, os.strerror(self.flush_error))
        self.flushes.append("drive")

    def renameatx_np(self, source_folder, source, target_folder, target, flags):
        if flags == 0x2 and self.is_fat:
            return os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder) or 0
        library = ctypes.CDLL(None, use_errno=True)
        if sys.platform == "darwin":
            return library.renameatx_np(source_folder, source, target_folder, target, flags)
        return library.renameat2(source_folder, source, target_folder, target, {0x2: 0x2, 0x4: 0x1}[flags])

    def fcopyfile(self, source, target, state, flags):
        return 0

    def fsetattrlist(self, descriptor, attribute_list, buffer, size, options):
        assert struct.unpack("HHIIIII", attribute_list) == (5, 0, 0x200, 0, 0, 0, 0)  # ATTR_CMN_CRTIME alone.
        seconds, nanoseconds = struct.unpack("ll", buffer[: size.value])
        self.birth_times[_fstat(descriptor).st_ino] = seconds + nanoseconds / 1e9
        return 0

    def proc_listpidspath(self, kind, _, path, flags, pids, size):
        assert (kind, flags, size) == (1, 2, ctypes.sizeof(pids))  # All processes, but not those that only watch.
        return 4 * any(os.fsencode(file.path) == path for file in psutil.Process().open_files())

    def setiopolicy_np(self, kind, scope, policy):
        self.may_download = (kind, scope, policy) == (3, 0, 2)
        return 0


def _find_path(descriptor):
    if sys.platform == "darwin":
        return importlib.import_module("fcntl").fcntl(descriptor, 50, bytes(1024)).rstrip(b"\0")
    return os.readlink(f"/proc/self/fd/{descriptor}")
