"""Warnings about names that are valid in the language but mean nothing in this vault, with the nearest that does.

A misspelt tag gives no rows, as a right one may. Without a warning, the caller would report that there are none.
"""

from collections.abc import Collection, Iterator
from itertools import islice

from vaultwire.engine import paths
from vaultwire.engine.generation.lookup import list_folders, match_folders
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.generation.summaries import count_in_notes, list_files
from vaultwire.engine.markdown.inline_fields import field_key, read_inline_fields
from vaultwire.engine.query import functions
from vaultwire.engine.query.files import FILE_FIELDS, TASK_FIELDS, VaultReader
from vaultwire.engine.query.operators import is_equal
from vaultwire.engine.query.properties import list_property_names
from vaultwire.engine.query.syntax import Node, parse_expression
from vaultwire.engine.query.values import to_text
from vaultwire.schemas.wording import format_list, suggest_name

_MAX_CHECKED = 5  # Checking one name may read every note.
_SHOWN_CHARS = 80


def warn_of_unknown_names(vault: VaultReader, properties: list[str], fields: list[str], has_tasks: bool) -> None:
    for name in islice(dict.fromkeys(properties), _MAX_CHECKED):
        vault.warnings[f"property {name}"] = _explain_unknown_property(vault, name, has_tasks)
    for name in islice(dict.fromkeys(fields), _MAX_CHECKED):
        if warning := _explain_unknown_field(vault, name):
            vault.warnings[f"field {name}"] = warning


def explain_empty_result(vault: VaultReader, where: str) -> list[str]:
    """What is wrong with the tags, folders, links and values that a condition names."""
    uses = islice(_list_text_uses(parse_expression(where)), _MAX_CHECKED)
    return list(filter(None, (_explain_text(vault, node, text) for node, text in uses)))


def _explain_unknown_property(vault: VaultReader, name: str, has_tasks: bool) -> str:
    known = vault.generation.compute_once(list_property_names)
    names = [each if each.isidentifier() else f'note["{each}"]' for each in known]
    names += ["today()", "now()", *(f"file.{each}" for each in FILE_FIELDS)]
    names += [f"task.{each}" for each in TASK_FIELDS] * has_tasks
    containing = [each for each in names if name.lower() in each]
    meant = [each for each in containing if each.endswith(f".{name.lower()}")]
    if not meant and field_key(name) in _list_field_keys(vault.generation):
        meant = [f"fields.{name}" if name.isidentifier() else f'fields["{name}"]']
    hint = "" if meant else suggest_name(name, names)
    if not hint and (meant or containing):
        hint = f" Did you mean `{min(meant or containing, key=len)}`?"
    return f"No note has the property `{name[:_SHOWN_CHARS]}`, so it is null.{hint}"


def _explain_unknown_field(vault: VaultReader, name: str) -> str | None:
    if (key := field_key(name)) in (known := _list_field_keys(vault.generation)):
        return None
    hint = suggest_name(key, sorted(known))
    hint = " It is a property, so leave out `fields.`." if vault.list_spellings(name) else hint
    return f"No note has the inline field `{name[:_SHOWN_CHARS]}`, so it is null.{hint}"


def _list_field_keys(generation: Generation) -> Collection[str]:
    return count_in_notes(generation, "inline fields", lambda note: (field.key for field in read_inline_fields(note)))


def _list_text_uses(tree: Node) -> Iterator[tuple[Node, str]]:
    """Each string in the expression, with the call or the operator that it is given to."""
    for child in tree.children:
        if child.kind == "literal" and isinstance(child.value, str):
            yield tree, child.value
        yield from _list_text_uses(child)


def _explain_text(vault: VaultReader, node: Node, text: str) -> str | None:
    generation, shown, left = vault.generation, text[:_SHOWN_CHARS], node.children[0]
    proposals = generation.queue.proposals  # Their text is not part of the vault until it is approved.
    if node.name == "hasTag":
        tags = sorted(count_in_notes(generation, "tags", lambda note: note.tags))
        if not functions.make_tag_test(text)(tuple(tags)):
            return f"No note has the tag `{shown}`.{suggest_name(text, tags)}"
    elif node.name == "inFolder":
        folder, folders = paths.normalize(text), list_folders(generation)
        if folder and paths.fold(folder) not in map(paths.fold, folders):
            inner = match_folders(generation, folder)
            hint = f" Give its whole path, as in `{inner[0]}`." if inner else suggest_name(text, folders)
            return f"There is no folder `{shown}`.{hint}"
    elif node.name in ("hasLink", "link", "contains", "==") and not (link := vault.parse_link(text)).path:
        if named := set(generation.registry.by_name.get(paths.fold_title(link.target), ())).difference(proposals):
            return f"`{shown}` is an alias or a title. Links lead to the file's name: `{paths.stem(min(named))}`."
        if node.name in ("hasLink", "link"):
            return f"No file is named `{shown}`.{suggest_name(text, map(paths.stem, list_files(generation).paths))}"
        if node.name == "==" and left.kind == "name":
            return _explain_value(vault, left.name, text)
    return None


def _explain_value(vault: VaultReader, name: str, text: str) -> str | None:
    notes = list_files(vault.generation, only_markdown=True).notes
    # Notes with the same written value share one object, which is then compared only once.
    values = {id(value): value for value in map(vault.make_property_reader(name), notes) if value}.values()
    if not values or any(is_equal(value, text) for value in values):
        return None
    if any(isinstance(value, list) and any(is_equal(item, text) for item in value) for value in values):
        return f"`{name}` is a list. To look for one of its values, use `{name}.contains(…)`."
    texts = sorted({to_text(value)[:_SHOWN_CHARS] for value in values})
    hint = suggest_name(text, texts) or f" Its values are: {format_list(texts)}."
    return f"In no note is `{name}` equal to `{text[:_SHOWN_CHARS]}`.{hint}"
