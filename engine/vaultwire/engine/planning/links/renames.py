"""Plans the renaming of a tag, a property or a heading in every note and base that the context can see."""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.edit import headings, properties, tags
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scanner import link_path
from vaultwire.engine.markdown.sections import find_section
from vaultwire.engine.model import layouts, note_types
from vaultwire.engine.planning.links.base_references import BaseRewriter, Kind, find_bases
from vaultwire.engine.planning.links.fragments import HeadingChange, rewrite_fragments
from vaultwire.engine.planning.links.move_map import MoveMap
from vaultwire.engine.planning.policy.notes_policy import is_protected_path
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Link, Note
from vaultwire.schemas.plans import Put
from vaultwire.schemas.wording import format_count, format_list, suggest_name

_MEMORY_TYPES = (note_types.RECORD, note_types.V1_RECORD, note_types.PROPOSAL, note_types.HUB, note_types.MEMORY_HUB)
_WORKING_TYPES = (note_types.TASK, note_types.SESSION, note_types.SOURCE, note_types.SOURCE_PART)
_MAX_FAILURES_SHOWN = 5


def has_tag(note: Note, tag: str) -> bool:
    return any(tags.replace_tag_prefix(each, tag, "") != each for each in note.tags)


def has_property(note: Note, name: str) -> bool:
    return paths.fold(name) in map(paths.fold, note.properties)


def describe_unread_files(generation: Generation, subject: str = "Links") -> str:
    unread = sorted(path for path in generation.skipped if path not in generation.notes)
    if not unread:
        return ""
    return f"{subject} in these files were not checked, as they could not be read: {format_list(unread)}."


