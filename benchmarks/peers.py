"""FairSpace against Orfeo ToolBox, fairlearn and scikit-learn, on North Dakota."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio
import torch
from fairlearn.metrics import MetricFrame
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier

from fairspace import api
from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.gridspec import parse_grids
from fairspace.progress import Progress
from fairspace.space.grid import PixelGrid
from fairspace.space.partitionings import GridPartitioning, atoms_of_window
from fairspace.space.splits import TEST, TRAIN

from .datasets import DATA, north_dakota
from .orfeo import map_with_forest, train_forest
from .prepared import prepared_run
from .timing import FAIRSPACE, header, row, timed, timed_command

FOREST_SAMPLES = 300_000
REPEATS = 3
INPUTS = north_dakota("a")
ASSESSED = ("--labels", INPUTS["labels"], "--zones", DATA / "north_dakota" / "counties.gpkg")


def peers(folder: Path) -> Iterator[str]:
    yield header("work", "FairSpace", "peer", "ratio")
    for part in (main_job, audit, network):
        yield from part(folder)


def read(path: Path) -> np.ndarray:
    with rasterio.open(path) as raster:
        return raster.read(1)


def main_job(folder: Path) -> Iterator[str]:
    seconds, memory = timed_command(
        *FAIRSPACE,
        "train",
        "--image",
        *INPUTS["image"],
        *ASSESSED,
        "--split",
        INPUTS["split"],
        "--out",
        folder / "run",
    )
    score = json.loads((folder / "run" / "report.json").read_text())["overall"]
    ours = ("Both models, both maps, audit and report", f"{seconds:.1f} s, {memory:.2f} GB, F1 {score:.3f}")
    if not shutil.which("otbcli_TrainVectorClassifier"):
        yield row(*ours, "Orfeo ToolBox is not installed", "")
        return
    theirs, score = forest(folder)
    yield row(
        *ours,
        f"Orfeo ToolBox, 50 trees of depth 20: {theirs:.0f} s, F1 {score:.3f}",
        f"{theirs / seconds:.1f} x",
    )


def audit(folder: Path) -> Iterator[str]:
    truth, mapped = read(INPUTS["labels"]), read(folder / "run" / "map.tif")
    seconds, memory = timed_command(
        *FAIRSPACE, "audit", "--map", folder / "run" / "map.tif", *ASSESSED, "--out", folder / "audit"
    )
    pixels, grid = np.flatnonzero(truth), PixelGrid(None, rasterio.Affine.identity(), *truth.shape)
    grids = [GridPartitioning.over(grid, grid.windows(9999)[0], *shape) for shape in parse_grids("up-to-5x5")]
    table, atoms = atoms_of_window(grids, grid, grid.windows(9999)[0], pixels)
    true, predicted = np.searchsorted(np.unique(truth), [truth.ravel()[pixels], mapped.ravel()[pixels]])
    theirs = timed(
        lambda: MetricFrame(
            metrics=lambda t, p: f1_score(t, p, average="weighted"),
            y_true=true,
            y_pred=predicted,
            sensitive_features=table[atoms, -1],
        )
    )
    score, overlay = ClassScore(true.max() + 1), Overlay(table, tuple(map(len, grids)))
    scoring = timed(lambda: score.value(overlay.counts(atoms, score, true, predicted)[1]))
    peer = f"fairlearn's MetricFrame, one grid: {theirs:.1f} s"
    yield row(
        "The whole audit, 2.9 million pixels",
        f"{seconds:.1f} s, {memory:.2f} GB",
        peer,
        f"{theirs / seconds:.1f} x",
    )
    yield row("Scoring alone, 24 grids", f"{scoring:.3f} s", "the same", f"{theirs / scoring:.0f} x")


def forest(folder: Path) -> tuple[float, float]:
    """Orfeo ToolBox's time to train on samples that are already extracted, and to map the labelled pixels; and its F1."""
    truth = read(INPUTS["labels"])
    split = read(INPUTS["split"])
    [image] = INPUTS["image"]
    trainable = np.flatnonzero((split == TRAIN) & (truth > 0))
    chosen = np.random.default_rng(0).choice(trainable, FOREST_SAMPLES, replace=False)
    with rasterio.open(image) as raster:
        pixels = raster.read().reshape(raster.count, -1)[:, chosen].T
    model = folder / "forest.txt"
    training = train_forest(pixels, truth.ravel()[chosen], model)
    mapping, mapped = map_with_forest(model, image, folder / "forest.tif", mask=INPUTS["labels"])
    test = (split == TEST) & (truth > 0)
    return training + mapping, f1_score(truth[test], mapped[test], average="weighted")


def network(folder: Path) -> Iterator[str]:
    """The same network and batch size on the same pixels. Each time is the median of three, taken in turns."""
    quiet = Progress()
    _, prepared = prepared_run(**INPUTS, method="base", max_samples=300_000)
    api.train(**INPUTS, method="base", epochs=1, out=folder / "base")
    samples = prepared.task.samples
    rows = prepared.task.training
    pixels, classes = samples.inputs.values[rows].float().numpy(), samples.targets[rows].numpy()
    peer = MLPClassifier((128, 128), batch_size=1024, max_iter=12, n_iter_no_change=99)

    def their_map() -> None:
        with rasterio.open(INPUTS["image"][0]) as image:
            values, profile = image.read(), image.profile | {"count": 1, "dtype": "uint8", "nodata": 0}
        valid, mapped = values[0] != -9999, np.zeros(values.shape[1:], np.uint8)
        mapped[valid] = peer.predict(values[:, valid].T.astype(np.float32) / 1e4)
        with rasterio.open(folder / "theirs.tif", "w", **profile) as output:
            output.write(mapped, 1)

    def our_map() -> None:
        api.predict(
            model=folder / "base" / "model.safetensors", image=INPUTS["image"], out=folder / "ours.tif"
        )

    works = (
        lambda: prepared.base.fit(prepared.task, None, 0, quiet),
        lambda: peer.fit(pixels, classes),
        our_map,
        their_map,
    )
    training, mapping = np.median([[timed(work) for work in works] for _ in range(REPEATS)], axis=0).reshape(
        2, 2
    )
    matrix = torch.randn(2048, 2048)
    peak = 2 * 2048**3 / min(timed(lambda: matrix @ matrix) for _ in range(5))
    flops = 2 * sum(weights.size for weights in peer.coefs_)
    for name, (ours, theirs), passes in (
        ("Training the base network", training, 3 * 12 * len(rows)),
        ("Mapping with it, file to file", mapping, np.count_nonzero(read(folder / "ours.tif"))),
    ):
        share = f"{flops * passes / ours / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
        yield row(
            name, f"{ours:.1f} s, {share}", f"scikit-learn's MLP: {theirs:.1f} s", f"{theirs / ours:.1f} x"
        )
