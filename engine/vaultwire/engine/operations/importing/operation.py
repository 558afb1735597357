"""The `import` operation: plans a source note for each file, and a record for each new statement in it."""

import secrets
from collections import Counter
from datetime import timedelta

from msgspec.structs import replace

from vaultwire.engine import paths
from vaultwire.engine.access.secret_screen import REDACTED, find_credential, screen_request
from vaultwire.engine.edit.prose import to_single_line
from vaultwire.engine.markdown.scripts import escape_scripts
from vaultwire.engine.model.catalog import claim_id_of, make_claim_id
from vaultwire.engine.model.record import MAX_CLAIM_LENGTH, generate_claim_key, memory_text, normalize_claim_key
from vaultwire.engine.operations.importing.changed_lines import AUTHOR, VanishedLines
from vaultwire.engine.operations.importing.formats import INSTRUCTIONS, ReadFile, read_file
from vaultwire.engine.operations.importing.statements import Statement, disable_links
from vaultwire.engine.operations.memory.references import quote_record
from vaultwire.engine.operations.tasks.capture_source import capture_source
from vaultwire.engine.planning.memory.duplicate_records import find_near_duplicate, normalize_wording
from vaultwire.engine.planning.memory.hubs import plan_hub
from vaultwire.engine.planning.memory.new_record import build_record
from vaultwire.engine.planning.memory.project_names import identify_written_project
from vaultwire.engine.planning.policy.script_guard import escape_new_scripts
from vaultwire.engine.planning.proposals.drafts import Author
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Blocked, Refusal
from vaultwire.schemas.memory import Project, Record
from vaultwire.schemas.operations.memory import RememberInput
from vaultwire.schemas.operations.tasks import SourceInput
from vaultwire.schemas.operations.upkeep import ImportedFile, ImportedItem, ImportFile, ImportInput, ImportResult
from vaultwire.schemas.plans import Plan, Put, Step
from vaultwire.schemas.wording import format_count, format_list

_KNOWN_FORMATS = (
    "`import` reads CLAUDE.md, AGENTS.md, Cursor rules, Claude Code's memory folder, the MCP memory server's JSONL "
    "and basic-memory notes."
)


def import_memories(context: PlanContext, request: ImportInput) -> Plan[ImportResult]:
    project = identify_written_project(context, request.project, force=request.force)
    files, read = _read_files(request.files)
    if (count := sum(len(each.statements) for each in read.values())) > limits.IMPORTED_RECORDS:
        raise Refusal(f"That is {count:,} memories, and one import takes {limits.IMPORTED_RECORDS:,}. Split it up.")
    planner = _ImportPlanner(context, project, apply=request.apply)
    for file in files:
        if file.path in read:
            file.items = planner.plan_file(file.path, read[file.path])

    counts = Counter[str](item.outcome for file in files for item in file.items)
    place = f"the project `{project.name}`" if project else "global memory"
    new = f"{counts['new']:,} {'memory' if counts['new'] == 1 else 'memories'} into {place}"
    message = f"Imported {new}." if request.apply else f"Would import {new}."
    message += "".join(
        f" {label}: {counts[outcome]:,}."
        for outcome, label in (("duplicate", "Known already"), ("skipped", "Skipped"))
        if counts[outcome]
    )
    answer = ImportResult("saved" if request.apply else "preview", message, files=files, imported=counts["new"])
    if planner.vanished:
        answer.warning = (
            f"These were imported from lines that are gone, and stay in memory: {format_list(planner.vanished)}. "
            "If one no longer holds, use `vaultwire retract ID`."
        )
    if not (request.apply and counts["new"]):
        return Plan(answer)
    summary = f"import {format_count(counts['new'], 'record')} from {format_count(len(read), 'file')}"
    return escape_new_scripts(Plan(answer, tuple(planner.steps), summary))


def _read_files(given: tuple[ImportFile, ...]) -> tuple[list[ImportedFile], dict[str, ReadFile]]:
    """An entry for the answer for each file, and what was read from those that are understood."""
    indexed = {paths.parent(file.path) for file in given if paths.name(file.path).lower() == "memory.md"}
    files, read = [], {}
    for file in {file.path: file for file in given}.values():
        files.append(entry := ImportedFile(file.path, error=file.error))
        try:
            if not file.error and (found := read_file(file, indexed)):
                read[file.path], entry.format = found, found.format
        except Refusal as refusal:
            entry.error = str(refusal)
    if not read:
        causes = "".join(f"{file.path}: {file.error} " for file in files if file.error)
        unknown = f"{files[0].path} is in no known format. " if len(files) == 1 else "No file is in a known format. "
        raise Refusal(f"Nothing was imported. {causes or unknown}{_KNOWN_FORMATS}")
    return files, read


