"""From a file's bytes to a `Note`. Whatever cannot be read becomes a problem, never an exception."""

import hashlib
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import yaml
from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.markdown import canvas, frontmatter, scanner
from vaultwire.engine.markdown.positions import with_line_feeds
from vaultwire.engine.markdown.spans import is_covered
from vaultwire.schemas.notes import Link, Note, Problem, Value, pack

# Old vaults hold `tags: a, b` and the singular `tag`, which Obsidian once accepted.
TAG_PROPERTIES = ("tags", "tag")
_LARGE_NOTE_BYTES = 100_000
_TAG_WORD = re.compile(r"[^,\s]+")
_NUMBER_OR_BOOLEAN = re.compile(r"[-+]?[0-9.]+(?:e[-+]?[0-9]+)?|true|false", re.IGNORECASE)


class _ParsedFrontmatter(NamedTuple):
    body_start: int
    properties: dict[str, Value]
    links: list[Link]
    problems: list[Problem]
    quoted: tuple[str, ...] = ()


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def tag_key(tag: str) -> str:
    """A tag in the form in which `Note.tags` holds and compares it."""
    return unicodedata.normalize("NFC", tag.lower())


def split_tags(text: str) -> list[str]:
    return _TAG_WORD.findall(text)


def list_property_tags(properties: dict[str, Value]) -> list[str]:
    """The tags in a note's properties, as they are written."""
    texts = [text for name in TAG_PROPERTIES for text in frontmatter.get_texts(properties, name)]
    return [tag for word in split_tags(" ".join(texts)) if (tag := scanner.parse_tag(word.removeprefix("#")))]


@lru_cache(4)  # Planning a write looks at the same bytes several times, and then the pipeline does.
def parse_note(path: str, raw: bytes) -> Note:
    data = raw if raw.isascii() else raw.decode(errors="replace").encode()
    # NUL bytes are valid UTF-8, but in a note they mean UTF-16 or a damaged file.
    if decoded := data == raw and b"\0" not in raw:
        data = raw  # So that the bytes are in memory, and hashed for the caches, only once.
    problems = [] if decoded else [_encoding_problem(data)]
    digest = content_hash(raw)
    if paths.is_canvas(path):
        note = canvas.parse_canvas(Note(path, data, digest, decoded, paths.stem(path), problems=tuple(problems)))
        return replace(note, tags=_normalize_tags(note.tags))

    head = _read_frontmatter(with_line_feeds(data))
    # An edit scans the note again, which is worth avoiding for a large one. For all, the cache would slow a start.
    scan = scanner.scan_cached if len(data) > _LARGE_NOTE_BYTES else scanner.scan_markdown
    body = scan(data, head.body_start)
    tags = list_property_tags(head.properties) + [tag for tag, _ in body.tags]
    return Note(
        path,
        data,
        digest,
        decoded,
        title=frontmatter.get_text(head.properties, "title") or paths.stem(path),
        body_start=head.body_start,
        properties=head.properties,
        aliases=tuple(dict.fromkeys(frontmatter.get_texts(head.properties, "aliases"))),
        tags=_normalize_tags(tags),
        packed_links=pack(head.links + body.links),
        packed_headings=pack(body.headings),
        blocks=tuple(block.name for block in body.block_ids),
        problems=(*problems, *head.problems),
        quoted=head.quoted,
        extra_links=tuple(body.extra_links),
        commented_anchors=tuple(
            index
            for index, link in enumerate(body.links, len(head.links))
            if link.fragment and is_covered(body.comments, link.start)
        ),
    )


def _normalize_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({sys.intern(tag_key(tag)) for tag in set(tags)}))


def _encoding_problem(data: bytes) -> Problem:
    message = "The file is not UTF-8 text, so parts may be misread, and it is never edited. Save it as UTF-8."
    return Problem("bad-encoding", message, data.find(b"\0" if b"\0" in data else "\ufffd".encode()))


def _read_frontmatter(data: bytes) -> _ParsedFrontmatter:
    fences = frontmatter.find_fences(data)
    if fences is None:
        return _ParsedFrontmatter(frontmatter.text_start(data), {}, [], [])
    source = data[fences.start : fences.end].decode()
    try:
        root, properties = frontmatter.parse_yaml(source)
    except frontmatter.BrokenFrontmatter as error:
        offset = fences.start + sum(len(line.encode()) + 1 for line in source.split("\n")[: error.line])
        message = f"The properties are ignored: {error}. Fix the YAML between the `---` lines."
        problem = Problem("broken-frontmatter", message, min(offset, fences.end))
        return _ParsedFrontmatter(fences.body_start, {}, [], [problem])
    if root is None:
        return _ParsedFrontmatter(fences.body_start, {}, [], [])
    problems = []
    if len(properties) < len(root.value):
        repeated = Counter(key.value for key, _ in root.value).most_common(1)[0][0]
        message = f"The property `{repeated}` is given more than once, and only the last counts. Keep one."
        problems.append(Problem("broken-frontmatter", message, fences.start))
    links = list(_property_links(root, source, fences.start)) if "[" in source else []
    quoted = tuple(key.value for key, node in root.value if _is_quoted_number_or_boolean(node))
    return _ParsedFrontmatter(fences.body_start, properties, links, problems, quoted)


def _is_quoted_number_or_boolean(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and bool(node.style and _NUMBER_OR_BOOLEAN.fullmatch(node.value))


def _property_links(root: yaml.Node, source: str, offset: int) -> Iterator[Link]:
    """YAML's marks count characters, so the byte offset is carried along from one value to the next."""
    char_offset = 0
    for node in frontmatter.iter_scalars(root):
        if "[[" in node.value or "](" in node.value:
            start = offset + len(source[char_offset : node.start_mark.index].encode())
            char_offset = node.end_mark.index
            offset = start + len(source[node.start_mark.index : char_offset].encode())
            for link in scanner.scan_markdown(node.value.encode()).links:
                yield replace(link, start=start, end=offset)
