"""Reads a memory record, or a project's hub, from a note."""

import hashlib
import re
import sys
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import get_args

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.edit.splice import with_line_ending
from vaultwire.engine.markdown.frontmatter import get_text, get_texts
from vaultwire.engine.markdown.wikilinks import unwrap_wikilink
from vaultwire.engine.model import layouts
from vaultwire.engine.model.lifecycle import SHORT_ID_LENGTH
from vaultwire.engine.model.note_age import first_timestamp
from vaultwire.engine.model.note_types import (
    HUB,
    RECORD,
    SOURCE,
    SOURCE_PART,
    V1_RECORD,
    note_type,
    type_in_broken_yaml,
)
from vaultwire.engine.model.projects import slugify
from vaultwire.engine.paths.validation import file_name_from_title
from vaultwire.engine.text import dates
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.memory import Confidence, Fault, Project, Record
from vaultwire.schemas.notes import Note, Value

MAX_CLAIM_LENGTH = 240
GENERATED_CLAIM_KEY = re.compile(r".+:[0-9a-f]{16}")  # For a record that was given no claim.
UNREADABLE = Fault("its properties cannot be read")

_REQUIRED = ("memory_id", "claim_key", "observed_at", "agent_type", "operation_id", "memory_kind")
_ALLOWED_VALUES = {
    "schema_version": ("2",),
    "scope": ("global", "project"),
    "declared_state": ("active", "disputed", "retracted", "review"),
    "authority": ("agent", "source", "user"),
    "confidence_level": get_args(Confidence),
}
_RECORD_ID = re.compile(r"memory-([0-9a-f]{32})")
_TRUE_WORDS = ("true", "yes")
# Programs write year 0 or 1 for "not set", and year 9999 for "never".
_PLACEHOLDER_DATE = re.compile(r"(?:000[01]|9999)-\d\d-\d\d")
# For damaged frontmatter: a record whose `---` lines are lost, and one property with any list items under it.
_UNFENCED_RECORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(?:[-<=>]|\w+:).*\n){0,8}type: *[\"']?memory_record\b")
_PROPERTY = re.compile(r"^[ \t]*(\w+)[ \t]*:(.*(?:\n[ \t]*-[ \t].*)*)", re.MULTILINE)
_ID_TOKEN = re.compile(r"\w[\w-]*")


def make_record_id(seed: str) -> str:
    """The id of a record that Vaultwire writes. For a reviewed record, `seed` is the id of its proposal."""
    return f"memory-{hashlib.sha256(seed.encode()).hexdigest()[:32]}"


def generate_claim_key(kind: str | None, text: str) -> str:
    return f"{normalize_kind(kind)}:{hashlib.sha256(normalize_claim_key(text).encode()).hexdigest()[:16]}"


def normalize_kind(kind: str | None) -> str:
    return slugify(kind or "") or "fact"


def normalize_claim_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def claim_label(record: Record) -> str:
    """The claim key if somebody chose it. A generated one tells a reader nothing."""
    return "" if GENERATED_CLAIM_KEY.fullmatch(record.claim) else record.claim


def read_record(note: Note) -> Record | None:
    """The note as a record. One that is damaged gives as much as can be read, with a `fault`."""
    kind = note_type(note)
    if kind == RECORD:
        return _read_keyed_record(note, note.properties)
    if "memory_id" in note.properties and "claim_key" in note.properties:
        return replace(_read_keyed_record(note, note.properties), fault=Fault(f"`type` is not {RECORD}", "type"))
    if not note.properties:
        if type_in_broken_yaml(note) == RECORD or _UNFENCED_RECORD.match(note.data, 0, 2_000):
            return _salvage_record(note)
        if guessed := guess_record(note.path):
            return guessed
    by_path = _legacy_path_pattern().fullmatch(note.path)
    if kind == V1_RECORD or (by_path and kind != HUB and not layouts.is_hub(note.path)):
        folder = next(filter(None, by_path.groups()), "") if by_path else ""
        return _read_legacy_record(note, get_text(note.properties, "project_id") or _project_id_from_folder(folder))
    return None


