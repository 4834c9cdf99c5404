"""Prints the tables of docs/yields.md."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from . import real, scale, synthetic
from .runs import Runs

PARTS = {
    "corn": real.corn,
    "wheat": real.wheat,
    "intervals": real.intervals,
    "dates": real.dates,
    "physics": synthetic.physics,
    "uncovered": synthetic.uncovered,
    "ceiling": synthetic.ceiling,
    "chapter": synthetic.chapter,
    "speed": synthetic.speed,
    "zones": scale.many_zones,
    "daily": synthetic.daily,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--folder", type=Path, help="where to keep the runs and the synthetic world, to resume from"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(given.folder or Path(scratch), range(given.seeds))
        runs.folder.mkdir(parents=True, exist_ok=True)
        for part in given.parts:
            for line in PARTS[part](runs):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
