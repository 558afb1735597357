"""Finds the file that a caller means by a path, and explains a miss with the nearest names."""

import re

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.markdown.wikilinks import is_linkable, unwrap_wikilink
from vaultwire.schemas.errors import NotFound, Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.wording import format_list

_URL = re.compile(r"https?://")
_MIN_NAME_SIMILARITY = 0.7


def find_file(generation: Generation, path: str) -> str:
    """The real path. Case, Unicode form, `.md` and leading folders may be left out if that is unambiguous.

    A name that no file has may be the title or an alias of one note.
    """
    names = generation.graph.names
    if path in names:
        return path
    path = unwrap_wikilink(path)
    normalized = "" if path.endswith("/") else paths.normalize(path)
    if found := names.find_exact(normalized):
        return found
    # As in a link, a slash in front means the vault's root.
    candidates = [] if path.startswith("/") else names.find_by_suffix(normalized) or _find_by_title(generation, path)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise Refusal(f"Several files match `{path}`: {format_list(candidates)}.", "Give one of them.")
    raise explain_missing_file(generation, path)


def _find_by_title(generation: Generation, name: str) -> list[str]:
    """A template's title and aliases are meant for the notes made from it. A folder's name means the folder."""
    named = generation.registry.by_name.get(paths.fold_title(name), ())
    found = [path for path in named if path not in generation.queue.proposals]
    found = [path for path in found if not generation.clutter.is_template(path)]
    return [] if found and generation.graph.names.list_folder(paths.normalize(name)) else found


def find_note(generation: Generation, path: str) -> Note:
    found = find_file(generation, path)
    if note := generation.notes.get(found):
        return note
    raise Refusal(f"{found} has no text to give. {generation.skipped.get(found, 'It is an attachment.')}")


def find_link_target(generation: Generation, reference: str) -> str:
    """A file that may be linked to, named by its path or by a wikilink."""
    if _URL.match(reference) and reference not in generation.graph.names:
        raise Refusal("A URL is not a note.", "Store its text with `capture_source`, and give the `path` of that.")
    found = find_file(generation, reference)
    if found in generation.queue.proposals:
        raise Refusal(f"{found} is only a proposal, so nothing may link to it.")
    if not is_linkable(found):
        raise Refusal(f"No link can lead to {found}, as its name holds one of `[ ] # | ^`. The owner can rename it.")
    return found


def explain_missing_file(generation: Generation, path: str) -> Refusal:
    """The error for a path that names nothing, with the nearest names."""
    if any(generation.graph.names.list_folder(paths.normalize(path))):
        return Refusal(f"`{path}` is a folder.", "`browse` lists what is in it.")
    if not (candidates := list(generation.registry.by_name.get(paths.fold_title(path), ()))):
        names = generation.graph.names
        similar = names.find_similar_names(name_key(path), _MIN_NAME_SIMILARITY)
        candidates = [namesake for key in similar for namesake in names.by_name[key]]
    if candidates:
        return NotFound(f"No file in the vault is at `{path}`. Did you mean: {format_list(candidates)}?")
    return NotFound(f"No file in the vault is at `{path}`.", "Paths are relative to the vault; `recall` finds them.")


def list_folders(generation: Generation) -> list[str]:
    """Every folder that has files in or under it, sorted."""
    return generation.compute_once(_list_folders)


def _list_folders(generation: Generation) -> list[str]:
    return sorted(paths.list_folders_above(generation.files))


def match_folders(generation: Generation, folder: str) -> list[str]:
    """The folders that have this path in any case, or else those whose paths end with it."""
    key, folders = paths.fold(folder), list_folders(generation)
    matches = [path for path in folders if paths.fold(path) == key]
    return matches or [path for path in folders if paths.fold(path).endswith(f"/{key}")]


def find_file_or_folder(generation: Generation, path: str) -> str:
    """The real path of a file or a folder. The root is the empty string."""
    if not (path := paths.normalize(path)):
        return ""
    if path in generation.skipped or path in generation.graph.names:
        return path
    folders = {"/".join(found.split("/")[: path.count("/") + 1]) for found in generation.graph.names.list_folder(path)}
    return path if path in folders else min(folders) if folders else find_file(generation, path)
