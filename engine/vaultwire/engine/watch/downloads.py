"""Downloads the notes and folders that a cloud drive, such as iCloud Drive, has evicted from the disk."""

import math
import os
import stat
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from vaultwire.engine import paths
from vaultwire.engine.disk import platform
from vaultwire.engine.disk.folders import FILE_FLAGS, open_descriptor, open_subfolder

_PARALLEL_DOWNLOADS = 8  # Each takes about a second, nearly all of it waiting.
_RETRY_SECONDS = 30.0


class Downloader:
    """A read of an evicted file waits for the network and cannot be interrupted, so it is done on other threads."""

    def __init__(self, root: str, on_download: Callable[[list[str]], None]) -> None:
        platform.allow_downloads()
        self._root, self._on_download = root, on_download
        self._threads = ThreadPoolExecutor(_PARALLEL_DOWNLOADS, "download")
        self._next_tries: dict[str, float] = {}  # The time is infinite while a download is queued or running.
        self.last_error: str | None = None

    def request(self, evicted_paths: Sequence[str]) -> None:
        """Start the downloads that are due, in this order. Only the pipeline's thread calls this."""
        if not evicted_paths:
            self._next_tries.clear()
            self.last_error = None
        now = time.monotonic()
        for path in evicted_paths:
            if self._next_tries.get(path, now) <= now:
                self._next_tries[path] = math.inf
                self._threads.submit(self._download, path)

    def stop(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _download(self, path: str) -> None:
        try:
            with (
                open_subfolder(self._root, paths.parent(path)) as folder,
                open_descriptor(paths.name(path), FILE_FLAGS, folder) as descriptor,
            ):
                # Opening starts nothing. The first read brings the whole file, and a listing brings a folder's names.
                if stat.S_ISDIR(os.fstat(descriptor).st_mode):
                    os.listdir(descriptor)
                else:
                    os.read(descriptor, 1)
        except OSError as error:
            self.last_error = error.strerror
        # The pause also follows a success, so that a drive which evicts a note at once causes no busy loop.
        self._next_tries[path] = time.monotonic() + _RETRY_SECONDS
        self._on_download([path])
