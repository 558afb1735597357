"""Checks of the vault's folder and of Obsidian's settings in it. They read the disk, and so need no daemon."""

import os
import shutil
from pathlib import Path

from vaultwire.engine import paths
from vaultwire.engine.config.obsidian import FOLDER, read_obsidian_settings
from vaultwire.engine.disk.mount_guard import MountGuard
from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.model import layouts
from vaultwire.engine.paths.scope import Scope
from vaultwire.engine.watch.mounts import find_eventless_file_system
from vaultwire.engine.writer.capabilities import probe_capabilities
from vaultwire.ops import privacy
from vaultwire.ops.doctor.check import CheckContext, CheckResult, CheckState
from vaultwire.ops.home import Home
from vaultwire.ops.moves import describe_possible_move
from vaultwire.ops.vault_survey import walk_vault

_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_LOW_SPACE_BYTES = 50_000_000
_SCHEMA_STATES: dict[str, CheckState] = {"current": "ok", "missing": "note", "behind": "warning", "newer": "failed"}


def check_access(home: Home) -> CheckResult:
    if privacy.is_denied(home.root):
        return CheckResult(
            "failed", f"The system does not let this program read {home.root}.", privacy.describe_remedy()
        )
    try:
        MountGuard(home.root, home.state).check()
    except OSError as error:
        remedy = "Mount its disk, or give this user access to the folder. A daemon that runs waits for it."
        return CheckResult("failed", f"{home.root}: {error.strerror}.", remedy)
    if not os.access(home.root, os.W_OK | os.X_OK):
        return CheckResult("warning", f"{home.root} is read-only.", "Make it writable, or agents can save nothing.")
    if (free := shutil.disk_usage(home.root).free) < _LOW_SPACE_BYTES:
        return CheckResult("warning", f"{home.root} has {free // 1_000_000} MB free.", "Free some space on its disk.")
    return CheckResult("ok", f"{home.root} can be read and written.")


def check_moved(context: CheckContext) -> CheckResult:
    if question := describe_possible_move(context.home):
        return CheckResult("failed", question, "Run one of those commands.")
    return CheckResult("ok", "It does not look like any missing vault that had limits.")


def _find_markers(root: Path) -> set[str]:
    markers = (layouts.shipped_layout(name).marker for name in layouts.SHIPPED)
    return {marker for marker in markers if (root / marker).is_file()}


def check_layout(context: CheckContext) -> CheckResult:
    root, config = context.home.root, context.config
    layout = layouts.detect_layout(_find_markers(root), config)
    if (marker := root / layout.marker).is_file() and Scope(config.ignore).excludes(layout.marker):
        return CheckResult("warning", f"The marker {layout.marker} is ignored.", "Remove it from `ignore`.")
    note = parse_note(layout.marker, marker.read_bytes()) if marker.is_file() else None
    state, detail, remedy = layouts.check_schema(layout, note)
    return CheckResult(_SCHEMA_STATES[state], detail, remedy)


def check_filesystem(context: CheckContext) -> CheckResult:
    try:
        capabilities = probe_capabilities(str(context.home.root))
    except OSError as error:
        return CheckResult(
            "warning", f"A trial write failed: {error.strerror}.", "Make the vault writable for this user."
        )
    if capabilities.exchange:
        case = "counts" if capabilities.case_sensitive else "does not count"
        return CheckResult("ok", f"Notes are replaced by an atomic exchange. Case {case} in names.")
    risk = "a note is missing for a moment while it is replaced"
    if not (capabilities.exclusive_rename or capabilities.hard_links):
        risk += ", and an editor's save in that moment can be overwritten"
    return CheckResult(
        "warning", f"It cannot exchange files, so {risk}.", "Keep the vault on ext4, Btrfs, XFS or APFS."
    )


def check_watch(context: CheckContext) -> CheckResult:
    if context.config.watch == "poll":
        return CheckResult("ok", "The config asks for polling.")
    unreadable: list[OSError] = []
    folders = sum(1 for _ in walk_vault(context.home.root, Scope(context.config.ignore), unreadable.append))
    limit = int(_WATCH_LIMIT.read_text()) if _WATCH_LIMIT.exists() else None
    suggested = max(524_288, folders * 4)
    raise_limit = f"Run `sudo sysctl fs.inotify.max_user_watches={suggested}`, and put that in /etc/sysctl.d/."
    status = context.daemon.status
    if status and status.polling and not status.polling.watch_failed:
        return CheckResult("ok", status.polling.summary)
    if not status and (kind := find_eventless_file_system(str(context.home.root))):
        return CheckResult("ok", f"Its file system ({kind}) does not report every change, so the daemon polls it.")
    if status and status.watch == "polling":
        remedy = f"{raise_limit} Raise max_user_instances too." if limit else "Restart the daemon, and read its log."
        return CheckResult("warning", "The vault cannot be watched, so it is polled and changes show later.", remedy)
    if limit and folders > limit // 2:  # The user's other programs draw on the same limit.
        return CheckResult("warning", f"Its {folders:,} folders need a watch each, of {limit:,} allowed.", raise_limit)
    if unreadable:
        detail = f"Folders that cannot be read: {len(unreadable):,}, such as {unreadable[0].filename}."
        return CheckResult("warning", detail, "Give this user access, or add them to `ignore` in the config.")
    return CheckResult("ok", f"It needs {folders:,} of {limit:,} watches." if limit else "One watch covers the vault.")


def check_obsidian(context: CheckContext) -> CheckResult:
    """Reports what was learned from Obsidian's settings, and what could not be read."""
    root = context.home.root
    settings = read_obsidian_settings(str(root))
    layout = layouts.detect_layout(_find_markers(root), context.config, settings)
    places = {period: paths.join(notes.folder, notes.format) for period, notes in layout.periods.items()}
    facts = [f"Daily notes are at {places.pop('daily')}."]
    configured = context.config.layout.periods
    facts += [
        f"{period.capitalize()} notes are at {place}."
        for period, place in places.items()
        if period in settings.periods or period in configured
    ]
    problems = list(settings.problems)
    remedies = ["Set those options again in Obsidian's settings."] if problems else []
    for period, notes in layout.periods.items():
        if notes.template and not any((root / name).is_file() for name in (notes.template, f"{notes.template}.md")):
            problems.append(f"The template for {period} notes, {notes.template}, is missing.")
            in_config = period in configured and configured[period].template
            source = f"`[layout.periods.{period}]` in the config" if in_config else "Obsidian's settings"
            remedies.append(f"Create {notes.template}, or name another template in {source}.")
    if problems:
        return CheckResult("warning", " ".join(problems + facts), " ".join(remedies))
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
