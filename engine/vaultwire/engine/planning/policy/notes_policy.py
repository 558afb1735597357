"""The notes policy: which changes by agents are blocked, and which need the owner's review."""

from collections.abc import Iterable

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.instruction_files import has_instruction_name
from vaultwire.engine.generation.templates import find_periodic_template
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.markdown.note import content_hash, parse_note
from vaultwire.engine.markdown.plugin_blocks import adds_plugin_block
from vaultwire.engine.markdown.scripts import adds_script
from vaultwire.engine.model import layouts
from vaultwire.engine.model.periodic import parse_periodic_path
from vaultwire.engine.model.proposal import read_proposal
from vaultwire.engine.model.record import read_hub, read_record
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Blocked
from vaultwire.schemas.layout import Layout
from vaultwire.schemas.plans import Put, Step
from vaultwire.schemas.proposals import Risk


def check_notes_allowed(context: Context) -> None:
    if context.config.policy.notes == "off":
        raise Blocked("The owner does not let agents change notes. Use `capture` to leave it in the inbox.")


def check_working_allowed(context: Context) -> None:
    if context.config.policy.working == "off" and context.caller.role != "owner":
        raise Blocked("The owner has turned off captures, tasks and sources. Nothing was saved.")


def is_protected_path(layout: Layout, path: str) -> bool:
    """Whether the path is kept for memory, review or a layout's marker."""
    folded = paths.fold(path)
    protected = (*layout.folders.list_memory_and_review(), *layout.protected)
    markers = (layout.marker, *(layouts.shipped_layout(name).marker for name in layouts.SHIPPED))
    return any(paths.is_within(folded, paths.fold(place)) for place in (*protected, *markers))


def check_ordinary_note(context: PlanContext, step: Put) -> None:
    """Blocks edits that would change or forge a record, hub, proposal or layout marker. Those are trusted."""
    notes = [parse_note(step.path, data) for data in (step.before, step.after) if data is not None]
    if is_protected_path(context.layout, step.path) or any(
        read_record(note) or read_hub(note) or read_proposal(note) for note in notes
    ):
        raise Blocked(
            f"{step.path} is, or would be, part of memory, review or the vault's set-up, which agents do not edit.",
            "To change a memory, call `remember` with `supersedes`.",
        )


def is_managed(context: PlanContext, step: Put) -> bool:
    """Whether agents wrote every byte of the note. Only the journal can say so, since anyone can edit a note."""
    mark = f"managed:{step.path}"
    return step.before is None or context.read_mark(mark) == content_hash(step.before).encode()


def mark_managed(step: Put) -> dict[str, bytes]:
    return {f"managed:{step.path}": content_hash(step.after or b"").encode()}


def keep_managed_marks(context: PlanContext, *steps: Put) -> dict[str, bytes]:
    """Keeps managed notes managed. Use it for changes that add none of the owner's text."""
    return {name: mark for step in steps if is_managed(context, step) for name, mark in mark_managed(step).items()}


def is_instruction_note(context: PlanContext, path: str) -> bool:
    """Whether a client or `load` gives the note to agents at the start of a conversation."""
    name, folder = name_key(path), paths.fold(paths.parent(path))
    if has_instruction_name(path) or context.is_imported_instruction(path):
        return True
    if (kind := layouts.kind_at(context.layout, path)) and kind.name in ("session", "task"):
        return True
    # Other layouts count, since the vault may change to one. So does a vault inside this one.
    return any(
        name == name_key(place) and f"/{folder}".endswith(f"/{paths.fold(paths.parent(place))}")
        for layout in (context.layout, *map(layouts.shipped_layout, layouts.SHIPPED))
        for place in (layout.profile, layout.context)
    )


def find_mandatory_review_reason(context: PlanContext, steps: Iterable[Step]) -> str | None:
    """Why the owner must see these steps on their own, whatever the policy allows."""
    for step in steps:
        if isinstance(step, Put) and step.after and adds_script(step.before, step.after):
            return "it adds or changes a script that Obsidian would run"
        # A new note is not checked, since it may have such a block from the owner's template.
        if isinstance(step, Put) and step.before is not None and adds_plugin_block(step.before, step.after or b""):
            return "it adds or changes a code block in a language that a plugin may run"
        if is_instruction_note(context, step.path):
            return "it changes what agents are told at the start of a conversation"
        # Filling in a template can put a script together, as from `<{{date:[%]}}`, and some plugins run only there.
        if context.generation.clutter.is_template(step.path):
            return "it changes a template, which plugins may run and your new notes start from"
        if isinstance(step, Put) and step.before is None and _lacks_its_template(context, step.path):
            return "it starts a periodic note without your template, which is missing or out of the agent's sight"
    return None


def _lacks_its_template(context: PlanContext, path: str) -> bool:
    """The template may be what hides the owner's diary. A note made without it would leave that day open to agents."""
    unseen = {
        period
        for period, notes in context.layout.periods.items()
        if notes.template and not find_periodic_template(context, notes.template)
    }
    return any(parse_periodic_path(context.layout.periods[period], path, None) for period in unseen)


def can_save_entities(context: Context) -> bool:
    """Whether the layout lets captures into entity notes skip review. A strict notes policy overrides it."""
    return context.layout.saves_entities and context.config.policy.notes in ("review_batch", "auto_managed")


def find_review_reason(context: Context, risk: Risk) -> str | None:
    if risk == "high":
        return "it changes a person's text"
    if context.config.policy.notes != "auto_managed":
        return "changes to notes are reviewed"
    return None if risk == "low" else "it does more than add to a note that agents manage"
