"""`doctor`: checks each thing that can keep Vaultwire from working and suggests a remedy, but changes nothing."""

from collections.abc import Callable

from msgspec import Struct

from vaultwire.engine.config.settings import load_config
from vaultwire.ops.doctor import daemon, folder, setup
from vaultwire.ops.doctor.check import CheckContext, CheckResult, CheckState, DaemonInfo
from vaultwire.ops.home import Home
from vaultwire.schemas.config import Config
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.version import VERSION

_CHECKS: dict[str, Callable[[CheckContext], CheckResult]] = {
    "moved": folder.check_moved,
    "layout": folder.check_layout,
    "obsidian": folder.check_obsidian,
    "filesystem": folder.check_filesystem,
    "watch": folder.check_watch,
    "daemon": daemon.check_daemon,
    "journal": daemon.check_journal,
    "port": daemon.check_port,
    "credentials": daemon.check_credentials,
    "service": setup.check_service,
    "skill": setup.check_skill,
}
_READ_THE_VAULT = ("layout", "obsidian", "filesystem", "watch")


class Check(Struct, frozen=True):
    name: str
    state: CheckState
    detail: str
    remedy: str | None


class Report(Struct, frozen=True):
    ok: bool  # Whether no check has failed.
    vault: str
    version: str
    checks: list[Check]


def run_checks(home: Home, daemon_info: DaemonInfo) -> Report:
    config, config_result = _check_config(home)
    results = {"config": config_result, "vault": folder.check_access(home)}
    context = CheckContext(home, config, results["vault"].state != "failed", daemon_info)
    for name, check in _CHECKS.items():
        try:
            is_skipped = name in _READ_THE_VAULT and not context.vault_present
            results[name] = CheckResult("skipped", "The vault is out of reach.") if is_skipped else check(context)
        except (Refusal, OSError) as error:
            results[name] = CheckResult("failed", str(error), "Fix that, and run `vaultwire doctor` again.")
    checks = [Check(name, *result) for name, result in results.items()]
    return Report(all(check.state != "failed" for check in checks), str(home.root), VERSION, checks)


def _check_config(home: Home) -> tuple[Config, CheckResult]:
    try:
        loaded = load_config(home.config, home.root, home.state)
    except Refusal as refusal:
        remedy = "Until it is fixed no daemon starts, and one that runs keeps its last good config."
        return Config(), CheckResult("failed", str(refusal), remedy)
    if problems := loaded.list_problems(home.root):
        state: CheckState = "failed" if loaded.error else "warning"
        return loaded.config, CheckResult(state, " ".join(problems), f"Edit {home.config}.")
    return loaded.config, CheckResult("ok", str(home.config) if home.config.exists() else "None; the defaults apply.")
