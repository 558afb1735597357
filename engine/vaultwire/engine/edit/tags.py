"""Adding a tag to the `tags` property, and removing or renaming one wherever it is written."""

import re
from collections.abc import Iterator
from contextlib import suppress

import yaml

from vaultwire.engine.edit import scalars
from vaultwire.engine.edit.frontmatter import FrontmatterEditor
from vaultwire.engine.edit.properties import set_list
from vaultwire.engine.edit.splice import apply_splices
from vaultwire.engine.markdown import scanner
from vaultwire.engine.markdown.canvas import find_card_strings
from vaultwire.engine.markdown.frontmatter import get_property
from vaultwire.engine.markdown.note import TAG_PROPERTIES, list_property_tags, parse_note, split_tags, tag_key
from vaultwire.engine.markdown.positions import line_end
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note, Value

_MAX_LISTED = 40
_PROPERTY_WORD = re.compile(r"#?([^,\s]+)")


def add_tag(note: Note, text: str) -> bytes:
    tag = validate_tag(text)
    if tag_key(tag) in note.tags:
        return note.data
    result = set_list(note, "tags", [*_property_items(note, "tags"), tag])
    return _verify_edit(note, result, {*note.tags, tag_key(tag)})


def remove_tag(note: Note, text: str) -> bytes:
    """Remove exactly that tag: removing `a` keeps `a/b`."""
    key = tag_key(validate_tag(text))
    FrontmatterEditor(note)  # Refuses broken YAML, which might hold the tag too.
    if key not in note.tags:
        tags = ", ".join(f"`{tag}`" for tag in note.tags[:_MAX_LISTED])
        raise Refusal(f"{note.path} has no tag `{key}`. Its tags: {tags or 'none'}.")
    edited = note
    for name in TAG_PROPERTIES:
        items = _property_items(edited, name)
        if (kept := [other for item in items for other in _remove_from_item(item, key)]) != items:
            edited = parse_note(note.path, set_list(edited, name, kept))
    return _verify_edit(edited, _remove_inline(edited, key), set(note.tags) - {key})


def rename_tag(note: Note, old: str, new: str) -> bytes:
    """Rename the tag `old` and those nested in it, in the properties and in the text, but not in code."""
    if note.cards is not None:
        splices = [
            splice
            for start, end, text, file in find_card_strings(note)
            if file is None and (inner := list(_rename_inline(scanner.scan_markdown(text.encode()), old, new)))
            for splice in scalars.translate_splices(note.data[start:end].decode(), text, inner, start)
        ]
        return apply_splices(note.data, splices)
    data = note.data
    if data.find(b"#", note.body_start) >= 0:
        data = apply_splices(data, _rename_inline(scanner.scan_note(note), old, new))
    written = list_property_tags(note.properties)
    renamed = [replace_tag_prefix(tag, old, new) for tag in written]
    if renamed == written:
        return data
    editor = FrontmatterEditor(note)
    head = editor.render_note(apply_splices(editor.source, _rename_in_properties(editor, old, new)))
    if len(set(map(tag_key, renamed))) < len(set(map(tag_key, written))):
        with suppress(Refusal):  # A tag that is listed twice is better than a lost comment.
            head = _drop_repeated_tags(parse_note(note.path, head))
    return head[: len(head) - len(note.data) + note.body_start] + data[note.body_start :]


def replace_tag_prefix(tag: str, old: str, new: str) -> str:
    """`tag` after `old` has become `new`. Any other tag is returned as it is."""
    parts, depth = tag.split("/"), old.count("/") + 1
    return "/".join([new, *parts[depth:]]) if tag_key("/".join(parts[:depth])) == tag_key(old) else tag


def _rename_inline(structure: scanner.Structure, old: str, new: str) -> Iterator[scalars.Splice]:
    for tag, start in structure.tags:
        if (renamed := replace_tag_prefix(tag, old, new)) != tag:
            yield start + 1, start + 1 + len(tag.encode()), renamed.encode()


