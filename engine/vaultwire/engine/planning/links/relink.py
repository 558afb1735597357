"""Rewriting links, and the references in bases, so that each means the same file after a move."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from vaultwire.engine import paths
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scanner import scan_markdown
from vaultwire.engine.planning.links.base_references import BaseRewriter, Kind, find_bases
from vaultwire.engine.planning.links.move_map import MoveMap
from vaultwire.engine.planning.links.renames import Renaming, describe_unread_files
from vaultwire.engine.planning.links.targets import rewrite_link_targets
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.notes import Link, Note
from vaultwire.schemas.plans import Move, Put
from vaultwire.schemas.wording import format_list

_UNPARSED_PROPERTY_RULES = frozenset({"broken-frontmatter", "unquoted-link"})


class LinkRewriter:
    """Collects the puts that go before the moves, and so use old paths. See `MoveMap.new_target` for `portable`."""

    def __init__(self, context: PlanContext, moves: Sequence[Move], *, portable: bool) -> None:
        self._files, self._generation, self._portable = context.files, context.generation, portable
        self._context = context
        self._bases = BaseRewriter(*(paths.stem(move.source) for move in moves))
        self.move_map = MoveMap(context.generation, moves, context.files.find_on_disk)
        self._destinations = {paths.fold(move.path) for move in moves}
        self._restored: set[str] = set()  # The files that took their `preferred` bytes, bases included.
        self._failures: list[str] = []
        self._puts: dict[str, Put] = {}
        self.link_count = 0
        self.fixed_links: dict[str, list[str]] = {}  # By note: the broken targets that resolve after the moves.

    def add_note(self, note: Note, preferred: bytes | None = None, released: Collection[str] = ()) -> None:
        """Rewrite the note's links, or take `preferred` if its links are right. Targets in `released` may break."""
        move_map = self.move_map
        links = note.all_links
        intended = [None if link.target in released else move_map.intended_path(link, note.path) for link in links]
        if fixed := {
            link.target
            for link, path in zip(links, intended, strict=True)
            if path is None and link.target not in released and move_map.resolve_after(link, note.path)
        }:
            self.fixed_links[move_map.path_after(note.path)] = sorted(fixed)
        if preferred and self._try_rewrite(note, preferred, intended):
            self._restored.add(note.path)
            return
        targets = {}
        for link in {(link.style, link.target): link for link in links if link.target not in released}.values():
            if (new := move_map.new_target(link, note.path, portable=self._portable)) is None:
                self._failures.append(f"{note.path} (a wikilink cannot name {move_map.intended_path(link, note.path)})")
                return
            if new != link.target:
                targets[link.style, link.target] = new
        if not targets:
            return
        if not note.decoded or note.path in self._generation.skipped:
            self._failures.append(f"{note.path} ({'it cannot be read' if note.decoded else 'it is not UTF-8 text'})")
        elif not self._try_rewrite(note, rewrite_link_targets(note, targets), intended):
            self._failures.append(f"{note.path} (the new name does not fit where the link is written)")

    def add_base_file(self, base: Note, preferred: bytes | None) -> None:
        if preferred is not None:
            self._restored.add(base.path)
            self._puts |= {base.path: Put(base.path, base.data, preferred)} if preferred != base.data else {}

    def rewrite_bases(self, skipped: Collection[str] = (), released: Mapping[str, Collection[str]] = {}) -> None:
        """Rewrite `.base` files and `base` blocks, except for the references in `released`. Call it last."""
        for path, data in find_bases(self._generation).items():
            if path not in skipped and path not in self._restored:
                put = self._puts.get(path) or Put(path, data, data)
                follow = partial(self._follow_reference, path, released.get(path, ()))
                if (after := self._bases.rewrite_file(path, put.after or b"", follow)) != put.after:
                    self._puts[path] = Put(path, put.before, after)

    def _follow_reference(self, source: str, released: Collection[str], kind: Kind, text: str) -> str:
        if text in released:
            return text
        move_map, new, is_fixed = self.move_map, text, False
        if kind == "link":
            target, mark, fragment = text.partition("#")
            link = Link(target, fragment, "wiki", False, 0, 0)
            new = (move_map.new_target(link, source, portable=False) or target) + mark + fragment
            is_fixed = bool(not move_map.intended_path(link, source) and move_map.resolve_after(link, source))
        elif kind == "path" and (path := text.strip("/")):
            path_on_disk = self._files.find_on_disk(path) or path
            if (moved := move_map.path_after(path_on_disk)) != path_on_disk:
                new = text.replace(path, moved, 1)
            is_fixed = not self._destinations.isdisjoint(paths.self_and_parents(paths.fold(path)))
        elif kind == "name":
            # A name that several files share goes on meaning the others.
            namesakes = move_map.old_names.find_by_suffix(text)
            if len(namesakes) == 1 and (moved := move_map.moved.get(namesakes[0], "")):
                spellings = {paths.name(namesakes[0]): paths.name(moved), paths.stem(namesakes[0]): paths.stem(moved)}
                new = spellings.get(text, text)
            is_fixed = bool(not namesakes and move_map.new_names.find_by_suffix(text))
        if is_fixed and new == text:
            self.fixed_links.setdefault(move_map.path_after(source), []).append(text)
        self.link_count += new != text
        return new

    def build_puts(self, earlier: Sequence[Put] = ()) -> list[Put]:
        """One put for each file. `earlier` are the caller's own changes, on top of which the links were rewritten."""
        if self._failures:
            raise Refusal(
                f"Nothing was moved, as links that would break cannot be rewritten in: {format_list(self._failures)}. "
                "Fix those notes, or choose another name."
            )
        puts = {put.path: put for put in earlier}
        for path, put in self._puts.items():
            puts[path] = Put(path, puts.get(path, put).before, put.after)
        renaming = Renaming(self._context, puts.values())
        renaming.follow_relinked_headings(self.move_map)
        self.link_count += renaming.link_count
        return list((puts | {put.path: put for put in renaming.build_puts("moved")}).values())

    def build_warning(self) -> str:
        """Names the notes that may hold links which were not rewritten. Empty if there are none."""
        generation = self._generation
        sentences = list(filter(None, [self._bases.build_warning(), describe_unread_files(generation)]))
        if stray := sorted(
            self.move_map.path_after(path)
            for path, findings in generation.findings.items()
            if any(finding.rule in _UNPARSED_PROPERTY_RULES for finding in findings) and self._has_stray_link(path)
        ):
            sentences.append(
                f"Links in broken or unquoted properties stay as written. Fix them in: {format_list(stray)}."
            )
        return " ".join(sentences)

    def _has_stray_link(self, path: str) -> bool:
        """Whether the move breaks text in the note's frontmatter that looks like a link but does not parse as one."""
        note, move_map = self._generation.notes[path], self.move_map
        parsed = {link.target for link in note.links if link.start < note.body_start}
        lines = b"\n".join(line.strip() for line in note.data[: note.body_start].splitlines())
        stray = (link for link in scan_markdown(lines).links if link.target not in parsed)
        return any(
            move_map.intended_file(link, path) not in (None, move_map.resolve_after(link, path)) for link in stray
        )

    def _try_rewrite(self, note: Note, data: bytes, intended: list[str | None]) -> bool:
        """Take `data` as the note's new bytes if it has the same links, and each leads to its `intended` path."""
        new = parse_note(note.path, data)
        old_links, new_links = note.all_links, new.all_links
        has_same_links = list(map(_link_signature, new_links)) == list(map(_link_signature, old_links))
        if not has_same_links or len(new.problems) > len(note.problems):
            return False
        pairs = zip(new_links, intended, strict=True)
        if any(path and not self.move_map.will_reach(link, note.path, path) for link, path in pairs):
            return False
        if data != note.data:
            self._puts[note.path] = Put(note.path, note.data, data)
            # A reference link changes only through its definition, which is counted in its place.
            changes = zip(old_links, new_links, strict=True)
            self.link_count += sum(old.target != now.target and old.style != "reference" for old, now in changes)
        return True


def rewrite_links(context: PlanContext, moves: Sequence[Move]) -> LinkRewriter:
    """A rewriter that holds every note which these moves affect."""
    rewriter = LinkRewriter(context, moves, portable=True)
    for path in rewriter.move_map.affected_notes():
        rewriter.add_note(context.generation.notes[path])
    rewriter.rewrite_bases()
    return rewriter


def _link_signature(link: Link) -> tuple[str, bool, bool]:
    """An undo may restore the text of a fragment, which changed with a link inside its heading."""
    return link.style, bool(link.fragment), link.embed
