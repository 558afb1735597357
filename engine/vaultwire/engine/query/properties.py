"""Gives types to property values, which a note stores as they were written. This is the only place that does."""

import re
from datetime import datetime
from functools import lru_cache

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.generation.summaries import count_in_notes
from vaultwire.engine.markdown import frontmatter
from vaultwire.engine.markdown.note import TAG_PROPERTIES, split_tags
from vaultwire.engine.markdown.scanner import link_path, scan_markdown
from vaultwire.engine.query.values import TYPE_NAMES, Link, Resolver, Tag, Value, parse_number, start_of_day
from vaultwire.engine.text import dates
from vaultwire.schemas import notes

_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]|\+")  # Postal codes and phone numbers would lose a character as numbers.
_YEAR = re.compile(r"(?<![0-9])[0-9]{4}(?![0-9])")
_MAX_DATE_CHARS = 40
_LIST_TYPES = frozenset({"multitext", "aliases", "tags"})
_BUILT_IN_TYPES = dict.fromkeys(TAG_PROPERTIES, "tags") | {"aliases": "aliases", "cssclasses": "multitext"}


def find_declared_type(generation: Generation, name: str) -> str | None:
    """The type that the owner gave a property in Obsidian, by Obsidian's name for it."""
    return _BUILT_IN_TYPES.get(paths.fold(name)) or generation.obsidian.property_types.get(paths.fold(name))


def list_property_names(generation: Generation) -> dict[str, list[str]]:
    """The spellings of each property name in the vault, by its folded form. Use it with `compute_once`."""
    spellings: dict[str, list[str]] = {}
    for name in sorted(count_in_notes(generation, "properties", lambda note: note.properties)):
        spellings.setdefault(paths.fold(name), []).append(name)
    return spellings


def read_property(note: notes.Note, name: str, declared: str | None, resolver: Resolver) -> Value:
    """The typed value of the property that `note` spells as `name`."""
    written = note.properties[name]
    if written is None or (declared is None and name in note.quoted):
        return paths.compose(written) if isinstance(written, str) else written
    if declared == "tags":
        return list(map(Tag, split_tags(" ".join(frontmatter.get_texts({name: written}, name)).replace("#", ""))))
    if declared in _LIST_TYPES and not isinstance(written, list):
        written = [written] if written else []
    return _convert_value(written, declared, resolver, note.path)


def find_type_name(note: notes.Note, name: str, declared: str | None, resolver: Resolver) -> str:
    """The type of a property that has a value. Tags are always a list, and are slow to read."""
    return "list" if declared == "tags" else TYPE_NAMES[type(read_property(note, name, declared, resolver))]


def _convert_value(item: notes.Value, declared: str | None, resolver: Resolver, source: str) -> Value:
    if isinstance(item, str):
        return infer_type(item, declared, resolver, source)
    if isinstance(item, list):
        # YAML reads an unquoted wikilink as a list in a list.
        if len(item) == 1 and isinstance(item[0], list) and len(item[0]) == 1 and isinstance(item[0][0], str):
            return resolver.parse_link(f"[[{item[0][0]}]]", source)
        return [_convert_value(element, declared, resolver, source) for element in item]
    return item and {key: _convert_value(element, declared, resolver, source) for key, element in item.items()}


def infer_type(text: str, declared: str | None, resolver: Resolver, source: str) -> Value:
    """The value that `text` stands for in the note at `source`."""
    if text.startswith("[") and find_whole_link(text) is not None:
        link: Link = resolver.parse_link(text, source)
        return link
    text = paths.compose(text)
    return text if declared in ("text", "aliases") else _infer_scalar(text, declared)


@lru_cache(50_000)
def find_whole_link(text: str) -> str | None:
    """The target, if `text` is one link and nothing else."""
    data = text.strip().encode()
    links = scan_markdown(data).links
    return link_path(links[0]) if len(links) == 1 and (links[0].start, links[0].end) == (0, len(data)) else None


def parse_date(text: str) -> datetime | None:
    return _parse_short_date(text) if len(text) <= _MAX_DATE_CHARS else None


@lru_cache(50_000)
def _parse_short_date(text: str) -> datetime | None:
    if not _YEAR.search(text):
        return None
    try:
        moment = datetime.fromtimestamp(dates.parse_timestamp(text))
    except (ValueError, OverflowError, OSError):
        return None
    return moment if ":" in text else start_of_day(moment)


def _infer_scalar(text: str, declared: str | None) -> Value:
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    if (number := parse_number(text)) is not None:
        # Digits past a float's precision are an identifier, such as a card or tracking number.
        return number if declared == "number" or not (_LEADING_ZERO.match(text) or abs(number) > 2**53) else text
    return parse_date(text) or text
