"""Saves by an editor that races the writer on one note: `python -m tests.benchmarks.races`."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.engine.proofs.machine import SYSTEMS, lacking
from tests.engine.proofs.races import STYLES, race
from tests.quiet import silence_logs

ROUND = 1_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--saves", type=int, default=10_000, help="in each style")
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=STYLES)
    parser.add_argument("--system", choices=SYSTEMS, default="full", help="act as a file system that can do less")
    options = parser.parse_args()
    silence_logs()
    failed = False
    for style in options.styles:
        counts = Counter()
        for done in range(0, options.saves, ROUND):
            with tempfile.TemporaryDirectory() as folder, lacking(SYSTEMS[options.system]):
                counts.update(race(Path(folder), style, min(ROUND, options.saves - done), seed=done))
        print(f"{style}:", ", ".join(f"{count:,} {name}" for name, count in counts.items()), flush=True)
        failed |= bool(counts["unrecoverable"] or counts["dropped"] or counts["doubled"])
    return failed


if __name__ == "__main__":
    sys.exit(main())
