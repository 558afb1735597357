"""Completes findings for an answer, with a stable id and the most specific remedy."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from msgspec.structs import replace

from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.lint.file_linter import get_duplicate_keys, list_duplicates, list_namesakes
from vaultwire.engine.lint.link_fixes import can_apply_fix, find_link_fix, find_similar_file
from vaultwire.schemas.findings import Finding
from vaultwire.schemas.rules import RULES
from vaultwire.schemas.wording import clip_text, find_nearest_name

_MAX_NAME_COMPARISONS = 1_000_000  # Bounds the work on "Did you mean" suggestions in one answer.
_MIN_SUGGESTIONS = 10
_MAX_LISTED_PATHS = 3


def add_remedies(generation: Generation, findings: Iterable[Finding], *, guess: bool = True) -> Iterator[Finding]:
    """With `guess`, also suggest similar names, which takes time in proportion to the size of the vault."""
    guesses = max(_MIN_SUGGESTIONS, _MAX_NAME_COMPARISONS // (len(generation.graph.names.by_name) or 1)) if guess else 0
    for finding in findings:
        remedy = _find_specific_remedy(generation, finding)
        if remedy is None and guesses and finding.rule in ("unresolved-link", "missing-heading"):
            guesses -= 1
            if finding.rule == "unresolved-link":
                similar = find_similar_file(generation, finding.subject)
            else:
                similar = _find_similar_heading(generation, finding)
            remedy = similar and f"Did you mean `{clip_text(similar)}`?"
        yield replace(add_id(finding), remedy=remedy or RULES[finding.rule].remedy)


def add_id(finding: Finding) -> Finding:
    digest = hashlib.sha256(f"{finding.rule}\0{finding.path}\0{finding.subject}".encode()).hexdigest()[:16]
    return replace(finding, id=digest, subject=clip_text(finding.subject))


def _find_specific_remedy(generation: Generation, finding: Finding) -> str | None:
    path, subject = finding.path, finding.subject
    match finding.rule:
        case "unresolved-link" if fix := find_link_fix(generation, subject):
            offer = " `vaultwire lint --fix` corrects it." if can_apply_fix(generation, path, subject, fix) else ""
            return f"Did you mean `{fix.path}`?{offer}"
        case "ambiguous-link":
            return _format_paths("Write the full path:", generation.graph.names.find_ambiguous(unquote(subject), path))
        case "alias-collision":
            namesakes = list_namesakes(generation, subject)
            return _format_paths("Make the alias more specific. It also names", namesakes, path)
        case "likely-duplicate":
            duplicates = list_duplicates(generation, get_duplicate_keys(generation, path)[subject])
            return _format_paths("Merge it with, or tell it from,", duplicates, path)
    return None


def _find_similar_heading(generation: Generation, finding: Finding) -> str | None:
    target, _, fragment = finding.subject.partition("#")
    note = generation.notes.get(generation.graph.names.resolve(unquote(target), finding.path) or "")
    texts = [heading.text for heading in note.headings] if note else []
    nearest = find_nearest_name(fragment.rpartition("#")[2], texts)
    return nearest and f"#{nearest}"


def _format_paths(lead: str, candidates: Sequence[str], excluded: str = "") -> str | None:
    others = [path for path in candidates[: _MAX_LISTED_PATHS + 2] if path != excluded]
    more = " and more" if len(others) > _MAX_LISTED_PATHS else ""
    return f"{lead} {', '.join(others[:_MAX_LISTED_PATHS])}{more}." if others else None
