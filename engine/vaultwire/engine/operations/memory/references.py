"""Finds the records that a caller means by an id or a claim key, and the files that a record cites."""

from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.memory_scope import find_project_names
from vaultwire.engine.markdown.frontmatter import get_texts
from vaultwire.engine.markdown.wikilinks import unwrap_wikilink
from vaultwire.engine.model.catalog import make_claim_id
from vaultwire.engine.model.record import memory_text, normalize_claim_key
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.memory import Record
from vaultwire.schemas.notes import Note
from vaultwire.schemas.wording import format_list


def find_record(context: Context, identity: str) -> Record:
    catalog = context.generation.memory
    notes = catalog.by_id.get(identity.strip(), ())
    if not notes:
        raise Refusal(
            f"No record has the id `{identity}`.", "`memory` lists ids; a queued record has none until approved."
        )
    # Of several notes with the id, a valid original is the record.
    path = min(notes, key=lambda path: (bool(catalog.records[path].fault), catalog.statuses[path].is_copy))
    if not catalog.records[path].claim:
        raise Refusal(
            f"{path} has no claim key, so no record can name it.",
            "Remember the claim afresh; the owner can fix or remove that note.",
        )
    return catalog.records[path]


def find_records(context: Context, reference: str, scope: str | None, project: str | None) -> list[Record]:
    """The record with this id, or else the live records of the claim with this key.

    A key is looked up in the given project first, and then in global memory. With no project it must be unique.
    """
    catalog, key = context.generation.memory, normalize_claim_key(reference)
    if reference.strip() in catalog.by_id:
        return [find_record(context, reference)]
    if project or scope == "global":
        places = [find_project_names(context, scope, project)[0], set() if scope == "project" else {""}]
    else:
        places = [{name for name, _ in catalog.buckets if name or scope != "project"}]
    for names in places:
        ids = {name: make_claim_id(name, catalog.find_claim_key(name, key)) for name in names}
        claims = {name: live for name, claim_id in ids.items() if (live := catalog.live_records(claim_id))}
        if len(claims) == 1:
            return claims.popitem()[1]
        if claims:
            find_name = context.generation.projects.find_name
            where = sorted(find_name(name) or name or "global memory" for name in claims)
            raise Refusal(
                f"The claim `{key}` is made in several places: {format_list(where)}.",
                "Give `project`, or `scope` global.",
            )
    raise Refusal(
        f"No record has the id or the claim key `{reference[:240]}`.", "`memory` lists them, and takes a `query`."
    )


def list_evidence(context: Context, record: Note) -> tuple[str, ...]:
    """The paths of the files that a record cites. Those that are gone or hidden are left out."""
    resolve = context.generation.graph.names.resolve
    links = map(unwrap_wikilink, get_texts(record.properties, "evidence"))
    return tuple(path for link in links if (path := resolve(link, record.path)))


def quote_record(context: Context, record: Record, max_chars: int = 300) -> str:
    return to_single_line(memory_text(context.generation.notes[record.path]), max_chars)
