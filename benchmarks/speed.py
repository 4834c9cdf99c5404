"""Every speed figure, each ratio from one run."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from .cluster import cluster
from .peers import peers
from .scaling import many_bands, referee_share, tenfold

PARTS = {
    "peers": peers,
    "referee": referee_share,
    "tenfold": tenfold,
    "bands": many_bands,
    "cluster": cluster,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}; by default all"
    )
    names = parser.parse_args().parts
    print(f"On {os.cpu_count()} cores.")
    for name in names:
        print()
        with tempfile.TemporaryDirectory() as folder:
            for line in PARTS[name](Path(folder)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
