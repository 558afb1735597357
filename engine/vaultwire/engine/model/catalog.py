"""Every memory record with its status, sorted for listing. A change recomputes only the claims that it affects."""

import math
import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, TypeVar

from vaultwire.engine.cow_map import CowMap, GroupChanges, Groups
from vaultwire.engine.model import lifecycle
from vaultwire.schemas.callers import OWNER
from vaultwire.schemas.memory import Record, RecordStatus, State

SortKey = tuple[float, str]  # Sorts the newest first, and ends with the path.
Bucket = tuple[str, State]  # A project, empty for global memory, and a state.
_GUIDING_KINDS = ("rule", "decision", "preference", "constraint", "convention")

BucketT = TypeVar("BucketT")


class Priority(IntEnum):
    """The order in which `load` gives records."""

    PINNED = 0
    OWNER_RULE = 1  # A rule, decision or preference that the owner wrote or confirmed.
    USER_STATEMENT = 2  # Anything else of the owner's, and what the user is reported to have said.
    AGENT_RULE = 3
    OTHER = 4


def priority_of(record: Record) -> Priority:
    is_owners, is_guiding = record.authority == "user" or record.agent == OWNER.name, record.kind in _GUIDING_KINDS
    if record.pinned:
        return Priority.PINNED
    if is_owners or record.from_user:
        return Priority.OWNER_RULE if is_owners and is_guiding else Priority.USER_STATEMENT
    return Priority.AGENT_RULE if is_guiding else Priority.OTHER


def claim_id_of(record: Record) -> str:
    """A record with no claim key is a claim of its own."""
    return make_claim_id(record.project, record.claim) if record.claim else f"\0\0{record.path}"


def make_claim_id(project: str, claim: str) -> str:
    return f"{project}\0{claim}"


def record_sort_key(record: Record) -> SortKey:
    return -record.observed, record.path


