"""`fairspace check`: exercises every library that the other commands rest on."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import rasterio
import torch

from ..errors import EngineError
from ..learning.device import choose_device, describe_device
from ..options.data import CheckOptions
from ..options.maps import TrainOptions
from ..progress import Progress
from ..synthetic.scene import write_scene
from . import train

LOWEST_SCORE = 0.6


def run(options: CheckOptions, progress: Progress) -> dict[str, Any]:
    device = choose_device(options.device)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        files = write_scene(Path(folder), side=96, seed=0)
        settings = TrainOptions(
            image=(files["image"],),
            labels=files["labels"],
            zones=(files["zones"],),
            grids="2x2",
            epochs=2,
            device=options.device,
            out=str(Path(folder, "run")),
        )
        score = train.run(settings, Progress())["overall"]
    if not score > LOWEST_SCORE:
        raise EngineError(
            f"Training on {describe_device(device)} reached an F1 of only {score:.2f} on an easy synthetic scene, so "
            f"torch {torch.__version__} computes wrongly there. Update the GPU's driver, or use the CPU."
        )
    summary = (
        f"The engine works: it trained on a synthetic scene (F1 {score:.2f}) on {describe_device(device)}, with Python "
        f"{sys.version.split()[0]}, torch {torch.__version__} and GDAL {rasterio.__gdal_version__}."
    )
    return {"summary": summary, "device": device.type}
