"""The proposals of a generation, indexed for review."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from vaultwire.engine import paths
from vaultwire.engine.cow_map import CowMap, GroupChanges, Groups
from vaultwire.engine.model import layouts
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.proposals import Proposal

OPEN_STATES = ("pending", "revision_requested")
# Of several copies of one proposal, the one that is furthest along counts.
_PROGRESS = ("applied", "rejected", "withdrawn", "revision_requested", "pending")


@dataclass(frozen=True)
class ReviewQueue:
    """`proposals` has every note of that type. The listings have each of this vault's proposals once.

    A sync tool may bring a decided proposal back, or make a conflict copy. A proposal outside the review folders
    belongs to a backup, or to another vault inside this one.
    """

    proposals: CowMap[Proposal] = field(default_factory=CowMap)  # By path.
    groups: Groups = field(default_factory=CowMap)
    review_folders: tuple[str, ...] = ()

    def with_changes(self, changes: Mapping[str, Proposal | None], layout: Layout) -> "ReviewQueue":
        changes = {path: proposal for path, proposal in changes.items() if proposal != self.proposals.get(path)}
        folders = _list_review_folders(layout)
        if folders != self.review_folders:
            return ReviewQueue(review_folders=folders).with_changes({**self.proposals, **changes}, layout)
        if not changes:
            return self
        updated = ReviewQueue(self.proposals.with_changes(changes), self.groups, folders)
        # A change to one copy can change which copy counts, so all notes with the same id are grouped again.
        ids = {proposal.id for path in changes for proposal in (changes[path], self.proposals.get(path)) if proposal}
        affected = {*changes, *(path for id_ in ids for path in self.groups.get(f"id:{id_}", ()))}
        old_keys, new_keys = self._assign_groups(affected), updated._assign_groups(affected)
        groups = GroupChanges()
        for path in affected:
            groups.move(path, old_keys.get(path, ()), new_keys.get(path, ()))
        return ReviewQueue(updated.proposals, groups.apply_to(self.groups), folders)

    @property
    def open_count(self) -> int:
        return len(self.groups.get("open", ()))

    def is_own(self, path: str) -> bool:
        """Whether a proposal at this path belongs to this vault."""
        return paths.fold(path).startswith(self.review_folders)

    def count_open(self, note_paths: Iterable[str]) -> int:
        return len(set(note_paths).intersection(self.groups.get("open", ())))

    def list_all(self) -> list[Proposal]:
        return self._list_group("all")

    def list_open(self) -> list[Proposal]:
        return self._list_group("open")

    def list_open_for(self, target: str, caller: str | None = None) -> list[Proposal]:
        return [proposal for proposal in self._list_group(f"target:{target}") if caller in (None, proposal.caller)]

    def list_earlier(self, proposal: Proposal) -> list[Proposal]:
        """The open proposals that this one may build on: its agent's earlier ones for the same note."""
        own = self.list_open_for(proposal.current_target, proposal.caller)
        return [other for other in own if other.created < proposal.created]

    def list_for_task(self, task: str) -> list[Proposal]:
        return self._list_group(f"task:{task}")

    def list_by_caller(self, identity: str) -> list[Proposal]:
        return self._list_group(f"caller:{identity}")

    def list_open_copies(self, proposal: Proposal) -> list[Proposal]:
        """The notes of a proposal that are not marked as decided."""
        copies = self._list_group(f"id:{proposal.id}")
        return [copy for copy in copies if copy.identity == proposal.identity and copy.state in OPEN_STATES]

    def find_open(self, id_or_prefix: str) -> Proposal:
        matches = _drop_copies(self._list_group(f"id:{id_or_prefix}")) or [
            proposal for proposal in self.list_open() if id_or_prefix and proposal.id.startswith(id_or_prefix)
        ]
        undecided = [proposal for proposal in matches if proposal.state in OPEN_STATES]
        if len(undecided) == 1:
            return undecided[0]
        if undecided:
            listed = ", ".join(proposal.path for proposal in undecided[:8])
            raise Refusal(f"`{id_or_prefix}` matches several proposals: {listed}.")
        if matches:
            copies = (f" You can delete its copy, {copy.path}." for copy in self.list_open_copies(matches[0]))
            raise Refusal(f"Proposal {id_or_prefix} is already {matches[0].state}.{''.join(copies)}")
        raise Refusal(f"No proposal has the id `{id_or_prefix}`. `vaultwire review list` shows them.")

    def _list_group(self, key: str) -> list[Proposal]:
        """The group's proposals, oldest first."""
        return sorted((self.proposals[path] for path in self.groups.get(key, ())), key=lambda each: each.created)

    def _assign_groups(self, note_paths: Iterable[str]) -> dict[str, list[str]]:
        """The group keys of each path. All copies of a proposal must be passed together."""
        own = [self.proposals[path] for path in note_paths if path in self.proposals and self.is_own(path)]
        keys = {proposal.path: [f"id:{proposal.id}"] for proposal in own}
        for proposal in _drop_copies(own):
            keys[proposal.path] += ["all", f"caller:{proposal.caller}"]
            if proposal.state in OPEN_STATES:
                keys[proposal.path] += ["open", f"target:{proposal.current_target}"]
            if proposal.state == "pending" and proposal.task:
                keys[proposal.path].append(f"task:{proposal.task}")
        return keys


def _drop_copies(proposals: Iterable[Proposal]) -> list[Proposal]:
    """One note for each proposal. Among equals the shortest path wins, since a conflict copy has a longer name."""
    ranked = sorted(proposals, key=lambda p: (_PROGRESS.index(p.state), not p.edited, len(p.path), p.path))
    return list({proposal.identity: proposal for proposal in reversed(ranked)}.values())


def _list_review_folders(layout: Layout) -> tuple[str, ...]:
    """Folded, with a closing slash. They include the folders that the vault used before its layout changed."""
    known = [layout, *map(layouts.shipped_layout, layouts.SHIPPED)]
    folders = [folder for each in known for folder in (each.folders.review, each.folders.reviewed)]
    former = [
        old + folder.removeprefix(new)
        for each in known
        for old, new in each.former.items()
        for folder in folders
        if paths.is_within(folder, new)
    ]
    return tuple(f"{paths.fold(folder)}/" for folder in (*folders, *former))
