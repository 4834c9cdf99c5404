"""A script: `fromconda.py DOWNLOADS TARGET PLATFORM PACKAGES` installs from conda-forge, with py-rattler.

It runs in whichever Python is at hand, from 3.8 on, and finds py-rattler in DOWNLOADS.
"""

from __future__ import annotations

import asyncio
import os
import sys
from importlib import import_module
from pathlib import Path

CHANNEL_VARIABLE = "FAIRSPACE_CONDA_FORGE"  # The address of a mirror.


async def install(*, downloads: Path, target: Path, platform: str, packages: list[str]) -> None:
    rattler = import_module("rattler")
    records = await rattler.solve(
        [os.environ.get(CHANNEL_VARIABLE) or "conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        platforms=[platform, "noarch"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 10**6
    print(f"Installing {len(records)} packages from conda-forge ({megabytes:.0f} MB).", flush=True)
    await rattler.install(
        records,
        target,
        cache_dir=downloads / "conda",
        platform=rattler.Platform(platform),
        show_progress=False,
    )


def main() -> int:
    downloads, target, platform, *packages = sys.argv[1:]
    sys.path[0] = str(Path(downloads, "rattler"))
    try:
        asyncio.run(
            install(downloads=Path(downloads), target=Path(target), platform=platform, packages=packages)
        )
    except Exception as error:
        print("ERROR:", *str(error).split(), flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # py-rattler's threads can crash an interpreter that is shutting down.
    os._exit(main())
