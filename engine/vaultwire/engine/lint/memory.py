"""Rules about memory records, hubs, proposals and split sources.

Two of Tracekeeper's warnings have no rule. A wiki note need not link back to a record, since backlinks are derived and
`remember` never edits the notes that it cites. A folder may hold over 1,000 records, since an agent's share one.
"""

from collections import Counter
from itertools import pairwise

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.lint.references import read_references
from vaultwire.engine.lint.violations import DAY_SECONDS, RuleViolation, Violations, property_offset
from vaultwire.engine.markdown.frontmatter import get_text
from vaultwire.engine.model.lifecycle import explain_status
from vaultwire.engine.model.note_types import SOURCE, SOURCE_PART, note_type
from vaultwire.engine.model.record import is_source
from vaultwire.schemas.memory import Defect, Reason, Record, RecordStatus
from vaultwire.schemas.notes import Note
from vaultwire.schemas.proposals import Proposal
from vaultwire.schemas.wording import clip_text

_EVIDENCE_PROPERTIES = ("related_sources", "related_wiki", "evidence")
_DEFECT_MESSAGES: dict[Defect, str] = {
    "duplicate-memory-id": "Another note has the same `memory_id`.",
    "dangling-relation": "It names a record that is missing, or is of another claim.",
    "supersession-cycle": Reason.CYCLE.value,
}


def check_record_state(note: Note, record: Record, status: RecordStatus) -> Violations:
    reason = explain_status(record, status) or ""
    if record.legacy:
        yield RuleViolation("legacy-memory", "This memory has no claim key, so nothing can supersede or contradict it.")
    elif record.fault:
        yield _at_property(note, record.fault.property, "invalid-record", reason)
    elif not status.is_copy and (status.state == "disputed" or status.reason is Reason.MAYBE_SUPERSEDED):
        yield _at_property(note, "claim_key", "open-conflict", f"`{record.claim}` is in dispute. {reason}".rstrip())
    if status.defect and not record.fault:
        relation = "supersedes" if record.supersedes else "contradicts"
        name = "memory_id" if status.defect == "duplicate-memory-id" else relation
        yield _at_property(note, name, status.defect, _DEFECT_MESSAGES[status.defect])


def check_record_hub(note: Note, record: Record, generation: Generation) -> Violations:
    name = "project_hub" if record.project else "global_hub"
    references = read_references(note, name, generation.graph)
    if not references or references[0].is_broken_path:
        yield _at_property(note, name, "memory-hub", f"`{name}` is missing, or names no note.")
    for _, target, start in references:
        hub = generation.projects.hubs.get(target or "")
        if target and (hub.id if hub else "") != record.project:
            scope = f"the project {record.project}" if record.project else "global memory"
            offset = start or property_offset(note, name)
            yield RuleViolation("memory-hub", f"{target} is not the hub of {scope}.", offset)


def check_hub_parent(note: Note, generation: Generation) -> Violations:
    """The owner may have moved the index of projects, so any note is accepted but another project's hub."""
    references = read_references(note, "parent_hub", generation.graph)
    if not references or references[0].is_broken_path:
        yield _at_property(note, "parent_hub", "hub-parent", "`parent_hub` is missing, or names no note.")
    elif (references[0].target or "") in generation.projects.hubs:
        message = "`parent_hub` names a project's hub, and not the index of projects."
        yield _at_property(note, "parent_hub", "hub-parent", message)


def check_record_evidence(note: Note, record: Record, generation: Generation) -> Violations:
    by_property = {name: read_references(note, name, generation.graph) for name in _EVIDENCE_PROPERTIES}
    if record.authority == "source" and not (by_property["related_sources"] or by_property["evidence"]):
        yield _at_property(note, "authority", "unsourced-claim", "Its authority is `source`, but it has no `evidence`.")
    for name, references in by_property.items():
        for reference in references:
            if reference.is_broken_path and "://" not in reference.text:
                message = f"`{clip_text(reference.text)}` in `{name}` names no file."
            elif name == "related_sources" and reference.target and not _is_source(reference.target, generation):
                message = f"{reference.target} is in `related_sources`, but is not a source."
            else:
                continue
            yield _at_property(note, name, "broken-evidence", message, reference.text)


