"""Labels are exact terms on an indexed note that a search can require or exclude. They do not affect the score."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tantivy import Occur, Query

from vaultwire.engine import paths
from vaultwire.engine.index.schema import SCHEMA
from vaultwire.engine.markdown.scanner import link_path, scan_markdown
from vaultwire.engine.markdown.wikilinks import unwrap_wikilink
from vaultwire.engine.model.projects import PROJECT_PROPERTIES, read_project_keys
from vaultwire.schemas.notes import Note, Value

PROPOSAL, WAITING = "proposal", "waiting"
ANY = "any"  # Every note and document has it.
DOCUMENT = "document"
IN_ANY_PROJECT = "of-a-project"  # A record or a hub.
NAMES_A_PROJECT = "names-a-project"  # Any note whose properties name one.
_DOTTED_I = "İ".lower()
MAX_VALUE_CHARS = 200
_LEADING_STEPS = re.compile(r"^(?:\.{0,2}/)+")


def folder_label(path: str) -> str:
    """The exact folder, for an agent's folder limits."""
    return f"folder:{path}"


def folder_filter_label(path: str) -> str:
    """The folder in any case, for the `folder` filter."""
    return f"in:{paths.fold(path)}"


def tag_label(name: str) -> str:
    """Tags match in any case, including `ß` and the Turkish `İ`."""
    return f"tag:{name if name.isascii() else paths.fold(name).replace(_DOTTED_I, 'i')}"


def language_label(name: str) -> str:
    return f"language:{name}"


def property_label(name: str, value: str) -> str:
    """A property's value. A link counts as the name that it points to."""
    return f"property:{normalize_key(name)}={normalize_key(unwrap_wikilink(value) if '[[' in value else value)}"


def normalize_key(text: str) -> str:
    """Make `On hold`, `on-hold` and `on_hold` equal. Text that is too long becomes empty."""
    return _normalize_short_key(text) if len(text) <= MAX_VALUE_CHARS else ""


@lru_cache(1_024)
def _normalize_short_key(text: str) -> str:
    return "_".join(paths.fold(text).replace("-", " ").split())


def note_labels(note: Note) -> list[str]:
    labels = [folder_label(note.path), *_folder_labels(paths.parent(note.path))]
    for name in note.tags:
        labels += map(tag_label, paths.self_and_parents(name[:MAX_VALUE_CHARS]))
    for name, value in note.properties.items():
        if name.lower() in PROJECT_PROPERTIES and (keys := read_project_keys(note)):
            labels += (NAMES_A_PROJECT, *map(named_project_label, keys))
        for item in value if isinstance(value, list) else (value,):
            if item:  # A long or nested value gets an empty label, which shows only that it is set.
                text = item if isinstance(item, str) else scalar_text(item)
                labels.append(property_label(name, text))
                for path in linked_paths(text) if "[" in text else ():
                    labels += (property_label(name, path), property_label(name, paths.name(path)))
    return labels


def scalar_text(value: Value) -> str:
    """The text of a value, also inside lists of one item. YAML reads an unquoted `[[Name]]` as two such lists."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, str) else ""


@lru_cache(1_024)  # Many notes give a property the same link.
def linked_paths(text: str) -> list[str]:
    """The paths that the links in a property's value name, without `.md` and without leading `/`, `./` and `../`."""
    targets = (_LEADING_STEPS.sub("", link_path(link)) for link in scan_markdown(text.encode()).links if link.target)
    return [target[:-3] if paths.is_markdown(target) else target for target in targets]


def project_label(identity: str) -> str:
    """The empty identity is global memory."""
    return f"project:{identity}"


def named_project_label(key: str) -> str:
    """For one of a note's `read_project_keys`."""
    return f"for:{key[:MAX_VALUE_CHARS]}"


def state_label(name: str) -> str:
    return f"state:{name}"


def any_of(labels: Iterable[str]) -> Query:
    terms = (Query.term_query(SCHEMA, "labels", label, index_option="basic") for label in labels)
    return Query.boolean_query([(Occur.Should, term) for term in terms])


def restrict_query(query: Query, demanded: Sequence[Iterable[str]] = (), forbidden: Sequence[Query] = ()) -> Query:
    """Restrict `query` to notes that have a label from each `demanded` group and match no `forbidden` query."""
    if not (demanded or forbidden):
        return query
    return Query.boolean_query(
        [
            (Occur.Must, query),
            *((Occur.Must, Query.const_score_query(any_of(group), 0.0)) for group in demanded),
            *((Occur.MustNot, other) for other in forbidden),
        ]
    )


def has_property_query(name: str) -> Query:
    literal = "".join(f"\\x{{{ord(char):x}}}" for char in property_label(name, ""))
    return Query.regex_query(SCHEMA, "labels", f"{literal}.*")


@lru_cache(1_024)
def _folder_labels(path: str) -> list[str]:
    return [label(above) for above in paths.self_and_parents(path) for label in (folder_label, folder_filter_label)]
