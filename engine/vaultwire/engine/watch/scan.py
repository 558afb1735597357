"""Compares the disk with its last known state. An event only says where to look; the scan decides what changed."""

import errno
import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import Struct

from vaultwire.engine import paths
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.folders import (
    FILE_FLAGS,
    FOLDER_FLAGS,
    describe_file,
    open_descriptor,
    open_file,
    open_subfolder,
    read_descriptor,
)
from vaultwire.engine.documents.text import (
    PENDING,
    count_kept_bytes,
    make_empty_document,
    make_unreadable_document,
    parse_text_document,
)
from vaultwire.engine.watch.watcher import Watcher
from vaultwire.schemas import limits
from vaultwire.schemas.files import ONLY_IN_CLOUD, FileInfo
from vaultwire.schemas.notes import Note

# A file changed this recently could change again without its timestamps moving.
_TIMESTAMP_RESOLUTION_NS = 2_000_000_000
UNKNOWN_SIGNATURE = 0
_VANISHED_ERRNOS = frozenset({errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG})


class Change(Struct, frozen=True, gc=False):
    """The new state of one path."""

    path: str
    present: bool  # Whether a link can point at it.
    data: bytes | None = None  # A note's bytes.
    skipped: str | None = None  # Why it was not read.
    keep: bool = False  # The file exists but cannot be read, so its last content is still served.
    info: FileInfo | None = None
    document: Note | None = None  # The text of a file that is not a note.

    @property
    def modified(self) -> float:
        return self.info.modified if self.info else 0.0


@dataclass(slots=True)
class _Folder:
    files: dict[str, int] = field(default_factory=dict)  # A signature of each file's status.
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    skipped: bool = False


_HardLinks = dict[tuple[int, int], set[str]]  # The paths of each note that has several names, by device and inode.


