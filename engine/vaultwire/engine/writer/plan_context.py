"""What a planner works from: one generation, and the files as they are on the disk right now."""

import errno
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace

from vaultwire.engine import paths
from vaultwire.engine.access.hidden_notes import is_marked_hidden
from vaultwire.engine.access.visibility import is_hidden_spelling, visible_to
from vaultwire.engine.disk.cached_disk import CachedDisk
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.paths.move_chain import MoveChain
from vaultwire.engine.paths.scope import compile_scope
from vaultwire.engine.paths.validation import NAME_BYTES, check_new_name, check_vault_path
from vaultwire.engine.writer.ignored_files import check_still_ignored, find_ignored
from vaultwire.engine.writer.journal import Journal
from vaultwire.engine.writer.steps import original_paths
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Blocked, Refusal
from vaultwire.schemas.operations.writes import WriteResult
from vaultwire.schemas.plans import TRASH, Move, Plan, Put, Step

_SHORT_NAME = re.compile(r"~\d")


@dataclass(frozen=True)
class PendingWrites:
    """What a batch's plans so far will write."""

    contents: dict[str, bytes | None] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)  # Those files and their folders, by folded path.


class Files:
    """A read-only view of the disk as it will be after the batch's earlier plans. It enforces the caller's limits."""

    def __init__(self, disk: CachedDisk, context: Context, pending: PendingWrites) -> None:
        self._disk, self._generation = disk, context.generation
        self._scope = compile_scope(context.config.ignore)
        self._is_owner = context.caller.role == "owner"
        self._pending_contents, self._spellings = pending.contents, pending.spellings
        self._folders = context.caller.folders
        self._review_folders = (context.layout.folders.review, context.layout.folders.reviewed)

    def fork(self) -> "Files":
        """A copy on which plans can be tried without leaving a trace."""
        trial = copy(self)
        trial._pending_contents, trial._spellings = dict(self._pending_contents), dict(self._spellings)
        return trial

    def for_review(self) -> "Files":
        """The same files, and the review queue even if it lies outside the caller's folders."""
        wider = copy(self)
        wider._folders = self._folders and (*self._folders, *self._review_folders)
        return wider

    def for_agent(self, view: Generation) -> "Files":
        """The same files, with the rights of an agent that has this view."""
        narrower = copy(self)
        narrower._generation, narrower._folders, narrower._is_owner = view, view.folders, False
        return narrower

    def read(self, path: str) -> bytes | None:
        """The bytes at exactly this path, or None if there is no file that the caller may see."""
        data = self._read_unfiltered(path)
        return None if self._is_hidden(path, data) else data

    def is_hidden(self, path: str) -> bool:
        """Whether a file that the caller may not see has this path, so that no note can be created there."""
        return not self._is_owner and self._is_hidden(path, self._read_unfiltered(path))

    def is_visible(self, path: str) -> bool:
        """Whether the caller's rights cover this path, whether or not a file is there."""
        try:
            return not self.is_hidden(path)
        except Refusal:
            return False

    def _is_hidden(self, path: str, data: bytes | None) -> bool:
        if self._is_owner:
            return False
        # The bytes count too, because the owner may have hidden the note after the generation was built.
        is_marked = data and paths.is_markdown(path) and is_marked_hidden(parse_note(path, data))
        return bool(is_marked) or is_hidden_spelling(self._generation, path)

    def _read_unfiltered(self, path: str) -> bytes | None:
        """The bytes at exactly this path, or None if there is no file."""
        if path in self._pending_contents:
            return self._pending_contents[path]
        with self._check_access(path):
            return self._disk.read(path)

    def exists(self, path: str) -> bool:
        if path in self._pending_contents:
            return self._pending_contents[path] is not None
        with self._check_access(path):
            return self._disk.status(path) is not None

    def is_folder(self, path: str) -> bool:
        with self._check_access(path):
            status = self._disk.status(path)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def modified_time(self, path: str) -> float | None:
        with self._check_access(path):
            status = self._disk.status(path)
        return status.st_mtime if status else None

    def find_on_disk(self, path: str) -> str | None:
        """The disk's spelling of a file or folder, even an ignored one, or None. Only the owner may know of those."""
        try:
            check_vault_path(path)
            path = self._resolve_folder_spelling(path)
            return path if self._is_owner and self._disk.status(path) else None
        except (Refusal, OSError):
            return None

    def resolve_spelling(self, path: str) -> str:
        """`path` as the vault already spells it or its folders, whatever the case or Unicode form."""
        with self._check_access(path):
            folder = self._resolve_folder_spelling(paths.parent(path))
        path = paths.join(folder, paths.name(path))
        key = paths.fold(path)
        # Files are looked up in the generation, because listing a large folder is slow.
        known = [*self._generation.graph.names.by_path.get(key, ()), *filter(None, [self._spellings.get(key)])]
        if existing := [other for other in (path, *known) if other in known and self.exists(other)]:
            return existing[0]
        if self.exists(path) or not paths.is_note(path):
            return self._resolve_folder_spelling(path)
        return paths.join(folder, unicodedata.normalize("NFC", paths.name(path)))

    def require_free_path(self, path: str) -> str:
        """The spelling under which to create `path`. Refuses a name that is invalid, or taken in any case."""
        typed, path = path, self.resolve_spelling(path)
        if not self._is_owner and is_hidden_spelling(self._generation, path):
            raise Refusal(f"No note can be created at {typed}.", "Choose another name.")
        if self.exists(path):
            raise Refusal(f"{path} already exists.", "Choose another name, or edit it.")
        new = path
        while new and not self.exists(new):
            check_new_name(paths.name(new))
            new = paths.parent(new)
        return path

    def admit_steps(self, steps: tuple[Step, ...]) -> None:
        """Check every path of a plan, whatever its planner checked, and include its results in this view."""
        for step, origin in zip(steps, original_paths(steps), strict=True):
            with self._check_access(step.path if isinstance(step, Put) else step.source), self._check_access(step.path):
                if isinstance(step, Put) and self._disk.status(origin) and not self._disk.is_writable(origin):
                    raise Refusal(f"{origin} is read-only. Nothing was changed; the owner can make it writable.")
        moves = [step for step in steps if isinstance(step, Move)]
        chain = MoveChain(moves)
        for move in moves:
            self.check_still_ignored(move.source, chain, move.source.removeprefix(f"{TRASH}/"))
        # Tried on a copy, since a plan that is refused must leave no trace. The owner may restore any name.
        trial = self.fork()
        for step in steps:
            if isinstance(step, Put):
                needs_valid_name = step.before is None and not self._is_owner
                if needs_valid_name and (spelling := trial.require_free_path(step.path)) != step.path:
                    raise Refusal(f"{step.path} would collide with the spelling {spelling}.", "Use that one.")
                trial._pending_contents[step.path] = step.after
                trial._spellings.update((paths.fold(path), path) for path in paths.self_and_parents(step.path))
        self._pending_contents.update(trial._pending_contents)
        self._spellings.update(trial._spellings)

    def check_still_ignored(self, folder: str, moves: MoveChain, name: str) -> None:
        """Refuse moves that would expose ignored files in `folder`, which the patterns know as `name`."""
        if self._scope.patterns:
            with self._check_access(folder):
                check_still_ignored(self._disk, self._scope, folder, moves.follow_path, name)

    def list_ignored(self, folder: str) -> list[str]:
        """The outermost ignored files and folders in `folder`. Only the owner may know of those."""
        if not (self._is_owner and self._scope.patterns):
            return []
        with self._check_access(folder):
            return [folder + tail for tail, _ in find_ignored(self._disk, self._scope, folder, folder)]

    def _resolve_folder_spelling(self, folder: str) -> str:
        if not folder:
            return ""
        above = self._resolve_folder_spelling(paths.parent(folder))
        name = paths.name(folder)
        # A file system may ignore case, so the name is known to be exact only if no other spelling exists too.
        others = {name.swapcase(), *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))} - {name}
        if self._disk.status(paths.join(above, name)) and not any(self._has_entry(above, other) for other in others):
            return paths.join(above, name)
        listed = self._disk.list_folder(above)
        if match := name if name in listed else next((n for n in listed if paths.fold(n) == paths.fold(name)), None):
            return paths.join(above, match)
        return self._spellings.get(paths.fold(folder), paths.join(above, unicodedata.normalize("NFC", name)))

    def _has_entry(self, folder: str, name: str) -> bool:
        return len(name.encode()) <= NAME_BYTES and self._disk.status(paths.join(folder, name)) is not None

    def _check_short_names(self, path: str) -> None:
        """On a Windows drive, `OBSIDI~1` is a second name of `.obsidian` that no listing shows."""
        while _SHORT_NAME.search(path):
            listed = map(paths.fold, self._disk.list_folder(paths.parent(path)))
            if self._disk.status(path) and paths.fold(paths.name(path)) not in listed:
                raise Refusal(f"{path} is a short name for another file or folder. Give its full name.")
            path = paths.parent(path)

    @contextmanager
    def _check_access(self, path: str) -> Iterator[None]:
        inside = path.removeprefix(f"{TRASH}/") if self._is_owner else path
        check_vault_path(inside)
        reachable = (paths.is_within(path, folder) or paths.is_within(folder, path) for folder in self._folders)
        if self._folders and not any(reachable):
            raise Blocked(f"{path} is outside the folders that you may use: {', '.join(self._folders)}.")
        try:
            if inside == path and self._scope.excludes(path):
                raise Refusal(f"{path} is ignored by the owner's config, so it is not part of the vault.")
            self._check_short_names(path)
            yield
        except OSError as error:
            is_link = error.errno in (errno.ELOOP, errno.ENOTDIR)
            cause = "it is, or lies behind, a symbolic link or a file" if is_link else error.strerror
            raise Refusal(f"{path} cannot be used: {cause}.") from None


