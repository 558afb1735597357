"""The operations that let the console use names as people do: parts of names in filters, and titles in place of ids."""

import heapq
from collections.abc import Collection
from itertools import islice

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.model.note_types import TASK
from vaultwire.engine.runtime.vault import Vault
from vaultwire.schemas.callers import OWNER, Caller
from vaultwire.schemas.operations.console import NameKind, NameLists, NamesInput, Title, TitleInput

_MAX_NAMES = 20
_RECENT_CALLS = 2_000


def find_names(vault: Vault, caller: Caller, request: NamesInput) -> NameLists:
    generation = vault.build_context(caller).generation
    if _is_whole_name(generation, request.kind, request.text):
        return NameLists([request.text], request.text)
    known = _list_agents(vault) if request.kind == "agent" else generation.compute_once(_list_names, request.kind)
    wanted = paths.fold(paths.normalize(request.text.removeprefix("#")))
    # A whole file name may be that of a removed note, and must not be taken for a part of another name.
    worst_rank = 2 if request.kind in ("path", "base") and wanted.endswith(".md") else 4
    ranked = ((_rank_name(name, request.text, wanted), len(name), name) for name in known if wanted in paths.fold(name))
    best = heapq.nsmallest(_MAX_NAMES, (entry for entry in ranked if entry[0] <= worst_rank))
    is_clear = len(best) == 1 or (len(best) > 1 and best[0][0] < best[1][0] and best[0][0] <= 2)
    return NameLists([name for _, _, name in best], best[0][2] if is_clear else None)


def find_title(context: Context, request: TitleInput) -> Title:
    generation, key = context.generation, request.key
    candidates = [key, *generation.registry.find_by_id(TASK, key), *generation.queue.groups.get(f"id:{key}", ())]
    if not (note := next(filter(None, map(generation.notes.get, candidates)), None)):
        return Title(None)
    record = generation.memory.records.get(note.path)
    return Title(record.claim if record and record.claim else note.title)


def _is_whole_name(generation: Generation, kind: NameKind, text: str) -> bool:
    """The pages' own links carry whole names, which then need no comparing with every file's."""
    if kind == "project":
        return bool(generation.projects.find_name(text))
    is_file = kind in ("path", "base") and text in generation.graph.names
    return is_file or (kind == "path" and bool(text) and text in generation.compute_once(_list_names, "folder"))


def _rank_name(name: str, typed: str, wanted: str) -> int:
    """The lower, the better: the name itself, in another case, its last parts, their start, or any part."""
    if name == typed:
        return 0
    folded, spellings = "/" + paths.fold(name), (f"/{wanted}", f"/{wanted}.md", f"/{wanted}.base")
    if folded.endswith(spellings):
        return 1 if folded in spellings else 2
    return 3 if paths.name(folded).startswith(wanted) else 4


def _list_agents(vault: Vault) -> set[str]:
    """A client on this machine needs no registration, so the recent callers count too."""
    callers = {event.caller for event in islice(vault.audit_log.read_newest_first(), _RECENT_CALLS)}
    return {*vault.agents.by_name(), *(caller.partition(":")[2] for caller in callers - {OWNER.identity})}


def _list_names(generation: Generation, kind: NameKind) -> Collection[str]:
    match kind:
        case "folder":
            return paths.list_folders_above(generation.graph.names)
        case "path":
            return [*generation.compute_once(_list_names, "folder"), *generation.graph.names]
        case "tag":
            tags = {tag for note in generation.notes.values() for tag in note.tags}
            return {name for tag in tags for name in paths.self_and_parents(tag) if name}
        case "project":
            return {project.name for project in generation.projects.hubs.values()}
        case _:
            return list(generation.bases)
