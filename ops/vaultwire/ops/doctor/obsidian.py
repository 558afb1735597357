"""Reports what Vaultwire has learned from Obsidian's settings, and what it could not read."""

from vaultwire.engine import paths
from vaultwire.engine.config.obsidian import FOLDER, read_obsidian_settings
from vaultwire.engine.model import layouts
from vaultwire.ops.doctor.check import CheckContext, CheckResult
from vaultwire.ops.doctor.folder import find_markers


def check_settings(context: CheckContext) -> CheckResult:
    root = context.home.root
    settings = read_obsidian_settings(str(root))
    layout = layouts.detect_layout(find_markers(root), context.config, settings)
    places = {period: paths.join(notes.folder, notes.format) for period, notes in layout.periods.items()}
    facts = [f"Daily notes are at {places.pop('daily')}."]
    facts += [
        f"{period.capitalize()} notes are at {places[period]}." for period in places if period in settings.periods
    ]
    problems = list(settings.problems)
    for period, notes in layout.periods.items():
        if notes.template and not any((root / name).is_file() for name in (notes.template, f"{notes.template}.md")):
            problems.append(f"The template for {period} notes, {notes.template}, is missing.")
    if problems:
        return CheckResult("warning", " ".join(problems + facts), "Set those options again in Obsidian's settings.")
    if not settings.files:
        detail = f"There are no settings in {FOLDER}, so the defaults apply. {facts[0]}"
        return CheckResult("note", detail, "To keep them elsewhere, set `[layout.periods.daily]` in the config.")
    if "daily" not in settings.periods:
        facts.insert(0, f"{FOLDER}/daily-notes.json is missing or its plugin is off, so the defaults apply.")
    facts += [
        f"Templates are in {' and '.join(settings.template_folders or layout.template_folders)}.",
        f"New notes go to {layout.new_notes or 'the top folder'}.",
    ]
    if settings.trash != "local":
        habit = "deletes files for good" if settings.trash == "none" else "uses the system's trash"
        facts.append(f"Obsidian {habit}, but Vaultwire moves files to .trash so that undo works.")
    return CheckResult("ok", " ".join(facts))