@dataclass(frozen=True)
class PlanContext(Context):
    files: Files
    journal: Journal  # Planners only read it.
    trial_marks: dict[str, bytes] = field(default_factory=dict, kw_only=True)

    def fork(self) -> "PlanContext":
        """A copy on which plans can be tried one after another, with `admit_plan`."""
        return replace(self, files=self.files.fork(), trial_marks=dict(self.trial_marks))

    def admit_plan(self, plan: Plan[WriteResult]) -> None:
        self.files.admit_steps(plan.steps)
        self.trial_marks.update(plan.marks)

    def read_mark(self, name: str) -> bytes | None:
        return self.trial_marks[name] if name in self.trial_marks else self.journal.read_mark(name)

    def as_agent(self, identity: str, folders: tuple[str, ...]) -> "PlanContext":
        """The owner's context, narrowed to what an agent could see with these `folders` and may still see today."""
        if today := self.find_agent_folders(identity):
            pairs = ((old, new) for old in folders for new in today)
            shared = {max(pair, key=len) for pair in pairs if paths.is_within(*pair) or paths.is_within(*pair[::-1])}
            folders = tuple(sorted(shared)) or today
        view = visible_to(self.generation, Caller("agent", identity, folders=folders))
        return replace(self, generation=view, files=self.files.for_agent(view))
