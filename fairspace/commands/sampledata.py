"""`fairspace sampledata`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..options.data import SampleDataOptions
from ..progress import Progress
from ..publish import staged
from ..synthetic.scene import SIDE, write_scene
from ..synthetic.yields import write_yield_tables

ZONES = 16


def run(options: SampleDataOptions, progress: Progress) -> dict[str, Any]:
    with staged(Path(options.out)) as folder:
        write_scene(folder, side=SIDE, seed=options.seed)
        write_yield_tables(folder, ZONES, options.seed)
    return {"summary": "Wrote a synthetic scene. Its soybean looks like maize in the north-east."}
