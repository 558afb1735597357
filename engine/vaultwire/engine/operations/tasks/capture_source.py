"""The `capture_source` operation: stores text from outside the vault, to be cited as evidence."""

import re
import secrets

from vaultwire.engine.edit.prose import choose_title, require_text, wrap_in_fence
from vaultwire.engine.markdown.frontmatter import get_text, render_note
from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.model.note_types import SOURCE
from vaultwire.engine.paths.validation import file_name_from_title
from vaultwire.engine.planning.policy.notes_policy import check_working_allowed
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.operations.tasks import SourceInput, SourceResult
from vaultwire.schemas.plans import Plan, Put

_FOLDERS = {"web": "web", "file": "files", "transcript": "transcripts"}
_URL = re.compile(r"https?://", re.IGNORECASE)


def capture_source(context: PlanContext, request: SourceInput) -> Plan[SourceResult]:
    """A source is never changed. New text from the same origin is a new note with the same id."""
    check_working_allowed(context)
    text, origin = require_text(request.text, "text"), require_text(request.origin, "origin").strip()
    kind = request.kind or ("web" if _URL.match(origin) else "file")
    digest, identity = content_hash(text.encode()), make_source_id(kind, origin)
    earlier = [context.generation.notes[path] for path in context.generation.registry.find_by_id(SOURCE, identity)]
    for note in earlier:
        if get_text(note.properties, "content_hash") == digest:
            message = f"{note.path} holds that text already. Nothing was written."
            return Plan(SourceResult("duplicate", message, note.path, note.hash, id=identity, content_hash=digest))

    title = choose_title(request.title, text)
    properties = {
        "title": title,
        "type": SOURCE,
        "source": origin,
        "source_kind": kind,
        "source_id": identity,
        "content_hash": digest,
        "mode": "extracted_snapshot",
        "created_at": context.now.isoformat(timespec="seconds"),
        "agent": context.caller.name,
        "task_id": request.task,
    }
    # The text is fenced, since outside text must not run scripts, load images or add links and tags in Obsidian.
    data = render_note(properties, wrap_in_fence(text))
    name = f"{file_name_from_title(title)} {secrets.token_hex(3)}.md"
    path = context.files.require_free_path(f"{context.layout.folders.sources}/{_FOLDERS[kind]}/{name}")
    message = f"Saved as {path}{', beside an earlier version' if earlier else ''}. Cite that path in `evidence`."
    answer = SourceResult("saved", message, path, content_hash(data), id=identity, content_hash=digest)
    return Plan(answer, (Put(path, None, data),), f"capture source {path}", frozenset({identity}))


def make_source_id(kind: str, origin: str) -> str:
    return f"source-{content_hash(f'{kind}:{origin}'.encode())[:32]}"
