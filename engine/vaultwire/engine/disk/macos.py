"""The macOS half of `platform.py`. It can be imported anywhere, so that tests can run it against a fake of macOS."""

import ctypes
import errno
import fcntl
import math
import os
import struct
from typing import Any

__all__ = [
    "EVENTS_MAY_RESPELL",
    "EXCHANGE",
    "EXCHANGE_MAY_OVERWRITE",
    "FSYNC_STOPS_AT_DRIVE_CACHE",
    "LOCAL_FOLDER_SUFFIX",
    "NO_REPLACE",
    "RENAME_CALL",
    "allow_downloads",
    "copy_attributes",
    "find_birth_time",
    "flush_drive",
    "is_open_elsewhere",
    "is_open_in_any_process",
    "is_placeholder",
]

RENAME_CALL, EXCHANGE, NO_REPLACE = "renameatx_np", 0x2, 0x4
EXCHANGE_MAY_OVERWRITE = True  # A FAT volume can take the request for a plain rename, and report success.
FSYNC_STOPS_AT_DRIVE_CACHE = True
EVENTS_MAY_RESPELL = True  # An event may name a file in another case or Unicode form than its folder lists.
LOCAL_FOLDER_SUFFIX = ".nosync"  # iCloud Drive leaves out a folder whose name ends in this.

_LIBC = ctypes.CDLL(None, use_errno=True)
_F_GETPATH, _F_FULLFSYNC, _MAXPATHLEN = 50, 51, 1024
_SF_DATALESS = 0x40000000
_COPYFILE_ACL, _COPYFILE_XATTR = 0x1, 0x4
_ATTR_BIT_MAP_COUNT, _ATTR_CMN_CRTIME = 5, 0x200
_PROC_ALL_PIDS, _PROC_LISTPIDSPATH_EXCLUDE_EVTONLY = 1, 2
_IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, _IOPOL_SCOPE_PROCESS, _IOPOL_MATERIALIZE_DATALESS_FILES_ON = 3, 0, 2


def flush_drive(descriptor: int) -> None:
    """Empty the drive's cache. This makes durable all that `fsync` has sent to the drive, from any file."""
    try:
        fcntl.fcntl(descriptor, _F_FULLFSYNC)
    except OSError as error:  # Network volumes offer only `fsync`.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY):
            raise


def copy_attributes(source: int, target: int) -> None:
    """Copy the access list, the extended attributes and the creation time, as far as the volume has them."""
    _LIBC.fcopyfile(source, target, None, _COPYFILE_ACL | _COPYFILE_XATTR)
    if born := find_birth_time(source, "", os.fstat(source)):
        fraction, seconds = math.modf(born)
        attribute_list = struct.pack("=HH5I", _ATTR_BIT_MAP_COUNT, 0, _ATTR_CMN_CRTIME, 0, 0, 0, 0)
        timespec = struct.pack("=qq", int(seconds), round(fraction * 1e9))
        _LIBC.fsetattrlist(target, attribute_list, timespec, ctypes.c_size_t(len(timespec)), 0)


def is_open_elsewhere(descriptor: int) -> bool | None:
    return None  # macOS has no cheap way to ask.


def is_open_in_any_process(path: str) -> bool:
    """This goes through the open files of every process, as `lsof` does, which takes tens of milliseconds."""
    pids = (ctypes.c_int * 16)()
    flags, size = _PROC_LISTPIDSPATH_EXCLUDE_EVTONLY, ctypes.sizeof(pids)
    return bool(_LIBC.proc_listpidspath(_PROC_ALL_PIDS, 0, os.fsencode(path), flags, pids, size) > 0)


def is_placeholder(status: Any) -> bool:
    """Whether reading the file, or listing the folder, would start a download from a cloud drive."""
    return bool(status.st_flags & _SF_DATALESS)


def allow_downloads() -> None:
    """A process inherits this setting. Where it is off, as under launchd, reading a placeholder fails with EDEADLK."""
    _LIBC.setiopolicy_np(
        _IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, _IOPOL_SCOPE_PROCESS, _IOPOL_MATERIALIZE_DATALESS_FILES_ON
    )


def find_birth_time(folder: int, name: str, status: Any) -> float | None:
    return status.st_birthtime if status.st_birthtime > 0 else None


def find_stored_path(descriptor: int) -> str:
    """The path in the case and Unicode form that the disk has, which `realpath` does not give."""
    return os.fsdecode(fcntl.fcntl(descriptor, _F_GETPATH, bytes(_MAXPATHLEN)).partition(b"\0")[0])
