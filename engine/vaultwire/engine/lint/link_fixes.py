"""Finds the file that a broken link was meant to lead to."""

import posixpath
import re
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import unquote

from vaultwire.engine import paths
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.markdown.wikilinks import is_linkable
from vaultwire.engine.model.note_types import SOURCE, SOURCE_PART, note_type
from vaultwire.engine.paths.scope import Scope

_LETTERS_PER_TYPO = 4
_MAX_TYPOS = 2
_ROUNDING_MARGIN = 0.01
_NUMBER = re.compile(r"\d+")
# A URL, a home folder, a hidden folder, or a folder that a template fills in.
_OUTSIDE_VAULT = re.compile(r"://|^www\.|^~/|(?:^|/)\.[^./]|[}%][}>]/")


class LinkFix(NamedTuple):
    path: str
    reason: Literal["renamed", "moved", "respelled", "alias"]


def find_link_fix(generation: Generation, target: str) -> LinkFix | None:
    """The one file that a rename, a move, another spelling or an alias points to, if it is certain."""
    names, name = generation.graph.names, name_key(unquote(target))
    if _OUTSIDE_VAULT.search(target):
        return None
    # An agent that is limited to folders must not learn what a hidden note was called.
    renames = [] if generation.folders else generation.history.renames.trace_renames(unquote(target))
    folder = paths.fold(paths.parent(unquote(target))).lstrip("./")
    if (
        renames
        and renames[-1] in names
        and f"/{paths.fold(paths.parent(renames[0]))}".endswith(f"/{folder}" * bool(folder))
    ):
        return LinkFix(renames[-1], "renamed")
    words = re.split(r"[ _-]+", name)
    respelled = [group for key in {separator.join(words) for separator in " -_"} if (group := names.by_name.get(key))]
    by_alias = generation.registry.by_name.get(paths.fold_title(unquote(target)), ())
    namesakes = names.by_name.get(name, ())
    candidates = (path for group in ([namesakes] if namesakes else respelled or [by_alias]) for path in group)
    # Two are enough to show that the choice is open, and thousands of files may share a name.
    proposals, clutter = generation.queue.proposals, generation.clutter
    found = list(islice((path for path in candidates if path not in proposals and not clutter.is_template(path)), 2))
    if len(found) != 1 or (namesakes and name in ("index", "readme")):  # Any folder may have had its own.
        return None
    # A link to `2024/Budget` means a note that does not exist yet, and not `2023/Budget`.
    found_folder = paths.fold(paths.parent(found[0]))
    if (
        _NUMBER.search(folder)
        and not f"/{found_folder}".endswith(f"/{folder}")
        and _is_same_series(found_folder, folder)
    ):
        return None
    return LinkFix(found[0], "moved" if namesakes else "respelled" if respelled else "alias")


def can_apply_fix(generation: Generation, source: str, target: str, fix: LinkFix) -> bool:
    """Whether `lint --fix` rewrites this link."""
    note = generation.notes[source]
    # A captured source is evidence and stays unchanged. Its links meant pages of its own site.
    if not note.decoded or source in generation.skipped or note_type(note) in (SOURCE, SOURCE_PART):
        return False
    if not is_linkable(fix.path) and any(link.target == target and link.style == "wiki" for link in note.links):
        return False
    return fix.reason == "renamed" or not _is_outside_indexed_notes(generation, source, unquote(target))


def _is_outside_indexed_notes(generation: Generation, source: str, written: str) -> bool:
    """Whether the target is outside the vault, ignored, or a folder. A note with the same name is then no fix."""
    if "/" not in written:
        return False
    folders = generation.compute_once(_list_folders)
    # Unlike `paths.resolve_relative`, this keeps a `../` that leaves the vault.
    from_note = posixpath.normpath(paths.join(paths.parent(source), written.lstrip("/")))
    if written.startswith("/"):  # It starts at the vault's root only if its first folder exists there.
        top, inside, _ = written[1:].partition("/")
        if inside and paths.fold(top) not in folders:
            return True
    elif from_note.startswith("../"):
        return True
    places = [from_note] if paths.is_relative(written) else [from_note, posixpath.normpath(written.lstrip("/"))]
    scope = Scope(generation.hidden.ignore)
    return any(
        scope.excludes(place)
        or scope.excludes(f"{place}.md")
        or paths.fold(place) in folders
        or any(above in generation.skipped for above in paths.self_and_parents(place))  # Such as a symbolic link.
        for place in places
    )


def _list_folders(generation: Generation) -> set[str]:
    return paths.list_folders_above(generation.graph.names.by_path)


def _is_same_series(folder: str, suffix: str) -> bool:
    return _NUMBER.sub("0", f"/{folder}").endswith(_NUMBER.sub("0", f"/{suffix}"))


def find_similar_file(generation: Generation, target: str) -> str | None:
    """A file with nearly this name. A name with other digits, such as another date, is not a misspelling."""
    names, name = generation.graph.names, name_key(unquote(target))
    typos = min(_MAX_TYPOS, len(name) // _LETTERS_PER_TYPO)
    similar = names.find_similar_names(name, 1 - (typos + _ROUNDING_MARGIN) / len(name)) if typos else []
    return next((names.by_name[key][0] for key in similar if _NUMBER.findall(key) == _NUMBER.findall(name)), None)
