"""`fairspace check`: exercises every library that the other commands rest on."""

from __future__ import annotations

import platform
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import rasterio
import torch

from ..classify.selftest import score_of_training
from ..errors import EngineError
from ..learning.device import choose_device, describe_device
from ..options.data import CheckOptions
from ..progress import Progress
from ..synthetic.scene import write_scene

LOWEST_SCORE = 0.6
SIDE_ON_CPU = 96
SIDE_ON_GPU = 600  # Four windows, so that several threads call the GPU, as they do in real jobs.
# Compiled libraries that the training here does not load.
OTHER_LIBRARIES = ("cftime", "chardet", "exactextract", "python_calamine", "sklearn.ensemble")


def run(options: CheckOptions, progress: Progress) -> dict[str, Any]:
    for library in OTHER_LIBRARIES:
        import_module(library)
    device = choose_device(options.device)
    score = _score_on(device)
    if not score > LOWEST_SCORE:
        raise EngineError(
            f"Training on {describe_device(device)} reached an F1 of only {score:.2f} on an easy synthetic scene, so "
            f"torch {torch.__version__} computes wrongly there. Update the GPU's driver, or use --device cpu."
        )
    summary = (
        f"The engine works: it trained on a synthetic scene (F1 {score:.2f}) on {describe_device(device)}, with Python "
        f"{platform.python_version()}, torch {torch.__version__} and GDAL {rasterio.__gdal_version__}."
    )
    return {"summary": summary, "device": device.type}


def _score_on(device: torch.device) -> float:
    side = SIDE_ON_CPU if device.type == "cpu" else SIDE_ON_GPU
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        files = write_scene(Path(folder), side=side, seed=0)
        return score_of_training(
            image=files["image"],
            labels=files["labels"],
            zones=files["zones"],
            device=device,
            folder=Path(folder),
        )