@dataclass(frozen=True)
class Catalog:
    records: CowMap[Record] = field(default_factory=CowMap)  # By path, as are `statuses` and `unread`.
    statuses: CowMap[RecordStatus] = field(default_factory=CowMap)
    by_id: Groups = field(default_factory=CowMap)
    by_claim: Groups = field(default_factory=CowMap)
    buckets: Mapping[Bucket, list[SortKey]] = field(default_factory=dict)  # Identical copies are left out.
    by_priority: Mapping[tuple[str, Priority], list[SortKey]] = field(default_factory=dict)  # Only live records.
    unread: CowMap[Record] = field(default_factory=CowMap)  # See `Record.is_unread`. They are not in `records`.
    by_target: Groups = field(default_factory=CowMap)  # By `_target_keys`, for both `records` and `unread`.
    next_changes: CowMap[float] = field(default_factory=CowMap)  # When the clock next changes each dated claim.
    expires: float = math.inf  # The earliest of those.
    _restricted_as_of: Callable[[float], "Catalog"] | None = None  # Set by `restrict`.

    def claim_records(self, claim_id: str) -> list[Record]:
        """One note for each record of the claim."""
        members = self.by_claim.get(claim_id, ())
        return [self.records[path] for path in members if (status := self.statuses.get(path)) and not status.is_copy]

    def find_claim_key(self, project: str, key: str) -> str:
        """The key as an existing claim spells it, or else as given. Agents write `test runner` or `test_runner`."""
        spellings = (key, *(re.sub("[ _-]+", separator, key) for separator in " _-"))
        return next((each for each in spellings if make_claim_id(project, each) in self.by_claim), key)

    def live_records(self, claim_id: str) -> list[Record]:
        """The claim's records that a new one would have to supersede in order to stand alone."""
        records = self.claim_records(claim_id)
        return [record for record in records if self.statuses[record.path].state in lifecycle.LIVE_STATES]

    def with_changes(self, changes: Mapping[str, Record | None], now: float) -> tuple["Catalog", set[str]]:
        """The catalog after these changes and at this time, and the paths whose record or status changed."""
        changes = {path: record for path, record in changes.items() if record != self._find(path)}
        if not changes and now < self.expires:
            return self, set()
        new = self._with_records(changes)
        affected = {claim for claim, due in self.next_changes.items() if due <= now} if now >= self.expires else set()
        for catalog in (self, new):
            changed = [record for path in changes if (record := catalog._find(path))]
            affected.update(map(claim_id_of, changed + catalog._find_related(changed)))

        statuses: dict[str, RecordStatus | None] = {
            path: None for path in changes if path in self.records and path not in new.records
        }
        timers: dict[str, float | None] = {}
        for claim_id in affected:
            members, related = new._gather_claim(claim_id)
            for path, status in lifecycle.compute_statuses(members, related, now).items():
                if path in changes or status != self.statuses[path]:
                    statuses[path] = status
            if (due := lifecycle.find_next_change(members + related, now)) != self.next_changes.get(claim_id):
                timers[claim_id] = due
        next_changes = self.next_changes.with_changes(timers)
        expires = min([self.expires, *filter(None, timers.values())])
        if any(self.next_changes.get(claim_id) == self.expires for claim_id in timers):
            expires = min(next_changes.values(), default=math.inf)
        return replace(self._with_statuses(statuses, new), next_changes=next_changes, expires=expires), set(statuses)

    def as_of(self, moment: float) -> "Catalog":
        """Memory as it stood then, for listing. Records that did not exist yet have no status."""
        if self._restricted_as_of:
            return self._restricted_as_of(moment)
        statuses: dict[str, RecordStatus] = {}
        for claim_id in self.by_claim:
            statuses |= _compute_past_statuses(*self._gather_claim(claim_id), moment)
        return Catalog()._with_statuses(statuses, self)

    def restrict(
        self,
        is_visible: Callable[[str], bool],
        filter_paths: Callable[[CowMap[Any]], CowMap[Any]],
        filter_groups: Callable[[Groups], Groups],
        now: float,
        *,
        is_past: bool = False,
    ) -> "Catalog":
        """The catalog of a caller who sees only some notes. The two filters hide the rest from a map.

        States stay those of the whole vault: a record that a hidden one supersedes must not pass for current.
        Everything else in a status is computed from the visible notes, so that it tells nothing about the others.
        """

        def filter_buckets(buckets: Mapping[BucketT, list[SortKey]]) -> dict[BucketT, list[SortKey]]:
            visible = ((bucket, [key for key in keys if is_visible(key[1])]) for bucket, keys in buckets.items())
            return {bucket: keys for bucket, keys in visible if keys}

        view = Catalog(
            records=filter_paths(self.records),
            statuses=filter_paths(self.statuses),
            by_id=filter_groups(self.by_id),
            by_claim=filter_groups(self.by_claim),
            buckets=filter_buckets(self.buckets),
            by_priority=filter_buckets(self.by_priority),
            unread=filter_paths(self.unread),
            by_target=filter_groups(self.by_target),
        )
        revealing = {
            claim_id_of(self.records[path])
            for path, status in self.statuses.items()
            if (status.reason or status.defect) and is_visible(path)
        }
        compute = _compute_past_statuses if is_past else lifecycle.compute_statuses
        statuses: dict[str, RecordStatus] = {}
        for claim_id in revealing:
            for path, status in compute(*view._gather_claim(claim_id), now).items():
                state = self.statuses[path].state
                reason = status.reason if status.state == state else None
                statuses[path] = RecordStatus(state, reason, status.defect, status.is_copy)

        def restrict_past(moment: float) -> Catalog:
            return self.as_of(moment).restrict(is_visible, filter_paths, filter_groups, moment, is_past=True)

        return replace(view._with_statuses(statuses, view), _restricted_as_of=restrict_past)

    def _find(self, path: str) -> Record | None:
        return self.records.get(path) or self.unread.get(path)

    def _gather_claim(self, claim_id: str) -> tuple[list[Record], list[Record]]:
        """The claim's notes, copies included, and the other records that bear on their states."""
        members = [self.records[path] for path in self.by_claim.get(claim_id, ())]
        return members, self._find_related(members)

    def _find_related(self, records: list[Record]) -> list[Record]:
        """The others that share an id with one of these, name one or are named by one, or are unread in its claim."""
        ids = {record.id for record in records}
        named = {identity for record in records for identity in lifecycle.named_ids(record)}
        related = {path for identity in ids | named for path in self.by_id.get(identity, ())}
        related.update(path for key in ids.union(map(claim_id_of, records)) for path in self.by_target.get(key, ()))
        return list(filter(None, map(self._find, related.difference(record.path for record in records))))

    def _with_records(self, changes: Mapping[str, Record | None]) -> "Catalog":
        """A catalog whose records and lookups hold these changes. Its statuses are still to be computed."""
        read = {path: None if record and record.is_unread else record for path, record in changes.items()}
        unread = {
            path: None if read[path] else changes[path] for path in changes if path in self.unread or not read[path]
        }
        ids, claims, targets = GroupChanges(), GroupChanges(), GroupChanges()
        for path, record in changes.items():
            old, new = ([version] if version else [] for version in (self.records.get(path), read[path]))
            ids.move(path, [version.id for version in old], [version.id for version in new])
            claims.move(path, map(claim_id_of, old), map(claim_id_of, new))
            targets.move(path, _target_keys(self._find(path)), _target_keys(record))
        return Catalog(
            records=self.records.with_changes(read),
            unread=self.unread.with_changes(unread),
            by_id=ids.apply_to(self.by_id),
            by_claim=claims.apply_to(self.by_claim),
            by_target=targets.apply_to(self.by_target),
        )

    def _with_statuses(self, statuses: Mapping[str, RecordStatus | None], new: "Catalog") -> "Catalog":
        """`new`, with this catalog's statuses and buckets after the changes in `statuses`."""
        removed = [
            (self.records[path], old.state) for path in statuses if (old := self.statuses.get(path)) and not old.is_copy
        ]
        added = [
            (new.records[path], status.state) for path, status in statuses.items() if status and not status.is_copy
        ]
        return replace(
            new,
            statuses=self.statuses.with_changes(statuses),
            buckets=_update_buckets(self.buckets, removed, added, lambda record, state: (record.project, state)),
            by_priority=_update_buckets(self.by_priority, removed, added, _find_priority_bucket),
        )