def name_record_file(identity: str, title: str, claim: str, supersedes: Sequence[str]) -> str:
    """A name from which `guess_record` can tell what a correction is about, on a machine that cannot read the file.

    The title usually gives the claim key. If it does not, the name gives a record that this one replaces.
    """
    name = file_name_from_title(title)
    replaced = next(filter(None, map(_RECORD_ID.fullmatch, supersedes)), None)
    if replaced and normalize_claim_key(name) != claim:
        name += f" (replaces {replaced[1]})"
    return f"{name} {identity[-SHORT_ID_LENGTH:]}.md"


def guess_record(path: str) -> Record | None:
    """What the path alone says, if it is one that `remember` writes."""
    if "/agents/" not in path or not (match := _record_path_pattern().fullmatch(path)):
        return None
    project, claim = _project_id_from_folder(match["project"] or ""), normalize_claim_key(match["title"])
    supersedes = (f"memory-{match['replaced']}",) if match["replaced"] else ()
    return Record(path, path, project, claim, supersedes=supersedes, fault=UNREADABLE, is_incomplete=True)


def read_hub(note: Note) -> Project | None:
    properties = note.properties
    if note_type(note) != HUB or not (identity := get_text(properties, "project_id")):
        return None
    folder = paths.name(paths.parent(note.path))
    return Project(
        identity,
        get_text(properties, "project_hint") or get_text(properties, "project_key") or folder,
        note.path,
        (*note.aliases, *get_texts(properties, "project_key"), folder),
        tuple(get_texts(properties, "repo_path")),
        tuple(get_texts(properties, "git_remote")),
    )


def is_source(path: str, note: Note | None, layout: Layout) -> bool:
    """A captured source, or any file in the sources folder but a hub. An attachment has no `note`."""
    if note and note_type(note) in (SOURCE, SOURCE_PART):
        return True
    return paths.is_within(path, layout.folders.sources) and not layouts.is_hub(path)


def memory_text(note: Note) -> str:
    """What a record says: its Memory section, or else its whole body."""
    headings = {heading.text.lower(): heading for heading in reversed(note.headings) if not heading.container_end}
    memory, relations = headings.get("memory"), headings.get("relations")
    start = memory.end if memory else note.body_start
    end = relations.start if relations and relations.start > start else len(note.data)
    return with_line_ending(note.data[start:end].decode(), "\n").strip()


def _read_keyed_record(note: Note, properties: Mapping[str, Value]) -> Record:
    faults = [Fault(f"`{name}` is missing", name) for name in _REQUIRED if not get_text(properties, name)]

    def read_word(name: str) -> str:
        return sys.intern((get_text(properties, name) or "").lower())

    def read_time(name: str, *, end: bool = False) -> float | None:
        text = get_text(properties, name)
        try:
            return dates.parse_timestamp(text, end=end) if text and not _PLACEHOLDER_DATE.match(text) else None
        except ValueError as error:
            faults.append(Fault(f"`{name}`: {error}", name))
            return None

    scope, project = read_word("scope"), get_text(properties, "project_id") or ""
    hub = unwrap_wikilink(get_text(properties, "project_hub" if project else "global_hub") or "")
    record = Record(
        note.path,
        get_text(properties, "memory_id") or note.path,
        sys.intern(project or ("unknown" if scope == "project" else "")),
        normalize_claim_key(read_word("claim_key")),
        kind=read_word("memory_kind"),
        agent=read_word("agent_type"),
        authority=read_word("authority"),
        confidence=read_word("confidence_level"),
        declared=read_word("declared_state"),
        observed=read_time("observed_at") or 0.0,
        valid_from=read_time("valid_from"),
        valid_to=read_time("valid_to", end=True),
        verified=read_time("last_verified_at"),
        supersedes=tuple(get_texts(properties, "supersedes")),
        contradicts=tuple(get_texts(properties, "contradicts")),
        pinned=read_word("pinned") in _TRUE_WORDS,
        from_user=read_word("from_user") in _TRUE_WORDS,
        text_hash=_hash_text(note),
        is_under_hub=paths.is_within(note.path, paths.parent(hub)),
    )
    faults += [
        Fault(f"`{name}` is not {' or '.join(words)}", name)
        for name, words in _ALLOWED_VALUES.items()
        if read_word(name) not in words
    ]
    if len(record.claim) > MAX_CLAIM_LENGTH:
        faults.append(Fault(f"`claim_key` is longer than {MAX_CLAIM_LENGTH} characters", "claim_key"))
    if (scope == "project") != bool(project):
        faults.append(Fault(f"{scope} scope {'cannot have' if project else 'needs'} `project_id`", "project_id"))
    if record.valid_from and record.valid_to and record.valid_to < record.valid_from:
        faults.append(Fault("`valid_to` is before `valid_from`", "valid_to"))
    if record.confidence == "verified" and not get_texts(properties, "evidence"):
        faults.append(Fault("it is verified without `evidence`", "evidence"))
    if not record.text_hash:
        faults.append(Fault("it has no text"))
    return replace(record, fault=faults[0]) if faults else record


