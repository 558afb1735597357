"""Finds text that an Obsidian plugin would run as JavaScript, with the owner's rights.

A code fence is not enough to stop it. Templater runs `<% ... %>` anywhere in a new file, and Dataview runs any code,
inline or fenced, that starts with `$=`. Obsidian's parser also differs from ours in places, so whatever looks like a
script counts as one unless it is quoted in a plain fenced block at the top level.
"""

import html
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scanner import Structure, scan_note
from vaultwire.engine.markdown.spans import Span, find_covering, is_covered
from vaultwire.schemas.notes import Value

# Nearly every note has none of these, and is not parsed.
_HINT = re.compile(
    rb"<[%&\\]|<code|&lt|&#|\$=|by\s+function|(?:```|~~~)[^\n`~]*(?:js|datacore|meta-bind|[&\\])", re.IGNORECASE
)
# The languages of Dataview, Datacore, JS Engine and Meta Bind.
_SCRIPT_LANGUAGE = re.compile(r"dataviewjs|datacore[jt]s|js-engine|meta-bind-(?:js|button)", re.IGNORECASE)
_TASKS_FUNCTION = re.compile(rb"by\s+function", re.IGNORECASE)
# No plugin renders what is inside these. Others, such as `ad-note`, may show their content as Markdown.
_PLAIN_LANGUAGES = ("", "markdown", "md", "text", "txt")
_FENCE_LANGUAGE = re.compile(rb"(?:`{3,}+|~{3,}+)[^\S\n]*+([^\s`]++)")
_INLINE_SCRIPT = re.compile(rb"\$=")
_BEFORE_INLINE_SCRIPT = re.compile(r"(?:`|^|\n)[\s\ufeff>*+\d.)-]*\Z")
# Templater also runs `<%+ ... %>` in the rendered page, where escapes and entities have become plain characters.
_ESCAPED_TEMPLATER_TAG = re.compile(
    rb"(<|&lt;?|&#0*60;?|&#x0*3c;?)(?:\\?%|&percnt;|&#0*37;?|&#x0*25;?)(?<!<%)", re.IGNORECASE
)
_HTML_CODE = re.compile(rb"<code(?=[\s/>])", re.IGNORECASE)
_HTML_TAG = re.compile(r"<[^<>]*>")


class Script(NamedTuple):
    start: int
    end: int
    escape_offset: int  # Inserting `escape` here stops the script from running, and leaves it readable.
    escape: bytes = b" "


def adds_script(before: bytes | None, after: bytes) -> bool:
    """Whether a change creates a script, alters one, or takes one out of a comment."""
    if (on_load := _read_on_load_script(after)) and on_load != _read_on_load_script(before or b""):
        return True
    scripts = _count_scripts(after)
    return bool(scripts and scripts - _count_scripts(before or b""))


def escape_scripts(data: bytes) -> bytes:
    """The note with each script made inert: `< %`, `$ =`, and `text` in front of a block's language."""
    while scripts := _find_scripts(_scan(data)):
        parts, position = [], 0
        for offset, escape in sorted({(script.escape_offset, script.escape) for script in scripts}):
            parts += [data[position:offset], escape]
            position = offset
        data = b"".join([*parts, data[position:]])
    return data


def _read_on_load_script(data: bytes) -> Value:
    """The property that Excalidraw runs when a drawing opens. YAML may spell its name with escapes."""
    if b"onload" not in data and b"\\" not in data:
        return None
    return parse_note("note.md", data).properties.get("excalidraw-onload-script")


def _scan(data: bytes) -> Structure:
    return scan_note(parse_note("note.md", data))


def _count_scripts(data: bytes) -> Counter[tuple[int, bool]]:
    if not _HINT.search(data):
        return Counter()
    structure = _scan(data)
    spans = sorted(script[:2] for script in _find_scripts(structure))
    # Each span is cut where the next one starts, so that overlapping scripts cost no more than the note's size.
    counts: Counter[tuple[int, bool]] = Counter()
    reach = 0
    for (start, end), (following, _) in zip(spans, [*spans[1:], (len(structure.source), 0)], strict=False):
        reach = max(reach, end)
        text = structure.source[start : min(reach, following)].rstrip()
        counts[hash(text), is_covered(structure.comments, start)] += 1
    return counts


