"""Every call that changes the vault. Paths are relative to it, and none passes through a symlink."""

import errno
import os
import secrets
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial

from vaultwire.engine import paths
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.folders import FILE_FLAGS, open_descriptor, open_subfolder, read_file
from vaultwire.schemas import limits

_NO_HARD_LINKS = platform.UNSUPPORTED | {errno.EPERM}
_MAX_PARALLEL_FLUSHES = 16


class Disk:
    """Nothing is durable until `sync` returns, so that many changes share a flush."""

    def __init__(self, root: str) -> None:
        self._root, self._open_folder = root, partial(open_subfolder, root)
        self._unsynced: set[str] = set()
        self._can_exchange: dict[int, bool] = {}  # By device, since another disk may be mounted at the same path.
        self._flushers = ThreadPoolExecutor(_MAX_PARALLEL_FLUSHES, "flush")

    def close(self) -> None:
        self._flushers.shutdown()

    def status(self, path: str) -> os.stat_result | None:
        try:
            with self._open_folder(paths.parent(path)) as folder:
                return os.stat(paths.name(path), dir_fd=folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def read(self, path: str, limit: int | None = limits.NOTE_BYTES) -> bytes | None:
        try:
            with self._open_folder(paths.parent(path)) as folder:
                return read_file(folder, paths.name(path), limit)[0]
        except FileNotFoundError:
            return None

    def list_folder(self, folder: str) -> list[str]:
        try:
            with self._open_folder(folder) as descriptor:
                return os.listdir(descriptor)
        except FileNotFoundError:
            return []

    def is_writable(self, path: str) -> bool:
        """Whether an editor could save this file in place. A read-only mode is respected even for root."""
        with self._open_folder(paths.parent(path)) as folder:
            mode = os.stat(paths.name(path), dir_fd=folder, follow_symlinks=False).st_mode
            return bool(mode & 0o222) and os.access(paths.name(path), os.W_OK, dir_fd=folder)

    def is_open_elsewhere(self, path: str) -> bool | None:
        """Whether a program has the file open for writing. None if the system cannot tell."""
        with self._open_file(path, FILE_FLAGS) as descriptor:
            return platform.is_open_elsewhere(descriptor)

    def is_open_in_any_process(self, path: str) -> bool:
        """The slow way to ask, for when `is_open_elsewhere` cannot tell."""
        return platform.is_open_in_any_process(f"{self._root}/{path}")

    def make_folders(self, path: str, mode: int = 0o777) -> list[str]:
        """Returns the folders that were missing, outermost first."""
        if not path or self.status(path):
            return []
        created = self.make_folders(paths.parent(path), mode)
        with self._open_folder(paths.parent(path)) as folder, suppress(FileExistsError):
            os.mkdir(paths.name(path), mode, dir_fd=folder)
            created.append(path)
        self._unsynced.add(paths.parent(path))
        return created

    def create(self, path: str, data: bytes, like: str | None = None) -> None:
        """Write a new file, with the mode, owner, extended attributes and creation time of `like`."""
        with self._open_file(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as descriptor:
            self._unsynced.add(paths.parent(path))
            if like:
                with suppress(FileNotFoundError), self._open_file(like, FILE_FLAGS) as original:
                    _copy_metadata(original, descriptor)
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]

    def rename(self, source: str, target: str) -> None:
        """Raises FileExistsError if `target` is taken."""
        if not self.rename_exclusively(source, target):
            self._rename_if_free(source, target)

    def place(self, source: str, target: str) -> None:
        """`rename` for a `source` that no other program saves to, which allows a safer fallback."""
        if self.rename_exclusively(source, target):
            return
        if self.link(source, target):
            self.remove(source)
            self.sync()  # Otherwise a power cut could bring `source` back, as if it had never been placed.
        else:
            self._rename_if_free(source, target)

    def rename_exclusively(self, source: str, target: str) -> bool:
        """False if the file system cannot refuse a taken name in the same call."""
        with self._open_parents(source, target) as names:
            try:
                platform.rename(*names, platform.NO_REPLACE)
            except OSError as error:
                if error.errno == errno.EEXIST and self._is_respelling(source, target):
                    _plain_rename(*names)
                elif error.errno in platform.UNSUPPORTED:
                    return False
                else:
                    raise
        return True

    def link(self, source: str, target: str) -> bool:
        """False if the file system has no hard links."""
        with self._open_parents(source, target) as (source_fd, old, target_fd, new):
            try:
                os.link(old, new, src_dir_fd=source_fd, dst_dir_fd=target_fd, follow_symlinks=False)
            except OSError as error:
                if error.errno not in _NO_HARD_LINKS:
                    raise
                return False
        return True

    def exchange(self, first: str, second: str) -> bool:
        """Swap two files atomically. False if the file system cannot. Trial files may be made beside `first`."""
        if platform.EXCHANGE_MAY_OVERWRITE:
            with self._open_folder(paths.parent(first)) as folder:
                device = os.fstat(folder).st_dev
            if device not in self._can_exchange:
                self._can_exchange[device] = self.try_exchange(paths.parent(first))
            if not self._can_exchange[device]:
                return False
        return self._request_exchange(first, second)

    def try_exchange(self, folder: str) -> bool:
        """Whether two trial files in `folder` really change places, whatever the system call returns."""
        first, second = (f"{folder}/trial-{secrets.token_hex(6)}" for _ in range(2))
        try:
            self.create(first, b"1")
            self.create(second, b"2")
            return self._request_exchange(first, second) and (self.read(first), self.read(second)) == (b"2", b"1")
        finally:
            self.remove(first)
            self.remove(second)

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError), self._open_folder(paths.parent(path)) as folder:
            os.unlink(paths.name(path), dir_fd=folder)
            self._unsynced.add(paths.parent(path))

    def remove_folder_if_empty(self, path: str) -> None:
        with suppress(OSError), self._open_folder(paths.parent(path)) as folder:
            os.rmdir(paths.name(path), dir_fd=folder)

    def sync(self, files: Iterable[str] = (), folders: Iterable[str] = ()) -> None:
        """Make these files and folders durable, and every name that was made, moved or swapped.

        The flushes run in parallel, so a slow disk costs about one wait in all.
        """
        self._unsynced.update(folders)
        jobs = [(self._sync_file, path) for path in files] + [(self._sync_folder, f) for f in sorted(self._unsynced)]
        queue = deque(jobs)

        def flush() -> None:
            with suppress(IndexError):
                while True:
                    call, path = queue.popleft()
                    call(path)

        workers = [self._flushers.submit(flush) for _ in jobs[1:_MAX_PARALLEL_FLUSHES]]
        try:
            flush()
        finally:
            wait(workers)
        for worker in workers:
            worker.result()
        if jobs and platform.FSYNC_STOPS_AT_DRIVE_CACHE:
            with self._open_folder("") as root:
                platform.flush_drive(root)
        self._unsynced.clear()

    def _request_exchange(self, first: str, second: str) -> bool:
        with self._open_parents(first, second) as names:
            try:
                platform.rename(*names, platform.EXCHANGE)
            except OSError as error:
                if error.errno not in platform.UNSUPPORTED:
                    raise
                return False
        return True

    def _sync_file(self, path: str) -> None:
        with self._open_file(path, FILE_FLAGS) as descriptor:
            platform.sync(descriptor)

    def _sync_folder(self, path: str) -> None:
        # A folder that someone has since moved or replaced is no longer ours to flush.
        with suppress(FileNotFoundError, NotADirectoryError), self._open_folder(path) as folder:
            try:
                platform.sync(folder)
            except OSError as error:
                if error.errno not in platform.UNSUPPORTED:
                    raise

    def _is_respelling(self, source: str, target: str) -> bool:
        """Whether only the case changes. On a case-insensitive file system, the target then seems to be taken."""
        return paths.fold(source) == paths.fold(target) and paths.name(target) not in self.list_folder(
            paths.parent(target)
        )

    def _rename_if_free(self, source: str, target: str) -> None:
        if self.status(target) and not self._is_respelling(source, target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        with self._open_parents(source, target) as names:
            _plain_rename(*names)

    @contextmanager
    def _open_file(self, path: str, flags: int) -> Iterator[int]:
        with (
            self._open_folder(paths.parent(path)) as folder,
            open_descriptor(paths.name(path), flags, folder) as descriptor,
        ):
            yield descriptor

    @contextmanager
    def _open_parents(self, first: str, second: str) -> Iterator[tuple[int, str, int, str]]:
        with self._open_folder(paths.parent(first)) as first_fd, self._open_folder(paths.parent(second)) as second_fd:
            self._unsynced.update((paths.parent(first), paths.parent(second)))
            yield first_fd, paths.name(first), second_fd, paths.name(second)


def _plain_rename(source_folder: int, source: str, target_folder: int, target: str) -> None:
    os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder)


def _copy_metadata(source: int, target: int) -> None:
    status = os.fstat(source)
    with platform.suppress_unsupported():  # Two calls, because a user may be allowed to set only the group.
        os.fchown(target, -1, status.st_gid)
        os.fchown(target, status.st_uid, -1)
    with platform.suppress_unsupported():  # FAT has no modes.
        os.fchmod(target, stat.S_IMODE(status.st_mode))
    platform.copy_attributes(source, target)
