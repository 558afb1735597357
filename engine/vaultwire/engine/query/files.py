"""What a query can read of the vault: the fields and properties of files, inline fields, and tasks.

It all comes from the caller's view of one generation, so hidden notes are absent from rows, links and counts alike.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import filterfalse

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown import tasks
from vaultwire.engine.markdown.inline_fields import InlineField, field_key, read_inline_fields
from vaultwire.engine.markdown.note import tag_key
from vaultwire.engine.markdown.scanner import link_path
from vaultwire.engine.query import properties
from vaultwire.engine.query.budget import Budget
from vaultwire.engine.query.values import EvaluationError, File, FileName, Link, Priority, Tag, Value, describe_value
from vaultwire.engine.text import dates
from vaultwire.schemas import notes


class VaultReader:
    """Serves one query, and collects the warnings about what it read."""

    def __init__(self, generation: Generation, now: datetime, row_count: int = 0) -> None:
        self.budget = Budget(row_count)
        self.generation, self.now = generation, now.replace(tzinfo=None)
        self.warnings: dict[str, str] = {}  # By their subject, so that each is given once.
        self._resolved: dict[tuple[str, str], str | None] = {}

    def parse_link(self, text: str, source: str = "") -> Link:
        """The link that `text` is, or else a link to `text`, as seen from the note at `source`."""
        target = properties.find_whole_link(text) if text.startswith(("[", "![")) else None
        if target is None:
            target, text = text.partition("#")[0], text if "://" in text else f"[[{text}]]"
        key = target, paths.parent(source) if target else source
        if key not in self._resolved:
            self._resolved[key] = self.generation.graph.names.resolve(target, source) or None
        return Link(text, target, self._resolved[key], self)

    def to_link(self, value: Value, source: str = "") -> Link:
        if isinstance(value, Link):
            return value
        if isinstance(value, File):
            target = value.path[:-3] if paths.is_markdown(value.path) else value.path
            return Link(f"[[{target}]]", target, value.path, self)
        if isinstance(value, str):
            return self.parse_link(value, source)
        raise EvaluationError(f"A file, a link or a path is needed, not {describe_value(value)}.")

    def list_spellings(self, name: str) -> list[str]:
        """The ways in which notes spell this property's name, the given way first."""
        spellings = self.generation.compute_once(properties.list_property_names).get(paths.fold(name), [])
        return sorted(spellings, key=lambda spelling: spelling != name)

    def make_property_reader(self, name: str) -> Callable[[notes.Note | None], Value]:
        spellings, declared = self.list_spellings(name), properties.find_declared_type(self.generation, name)

        typed: dict[object, Value] = {}  # By the written value, since many notes have the same one.

        def read(note: notes.Note | None) -> Value:
            for spelling in spellings:
                if note is None or (written := note.properties.get(spelling)) is None:
                    continue
                key: object = written
                if type(written) is not str or note.quoted or written.endswith(("]", ")")):
                    text = repr(written)
                    key = text, note.quoted, "]" in text[:-1] and paths.parent(note.path)  # Links depend on the folder.
                if (value := typed.get(key)) is None:
                    value = properties.read_property(note, spelling, declared, self)
                    typed[key] = self._check_date(value, name, note.path) if type(value) is str else value
                return value
            return None

        return read

    def read_properties(self, path: str) -> dict[str, Value]:
        note = self.generation.notes.get(path)
        return {name: self.make_property_reader(name)(note) for name in note.properties} if note else {}

    def make_field_reader(self, name: str) -> Callable[[notes.Note | None, tasks.Task | None], Value]:
        """For an inline field. A task has its own fields, and then those of its note that belong to no other task."""
        key = field_key(name)
        inherited: dict[str, Value] = {}  # By path, since a note may have thousands of tasks.

        def read_values(fields: Iterable[InlineField], path: str) -> Value:
            values = [self.read_text_value(each.value, name, path) for each in fields if each.key == key and each.value]
            return values if len(values) > 1 else next(iter(values), None)

        def read(note: notes.Note | None, task: tasks.Task | None) -> Value:
            if note is None or task is None:
                return note and read_values(read_inline_fields(note), note.path)
            if any(field.key == key for field in task.fields):
                return read_values(task.fields, note.path)
            if note.path not in inherited:
                taken = {field for other in tasks.read_tasks(note) for field in other.fields}
                inherited[note.path] = read_values(filterfalse(taken.__contains__, read_inline_fields(note)), note.path)
            return inherited[note.path]

        return read

    def read_text_value(self, text: str, name: str, source: str) -> Value:
        value = properties.infer_type(text, None, self, source)
        return self._check_date(value, name, source) if type(value) is str else value

    def list_tags(self, path: str) -> tuple[str, ...]:
        note = self.generation.notes.get(path)
        return note.tags if note else ()

    def list_links(self, path: str, embeds_only: bool = False) -> list[Link]:
        note = self.generation.notes.get(path)
        links = self.generation.graph.pair_links(note) if note else ()
        return [self._wrap_link(link, target) for link, target in links if link.embed or not embeds_only]

    def resolve_links(self, links: Iterable[notes.Link], source: str) -> list[Link]:
        return [self._wrap_link(link, self.generation.graph.names.resolve(link_path(link), source)) for link in links]

    def has_link(self, path: str, other: Link) -> bool:
        targets = self.generation.graph.targets.get(path, ())
        if other.path:
            return other.path in targets
        return None in targets and any(link.key == other.key for link in self.list_links(path))

    def _wrap_link(self, link: notes.Link, path: str | None) -> Link:
        target = link_path(link)
        return Link(f"[[{target}#{link.fragment}]]" if link.fragment else f"[[{target}]]", target, path, self)

    def _check_date(self, text: str, name: str, path: str) -> str:
        if text[:1].isdigit() and dates.is_ambiguous(text):
            message = f"In {path}, `{name}` is `{text[:40]}`, which could be day first or month first, so it is text."
            self.warnings.setdefault("ambiguous date", f"{message} Write it as YYYY-MM-DD.")
        return text