def _salvage_record(note: Note) -> Record:
    """Reads broken frontmatter one property at a time, so that a damaged correction still retires what it names."""
    head = note.data[: note.body_start] if type_in_broken_yaml(note) else note.data.partition(b"\n#")[0]
    properties: dict[str, Value] = {
        name: _ID_TOKEN.findall(value) if name in ("supersedes", "contradicts") else value.strip(" \t\"'[]")
        for name, value in _PROPERTY.findall(with_line_ending(head.decode("utf-8-sig"), "\n"))
    }
    guessed = guess_record(note.path)
    named = {"project_id": guessed.project, "claim_key": guessed.claim} if guessed else {}
    record = replace(_read_keyed_record(note, named | properties), fault=Fault("its YAML is broken"))
    if record.supersedes:
        return record
    return replace(record, supersedes=guessed.supersedes if guessed else (), is_incomplete=True)


def _read_legacy_record(note: Note, project: str) -> Record:
    observed = first_timestamp(get_text(note.properties, "created_at")) or 0.0
    agent = get_text(note.properties, "agent_type") or ""
    return Record(note.path, note.path, project, "", agent=agent, observed=observed, legacy=True)


def _hash_text(note: Note) -> int:
    """Zero if the record has no text."""
    return zlib.crc32(" ".join(unicodedata.normalize("NFC", memory_text(note)).split()).encode())


def _project_id_from_folder(folder: str) -> str:
    """A project's folder is `<name>-<hash>`, and its id is `project-<hash>`."""
    digest = re.search(r"-([0-9a-f]{32})$", folder)
    return f"project-{digest[1]}" if digest else folder


# Both patterns cover every shipped layout, so that a note's meaning does not depend on another note, the marker.


@cache
def _legacy_path_pattern() -> re.Pattern[str]:
    patterns = [pattern for name in layouts.SHIPPED for pattern in layouts.shipped_layout(name).legacy_memory]
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


@cache
def _record_path_pattern() -> re.Pattern[str]:
    folders = [layouts.shipped_layout(name).folders for name in layouts.SHIPPED]
    global_folders = "|".join(re.escape(each.global_memory) for each in folders)
    project_folders = "|".join(re.escape(each.project_memory) for each in folders)
    return re.compile(
        rf"(?:{global_folders}|(?:{project_folders})/(?P<project>[^/]+))"
        rf"/agents/[^/]+/(?P<title>[^/]+?)(?: \(replaces (?P<replaced>[0-9a-f]{{32}})\))?"
        rf" [0-9a-f]{{{SHORT_ID_LENGTH}}}\.md"
    )