class Renaming:
    """Collects the changes of one rename, and makes one put for each file."""

    def __init__(self, context: PlanContext, puts: Iterable[Put] = ()) -> None:
        self._context, self._generation = context, context.generation
        self._puts = {put.path: put for put in puts}
        self._failures: list[str] = []
        self._followed: set[str] = set()  # Each note's headings are followed once, so that a cycle of links ends.
        self.warnings = list(filter(None, [describe_unread_files(context.generation, "Names")]))
        self.link_count = 0

    def rename_tag(self, old: str, new: str) -> None:
        notes = self._generation.notes.list_values()
        known = set[str]().union(*[note.tags for note in notes])
        matching = {tag for tag in known if tags.replace_tag_prefix(tag, old, "") != tag}
        if not matching:
            raise Refusal(f"No note has the tag `{old}`.{suggest_name(old, known)}")
        tagged = self._drop_own_notes((note for note in notes if not matching.isdisjoint(note.tags)), _MEMORY_TYPES)
        self._edit_notes(tagged, partial(tags.rename_tag, old=old, new=new))
        self._edit_bases(old, lambda _, kind, text: tags.replace_tag_prefix(text, old, new) if kind == "tag" else text)
        self._warn_of_broken_properties(old)
        # A tag can be part of a heading, and then of the links to that heading.
        in_headings = [note for note in tagged if any("#" in heading.text for heading in note.headings)]
        self._follow_headings([note for note in in_headings if note.path in self._puts])

    def rename_property(self, old: str, new: str) -> None:
        if "vaultwire" in (old.lower(), new.lower()):
            raise Refusal("The property `vaultwire` hides notes from agents, so it keeps its name.")
        notes = self._generation.notes.list_values()
        if not (holders := [note for note in notes if has_property(note, old)]):
            known = set[str]().union(*[note.properties for note in notes])
            raise Refusal(f"No note has the property `{old}`.{suggest_name(old, known)}")

        def rename_in_note(note: Note) -> bytes:
            data = properties.rename_property(note, old, new)
            if note_types.note_type(parse_note(note.path, data)) in _MEMORY_TYPES:
                raise Refusal(f"{note.path} would become part of memory or review.")
            return data

        self._edit_notes(self._drop_own_notes(holders, _MEMORY_TYPES + _WORKING_TYPES, working=True), rename_in_note)
        key = paths.fold(old)
        self._edit_bases(old, lambda _, kind, text: new if kind == "property" and paths.fold(text) == key else text)
        types = self._generation.obsidian.property_types
        if (declared := types.get(key)) and paths.fold(new) not in types:
            self.warnings.append(f"Obsidian gives `{old}` the type `{declared}`. Give `{new}` that type there too.")
        self._warn_of_broken_properties(old)

    def rename_heading(self, note: Note, old: str, new: str) -> None:
        heading = find_section(note, old).heading
        self._edit_notes([note], lambda note: headings.rename_heading(note, heading, new))
        self._follow_headings([note] if note.path in self._puts else [])

    def follow_relinked_headings(self, move_map: MoveMap) -> None:
        """A link that a move has rewritten can be part of a heading, and then of the links to that heading."""
        notes = self._generation.notes
        self._follow_headings(self._select_relinked(notes[path] for path in self._puts if path in notes), move_map)

    def build_puts(self, verb: str = "renamed") -> list[Put]:
        if failures := list(dict.fromkeys(self._failures)):
            more = len(failures) - _MAX_FAILURES_SHOWN
            rest = f" The same goes for {format_count(more, 'more note')}." if more > 0 else ""
            raise Refusal(f"Nothing was {verb}. {' '.join(failures[:_MAX_FAILURES_SHOWN])}{rest}")
        return [put for _, put in sorted(self._puts.items()) if put.before != put.after]

    def _edit_notes(self, notes: Iterable[Note], edit: Callable[[Note], bytes]) -> None:
        for note in notes:
            if note.path in self._puts and self._puts[note.path].after is None:
                continue  # An undo deletes it.
            try:
                data = edit(self._get_edited(note))
            except Refusal as refusal:
                self._failures.append(refusal.reason)
                continue
            if data != note.data and (not note.decoded or note.path in self._generation.skipped):
                self._failures.append(f"{note.path} cannot be read as UTF-8 text, so it is never edited.")
            elif data != note.data:
                self._puts[note.path] = Put(note.path, note.data, data)

    def _get_edited(self, note: Note) -> Note:
        put = self._puts.get(note.path)
        return parse_note(note.path, put.after) if put and put.after else note

    def _edit_bases(self, old: str, rename: Callable[[str, Kind, str], str]) -> None:
        """`rename` is given the base's path first."""
        rewriter = BaseRewriter(old)
        for path, data in find_bases(self._generation).items():
            put = self._puts.get(path) or Put(path, data, data)
            if put.after and not is_protected_path(self._context.layout, path):
                after = rewriter.rewrite_file(path, put.after, partial(rename, path))
                self._puts[path] = replace(put, after=after)
        self.warnings += filter(None, [rewriter.build_warning()])

    def _follow_headings(self, edited: list[Note], move_map: MoveMap | None = None) -> None:
        """With `move_map`, the targets of links are already those that they have after the moves."""
        graph, notes = self._generation.graph, self._generation.notes
        self._followed.update(note.path for note in edited)
        changes = {note.path: HeadingChange(note, self._get_edited(note)) for note in edited}
        if not changes:
            return
        sources = {*changes, *(source for path in changes for source in graph.linkers.get(name_key(path), ()))}
        if move_map:
            changes = {move_map.path_after(path): change for path, change in changes.items()}

        def resolve(link: Link, source: str) -> str | None:
            return move_map.resolve_after(link, source) if move_map else graph.names.resolve(link_path(link), source)

        def find_fragment(source: str, link: Link) -> str:
            change = changes.get(resolve(link, source) or "") if link.fragment else None
            return change.follow_fragment(link.fragment) if change else link.fragment

        def rewrite_note(note: Note) -> bytes:
            data, count = rewrite_fragments(note, partial(find_fragment, note.path))
            self.link_count += count
            return data

        def rewrite_reference(source: str, kind: Kind, text: str) -> str:
            target, mark, fragment = text.partition("#")
            link = Link(target, fragment, "wiki", False, 0, 0)
            return target + mark + find_fragment(source, link) if kind == "link" else text

        linkers = [notes[source] for source in sorted(sources)]
        self._edit_notes(linkers, rewrite_note)
        self._edit_bases(f"{paths.stem(edited[0].path)}#", rewrite_reference)
        self._follow_headings(self._select_relinked(linkers), move_map)

    def _select_relinked(self, notes: Iterable[Note]) -> list[Note]:
        """The notes in which a rewritten link has changed a heading that is yet to be followed."""
        edited = (note for note in notes if note.path in self._puts and note.path not in self._followed)
        return [note for note in edited if _list_linking_headings(note) and _is_relinked(note, self._get_edited(note))]

    def _drop_own_notes(self, notes: Iterable[Note], types: tuple[str, ...], *, working: bool = False) -> list[Note]:
        """Vaultwire reads its own notes by their properties, and never rewrites a memory record."""
        layout, kept, own = self._context.layout, [], []
        for note in notes:
            kind = layouts.kind_at(layout, note.path) if working else None
            is_working_note = kind and kind.operational and kind.name != "template"
            is_own = is_working_note or note_types.note_type(note) in types or is_protected_path(layout, note.path)
            own.append(note.path) if is_own else kept.append(note)
        if own:
            self.warnings.append(f"Vaultwire's own notes keep the old name: {format_list(sorted(own))}.")
        return kept

    def _warn_of_broken_properties(self, old: str) -> None:
        if broken := sorted(
            note.path
            for note in self._generation.notes.list_values()
            if note.problems
            and not note.properties
            and paths.fold(old) in paths.fold(note.data[: note.body_start].decode())
        ):
            self.warnings.append(f"Properties that do not parse were left as they are, in: {format_list(broken)}.")


def _list_linking_headings(note: Note) -> set[int]:
    return {index for index, heading in enumerate(note.headings) if "]" in heading.text or "<" in heading.text}


def _is_relinked(before: Note, after: Note) -> bool:
    """Whether some headings that hold links have changed, and no others. An undo may have changed any heading."""
    if len(before.headings) != len(after.headings):
        return False
    changed = {index for index, heading in enumerate(before.headings) if heading.text != after.headings[index].text}
    return bool(changed) and changed <= _list_linking_headings(before) & _list_linking_headings(after)
