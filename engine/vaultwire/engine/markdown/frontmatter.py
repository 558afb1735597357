"""The property block at the top of a note: finding it, reading it, and writing one for a new note."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from vaultwire.schemas import limits
from vaultwire.schemas.notes import Value

_OPENING = re.compile(rb"---[ \t]*\r?\n")
_CLOSING = re.compile(rb"---(?<=\n---)[ \t]*\r?(?:\n|\Z)")
_PLAIN_WORDS = re.compile(r"[A-Za-z](?:[ A-Za-z0-9_-]{0,100}[A-Za-z0-9])?")
_KEYWORDS = frozenset({"yes", "no", "true", "false", "on", "off", "null"})
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


class Fences(NamedTuple):
    """Byte offsets: the YAML is `start:end`, and the body follows the closing fence."""

    start: int
    end: int
    body_start: int


class BrokenFrontmatter(Exception):
    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line  # Counted from zero, within the YAML.


def text_start(data: bytes) -> int:
    return len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0


def find_fences(data: bytes) -> Fences | None:
    opening = _OPENING.match(data, text_start(data))
    closing = opening and _CLOSING.search(data, opening.end())
    return Fences(opening.end(), closing.start(), closing.end()) if opening and closing else None


def parse_yaml(source: str) -> tuple[yaml.MappingNode | None, dict[str, Value]]:
    """The node tree, which is None for empty YAML, and the properties. The nodes' marks count characters."""
    if len(source) > limits.FRONTMATTER_BYTES:
        raise BrokenFrontmatter(f"it is larger than {limits.FRONTMATTER_BYTES:,} characters")
    try:
        root = yaml.compose(source, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        raise BrokenFrontmatter(str(error.problem), error.problem_mark.line if error.problem_mark else 0) from None
    except yaml.YAMLError:
        raise BrokenFrontmatter("it holds a control character") from None
    except RecursionError:
        raise BrokenFrontmatter("it is nested too deeply") from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise BrokenFrontmatter("it is not a list of `name: value` lines")
    return root, _read_properties(root, source) if root else {}


def _read_properties(root: yaml.MappingNode, source: str) -> dict[str, Value]:
    seen: set[int] = set()

    def read(node: yaml.Node, depth: int) -> Value:
        # An alias is the same node twice, and a few of them can expand to gigabytes.
        if id(node) in seen:
            raise BrokenFrontmatter("YAML aliases (`*name`) are not read", node.start_mark.line)
        seen.add(id(node))
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in _NULLS else sys.intern(node.value)
        if depth > limits.FRONTMATTER_DEPTH:
            raise BrokenFrontmatter("it is nested too deeply", node.start_mark.line)
        if isinstance(node, yaml.SequenceNode):
            return [read(item, depth + 1) for item in node.value]
        if all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
            return {sys.intern(key.value): read(item, depth + 1) for key, item in node.value}
        # A template's `{{date}}` is, to YAML, a map whose key is a map.
        return source[node.start_mark.index : node.end_mark.index]

    properties = read(root, 0)
    if not isinstance(properties, dict):
        raise BrokenFrontmatter("a property's name is not text")
    return properties


def iter_scalars(node: yaml.Node) -> Iterator[yaml.ScalarNode]:
    """Every text value, in file order."""
    if isinstance(node, yaml.ScalarNode):
        yield node
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from iter_scalars(item)
    elif all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
        for _, item in node.value:
            yield from iter_scalars(item)


def get_property(properties: Mapping[str, Value], name: str) -> Value:
    """A property by its lower-case name, however the note spells it."""
    if name in properties:
        return properties[name]
    for key in properties:
        if key.lower() == name:
            return properties[key]
    return None


def get_text(properties: Mapping[str, Value], name: str) -> str | None:
    value = get_property(properties, name)
    return value.strip() or None if isinstance(value, str) else None


def get_texts(properties: Mapping[str, Value], name: str) -> list[str]:
    """The non-empty strings of a property that may hold one string or a list."""
    if not (value := get_property(properties, name)):
        return []
    items = value if isinstance(value, list) else [value]
    return [text for item in items if isinstance(item, str) and (text := item.strip())]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        # Indent list items, as Obsidian does.
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Double quotes keep every value on one line, so none can look like a fence or a property.
        quoted = not data.isprintable() or data.startswith("[[") or _NUMBER_LIKE.fullmatch(data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if quoted else None)


# PyYAML would leave these unquoted, but Obsidian reads YAML 1.2, where they are numbers.
_NUMBER_LIKE = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?|0o[0-7]+")
_Dumper.add_representer(str, _Dumper.represent_str)


@lru_cache(64)  # Notes that are written in one second share their times.
def _dump_text_property(name: str, value: str) -> str:
    return f"{name}: {value}\n" if _is_plain(name) and _is_plain(value) else _dump_yaml({name: value})


def _dump_yaml(properties: dict[str, object]) -> str:
    return yaml.dump(properties, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=float("inf"))


def _is_plain(value: str) -> bool:
    """Whether YAML writes it unquoted. Such values bypass the emitter, which would take a third of a write's time."""
    return bool(_PLAIN_WORDS.fullmatch(value)) and value.lower() not in _KEYWORDS


class _Handler(YAMLHandler):
    """Keeps the order of properties and every byte of the body, which the stock handler does not."""

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return "".join(
            _dump_text_property(name, value) if isinstance(value, str) else _dump_yaml({name: value})
            for name, value in metadata.items()
        )

    def format(self, post: frontmatter.Post, **kwargs: object) -> str:
        return f"---\n{self.export(post.metadata)}---\n{post.content}"


def dump_properties(properties: Mapping[str, object]) -> str:
    """YAML lines for these properties."""
    return _Handler().export(dict(properties))


def render_note(properties: Mapping[str, object], body: str) -> bytes:
    """A whole note. Properties whose value is None or an empty list are left out."""
    post = frontmatter.Post(body if body.endswith("\n") else body + "\n")
    post.metadata.update({name: value for name, value in properties.items() if value not in (None, [])})
    return frontmatter.dumps(post, _Handler()).encode()