class Scan:
    """One pass over the vault. The `examine` methods find what differs, and `read_changes` then reads it."""

    def __init__(self, root: int, tree: _Folder, hard_links: _HardLinks, watcher: Watcher) -> None:
        self._root, self._tree, self._watcher, self._scope = root, tree, watcher, watcher.scope
        self._hard_links = hard_links
        self._link_counts: dict[tuple[int, int], int] = {}  # For the hard-linked notes that this scan has met.
        self._ready: list[Change] = []  # Changes that need no read.
        self._unread: dict[str, tuple[_Folder, dict[str, None]]] = {}  # The names of files to read, by folder.
        self.read_count = 0
        self.ignored_paths: list[str] = []  # The outermost ones that this scan has met.

    @property
    def total(self) -> int:
        return sum(len(names) for _, names in list(self._unread.values()))

    def list_changed_paths(self) -> list[str]:
        """The paths that `read_changes` reports on. Some may turn out to be unchanged."""
        unread = (paths.join(folder, name) for folder, (_, names) in self._unread.items() for name in names)
        return [*(change.path for change in self._ready), *unread]

    def has_removed_notes(self) -> bool:
        return any(not change.present and paths.is_note(change.path) for change in self._ready)

    def examine_paths(self, dirty: Iterable[str]) -> set[str]:
        """Examine these paths and everything under them. A note that is named is read whatever its status.

        An event names only one path of a hard-linked note, so its other paths are examined too, and returned.
        """
        self._link_counts.clear()
        self._examine_named(dirty)
        inodes = list(self._link_counts)
        if self._has_unknown_links() and self._watcher.mode == "events":  # Otherwise the next poll finds them.
            self.examine_all()
        linked = {path for inode in inodes for path in self._hard_links.get(inode, ())}
        self._examine_named(linked)
        return linked

    def examine_all(self) -> None:
        self._hard_links.clear()
        self._link_counts.clear()
        self._list_folder(self._root, self._tree, "")
        self._watcher.has_outside_links = self._has_unknown_links()

    def read_changes(self) -> Iterator[Change]:
        yield from self._ready
        for folder, (known, names) in self._unread.items():
            waiting = list(names)
            try:
                with open_subfolder(self._root, folder) as descriptor:
                    while waiting:
                        yield self._read_text_file(descriptor, known, folder, waiting.pop())
            except OSError as error:
                yield from (self._record_read_error(known, folder, name, error) for name in waiting)

    def _has_unknown_links(self) -> bool:
        return any(len(self._hard_links[inode]) < count for inode, count in self._link_counts.items())

    def _examine_named(self, named_paths: Iterable[str]) -> None:
        by_folder = defaultdict(list)
        for path in named_paths:
            by_folder[paths.parent(path)].append(paths.name(path))
        for folder in sorted(by_folder):
            self._examine_in_folder(self._root, self._tree, "", folder.split("/") if folder else [], by_folder[folder])

    def _examine_in_folder(
        self, descriptor: int, known: _Folder, folder: str, steps: list[str], names: list[str]
    ) -> None:
        if not steps:
            listed = _list_if_case_insensitive(descriptor, known, names)
            if listed is not None:
                folded = set(map(paths.fold, names))
                respelled = {name for name in listed if paths.fold(name) in folded}
                names = list(respelled.union(names, (known.files.keys() | known.folders.keys()) - listed))
            for name in names:
                if listed is None or name in listed:
                    self._examine_entry(descriptor, known, folder, name, named=True)
                else:
                    self._forget_entry(known, folder, name)
            return None
        name, subfolder = steps[0], known.folders.get(steps[0])
        if subfolder is not None and not subfolder.skipped:
            with suppress(OSError), open_descriptor(name, FOLDER_FLAGS, descriptor) as subfolder_fd:
                return self._examine_in_folder(subfolder_fd, subfolder, paths.join(folder, name), steps[1:], names)
        # The way down is new, gone or unreadable, so examine that subfolder as a whole.
        self._examine_in_folder(descriptor, known, folder, [], [name])

    def _list_folder(self, descriptor: int, known: _Folder, folder: str) -> None:
        self._watcher.watch(folder, descriptor)
        names = os.listdir(descriptor)
        for name in (known.files.keys() | known.folders.keys()).difference(names):
            self._forget_entry(known, folder, name)
        for name in names:
            self._examine_entry(descriptor, known, folder, name, named=False)

    def _examine_entry(self, descriptor: int, known: _Folder, folder: str, name: str, *, named: bool) -> None:
        if name.startswith("."):
            return None
        path = paths.join(folder, name)
        try:
            status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
        except OSError as error:
            if error.errno in _VANISHED_ERRNOS:
                return self._forget_entry(known, folder, name)
            if error.errno == errno.EACCES:
                os.stat(".", dir_fd=descriptor)  # Raises if the fault is with the folder, not with this one name.
            if name in known.folders:
                return self._skip_folder(known.folders[name], path, error)
            if escape_path(path) != path or self._scope.excludes(path) or self._scope.excludes(path, folder=True):
                return self._forget_entry(known, folder, name)
            return self._ready.append(self._record_read_error(known, folder, name, error))
        is_folder = stat.S_ISDIR(status.st_mode)
        if (is_folder or self._scope.patterns) and self._scope.excludes(path, folder=is_folder):
            if self._scope.needs_tracking(path, folder=is_folder):
                self.ignored_paths.append(path)
            return self._forget_entry(known, folder, name)
        reason = _find_skip_reason(path, status)
        if is_folder and not reason and platform.is_placeholder(status):
            return self._skip_evicted_folder(known, folder, name)
        if is_folder and not reason:
            return self._enter_folder(descriptor, known, folder, name)
        if name in known.folders:
            self._forget_entry(known, folder, name)
        has_text = not reason and (paths.is_note(name) or paths.is_text_document(name))
        if status.st_nlink > 1 and has_text:
            self._hard_links.setdefault((status.st_dev, status.st_ino), set()).add(path)
            self._link_counts[status.st_dev, status.st_ino] = status.st_nlink
        if not named and known.files.get(name) == _hash_status(status):
            return None
        known.files[name] = _hash_status(status)
        if has_text and platform.is_placeholder(status):
            known.files[name] = UNKNOWN_SIGNATURE  # A download need not change the file's times.
            self._ready.append(_report_evicted(path, describe_file(descriptor, name, status)))
        elif has_text:
            self._unread.setdefault(folder, (known, {}))[1][name] = None
        else:
            linkable = not reason or ("." in name and not is_folder and escape_path(path) == path)
            info = describe_file(descriptor, name, status)
            pdf = make_empty_document(path, PENDING) if not reason and paths.is_pdf(name) else None
            self._ready.append(Change(escape_path(path), linkable, skipped=reason, info=info, document=pdf))

    def _enter_folder(self, descriptor: int, known: _Folder, folder: str, name: str) -> None:
        path = paths.join(folder, name)
        if name in known.files:
            self._forget_entry(known, folder, name)
        subfolder = known.folders.setdefault(name, _Folder())
        try:
            with open_descriptor(name, FOLDER_FLAGS, descriptor) as subfolder_fd:
                self._list_folder(subfolder_fd, subfolder, path)
        except OSError as error:
            if error.errno in _VANISHED_ERRNOS:
                return self._forget_entry(known, folder, name)
            self._skip_folder(subfolder, path, error)
        else:
            if subfolder.skipped:
                subfolder.skipped = False
                self._ready.append(Change(path, False))

    def _skip_folder(self, known: _Folder, path: str, error: OSError) -> None:
        known.skipped = True
        self._ready.append(Change(path, False, skipped=_describe_read_error(error.strerror)))

    def _skip_evicted_folder(self, known: _Folder, folder: str, name: str) -> None:
        """Listing it would wait for the network."""
        if name in known.files:
            self._forget_entry(known, folder, name)
        known.folders.setdefault(name, _Folder()).skipped = True
        self._ready.append(Change(paths.join(folder, name), False, skipped=ONLY_IN_CLOUD))

    def _forget_entry(self, known: _Folder, folder: str, name: str) -> None:
        path = paths.join(folder, name)
        if known.files.pop(name, None) is not None:
            self._ready.append(Change(escape_path(path), False))
            if folder in self._unread:
                self._unread[folder][1].pop(name, None)
        if (subfolder := known.folders.pop(name, None)) is not None:
            for child in [*subfolder.files, *subfolder.folders]:
                self._forget_entry(subfolder, path, child)
            self._unread.pop(path, None)
            self._watcher.unwatch(path)
            if subfolder.skipped:
                self._ready.append(Change(path, False))

    def _read_text_file(self, descriptor: int, known: _Folder, folder: str, name: str) -> Change:
        self.read_count += 1
        path, data, document = paths.join(folder, name), None, None
        try:
            if paths.is_note(name):
                with open_descriptor(name, FILE_FLAGS, descriptor) as note:
                    data, status = read_descriptor(note)
                    info = describe_file(note, "", status)
            else:
                with open_file(descriptor, name) as (file, status):
                    document = parse_text_document(path, file.read(count_kept_bytes(status.st_size)), status.st_size)
                    info = describe_file(file.fileno(), "", status)
        except OSError as error:
            return self._record_read_error(known, folder, name, error, _find_info(descriptor, name))
        known.files[name] = hash_settled_status(status)
        return Change(path, True, data, info=info, document=document)

    def _record_read_error(
        self, known: _Folder, folder: str, name: str, error: OSError, info: FileInfo | None = None
    ) -> Change:
        path = paths.join(folder, name)
        if error.errno in _VANISHED_ERRNOS:
            known.files.pop(name, None)
            return Change(path, False)
        known.files[name] = UNKNOWN_SIGNATURE
        if error.errno == errno.EFBIG:
            return Change(path, True, skipped=f"{error.strerror}, so it is not indexed. Split it.", info=info)
        return _report_unreadable(path, error.strerror, info)


