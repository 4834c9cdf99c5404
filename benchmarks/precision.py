"""What training in bfloat16 does to North Dakota's validation F1."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from fairspace.classify.study import Site, Study
from fairspace.io.rasters import gdal_settings
from fairspace.learning.device import CPU, gains_from_bfloat16
from fairspace.options.maps import TrainOptions
from fairspace.progress import Progress
from fairspace.space.splits import TRAIN, VALIDATION

from .datasets import north_dakota
from .timing import header, row


class WideProducts(TorchDispatchMode):
    """Multiplies as bfloat16 hardware does, summing in float32. torch's own emulation is ten times slower."""

    def __torch_dispatch__(
        self, operation: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if operation in (torch.ops.aten.bmm.default, torch.ops.aten.baddbmm.default):
            return operation(*(one.float() for one in args)).to(args[0].dtype)
        return operation(*args, **(kwargs or {}))


def scores(study: Study, precision: str) -> list[float]:
    roles = study.collected.roles
    trainer = study.trainer(study.task(roles == TRAIN, roles == VALIDATION))
    trainer = replace(trainer, options=replace(trainer.options, precision=precision))
    with WideProducts() if precision == "bfloat16" and not gains_from_bfloat16(CPU, False) else nullcontext():
        base, *_, fair = trainer.run(study.stages("fair"), Progress())
    return [trainer.task.validator(step.network).overall for step in (base, fair)]


def main() -> None:
    changes = []
    print(header("change in F1", "base", "fair"))
    for seed, split in enumerate("abc"):
        with gdal_settings():
            site = Site.open(
                TrainOptions(**north_dakota(split), seed=seed, device="cpu", out="unused"), Progress()
            )
            study = Study.of(site, site.view(True, Progress()), Progress())
        changes.append(np.subtract(scores(study, "bfloat16"), scores(study, "float32")))
        print(row(f"split {split}", *(f"{change:+.4f}" for change in changes[-1])), flush=True)
    print(row("mean", *(f"{change:+.4f}" for change in np.mean(changes, axis=0))))


if __name__ == "__main__":
    main()
