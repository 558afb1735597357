"""JSON files in the state folder that the daemon can go on without."""

from pathlib import Path
from typing import TypeVar

import msgspec
import structlog

from vaultwire.engine.disk.private_files import write_private

log = structlog.get_logger()

T = TypeVar("T")


def read_state(file: Path, kind: type[T]) -> T:
    """The stored value, or `kind()` if the file is missing or damaged."""
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except FileNotFoundError:
        return kind()
    except (OSError, ValueError) as error:
        log.warning("a state file cannot be read", file=file.name, cause=type(error).__name__)
        return kind()


def save_state(file: Path, value: object) -> None:
    """A failure is only logged, since a full disk must not keep the vault from being read."""
    try:
        write_private(file, msgspec.json.encode(value))
    except OSError as error:
        log.warning("a state file cannot be saved", file=file.name, cause=error.strerror)
