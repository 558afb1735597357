"""A program that saves one note over and over: `editor.py NOTE STYLE SAVES SEED`.

Each byte on its input triggers a few saves. Each save adds a line with a token of its own, and with a task, a tag
and a link for the writer to change. It prints the tokens that it did not find in the note when it next looked, which
must then be somewhere else.
"""

import os
import random
import sys
import time
from pathlib import Path

_KEPT_LINES = 200


def main(note, style, saves, seed):
    rng = random.Random(seed)
    token = b""
    for number in range(saves):
        if rng.random() < 0.5:
            os.read(0, 100)
        _pause_randomly(rng)
        try:
            lines = note.read_bytes().splitlines(keepends=True)
        except FileNotFoundError:  # Only where the file system cannot exchange.
            lines = []
        if not any(token in line for line in lines):
            print(token.decode())
        token = f"s{number}e".encode()
        last_line = b"- [ ] %s #old [[Target#Old]]\n" % token
        text = b"".join(lines[-_KEPT_LINES:]) + last_line
        if style == "append":
            with note.open("ab") as file:
                _pause_randomly(rng)
                file.write(last_line)
        elif style == "in-place":
            with note.open("wb") as file:
                _pause_randomly(rng)
                file.write(text)
        else:
            note.with_name(".editor").write_bytes(text)
            os.replace(note.with_name(".editor"), note)
    print(token.decode())


def _pause_randomly(rng):
    if rng.random() < 0.5:
        time.sleep(rng.uniform(0, 0.0005))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