def check_record_relations(note: Note, generation: Generation) -> Violations:
    """The body must link to what the properties name. In return, they must name the sources under Relations."""
    pairs = generation.graph.pair_links(note)
    in_body = {target: link.start for link, target in reversed(list(pairs)) if target and link.start >= note.body_start}
    by_property = {name: read_references(note, name, generation.graph) for name in ("related_sources", "related_wiki")}
    for name, references in by_property.items():
        for _, target, offset in references:
            if target and target not in in_body:
                message = f"Its properties name {target}, and its text does not."
                yield RuleViolation("relation-mismatch", message, offset or property_offset(note, name), target)
    headings = [heading for heading in note.headings if not heading.container_end]
    spans = ((one.end, other.start) for one, other in pairwise(headings) if one.text.lower() == "relations")
    start, end = next(spans, (0, 0))
    for target in sorted(in_body.keys() - {source.target for source in by_property["related_sources"]}):
        if start <= in_body[target] < end and _is_source(target, generation):
            message = f"Its Relations name the source {target}, and `related_sources` does not."
            yield RuleViolation("relation-mismatch", message, in_body[target], target)


def check_verification_age(note: Note, record: Record, status: RecordStatus, days: float) -> Violations:
    if record.verified is not None and status.state == "current":
        message, due = f"It was last verified more than {days:g} days ago.", record.verified + days * DAY_SECONDS
        yield RuleViolation("stale-verification", message, property_offset(note, "last_verified_at"), due=due)


def check_proposal_age(proposal: Proposal, days: float) -> Violations:
    if proposal.state == "pending" and proposal.created:
        due = proposal.created + days * DAY_SECONDS
        yield RuleViolation("ageing-proposal", f"It has waited for more than {days:g} days.", due=due)


def check_split_source(note: Note, generation: Generation) -> Violations:
    """Tracekeeper splits a long source into parts, which its `part_manifest` lists."""
    references, count = read_references(note, "part_manifest", generation.graph), _read_number(note, "part_count")
    if references and len(references) != count:
        message = f"`part_manifest` lists {len(references)} parts, and `part_count` says {count}."
        yield _at_property(note, "part_count", "broken-source-part", message)
        return
    numbers: Counter[int] = Counter()
    for reference in references:
        part = generation.notes.get(reference.target or "")
        if part:
            numbers[number := _read_number(part, "part_number")] += 1
        if reference.is_broken_path or (reference.target and not (part and note_type(part) == SOURCE_PART)):
            message = f"`{clip_text(reference.text)}` in `part_manifest` is missing, or is not a part."
        elif part and numbers[number] > 1:
            message = f"`part_manifest` has part {number} twice."
        else:
            continue
        yield _at_property(note, "part_manifest", "broken-source-part", message, reference.text)


def check_source_part(note: Note, generation: Generation) -> Violations:
    references = read_references(note, "parent_source", generation.graph)
    parent = generation.notes.get(references[0].target or "") if references else None
    if parent is None or note_type(parent) != SOURCE:
        name, problem = "parent_source", "does not name a captured source"
    elif get_text(note.properties, "source_id") != get_text(parent.properties, "source_id"):
        name, problem = "source_id", "is not its parent's"
    elif _read_number(note, "part_count") != _read_number(parent, "part_count"):
        name, problem = "part_count", "is not its parent's"
    elif not 1 <= _read_number(note, "part_number") <= _read_number(note, "part_count"):
        name, problem = "part_number", "is not between 1 and `part_count`"
    else:
        return
    yield _at_property(note, name, "broken-source-part", f"`{name}` {problem}.")


def _at_property(note: Note, name: str, rule: str, message: str, subject: str = "") -> RuleViolation:
    """A violation that points at the line of the property `name`."""
    return RuleViolation(rule, message, property_offset(note, name), subject)


def _is_source(path: str, generation: Generation) -> bool:
    assert generation.layout
    return is_source(path, generation.notes.get(path), generation.layout)


def _read_number(note: Note, name: str) -> int:
    text = get_text(note.properties, name) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else 0