def _rename_in_properties(editor: FrontmatterEditor, old: str, new: str) -> Iterator[tuple[int, int, str]]:
    for value in (value for key, value in editor.pairs if key.value.lower() in TAG_PROPERTIES):
        is_list = isinstance(value, yaml.SequenceNode)
        is_flow = editor.is_json or bool(getattr(value, "flow_style", False))
        for node in (node for node in (value.value if is_list else [value]) if isinstance(node, yaml.ScalarNode)):
            splices = []
            for word in _PROPERTY_WORD.finditer(node.value):
                if (tag := scanner.parse_tag(word[1])) and (renamed := replace_tag_prefix(tag, old, new)) != tag:
                    start = len(node.value[: word.start(1)].encode())
                    splices.append((start, start + len(tag.encode()), renamed.encode()))
            if splices:
                yield scalars.edit_scalar(editor.source, node, splices, flow=is_flow)


def _drop_repeated_tags(note: Note) -> bytes:
    """A tag that was merged into another would otherwise be listed twice."""
    items = _property_items(note, "tags")
    first: dict[str, Value] = {}
    for item in items:
        first.setdefault(tag_key(str(item).removeprefix("#")), item)
    return set_list(note, "tags", list(first.values())) if len(first) < len(items) else note.data


def validate_tag(text: str, argument: str = "text") -> str:
    tag = text.strip().removeprefix("#")
    if scanner.parse_tag(tag) != tag:
        raise Refusal(
            f"`{argument}` must be one tag: letters, digits, `_`, `-` and `/`, with no space, and not digits alone."
        )
    return tag


def _property_items(note: Note, name: str) -> list[Value]:
    """`tags: a, b` becomes a list, which is the only form of it that Obsidian still reads."""
    value = get_property(note.properties, name)
    if isinstance(value, dict) or (isinstance(value, str) and "{{" in value):
        if name == "tags":
            raise Refusal(f"The property `tags` of {note.path} is not a list of tags.", "Use `replace_text`.")
        return []
    return list(split_tags(value)) if isinstance(value, str) else value or []


def _remove_from_item(item: Value, key: str) -> list[Value]:
    words = split_tags(item) if isinstance(item, str) else []
    kept: list[Value] = [word for word in words if tag_key(scanner.parse_tag(word.removeprefix("#")) or "") != key]
    return [item] if len(kept) == len(words) else kept


def _remove_inline(note: Note, key: str) -> bytes:
    """Remove each use of the tag in the body, with one space beside it, or with its line if it stands alone."""
    structure, splices = scanner.scan_note(note), []
    source = structure.source
    for tag, start in structure.tags:
        if tag_key(tag) != key:
            continue
        end = start + 1 + len(tag.encode())
        while source[end : end + 1] == b"/":
            end += 1
        starts_line = start == note.body_start or source[start - 1 : start] == b"\n"
        if source[end : end + 1] == b" " and source[end + 1 : end + 2].strip():
            end += 1
        elif not starts_line:
            start -= len(source[max(0, start - 4) : start].decode(errors="ignore")[-1].encode())
        elif not source[end : line_end(source, end)].strip():
            end = line_end(source, end)
        splices.append((start, end, b""))
    return apply_splices(note.data, splices)


def _verify_edit(note: Note, result: bytes, tags: set[str]) -> bytes:
    """Return `result` if it has exactly `tags`, and the same links, headings and other properties as `note`."""
    after = parse_note(note.path, result)

    def shape(version: Note) -> object:
        return [link.target for link in version.links], len(version.headings), len(version.problems)

    same_properties = after.properties.keys() - {"tags"} == note.properties.keys() - {"tags"}
    if set(after.tags) != tags or shape(after) != shape(note) or not same_properties:
        raise Refusal(f"That tag cannot be changed in {note.path} without changing more.", "Use `replace_text`.")
    return result