class Scanner:
    """Remembers the tree between scans."""

    def __init__(self) -> None:
        self._tree = _Folder()
        self._hard_links: _HardLinks = {}

    def start_scan(self, root: int, watcher: Watcher) -> Scan:
        return Scan(root, self._tree, self._hard_links, watcher)


def _hash_status(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def hash_settled_status(status: os.stat_result) -> int:
    is_recent = abs(time.time_ns() - status.st_ctime_ns) < _TIMESTAMP_RESOLUTION_NS
    return UNKNOWN_SIGNATURE if is_recent else _hash_status(status)


def escape_path(path: str) -> str:
    """Make a path safe to send in an answer, by writing bytes that are not UTF-8 as `\\xNN`."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _find_info(descriptor: int, name: str) -> FileInfo | None:
    try:
        return describe_file(descriptor, name, os.stat(name, dir_fd=descriptor, follow_symlinks=False))
    except OSError:
        return None


def _report_unreadable(path: str, cause: str | None, info: FileInfo | None) -> Change:
    if paths.is_text_document(path) or paths.is_pdf(path):
        return Change(path, True, info=info, document=make_unreadable_document(path, cause))
    return Change(path, True, skipped=_describe_read_error(cause), keep=True, info=info)


def _report_evicted(path: str, info: FileInfo) -> Change:
    """Only notes that can be indexed are downloaded, since the owner's drive evicts files to save space."""
    if paths.is_note(path) and info.size <= limits.NOTE_BYTES:
        return Change(path, True, skipped=ONLY_IN_CLOUD, keep=True, info=info)
    return _report_unreadable(path, "it is only in the cloud", info)


def _describe_read_error(cause: str | None) -> str:
    return f"It cannot be read ({cause}). Whatever was last read of it is still served."


def _find_skip_reason(path: str, status: os.stat_result) -> str | None:
    if escape_path(path) != path:
        return "Its name is not UTF-8, so it is not indexed. Rename it."
    if stat.S_ISLNK(status.st_mode):
        return "It is a symbolic link. Links are not followed, since they can lead out of the vault."
    if stat.S_ISDIR(status.st_mode):
        deep = path.count("/") >= limits.FOLDER_DEPTH
        return f"It is more than {limits.FOLDER_DEPTH} folders deep, so it is not indexed." if deep else None
    return None if stat.S_ISREG(status.st_mode) else "It is not a regular file, so it is not indexed."


def _list_if_case_insensitive(descriptor: int, known: _Folder, names: list[str]) -> set[str] | None:
    """List the folder if one of the new names could be a known name in another spelling. Otherwise return None.

    On a case-insensitive file system, `stat` finds a renamed file under both its old and its new spelling.
    """
    for name in names:
        if name in known.files or name in known.folders:
            continue
        with suppress(OSError):
            if platform.EVENTS_MAY_RESPELL:
                return set(os.listdir(descriptor))
            if name != name.swapcase():
                os.stat(name.swapcase(), dir_fd=descriptor, follow_symlinks=False)
                return set(os.listdir(descriptor))
    return None
