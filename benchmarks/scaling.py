"""How time grows with the job, and what fairness adds to training."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import rasterio
import shapely

from fairspace import api
from fairspace.classify.fitting import fit_classifiers
from fairspace.classify.preparation import Preparation
from fairspace.labels.prepare import LabelledScene
from fairspace.learning.models.network import Network
from fairspace.learning.stages.plans import Fairness
from fairspace.learning.training.epochs import Sampler
from fairspace.learning.training.steps import Stepper
from fairspace.progress import Progress

from .datasets import north_dakota
from .prepared import prepared_run
from .scenes import BANDS, synthetic_scene
from .timing import header, row, timed, timed_job

USUAL = {"side": 1024, "classes": 23, "dates": 1, "zones": 300}
TENFOLD = {
    "pixels": {"side": 3238},
    "zones": {"zones": 3000},
    "dates": {"dates": 10},
    "classes": {"classes": 230},
}


def tenfold(folder: Path) -> Iterator[str]:
    def seconds(**size: int) -> list[float]:
        scene, run = synthetic_scene(folder, **USUAL | size), folder / "run"
        image, mapped = scene.pop("image"), folder / "map.tif"
        return [
            timed(lambda: api.train(image=image, **scene, out=run)),
            timed(lambda: api.predict(image=image, model=run / "model.safetensors", out=mapped)),
            timed(lambda: api.audit(map=mapped, **scene, out=folder / "audit")),
        ]

    yield header("synthetic scene", "train", "predict", "audit")
    usual = seconds()
    yield row("1024 x 1024, 300 zones, 1 date of 10 bands, 23 classes", *(f"{one:.1f} s" for one in usual))
    for name, size in TENFOLD.items():
        yield row(f"10 x the {name}", *(f"{new / old:.1f} x" for new, old in zip(seconds(**size), usual)))


def many_bands(folder: Path) -> Iterator[str]:
    """With every pixel labelled, and with 500 points."""
    yield header("synthetic scene of 256 x 256", "dense labels", "points")
    for dates in (70, 500):
        scene = synthetic_scene(folder, side=256, classes=8, dates=dates, zones=9)
        points = {"labels": _points_on(scene["labels"], count=500), "class_field": "code"}
        runs = [timed_job("train", labels | {"out": folder / "run"}) for labels in (scene, scene | points)]
        yield row(
            f"{BANDS * dates:,} bands", *(f"{seconds:.0f} s, {memory:.2f} GB" for seconds, memory in runs)
        )


def _points_on(labels: Path, count: int) -> Path:
    with rasterio.open(labels) as raster:
        rows, columns = np.random.default_rng(0).integers(raster.width, size=(2, count))
        places = shapely.points(*raster.xy(rows, columns))
        points = gpd.GeoDataFrame({"code": raster.read(1)[rows, columns]}, geometry=places, crs=raster.crs)
    points.to_file(labels.with_suffix(".gpkg"))
    return labels.with_suffix(".gpkg")


def referee_share(folder: Path) -> Iterator[str]:
    """All of training but its steps, forward passes and shuffles, which plain training has too."""
    inputs = north_dakota("a")
    made = {
        "200 rotated grids": {"grids": "2x2,3x3,4x4,5x5,2x4,4x2,3x5,5x3", "rotations": 24},
        "3,100 hexagons": {"shape": "hexagon", "grids": "55x55"},
    }
    cases: dict[str, dict[str, Any]] = {"24 grids": {}}
    for name, options in made.items():
        cases[name] = {"zones": folder / f"{name}.gpkg", "grids": "none"}
        api.generate_partitionings(area=inputs["labels"], **options, out=cases[name]["zones"])
    yield header("partitionings", "fair", "referee")
    for name, options in cases.items():
        shares = [
            _share(method, prepared_run(**inputs, **options, method=method)) for method in ("fair", "referee")
        ]
        yield row(name, *shares)


def _share(method: str, run: tuple[LabelledScene, Preparation]) -> str:
    spent: list[float] = []

    def clocked(work: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            began = perf_counter()
            result = work(*arguments, **keywords)
            spent.append(perf_counter() - began)
            return result

        return call

    with ExitStack() as stack:
        for owner, name in ((Stepper, "run"), (Network, "infer"), (Sampler, "_draw")):
            stack.enter_context(patch.object(owner, name, clocked(getattr(owner, name))))
        total = timed(
            lambda: fit_classifiers(
                *run, method=method, fairness=Fairness(None, 1), seed=0, about={}, progress=Progress()
            )
        )
    return f"{1 - sum(spent) / total:.1%} of {total:.0f} s"
