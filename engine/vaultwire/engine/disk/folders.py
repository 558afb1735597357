"""Opening what is inside the vault, and nothing else.

Each folder on the way is opened relative to the last and never through a symlink. So no path leads out,
even if a link is swapped in between two calls.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader

from vaultwire.engine.disk import platform
from vaultwire.schemas import limits
from vaultwire.schemas.files import FileInfo

FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Without O_NONBLOCK, opening a FIFO would wait for ever.
FILE_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


@contextmanager
def open_descriptor(name: str, flags: int, dir_fd: int | None = None) -> Iterator[int]:
    descriptor = os.open(name, flags, 0o666, dir_fd=dir_fd)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def open_subfolder(root: str | int, path: str) -> Iterator[int]:
    """`root` is the path of the vault's folder, or that folder if it is open already."""
    try:
        descriptor = os.dup(root) if isinstance(root, int) else os.open(root, FOLDER_FLAGS)
    except FileNotFoundError:  # Not to be mistaken for a missing file.
        raise OSError(errno.ENODEV, "The vault folder is gone") from None
    try:
        for part in path.split("/") if path else ():
            outer, descriptor = descriptor, _open_child(descriptor, part)
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


def read_file(folder: int, name: str, limit: int | None = limits.NOTE_BYTES) -> tuple[bytes, os.stat_result]:
    """A regular file's bytes, and its status from just before they were read."""
    with open_descriptor(name, FILE_FLAGS, folder) as descriptor:
        return read_descriptor(descriptor, limit)


def read_descriptor(descriptor: int, limit: int | None = limits.NOTE_BYTES) -> tuple[bytes, os.stat_result]:
    status = _require_regular_file(descriptor)
    if limit is not None and status.st_size > limit:
        raise OSError(errno.EFBIG, f"Larger than {limit // 1_000_000} MB")
    with open(descriptor, "rb", buffering=0, closefd=False) as file:
        return file.readall(), status


@contextmanager
def open_file(folder: int, name: str) -> Iterator[tuple[BufferedReader, os.stat_result]]:
    """Open a regular file that may be too large to read whole."""
    with open_descriptor(name, FILE_FLAGS, folder) as descriptor:
        status = _require_regular_file(descriptor)
        with open(descriptor, "rb", closefd=False) as file:
            yield file, status


@contextmanager
def open_vault_file(root: str, path: str) -> Iterator[tuple[BufferedReader, os.stat_result]]:
    """Open a regular file by its path in the vault. A file that is only in the cloud is not downloaded."""
    parent, _, name = path.rpartition("/")
    with open_subfolder(root, parent) as folder:
        if platform.is_placeholder(os.stat(name, dir_fd=folder, follow_symlinks=False)):
            raise OSError(errno.ENODATA, "it is only in the cloud")
        with open_file(folder, name) as opened:
            yield opened


def describe_file(folder: int, name: str, status: os.stat_result) -> FileInfo:
    """With an empty `name`, `folder` is the open file. Only then is a replaced note's creation time found."""
    modified = status.st_mtime
    created = platform.find_birth_time(folder, name, status) or modified
    return FileInfo(status.st_size, modified, modified if created == modified else created)  # Shares one float.


def _open_child(folder: int, name: str) -> int:
    if name in ("", ".", ".."):
        raise OSError(errno.EINVAL, "Not a path inside the vault")
    try:
        return os.open(name, FOLDER_FLAGS, dir_fd=folder)
    except OSError as error:  # A symlink gives ELOOP on some systems and ENOTDIR on others.
        raise OSError(errno.ENOTDIR, "Not a directory") if error.errno == errno.ELOOP else error from None


def _require_regular_file(descriptor: int) -> os.stat_result:
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    return status
