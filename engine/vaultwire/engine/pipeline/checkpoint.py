"""Saves the index of a large vault at a clean stop, so that the next start reads only what has changed.

The checkpoint is a cache. It is dropped if it is damaged, or was made by other code or with other settings. The
scan at start compares it with the disk like any other generation, so it cannot cause stale answers.
"""

import hashlib
import os
import pickle
import shutil
import sys
import time
from contextlib import suppress
from io import BufferedRandom, BufferedReader
from pathlib import Path

import pyromark
import structlog
import tantivy
import yaml

import vaultwire.engine
import vaultwire.schemas
from vaultwire.engine.pipeline.build import Builder
from vaultwire.engine.watch.scan import Scanner
from vaultwire.schemas.config import Config

log = structlog.get_logger()

CHECKPOINT_MIN_NOTES = 200  # Reading a smaller vault again takes hardly longer than loading a checkpoint.
MAX_UNSAVED_NOTES = 10_000  # A stop indexes this many on disk, which takes a few seconds.
_DIGEST_BYTES = 32


class Checkpoint:
    """Used only by the pipeline's thread."""

    def __init__(self, root: str, state: Path) -> None:
        self._root, self._file, self._folder = root, state / "checkpoint", state / "index"
        self._code = _compute_code_digest()  # An upgrade may later replace the files of a running daemon.
        self._has_folder = False
        self._loaded_generation: int | None = None  # The generation that the file holds.
        self._disabled = False

    def create_index_folder(self, config: Config) -> Path | None:
        """Create a folder for a new index so that it can be saved. Returns None if it cannot or must not be saved."""
        self.remove_index_folder()
        with suppress(OSError):
            if not self._disabled and self.may_store_text(config):
                self._folder.mkdir(0o700)
                self._has_folder = True
        return self._folder if self._has_folder else None

    def may_store_text(self, config: Config) -> bool:
        """The vault's own disk may be encrypted or removable, and then no copy of it belongs on another."""
        try:
            return config.checkpoint and os.stat(self._root).st_dev == self._file.parent.stat().st_dev
        except OSError:
            return False

    def load(self, config: Config) -> tuple[Scanner, Builder] | None:
        self.remove_index_folder()  # A daemon that was killed has left it.
        if not self._file.exists():
            return None
        try:
            with self._file.open("rb") as file:
                expected = file.read(_DIGEST_BYTES)
                if expected == self._compute_digest(file, config) and (folder := self.create_index_folder(config)):
                    file.seek(_DIGEST_BYTES)
                    for name, data in pickle.load(file).items():
                        (folder / name).write_bytes(data)
                    scanner, builder = pickle.load(file)
                    builder.resume(folder)
                    self._loaded_generation = builder.generation.number
                    return scanner, builder
            log.info("checkpoint dropped", reason="damaged, or made by other code or settings")
        except Exception as error:
            log.warning("checkpoint dropped", reason=type(error).__name__)
        self.remove_index_folder()
        self._delete_file()
        return None

    def save(self, scanner: Scanner, builder: Builder) -> None:
        """The builder cannot be used after this. The file is not flushed, since its digest reveals a partial write."""
        config, partial = builder.config, self._file.with_suffix(".partial")
        if not (self._has_folder and config.checkpoint):
            return self._delete_file()
        if builder.generation.number == self._loaded_generation or builder.count_unsaved() > MAX_UNSAVED_NOTES:
            return None
        try:
            builder.close()
            with open(partial, "w+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.seek(_DIGEST_BYTES)
                pickle.dump({part.name: part.read_bytes() for part in self._folder.iterdir()}, file)
                pickle.dump((scanner, builder), file)
                file.seek(_DIGEST_BYTES)
                digest = self._compute_digest(file, config)
                file.seek(0)
                file.write(digest)
            partial.replace(self._file)
        except Exception as error:
            log.warning("no checkpoint", reason=getattr(error, "strerror", type(error).__name__))
            self._delete_file()

    def disable(self) -> None:
        """Stop using checkpoints after a pipeline failure, which one of them or a full disk may have caused."""
        self._disabled = True
        self.remove_index_folder()
        self._delete_file()

    def remove_index_folder(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._has_folder, self._loaded_generation = False, None

    def _delete_file(self) -> None:
        for file in (self._file, self._file.with_suffix(".partial")):
            with suppress(OSError):
                file.unlink()

    def _compute_digest(self, file: BufferedReader | BufferedRandom, config: Config) -> bytes:
        """Hash the rest of the file, together with everything else that its content depends on."""
        inputs = (self._code, self._root, config.ignore, config.recall.language, time.tzname, time.timezone)
        return hashlib.file_digest(file, lambda: hashlib.sha256(repr(inputs).encode())).digest()


def _compute_code_digest() -> str:
    """Identify the code by each file's status and not by its version, since a checkout changes without a release."""
    libraries = (str(module.__file__) for module in (pyromark, tantivy, yaml))
    sources = (
        os.path.join(folder, name)
        for package in (vaultwire.engine, vaultwire.schemas)
        for folder, _, names in os.walk(package.__path__[0])
        for name in names
        if name.endswith((".py", ".toml"))
    )
    files = sorted((path, os.stat(path).st_ctime_ns) for path in (*libraries, *sources))
    return hashlib.sha256(repr((sys.version, files)).encode()).hexdigest()
