"""Plans the note of a new record. Its authority and confidence are derived, never taken on an agent's word."""

from typing import NamedTuple

from vaultwire.engine import paths
from vaultwire.engine.access.hidden_notes import HIDING_PROPERTIES
from vaultwire.engine.edit.prose import choose_title
from vaultwire.engine.markdown.frontmatter import render_note
from vaultwire.engine.markdown.wikilinks import format_wikilink
from vaultwire.engine.model.note_types import RECORD
from vaultwire.engine.model.projects import slugify
from vaultwire.engine.model.record import (
    GENERATED_CLAIM_KEY,
    is_source,
    make_record_id,
    name_record_file,
    normalize_kind,
)
from vaultwire.engine.paths.validation import file_name_from_title
from vaultwire.engine.planning.proposals.drafts import Author
from vaultwire.engine.text import dates
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.memory import Confidence
from vaultwire.schemas.operations.memory import RememberInput


class NewRecord(NamedTuple):
    id: str
    title: str
    path: str
    data: bytes


def build_record(
    context: PlanContext, request: RememberInput, author: Author, claim: str, project: str, hub: str
) -> NewRecord:
    """The id comes from the author's seed, so a proposal has the same one before and after it is approved.

    The request's `evidence` must hold exact paths.
    """
    identity = make_record_id(author.seed)
    title = choose_title(None if GENERATED_CLAIM_KEY.fullmatch(claim) else claim, request.text)
    agent = slugify(author.name) or "custom"
    name = f"{file_name_from_title(agent)}/{name_record_file(identity, title, claim, request.supersedes)}"
    record_path = context.files.require_free_path(f"{paths.parent(hub)}/agents/{name}")
    evidence = list(dict.fromkeys(request.evidence))
    sources = [path for path in evidence if is_source(path, context.generation.notes.get(path), context.layout)]
    wiki = [path for path in evidence if path not in sources]
    by_user = request.from_user and author.approved
    confidence = _grant_confidence(request.confidence, by_user, bool(evidence), bool(sources))
    observed = author.at.isoformat(timespec="milliseconds")
    properties = {
        "schema_version": 2,
        "type": RECORD,
        "title": title,
        "memory_id": identity,
        "scope": "project" if project else "global",
        "project_id": project or None,
        "project_hub" if project else "global_hub": format_wikilink(hub),
        "claim_key": claim,
        "memory_kind": normalize_kind(request.kind),
        "declared_state": "retracted" if request.retract else "active",
        "authority": "user" if by_user else "source" if sources else "agent",
        "confidence_level": confidence,
        "pinned": request.pin or None,
        "from_user": (request.from_user and not by_user) or None,
        "agent_type": agent,
        "operation_id": author.seed,
        "task_id": request.task,
        "observed_at": observed,
        **_validate_period(request),
        "last_verified_at": observed if confidence == "verified" else None,
        "evidence": [format_wikilink(path) for path in evidence],
        "related_wiki": [format_wikilink(path) for path in wiki],
        "related_sources": [format_wikilink(path) for path in sources],
        "supersedes": [other.strip() for other in request.supersedes],
        "contradicts": [other.strip() for other in request.contradicts],
    }
    # Correcting or pinning a hidden record must not reveal its claim.
    named = (*request.supersedes, *request.contradicts)
    earlier = (path for other in named for path in context.generation.memory.by_id.get(other.strip(), ()))
    if any(path in context.generation.hidden.paths for path in earlier):
        properties |= HIDING_PROPERTIES
    relations = [("parent", hub), *(("source", path) for path in sources), *(("related", path) for path in wiki)]
    lines = "".join(f"- {relation}: {format_wikilink(path)}\n" for relation, path in relations)
    data = render_note(properties, f"## Relations\n\n{lines}\n## Memory\n\n{request.text.strip()}\n")
    return NewRecord(identity, title, record_path, data)


def _grant_confidence(requested: Confidence, by_user: bool, has_evidence: bool, has_source: bool) -> Confidence:
    """The requested level, lowered to what the evidence supports. Citing a source raises `inferred` to `supported`."""
    if requested == "uncertain" or (requested == "verified" and by_user and has_evidence):
        return requested
    return "supported" if has_source or (has_evidence and requested != "inferred") else "inferred"


def _validate_period(request: RememberInput) -> dict[str, str]:
    """The properties `valid_from` and `valid_to`, as the caller wrote them."""
    texts = {name: text.strip() for name in ("valid_from", "valid_to") if (text := getattr(request, name))}
    moments = []
    for name, text in texts.items():
        try:
            moments.append(dates.parse_timestamp(text, end=name == "valid_to"))
        except ValueError as error:
            raise Refusal(f"`{name}`: {error}.") from None
    if moments != sorted(moments):
        raise Refusal("`valid_to` is before `valid_from`.")
    return texts
