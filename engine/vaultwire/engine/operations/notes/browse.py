"""The `browse` operation: the subfolders, files, tags and properties of the vault or of one folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.lookup import list_folders, match_folders
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.generation.summaries import Listing, count_in_notes, list_files
from vaultwire.engine.query import properties
from vaultwire.engine.query.files import VaultReader
from vaultwire.engine.text.page_budget import choose_budget, fit_pages
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Note
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.reads import BrowseInput, FolderContents, FolderCount, PropertyCount, TagCount
from vaultwire.schemas.paging import paginate_lists
from vaultwire.schemas.wording import format_list, suggest_name

_DEFAULT_LIMIT = 500
# Obsidian's names for types, as a query names them.
_DECLARED_TYPES = {"text": "string", "checkbox": "boolean", "datetime": "date", "date": "date", "number": "number"}

_PropertyUse = tuple[str, str | None]  # A spelling of the name, and the type of the value. None if it is empty.


def browse(context: Context, request: BrowseInput) -> FolderContents:
    generation = context.generation
    all_files, all_notes = list_files(generation), list_files(generation, only_markdown=True)
    folder = paths.normalize(request.folder or "")
    if folder and not all_files.find_folder(folder):
        folder = _find_folder(generation, request.folder or "")
    subfolders, files = _list_children(all_files, all_notes, folder)
    tags, described = _count_names(context, folder)
    lists: dict[str, Sequence[object]] = {"folders": subfolders, "files": files, "tags": tags, "properties": described}
    totals = {name: len(entries) for name, entries in lists.items()}
    wanted = (entries if request.only in (None, name) else () for name, entries in lists.items())
    pages, next_offset = paginate_lists(wanted, request.offset, request.limit or _DEFAULT_LIMIT)
    budget = choose_budget(context.caller, request.limit, folder)
    (subfolders, files, tags, described), next_offset = fit_pages(pages, request.offset, next_offset, budget)
    count = len(all_notes.find_folder(folder))
    return FolderContents(folder, count, subfolders, files, tags, described, totals, next_offset, notice=DATA_NOTICE)


def _find_folder(generation: Generation, typed: str) -> str:
    """The real path. As for a note, case and leading folders may be left out if that is unambiguous."""
    folder = paths.normalize(typed)
    if len(matches := match_folders(generation, folder)) == 1:
        return matches[0]
    if matches:
        raise Refusal(f"Several folders match `{typed}`: {format_list(matches)}.", "Give one of them.")
    if file := generation.graph.names.find_exact(folder):
        raise Refusal(f"{file} is a file, not a folder.", "`read_note` reads it.")
    raise Refusal(f"No folder with files in it is at `{typed}`.{suggest_name(folder, list_folders(generation))}")


def _list_children(all_files: Listing, all_notes: Listing, folder: str) -> tuple[list[FolderCount], list[str]]:
    """The folders and the files directly in `folder`, in the order of their names."""
    subfolders, files = [], []
    inside = all_files.find_folder(folder)
    index = inside.start
    while index < inside.stop:
        path = all_files.paths[index]
        if (slash := path.find("/", len(paths.join(folder, "")))) < 0:
            files.append(path)
            index += 1
        else:
            below = all_files.find_folder(child := path[:slash])
            subfolders.append(FolderCount(child, len(all_notes.find_folder(child)), len(below)))
            index = below.stop
    return sorted(subfolders, key=lambda each: paths.fold(each.path)), sorted(files, key=paths.fold)


def _count_names(context: Context, folder: str) -> tuple[list[TagCount], list[PropertyCount]]:
    """The tags and the properties of the notes under `folder`, the most used first."""
    generation, clutter = context.generation, context.generation.clutter
    vault, is_asked_for = VaultReader(generation, context.now), clutter.is_asked_for(folder)

    def list_names(note: Note) -> Iterator[str | _PropertyUse]:
        # Templates and excluded files count only for a caller who asks for their folder.
        if is_asked_for or not (clutter.is_template(note.path) or clutter.is_excluded(note.path)):
            yield from note.tags
            for name, written in note.properties.items():
                declared = properties.find_declared_type(generation, name)
                yield name, properties.find_type_name(note, name, declared, vault) if written else None

    tags: list[TagCount] = []
    uses: defaultdict[str, Counter[_PropertyUse]] = defaultdict(Counter)
    for key, count in count_in_notes(generation, "browse", list_names, folder).items():
        if isinstance(key, str):
            tags.append(TagCount(key, count))
        else:
            uses[paths.fold(key[0])][key] = count
    described = (_describe_property(generation, each) for each in uses.values())
    return (
        sorted(tags, key=lambda tag: (-tag.count, tag.name)),
        sorted(described, key=lambda each: (-each.count, each.name.lower())),
    )


def _describe_property(generation: Generation, uses: Counter[_PropertyUse]) -> PropertyCount:
    """The type is the one that most values have in a query, or else the one that the owner declared."""
    spellings, types = Counter[str](), Counter[str]()
    for (spelling, type_name), count in uses.items():
        spellings[spelling] += count
        if type_name:
            types[type_name] += count
    name = _find_most_common(spellings)
    declared = properties.find_declared_type(generation, name)
    fallback = _DECLARED_TYPES.get(declared, "list") if declared else "string"
    return PropertyCount(name, _find_most_common(types) if types else fallback, uses.total())


def _find_most_common(counts: Counter[str]) -> str:
    return min(counts, key=lambda name: (-counts[name], name))
