"""Finds and rewrites what `.base` files and `base` blocks name: notes, folders, tags and properties."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Literal

import yaml

from vaultwire.engine import paths
from vaultwire.engine.edit import scalars
from vaultwire.engine.edit.splice import apply_splices
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.markdown import frontmatter
from vaultwire.engine.markdown.note import TAG_PROPERTIES, parse_note
from vaultwire.engine.markdown.scanner import scan_note
from vaultwire.engine.query.syntax import Node, find_token_end, parse_expression
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.wording import format_list

# A `link` is resolved as a wikilink's target is. A `path` starts at the vault's root, and a `name` has no folder.
Kind = Literal["link", "path", "name", "tag", "property"]
Renamer = Callable[[Kind, str], str]  # Gives the new text for a reference, or else the same text.
_Role = Kind | Literal["part of a path"] | None  # What a string in an expression names.
_Edit = tuple[int, int, str]

_BLOCK_HINT = re.compile(rb"ase(?<=[`~ \t][bB]ase)[ \t]*[\r\n]")
_WIKILINK = re.compile(r"(!?\[\[)([^\[\]|]+)((?:\|[^\[\]]*)?\]\])")
# By function or method: what its first argument names. Every argument of `hasTag` is a tag.
_ARGUMENT_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("link", "file", "image", "hasLink", "linksTo"), "link"),
    "inFolder": "path",
    "hasProperty": "property",
}
_FILE_FIELD_KINDS: dict[str, Kind] = {"path": "path", "folder": "path", "name": "name", "basename": "name"}
_LIST_TESTS = ("contains", "containsAny", "containsAll")
_RESERVED_NAMES = frozenset({"this", "file", "note", "formula", "fields", "task", "true", "false", "null"})
_CALLBACK_VARIABLES = ("value", "index", "acc")
_COLUMN_PREFIXES = ("file.", "formula.", "fields.", "task.")


def find_bases(generation: Generation) -> dict[str, bytes]:
    """The bytes of each `.base` file, and of each note that has a `base` block."""
    bases = {
        note.path: note.data
        for note in generation.notes.list_values()
        if _BLOCK_HINT.search(note.data) and any(code.language == "base" for code in scan_note(note).blocks.code)
    }
    return bases | {note.path: note.data for note in generation.bases.list_values() if note.decoded}


class BaseRewriter:
    """Leaves alone what does not parse, and remembers the files in which that part mentions one of `old_names`."""

    def __init__(self, *old_names: str) -> None:
        self._old_names = {paths.fold(name) for name in old_names}
        self._unread: set[str] = set()

    def rewrite_file(self, path: str, data: bytes, rename: Renamer) -> bytes:
        if not paths.is_note(path):
            start = frontmatter.text_start(data)
            return data[:start] + self._rewrite_yaml(path, data[start:].decode(), rename).encode()
        note = parse_note(path, data)
        return apply_splices(data, self._rewrite_blocks(note, rename)) if note.decoded else data

    def build_warning(self) -> str:
        if not self._unread:
            return ""
        return f"Parts of these bases do not parse, and were left as they are: {format_list(sorted(self._unread))}."

    def _rewrite_blocks(self, note: Note, rename: Renamer) -> Iterator[scalars.Splice]:
        """A block is changed line by line, because in a callout or a list each line has something in front."""
        for code in (code for code in scan_note(note).blocks.code if code.language == "base"):
            old, new = code.text.encode(), self._rewrite_yaml(note.path, code.text, rename).encode()
            fence, *lines = note.data[code.start : code.end].splitlines(keepends=True)
            start = code.start + len(fence)
            for line, before, after in zip(lines, old.splitlines(), new.splitlines(), strict=False):
                if before != after:
                    end = start + len(line.rstrip())
                    yield end - len(before.strip()), end, after.strip()
                start += len(line)

    def _rewrite_yaml(self, path: str, text: str, rename: Renamer) -> str:
        """The new text has as many lines as the old one, since no edit adds or removes a line break."""
        try:
            edits = []
            for node, role, is_flow in _list_scalars(text):
                try:
                    changes = list(_ROLE_EDITORS[role](node.value, rename))
                except Refusal:
                    self._note_unread(path, node.value)
                    continue
                value = node.value
                if splices := [(len(value[:a].encode()), len(value[:b].encode()), c.encode()) for a, b, c in changes]:
                    edits.append(scalars.edit_scalar(text, node, splices, flow=is_flow))
            result = apply_splices(text, edits)
            if edits:
                frontmatter.parse_yaml(result)
            return result
        except frontmatter.BrokenFrontmatter:
            self._note_unread(path, text)
            return text

    def _note_unread(self, path: str, text: str) -> None:
        if any(name in paths.fold(text) for name in self._old_names):
            self._unread.add(path)


def _list_scalars(text: str) -> list[tuple[yaml.ScalarNode, str, bool]]:
    """Each value and key that can name something, with its role, and whether it stands in brackets or braces."""
    found = []

    def visit(node: yaml.Node, trail: tuple[str, ...], is_flow: bool) -> None:
        if isinstance(node, yaml.ScalarNode):
            if role := _find_role(trail, node.value):
                found.append((node, role, is_flow))
            return
        assert isinstance(node, yaml.CollectionNode)
        is_flow = bool(node.flow_style)
        for item in node.value:
            if isinstance(node, yaml.SequenceNode):
                visit(item, trail, is_flow)
            elif isinstance(item[0], yaml.ScalarNode):
                if trail in (("properties",), ("views", "summaries"), ("views", "columnSize")):
                    found.append((item[0], "column", is_flow))
                visit(item[1], (*trail, item[0].value), is_flow)

    if root := frontmatter.parse_yaml(text)[0]:
        visit(root, (), False)
    return found


def _find_role(trail: tuple[str, ...], value: str) -> str | None:
    match trail:
        case ("filters" | "formulas" | "summaries", *_) | ("views", "filters", *_):
            return "expression" if value.strip() else None
        case ("views", "order" | "groupBy") | ("views", "sort" | "groupBy", "property" | "column"):
            return "column"
        case (*_, "newItemFolder" | "newItemTemplate"):
            return "path"
        case ("views", option) if option != "name" and value.startswith("note."):  # Such as a card's image.
            return "column"
    return None


def _edit_column(label: str, rename: Renamer) -> Iterator[_Edit]:
    name = label.removeprefix("note.")
    if not label.startswith(_COLUMN_PREFIXES) and (new := rename("property", name)) != name:
        needs_prefix = name != label or new.startswith(("note.", *_COLUMN_PREFIXES))
        yield 0, len(label), "note." * needs_prefix + new


def _edit_path(path: str, rename: Renamer) -> Iterator[_Edit]:
    if (new := rename("path", path)) != path:
        yield 0, len(path), new


def _edit_expression(source: str, rename: Renamer) -> Iterator[_Edit]:
    # Each node comes with what it names if it is a string, and whether it stands in the callback of a list method.
    stack: list[tuple[Node, _Role, bool]] = [(parse_expression(source), None, False)]
    while stack:
        node, kind, in_callback = stack.pop()
        if node.kind == "literal" and isinstance(node.value, str):
            if (new := _rename_string(node.value, kind, rename)) != node.value:
                yield node.position, find_token_end(source, node.position), _quote(new, source[node.position])
        elif _is_property_name(node, in_callback) and (new := rename("property", node.name)) != node.name:
            start, end = node.position, node.position + len(node.name)
            if new.isidentifier() and new not in (*_RESERVED_NAMES, *_CALLBACK_VARIABLES, "values"):
                yield start, end, new
            elif node.kind == "name":
                yield start, end, f"note[{_quote(new)}]"
            else:
                yield source.rindex(".", 0, start), end, f"[{_quote(new)}]"
        has_callback = node.kind == "method" and node.name in ("filter", "map", "reduce")
        for index, child in enumerate(node.children):
            stack.append((child, _classify_child(node, index, kind), in_callback or (has_callback and index > 0)))


_ROLE_EDITORS = {"expression": _edit_expression, "column": _edit_column, "path": _edit_path}


def _classify_child(node: Node, index: int, kind: _Role) -> _Role:
    """What the child at `index` names, if it is a string. `kind` is the same for the node itself."""
    argument = index - (node.kind == "method")
    if node.kind == "list" or (node.kind, node.name) == ("call", "list"):
        return kind
    if node.kind == "index":
        return "property" if index == 1 and _holds_properties(node.children[0]) else None
    if node.kind == "binary" and node.name in ("==", "!="):
        return _classify_value(node.children[1 - index])
    if node.kind not in ("call", "method") or argument < 0:
        return None
    if node.name == "hasTag":
        return "tag"
    if node.kind == "method" and node.name in (*_LIST_TESTS, "startsWith"):
        # Part of a file's name says nothing about one file, but the start of a path names a folder.
        tested = _classify_value(node.children[0])
        if tested == "path" and node.name != "startsWith":
            return "part of a path"
        return tested if tested in ("tag", "path") else None
    return _ARGUMENT_KINDS.get(node.name) if argument == 0 else None


def _classify_value(node: Node) -> _Role:
    """What a string names when it is compared with this expression."""
    if (node.kind, node.name) == ("call", "list") and node.children:
        return _classify_value(node.children[0])
    name = str(node.children[1].value) if node.kind == "index" else node.name
    if node.kind in ("name", "member", "index") and name.lower() in TAG_PROPERTIES:
        return "tag"
    return _FILE_FIELD_KINDS.get(name) if node.kind == "member" and node.children[0].name == "file" else None


def _is_property_name(node: Node, in_callback: bool) -> bool:
    if node.kind == "name":
        return node.name not in _RESERVED_NAMES and not (in_callback and node.name in _CALLBACK_VARIABLES)
    if node.kind != "member" or not _holds_properties(node.children[0]):
        return False
    return node.children[0].name != "this" or node.name not in ("file", "note")


def _holds_properties(node: Node) -> bool:
    return (node.kind, node.name) in (("name", "note"), ("name", "this"), ("member", "note"), ("member", "properties"))


def _rename_string(text: str, kind: _Role, rename: Renamer) -> str:
    if link := _WIKILINK.fullmatch(text):
        return link[1] + rename("link", link[2]) + link[3]
    if kind == "part of a path":
        # With a slash in front it is no top-level folder, and if it still matches after the move it needs no change.
        return text if text.startswith("/") or text in (new := rename("path", text)) else new
    if kind == "tag" and text.startswith("#"):
        return "#" + rename(kind, text[1:])
    return rename(kind, text) if kind and text else text


def _quote(text: str, quote: str = '"') -> str:
    written = json.dumps(text, ensure_ascii=False)
    return written if quote == '"' else "'" + written[1:-1].replace("'", "\\'") + "'"
