"""Setting, renaming and removing a property. Each result is parsed again, and refused if anything else changed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

import yaml

from vaultwire.engine import paths
from vaultwire.engine.edit import scalars
from vaultwire.engine.edit.frontmatter import FrontmatterEditor, Item, Pair
from vaultwire.engine.edit.splice import apply_splices
from vaultwire.engine.markdown.frontmatter import find_fences
from vaultwire.engine.markdown.note import parse_note, split_tags
from vaultwire.engine.markdown.positions import with_line_feeds
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note, Value

_LIST_PROPERTIES = frozenset({"tags", "aliases", "cssclasses"})  # Obsidian reads these only as lists.
_MAX_NAME_CHARS = 200
_MAX_LISTED = 40


def set_property(note: Note, name: str, text: str | None, values: Sequence[str]) -> bytes:
    if (text and values) or (text is None and not values):
        raise Refusal("`set_property` takes either `text`, or `values` for a list. An empty `text` clears it.")
    if text and name.lower() == "tags":  # Obsidian would take `a, b` or `[a, b]` for one tag, and an invalid one.
        return set_list(note, name, [word.strip("\"'") for word in split_tags(text.strip("[] "))])
    if text is None or values or (text and name.lower() in _LIST_PROPERTIES):
        return set_list(note, name, [text] if text else values)
    editor, pair = _ensure_property(note, name)
    key = pair[0].value
    if editor.note.properties[key] == text:
        return editor.note.data
    result = editor.render_note(editor.with_scalar(pair, text, typed=name.lower() != "title"))
    return _verify_edit(editor.note, result, key, *([text] if text else [None, ""]))


def set_list(note: Note, name: str, values: Sequence[Value]) -> bytes:
    """Set a list, keeping the items that it already has as they are written. Only strings can be new items."""
    editor, pair = _ensure_property(note, name)
    key, old = pair[0].value, editor.note.properties[pair[0].value]
    old_indexes = defaultdict(list)
    if isinstance(old, list) and isinstance(pair[1], yaml.SequenceNode):
        for index, value in enumerate(old):
            old_indexes[repr(value)].append(index)
    items: list[Item] = []
    next_index = 0
    for value in values:
        indexes = old_indexes[repr(value)]
        if (position := bisect_left(indexes, next_index)) < len(indexes):
            items.append(pair[1].value[indexes[position]])
            next_index = indexes[position] + 1
        else:
            items.append(str(value))
    result = editor.render_note(editor.with_list(pair, items))
    return _verify_edit(editor.note, result, key, list(values), list(values) or None)


def remove_property(note: Note, name: str) -> bytes:
    editor = FrontmatterEditor(note)
    pair = editor.find_property(name)
    if pair is None:
        names = ", ".join(f"`{key}`" for key in list(note.properties)[:_MAX_LISTED])
        raise Refusal(f"{note.path} has no property `{name}`. Its properties: {names or 'none'}.")
    return _verify_edit(note, editor.render_note(editor.without_property(pair)), pair[0].value)


def rename_property(note: Note, old: str, new: str) -> bytes:
    """Change the name alone, so that the property keeps its place, its value and its comments."""
    editor = FrontmatterEditor(note)
    pair = editor.find_property(old)
    assert pair
    key = pair[0].value
    if any(name != key and paths.fold(name) in (paths.fold(old), paths.fold(new)) for name in note.properties):
        raise Refusal(f"{note.path} has `{new}` already, or has `{old}` twice.")
    whole = [(0, len(key.encode()), new.encode())]
    splice = scalars.edit_scalar(editor.source, pair[0], whole, flow=editor.is_json)
    result = editor.render_note(apply_splices(editor.source, [splice]))
    expected = [(new if name == key else name, value) for name, value in note.properties.items()]
    if list(parse_note(note.path, result).properties.items()) != expected:
        raise Refusal(f"The YAML of {note.path} is laid out so that `{key}` cannot be renamed safely.")
    return result


def check_property_name(name: str) -> None:
    if not name or name != name.strip() or not name.isprintable() or len(name) > _MAX_NAME_CHARS:
        raise Refusal(
            f"A property's name is one line of 1 to {_MAX_NAME_CHARS} characters, with no space at either end."
        )


def check_frontmatter_intact(note: Note, result: bytes) -> None:
    """Refuse an edit of free text that breaks the properties, or that turns part of the body into properties."""
    before, after = find_fences(with_line_feeds(note.data)), find_fences(with_line_feeds(result))
    if after and not before and not note.text.startswith("---"):
        raise Refusal(f"After that edit, the top of {note.path} would be read as properties.", "Use `set_property`.")
    if before and after and note.data[: before.body_start] == result[: after.body_start]:
        return
    if after and not _frontmatter_problem(note) and (problem := _frontmatter_problem(parse_note(note.path, result))):
        raise Refusal(f"That edit would break the properties of {note.path}, so it was not made. ({problem})")
    if before and not after and result.decode("utf-8-sig").startswith("---"):
        raise Refusal(f"That edit would leave the properties of {note.path} without their closing `---`. Keep it.")


def _frontmatter_problem(note: Note) -> str | None:
    return next((problem.message for problem in note.problems if problem.rule == "broken-frontmatter"), None)


def _ensure_property(note: Note, name: str) -> tuple[FrontmatterEditor, Pair]:
    """An editor for the note's YAML, and the property, which is added if it is missing."""
    editor = FrontmatterEditor(note)
    if pair := editor.find_property(name):
        return editor, pair
    check_property_name(name)
    result = _verify_edit(note, editor.render_note(editor.with_property(name)), name, None)
    editor = FrontmatterEditor(parse_note(note.path, result))
    return editor, editor.pairs[-1]


def _verify_edit(note: Note, result: bytes, key: str, *allowed: Value) -> bytes:
    """Return `result` if only `key` changed, to one of the `allowed` values. With none allowed, it must be gone."""
    after = parse_note(note.path, result)

    def others(properties: Mapping[str, Value]) -> list[tuple[str, Value]]:
        return [(name, value) for name, value in properties.items() if name != key]

    is_expected = after.properties[key] in allowed if key in after.properties else not allowed
    if not (
        is_expected
        and others(after.properties) == others(note.properties)
        and result[after.body_start :] == note.data[note.body_start :]
        and len(after.problems) <= len(note.problems)
    ):
        raise Refusal(
            f"The YAML of {note.path} is laid out so that `{key}` cannot be changed safely.",
            "Nothing was written. Use `replace_text`.",
        )
    return result
