"""The vault, config and state that earlier releases made. They are in the folders beside this file: never edit them."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path


def find_fixture(version):
    return Path(__file__).with_name(f"release-{version}")


def copy_fixture(version, tmp_path):
    folder = shutil.copytree(find_fixture(version), tmp_path / "upgraded")
    with closing(sqlite3.connect(folder / "state/journal.sqlite3")) as journal, journal:
        journal.execute("UPDATE operations SET at = ?", [time.time()])  # Undo data expires with age.
    return folder
