"""Computes the state of each record of one claim. States are never written back to the notes.

Neither age nor authority picks a winner: only a record that names the loser in `supersedes` does.

Sync tools, backups and hand edits duplicate, damage and delete records. None of that may make an outdated claim
current again. So a correction retires what it names even when it is itself in doubt, identical copies count as one
record, and a gap in a claim's history puts the records before the gap in doubt.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from operator import attrgetter

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.schemas.memory import UNRETIRED_STATES, Defect, Reason, Record, RecordStatus, State

LIVE_STATES = ("current", "disputed", "review")
SHORT_ID_LENGTH = 8  # A record's file name ends with this many characters of its id.

_CURRENT, _LEGACY = RecordStatus("current"), RecordStatus("legacy")
_DECLARED = {
    "disputed": RecordStatus("disputed", Reason.MARKED_DISPUTED),
    "retracted": RecordStatus("retracted"),
    "review": RecordStatus("review", Reason.MARKED_FOR_REVIEW),
}

# Copies that agree on these say the same thing, even if one of them was verified or saved again since.
_get_content = attrgetter("id", "text_hash", "declared", "valid_from", "valid_to", "supersedes", "contradicts", "fault")

_Edges = Mapping[str, set[str]]  # From a record's id to the ids that it supersedes.


def compute_statuses(
    members: Sequence[Record], related: Sequence[Record], now: float, unborn: Container[str] = ()
) -> dict[str, RecordStatus]:
    """The status of each of a claim's `members`, by path.

    `related` holds the unread records, and those of other claims, that share an id with a member, name one, or are
    named by one. `unborn` holds ids that exist today but did not at `now`, and so are not missing.
    """
    if not members or (len(members) == 1 and not (related or named_ids(members[0]))):
        return {record.path: _compute_own_status(record, now) for record in members}
    originals = _find_originals(members)
    records = list(dict.fromkeys(originals.values()))
    corrections = [record for record in (*records, *related) if _is_in_force(record, now)]
    edges: defaultdict[str, set[str]] = defaultdict(set)
    for record in corrections:
        edges[record.id].update(record.supersedes)
    cyclic = _find_cyclic_ids(edges)
    retired = _find_retired(corrections, (*records, *related), cyclic)

    elsewhere = [record for record in related if not record.is_unread]
    member_ids, foreign_ids = {record.id for record in records}, {record.id for record in elsewhere}
    notes_by_id = Counter(record.id for record in (*members, *elsewhere))
    valid_versions = Counter(record.id for record in (*records, *elsewhere) if not record.fault)

    statuses: dict[str, RecordStatus] = {}
    defects: dict[str, Defect] = {}
    for record in records:
        status = _compute_own_status(record, now)
        outside = {other for other in named_ids(record) if other not in member_ids and other not in unborn}
        if record.legacy:
            pass
        elif ending := retired.get(record.id):
            status = RecordStatus("retracted" if status.state == "retracted" else ending)
        elif not record.fault:
            if valid_versions[record.id] > 1:
                status = RecordStatus("review", Reason.COPIES_DIFFER)
            elif outside & foreign_ids:
                status = RecordStatus("review", Reason.NAMES_OTHER_CLAIM)
            elif record.id in cyclic:
                status = RecordStatus("review", Reason.CYCLE)
            if outside or record.id in cyclic:
                defects[record.path] = "dangling-relation" if outside else "supersession-cycle"
        if notes_by_id[record.id] > 1:
            defects[record.path] = "duplicate-memory-id"
        statuses[record.path] = status

    known_ids = member_ids | foreign_ids
    gaps = [
        record
        for record in corrections
        if (
            (record.project, record.claim) == (members[0].project, members[0].claim)
            or (record.is_incomplete and member_ids.intersection(record.supersedes))  # Its claim may be a wrong guess.
        )
        and (
            any(other not in known_ids and other not in unborn for other in record.supersedes)
            or (record.is_incomplete and record.id not in retired and not valid_versions[record.id])
        )
    ]
    for record in records:
        if statuses[record.path].state in UNRETIRED_STATES and _precedes_gap(record, gaps, edges):
            statuses[record.path] = RecordStatus("review", Reason.MAYBE_SUPERSEDED)
    statuses |= _find_disputes(records, statuses)
    return {
        path: replace(statuses[original.path], defect=defects.get(original.path), is_copy=path != original.path)
        for path, original in originals.items()
    }


def find_next_change(records: Iterable[Record], now: float) -> float | None:
    """When the clock alone next changes a state."""
    moments = (moment for record in records for moment in (record.valid_from, record.valid_to))
    return min((moment for moment in moments if moment is not None and moment > now), default=None)


def named_ids(record: Record) -> tuple[str, ...]:
    return record.supersedes + record.contradicts


def is_valid_at(record: Record, moment: float) -> bool:
    return not _starts_after(record, moment) and (record.valid_to is None or moment < record.valid_to)


def explain_status(record: Record, status: RecordStatus) -> str | None:
    if record.fault:
        return f"It is not a valid record: {record.fault.message}."
    return status.reason.value if status.reason else None


def _starts_after(record: Record, moment: float) -> bool:
    return record.valid_from is not None and moment < record.valid_from


def _is_in_force(record: Record, now: float) -> bool:
    """Whether the record retires those that it names. Damage does not stop that, but its author's own doubt does."""
    return record.declared != "review" and not _starts_after(record, now)