def _find_priority_bucket(record: Record, state: State) -> tuple[str, Priority] | None:
    return (record.project, priority_of(record)) if state in lifecycle.LIVE_STATES else None


def _update_buckets(
    before: Mapping[BucketT, list[SortKey]],
    removals: list[tuple[Record, State]],
    additions: list[tuple[Record, State]],
    find_bucket: Callable[[Record, State], BucketT | None],
) -> dict[BucketT, list[SortKey]]:
    removed: defaultdict[BucketT, list[SortKey]] = defaultdict(list)
    added: defaultdict[BucketT, list[SortKey]] = defaultdict(list)
    for grouped, changes in ((removed, removals), (added, additions)):
        for record, state in changes:
            if (bucket := find_bucket(record, state)) is not None:
                grouped[bucket].append(record_sort_key(record))
    buckets = dict(before)
    for bucket in removed.keys() | added.keys():
        keys = list(buckets.pop(bucket, ()))
        # In these orders, emptying or filling a whole bucket only ever changes its end.
        for key in sorted(removed[bucket], reverse=True):
            del keys[bisect_left(keys, key)]
        for key in sorted(added[bucket]):
            insort(keys, key)
        if keys:
            buckets[bucket] = keys
    return buckets


def _target_keys(record: Record | None) -> tuple[str, ...]:
    """The ids that a record names. An unread one may act on any record of its claim, so it has the claim's id too."""
    if record is None:
        return ()
    return (*lifecycle.named_ids(record), claim_id_of(record)) if record.is_unread else lifecycle.named_ids(record)


def _compute_past_statuses(members: list[Record], related: list[Record], moment: float) -> dict[str, RecordStatus]:
    def keep_existing(records: list[Record]) -> list[Record]:
        return [record for record in records if min(record.observed, record.valid_from or math.inf) <= moment]

    existing = keep_existing(members)
    unborn = {record.id for record in members + related} - {record.id for record in existing + keep_existing(related)}
    return lifecycle.compute_statuses(existing, keep_existing(related), moment, unborn)