class _ImportPlanner:
    """Collects the steps of one import. The generation does not hold its records yet, so it tracks those itself."""

    def __init__(self, context: PlanContext, project: Project | None, *, apply: bool) -> None:
        self._context, self._project_id, self._apply = context, project.id if project else "", apply
        self._hub, hub_steps = plan_hub(context, project)
        self.steps: list[Step] = list(hub_steps)
        self.vanished: list[str] = []  # The ids of records whose lines have left their files, and that stay current.
        self._claims: set[str] = set()
        self._source_paths: dict[str, str] = {}
        # Retired records count too, so that importing again brings back nothing that was corrected or retracted.
        catalog, notes = context.generation.memory, context.generation.notes
        own = (keys for (name, _), keys in catalog.buckets.items() if name == self._project_id)
        self._known = {
            normalize_wording(memory_text(notes[path])): catalog.records[path].id for keys in own for _, path in keys
        }

    def plan_file(self, path: str, file: ReadFile) -> list[ImportedItem]:
        texts = [escape_scripts(disable_links(each.full_text).encode()).decode().strip() for each in file.statements]
        vanished = VanishedLines(self._context.generation, self._project_id, path, set(map(normalize_wording, texts)))
        items = []
        for statement, text in zip(file.statements, texts, strict=True):
            items.append(item := ImportedItem(statement.line, "new", to_single_line(text, 500)))
            claim, replaced = self._choose_claim(statement, text, vanished)
            if refusal := _screen_text(f"{statement.claim or ''}\n{statement.kind}\n{text}"):
                item.outcome, item.text, item.reason = "skipped", "", refusal
            elif statement.skip_reason:
                item.outcome, item.reason = "skipped", statement.skip_reason
            elif same := self._find_duplicate(statement, text, replaced):
                item.outcome, item.reason = "duplicate", f"The same as {same}."
            else:
                if self._apply:
                    self._plan_record(path, file, RememberInput(text, kind=statement.kind), claim, replaced)
                self._claims.add(claim)
                self._known[normalize_wording(text)] = f"line {statement.line} of {paths.name(path)}"
                for record in replaced:
                    vanished.records.pop(record, None)
                    item.reason = f"It replaces {record.id}, which says “{quote_record(self._context, record)}”."
        self.vanished += [record.id for record in vanished.records]
        return items

    def _choose_claim(self, statement: Statement, text: str, vanished: VanishedLines) -> tuple[str, list[Record]]:
        """A named memory or an edited line replaces its own earlier import, but never what somebody else has said."""
        key = normalize_claim_key(statement.claim or "")[:MAX_CLAIM_LENGTH].strip()
        live = self._context.generation.memory.live_records(make_claim_id(self._project_id, key)) if key else []
        if key and key not in self._claims and all(record.agent == AUTHOR for record in live):
            return key, live
        if earlier := vanished.find_earlier_version(text):
            return earlier.claim, [earlier]
        return generate_claim_key(statement.kind, text), []

    def _find_duplicate(self, statement: Statement, text: str, replaced: list[Record]) -> str | None:
        generation = self._context.generation
        same = self._known.get(normalize_wording(text)) or self._known.get(normalize_wording(statement.text))
        if replaced:  # A line may be changed back to what an earlier import of the same claim said.
            history = generation.memory.claim_records(claim_id_of(replaced[0]))
            is_wanted_back = any(record.id == same and record not in replaced for record in history)
            return None if is_wanted_back and all(record.agent == AUTHOR for record in history) else same
        near = None if same else find_near_duplicate(generation, self._project_id, text, has_claim_key=True)
        return near.id if near else same

    def _plan_record(
        self, path: str, file: ReadFile, request: RememberInput, claim: str, replaced: list[Record]
    ) -> None:
        if path not in self._source_paths:
            self._source_paths[path] = self._plan_source(path, file)
        request = replace(
            request,
            supersedes=tuple(record.id for record in replaced),
            evidence=(self._source_paths[path],),
            from_user=file.format == INSTRUCTIONS,
            pin=any(record.pinned for record in replaced),
        )
        # Each is a little older than the last, so that newest first is the order of the file.
        at = self._context.now - timedelta(milliseconds=len(self._claims))
        # The owner chose the file, which does not make each line their own word. So it is not `approved`.
        author = Author(AUTHOR, at, secrets.token_hex(6), approved=False)
        new = build_record(self._context, request, author, claim, self._project_id, self._hub)
        self.steps.append(Put(new.path, None, new.data))

    def _plan_source(self, path: str, file: ReadFile) -> str:
        plan = capture_source(self._context, SourceInput(file.source, path, f"Imported {paths.name(path)}", "file"))
        self.steps += plan.steps
        assert plan.answer.path
        return plan.answer.path


def _screen_text(text: str) -> str | None:
    """Why the text must not be stored, if there is a reason. It never repeats the text."""
    if REDACTED in text or find_credential(text):
        return "It holds what looks like a secret."
    if "\0" in text:
        return "It holds a NUL character."
    try:
        screen_request(RememberInput(text))
    except Blocked:
        return "It holds the marker of a managed region."
    return None