def _read_extension(vault: VaultReader, path: str) -> str:
    _, dot, extension = path.rpartition(".")
    return extension.lower() if dot and "/" not in extension else ""


def _read_size(vault: VaultReader, path: str) -> Value:
    return float(info.size) if (info := vault.generation.files.get(path)) else None


def _read_time(vault: VaultReader, path: str, *, created: bool) -> Value:
    if not (info := vault.generation.files.get(path)):
        return None
    try:
        return datetime.fromtimestamp(info.created if created else info.modified)
    except (OverflowError, OSError, ValueError):  # A file system can hold times that are in no calendar year.
        return None


FILE_FIELDS: dict[str, Callable[[VaultReader, str], Value]] = {
    "name": lambda vault, path: FileName(paths.compose(paths.name(path))),
    "basename": lambda vault, path: paths.compose(paths.stem(path)),
    "path": lambda vault, path: paths.compose(path),
    "folder": lambda vault, path: paths.compose(paths.parent(path)),
    "ext": _read_extension,
    "size": _read_size,
    "mtime": lambda vault, path: _read_time(vault, path, created=False),
    "ctime": lambda vault, path: _read_time(vault, path, created=True),
    "file": lambda vault, path: File(path),
    "properties": VaultReader.read_properties,
    "tags": lambda vault, path: list(map(Tag, vault.list_tags(path))),
    "links": VaultReader.list_links,
    "embeds": lambda vault, path: vault.list_links(path, embeds_only=True),
    "backlinks": lambda vault, path: list(map(File, vault.generation.graph.backlinks(path))),
}

TaskField = Callable[[VaultReader, str, tasks.Task], Value]


def _make_date_field(name: str) -> TaskField:
    def read(vault: VaultReader, path: str, task: tasks.Task) -> Value:
        text = task.details.get(name, "").strip("[]")  # A date may be written as a link to its daily note.
        return vault.read_text_value(text, name, path) if text else None

    return read


TASK_FIELDS: dict[str, TaskField] = {
    "text": lambda vault, path, task: paths.compose(task.text),
    "line": lambda vault, path, task: float(task.line),
    "status": lambda vault, path, task: task.status,
    "done": lambda vault, path, task: task.status in tasks.DONE_STATUSES,
    "open": lambda vault, path, task: task.status not in (*tasks.DONE_STATUSES, tasks.CANCELLED_STATUS),
    "priority": lambda vault, path, task: Priority(name.lower()) if (name := task.details.get("priority")) else None,
    "recurrence": lambda vault, path, task: task.details.get("recurrence"),
    "tags": lambda vault, path, task: [Tag(tag_key(tag)) for tag in task.tags],
    "links": lambda vault, path, task: vault.resolve_links(task.links, path),
    "heading": lambda vault, path, task: task.heading and paths.compose(task.heading),
} | {name: _make_date_field(name) for name in tasks.DATE_EMOJI.values()}