def _compute_own_status(record: Record, now: float) -> RecordStatus:
    """The status before any other record acts on this one."""
    if record.legacy:
        return _LEGACY
    if record.fault:
        return RecordStatus("review", Reason.INVALID)
    if _starts_after(record, now):
        return RecordStatus("review", Reason.NOT_VALID_YET)
    if record.declared == "active" and not is_valid_at(record, now):
        return RecordStatus("superseded", Reason.EXPIRED)
    return _DECLARED.get(record.declared, _CURRENT)


def _find_originals(records: Iterable[Record]) -> dict[str, Record]:
    """Maps each path to the record that stands for it and its identical copies. Copies get longer names."""
    by_content: dict[object, Record] = {}
    ranked = sorted(records, key=lambda record: (not record.is_under_hub, len(record.path), record.path))
    return {record.path: by_content.setdefault(_get_content(record), record) for record in ranked}


def _find_retired(corrections: Iterable[Record], records: Iterable[Record], cyclic: set[str]) -> dict[str, State]:
    """The final state of each id that a correction names. Within a cycle, no record retires another."""
    retired: dict[str, State] = {}
    for record in corrections:
        for target in record.supersedes:
            if not (record.id in cyclic and target in cyclic) and retired.get(target) != "retracted":
                retired[target] = "retracted" if record.declared == "retracted" else "superseded"
    # A record that has lost its id is still known by the end of its file name.
    by_short_id = {target[-SHORT_ID_LENGTH:]: state for target, state in retired.items()}
    for record in records:
        if record.id == record.path and (state := by_short_id.get(paths.stem(record.path)[-SHORT_ID_LENGTH:])):
            retired[record.id] = state
    return retired


def _precedes_gap(record: Record, gaps: Sequence[Record], edges: _Edges) -> bool:
    """Whether a lost part of the claim's history may have superseded the record.

    `gaps` are the records that supersede a missing one, or whose own `supersedes` cannot be read.
    """
    later = set()
    for gap in gaps:
        written = math.inf if gap.is_incomplete and not gap.observed else gap.observed
        if gap.id != record.id and (record.observed < written or (record.observed == written and record not in gaps)):
            later.add(gap.id)
    return bool(later and later - _find_ancestors(edges, record.id))


def _find_disputes(records: Sequence[Record], statuses: Mapping[str, RecordStatus]) -> dict[str, RecordStatus]:
    """Only records that are not retired can conflict, so retiring either side ends a dispute."""
    unretired = {record.id: record for record in records if statuses[record.path].state in UNRETIRED_STATES}
    disputes: dict[str, RecordStatus] = {}
    for record in unretired.values():
        for target in filter(None, map(unretired.get, record.contradicts)):
            disputes[record.path] = disputes[target.path] = RecordStatus("disputed", Reason.CONTRADICTED)
    current = [path for path, status in statuses.items() if status.state == "current" and path not in disputes]
    if len(current) > 1:
        disputes |= dict.fromkeys(current, RecordStatus("disputed", Reason.SEVERAL_RECORDS))
    return disputes


def _find_cyclic_ids(edges: _Edges) -> set[str]:
    """The ids on a cycle of `supersedes`."""
    remaining = dict(edges)
    incoming = Counter(target for targets in edges.values() for target in targets)
    # Removing what nothing supersedes, again and again, leaves nothing to search in a sound history.
    removable = [identity for identity in edges if not incoming[identity]]
    for identity in removable:
        for target in remaining.pop(identity, ()):
            incoming[target] -= 1
            if not incoming[target]:
                removable.append(target)
    return {identity for identity in remaining if identity in _find_ancestors(remaining, identity)}


def _find_ancestors(edges: _Edges, start: str) -> set[str]:
    """The ids that `start` supersedes, directly or through others."""
    seen, queue = set(), list(edges.get(start, ()))
    for identity in queue:
        if identity not in seen:
            seen.add(identity)
            queue += edges.get(identity, ())
    return seen
