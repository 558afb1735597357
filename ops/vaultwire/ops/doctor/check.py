"""The input and the result of a check."""

from typing import Literal, NamedTuple

from vaultwire.ops.home import Home
from vaultwire.schemas.config import Config
from vaultwire.schemas.operations.agents import AgentList
from vaultwire.schemas.operations.reads import Status

# "note" means that nothing is wrong, but something is not set up. "skipped" means that another fault hides the answer.
CheckState = Literal["ok", "note", "skipped", "warning", "failed"]


class CheckResult(NamedTuple):
    state: CheckState
    detail: str
    remedy: str | None = None


class DaemonInfo(NamedTuple):
    """The daemon's answers. Every field is None if no daemon runs."""

    status: Status | None = None
    agents: AgentList | None = None
    error: str | None = None  # Why a running daemon gave no status.


class CheckContext(NamedTuple):
    home: Home
    config: Config  # The last good config or the defaults, if the file is invalid.
    vault_present: bool  # False for a missing folder or a bare mount point, which checks must not touch.
    daemon: DaemonInfo
