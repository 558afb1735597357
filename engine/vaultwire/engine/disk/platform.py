"""The file system calls that differ between Linux and macOS. `macos.py` has the same names, and explains the flags."""

import ctypes
import errno
import fcntl
import os
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_LIBC = ctypes.CDLL(None, use_errno=True)
# The errors by which a file system says that it lacks a feature.
UNSUPPORTED = frozenset({errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP})


@contextmanager
def suppress_unsupported() -> Iterator[None]:
    """Ignore errors that mean "not permitted" or "not supported", but not those of a full or failing disk."""
    try:
        yield
    except OSError as error:
        if error.errno not in UNSUPPORTED | {errno.EPERM, errno.EACCES, errno.ENODATA}:
            raise


if sys.platform == "darwin":
    from vaultwire.engine.disk.macos import *  # noqa: F403
else:
    RENAME_CALL, EXCHANGE, NO_REPLACE = "renameat2", 0x2, 0x1
    EXCHANGE_MAY_OVERWRITE = FSYNC_STOPS_AT_DRIVE_CACHE = EVENTS_MAY_RESPELL = False
    LOCAL_FOLDER_SUFFIX = ""
    # Python has no `statx`. The flags are AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH and AT_STATX_DONT_SYNC, which asks no
    # file server.
    _STATX, _STATX_FLAGS, _STATX_BTIME = getattr(_LIBC, "statx", None), 0x5100, 0x800
    _STATX_BUFFER, _STATX_MASK_AND_BTIME = ctypes.c_char * 256, struct.Struct("=I76xqI")
    # Linux lets no program set a birth time, so a file that replaces a note records the note's in this attribute.
    _CREATED_ATTRIBUTE = "user.vaultwire.created"

    def flush_drive(descriptor: int) -> None:
        pass  # `fsync` has done it.

    def copy_attributes(source: int, target: int) -> None:
        with suppress_unsupported():
            for name in os.listxattr(source):
                with suppress_unsupported():  # Some, such as security labels, are not ours to set.
                    os.setxattr(target, name, os.getxattr(source, name))
        if born := find_birth_time(source, "", os.fstat(source)):
            with suppress(OSError):  # It is not worth refusing a write for.
                os.setxattr(target, _CREATED_ATTRIBUTE, repr(born).encode())

    def is_open_elsewhere(descriptor: int) -> bool | None:
        """The kernel grants a read lease only while nobody has the file open for writing. None if it has no leases."""
        try:
            # A broken lease signals its holder, and the default signal would end the process.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return error.errno == errno.EAGAIN or None
        return False

    def is_open_in_any_process(path: str) -> bool:
        return False  # Where leases fail, the programs that matter run on other machines.

    def is_placeholder(status: os.stat_result) -> bool:
        return False

    def allow_downloads() -> None:
        pass

    def find_birth_time(folder: int, name: str, status: os.stat_result) -> float | None:
        """`folder` is not used if `name` is an absolute path. With an empty `name`, it is the open file itself."""
        if not name and (recorded := _read_recorded_birth_time(folder)):
            return recorded
        buffer = _STATX_BUFFER()
        if not _STATX or _STATX(folder, os.fsencode(name), _STATX_FLAGS, _STATX_BTIME, buffer):
            return None
        mask, seconds, nanoseconds = _STATX_MASK_AND_BTIME.unpack_from(buffer)
        return float(seconds + nanoseconds * 1e-9) if mask & _STATX_BTIME and seconds > 0 else None

    def _read_recorded_birth_time(descriptor: int) -> float | None:
        try:  # A scan asks this of every note, and listing is four times quicker than a failed look-up.
            if _CREATED_ATTRIBUTE not in os.listxattr(descriptor):
                return None
            recorded = float(os.getxattr(descriptor, _CREATED_ATTRIBUTE))
        except (OSError, ValueError):
            return None
        return recorded if 0 < recorded < 2**33 else None


def sync(descriptor: int) -> None:
    """What this has written is durable once `flush_drive` has been called for any file on the same drive."""
    os.fsync(descriptor)


def rename(source_folder: int, source: str, target_folder: int, target: str, flags: int) -> None:
    """An atomic rename that either exchanges two names or refuses to replace one."""
    call = getattr(_LIBC, RENAME_CALL, None)
    if call is None:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    if call(source_folder, os.fsencode(source), target_folder, os.fsencode(target), flags):
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