def _find_scripts(structure: Structure) -> list[Script]:
    quoted = _find_plain_fences(structure)
    in_rendered_text = (*_find_script_blocks(structure), *_find_html_scripts(structure))
    return [
        *_find_templater_tags(structure.source),
        *_find_inline_scripts(structure, quoted),
        *(script for script in in_rendered_text if not is_covered(quoted, script.start)),
    ]


def _find_plain_fences(structure: Structure) -> list[Span]:
    """The content of the fenced blocks that Obsidian certainly shows as text."""
    source, position = structure.source, structure.body_start
    fences, open_marks = [], set[bytes]()
    for code in structure.blocks.code:
        # Inside a comment or a formula, Obsidian may not take a fence for one.
        open_marks ^= {mark for mark in (b"%%", b"$$") if source.count(mark, position, code.start) % 2}
        position = code.end
        starts_line = source[code.start - 1 : code.start] in (b"", b"\n")
        if code.kind == "fenced" and code.language in _PLAIN_LANGUAGES and starts_line and not open_marks:
            fences.append((source.find(b"\n", code.start, code.end) + 1 or code.end, code.end))
    return fences


def _find_templater_tags(source: bytes) -> Iterator[Script]:
    last_close, close = source.rfind(b"%>"), -1
    for tag in re.finditer(b"<%", source):
        # A dynamic tag may be closed by an entity, such as `%&gt;`.
        if tag.start() < last_close or re.match(rb"[-_\s*~]*[+&\\]", source[tag.end() : tag.end() + 200]):
            if close < tag.end():
                close = source.find(b"%>", tag.end()) if tag.end() <= last_close else len(source)
            yield Script(tag.start(), close + 2, tag.start() + 1)


def _find_inline_scripts(structure: Structure, quoted: list[Span]) -> Iterator[Script]:
    source, position = structure.source, 0
    starts = {code.start for code in structure.blocks.code if re.match(r"[\s\ufeff]*\$=.", code.text, re.DOTALL)}
    for prefix in _INLINE_SCRIPT.finditer(source):
        start, lead = prefix.start(), source[max(position, prefix.start() - 200) : prefix.start()]
        code = find_covering(structure.blocks.code, start)
        is_text = is_covered(quoted, start) or source[start - 1 : start + 3] == b"`$=`"
        if code and code[0] in starts:
            starts.remove(code[0])
            yield Script(start, code[1], start + 1)
        elif not is_text and _BEFORE_INLINE_SCRIPT.search(lead.decode(errors="ignore")):
            end = source.find(b"`", start, structure.body_start) + 1 or len(source)  # Dataview renders properties too.
            yield Script(start, code[1] if code else end, start + 1)
        position = start


def _find_script_blocks(structure: Structure) -> Iterator[Script]:
    source = structure.source
    functions = [match.start() for match in _TASKS_FUNCTION.finditer(source)]
    for fence in _FENCE_LANGUAGE.finditer(source, structure.body_start):
        language, start = html.unescape(fence[1].decode()).replace("\\", "").strip(), fence.start(1)
        _, end = find_covering(structure.blocks.code, start) or (start, len(source))
        # The Tasks plugin evaluates what follows `filter by function`, and the like.
        has_function = bisect_left(functions, start) < bisect_left(functions, end)
        if _SCRIPT_LANGUAGE.match(language) or (language.lower() == "tasks" and has_function):
            yield Script(start, end, start, b"text ")


def _find_html_scripts(structure: Structure) -> Iterator[Script]:
    source, body_start = structure.source, structure.body_start
    for tag in _ESCAPED_TEMPLATER_TAG.finditer(source, body_start):
        yield Script(tag.start(), len(source), tag.end(1))
    starts = [tag.start() for tag in _HTML_CODE.finditer(source, body_start)]
    for start, end in pairwise([*starts, len(source)]):
        element = source[start:end].decode()
        text = html.unescape(_HTML_TAG.sub("", element)).replace("\\", "")
        attributes = html.unescape(element.partition(">")[0])
        if re.match(r"[\s\ufeff]*\$=", text) or _SCRIPT_LANGUAGE.search(attributes):
            yield Script(start, end, start + 1)
