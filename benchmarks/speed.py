"""FairSpace against its peers, as ratios from one run, with peak memory."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from fairlearn.metrics import MetricFrame
from rasterio.transform import from_origin
from rasterio.windows import Window
from sklearn.metrics import f1_score

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.gridspec import parse_grids
from fairspace.space.grid import PixelGrid
from fairspace.space.partitionings import GridPartitioning, atoms_of_window

from .datasets import DATA, north_dakota

FOREST_SAMPLES = 300_000
FAIRSPACE = (sys.executable, "-m", "fairspace")
# The child starts from a small process of its own, or it would inherit this one's peak memory.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
    "stdout=sys.stderr); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed_command(*arguments: Any) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - began, int(done.stdout) / 2**20


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def read(path: Path) -> np.ndarray:
    with rasterio.open(path) as raster:
        return raster.read(1)


def main_job(folder: Path) -> Iterator[str]:
    inputs = north_dakota("a")
    shared = (
        "--labels",
        inputs["labels"],
        "--zones",
        DATA / "north_dakota" / "counties.gpkg",
        "--split",
        inputs["split"],
    )
    seconds, memory = timed_command(
        *FAIRSPACE, "train", "--image", *inputs["image"], *shared, "--out", folder / "run"
    )
    score = json.loads((folder / "run" / "report.json").read_text())["overall"]
    yield f"| North Dakota: both models, both maps, audit and report | {seconds:.1f} s, {memory:.2f} GB, F1 {score:.3f} | "
    if shutil.which("otbcli_TrainVectorClassifier"):
        theirs, score = forest(folder, inputs)
        yield f"Orfeo ToolBox, 50 trees of depth 20: {theirs:.0f} s, F1 {score:.3f} | {theirs / seconds:.1f} x |\n"
    else:
        yield "Orfeo ToolBox is not installed | |\n"

    truth, mapped = read(inputs["labels"]), read(folder / "run" / "map.tif")
    seconds, memory = timed_command(
        *FAIRSPACE, "audit", "--map", folder / "run" / "map.tif", *shared[:4], "--out", folder / "audit"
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
    yield (
        f"| North Dakota: the whole audit, 2.9 million pixels | {seconds:.1f} s, {memory:.2f} "
        "GB "
        f"| {peer} | {theirs / seconds:.1f} x |\n"
    )
    yield f"| Scoring alone, 24 grids | {scoring:.3f} s | the same | {theirs / scoring:.0f} x |\n"


def forest(folder: Path, inputs: dict[str, Any]) -> tuple[float, float]:
    """Orfeo ToolBox's time to train on samples that are already extracted, and to map the labelled pixels; and its F1."""
    truth, split = read(inputs["labels"]), read(inputs["split"])
    chosen = np.random.default_rng(0).choice(
        np.flatnonzero((split == 1) & (truth > 0)), FOREST_SAMPLES, replace=False
    )
    with rasterio.open(inputs["image"][0]) as image:
        bands = {f"b{number}": band.ravel()[chosen].astype(float) for number, band in enumerate(image.read())}
        points = shapely.points(*image.xy(*np.divmod(chosen, image.width)))
        gpd.GeoDataFrame(
            bands | {"code": truth.ravel()[chosen].astype(np.int32)}, geometry=points, crs=image.crs
        ).to_file(folder / "samples.shp")
    settings = (
        "-classifier",
        "rf",
        "-classifier.rf.nbtrees",
        50,
        "-classifier.rf.max",
        20,
        "-classifier.rf.acc",
        0,
        "-v",
        "false",
    )
    model, mapped = folder / "forest.txt", folder / "forest.tif"
    training = timed_command(
        "otbcli_TrainVectorClassifier",
        "-io.vd",
        folder / "samples.shp",
        "-feat",
        *bands,
        "-cfield",
        "code",
        *settings,
        "-io.out",
        model,
    )
    mapping = timed_command(
        "otbcli_ImageClassifier",
        "-in",
        inputs["image"][0],
        "-mask",
        inputs["labels"],
        "-model",
        model,
        "-out",
        mapped,
    )
    test = (split == 3) & (truth > 0)
    return training[0] + mapping[0], f1_score(truth[test], read(mapped)[test], average="weighted")


def synthetic_scene(folder: Path, side: int, bands: int = 10, classes: int = 23) -> tuple[Path, Path]:
    rng = np.random.default_rng(0)
    spectra, paths = (
        rng.integers(1500, 2500, (bands, classes + 1), np.int16),
        (folder / "image.tif", folder / "labels.tif"),
    )
    profile = {
        "driver": "GTiff",
        "width": side,
        "height": side,
        "crs": "EPSG:32610",
        "transform": from_origin(6e5, 42e5, 10, 10),
        "tiled": True,
        "bigtiff": "if_safer",
    }
    with (
        rasterio.open(paths[0], "w", count=bands, dtype="int16", **profile) as image,
        rasterio.open(paths[1], "w", count=1, dtype="uint8", **profile) as labels,
    ):
        for top in range(0, side, 256):
            window = Window(0, top, side, min(256, side - top))
            codes = (
                rng.integers(1, classes + 1, (8, side // 32 + 1), np.uint8)
                .repeat(32, 0)
                .repeat(32, 1)[: window.height, :side]
            )
            labels.write(codes, 1, window=window)
            image.write(
                spectra[:, codes] + rng.integers(-600, 600, (bands, *codes.shape), np.int16), window=window
            )
    return paths


def scale(folder: Path, side: int) -> Iterator[str]:
    image, labels = synthetic_scene(folder, side)
    commands = {
        "train": ("--image", image, "--labels", labels, "--out", folder / "run"),
        "predict": (
            "--model",
            folder / "run" / "model.safetensors",
            "--image",
            image,
            "--out",
            folder / "map.tif",
        ),
        "audit": ("--map", folder / "map.tif", "--labels", labels, "--out", folder / "audit"),
    }
    figures = (
        "{} {:.0f} s, {:.2f} GB".format(name, *timed_command(*FAIRSPACE, name, *given))
        for name, given in commands.items()
    )
    yield f"| Synthetic, {side} x {side} x 10 bands, 23 classes | {'; '.join(figures)} | | |\n"


def network(folder: Path) -> Iterator[str]:
    """The same network and batch size, in float32, on the same pixels."""
    import torch
    from sklearn.neural_network import MLPClassifier

    from fairspace import api
    from fairspace.jobs.study import Site, Study
    from fairspace.options.maps import TrainOptions
    from fairspace.progress import Progress

    inputs, quiet = north_dakota("a"), Progress()
    site = Site.open(TrainOptions(**inputs, method="base", max_samples=300_000, out="unused"), quiet)
    study = Study.of(site, site.view(False, quiet), quiet)
    trainer = study.trainer(study.task(study.collected.roles == 1, study.collected.roles == 2))
    api.train(**inputs, method="base", epochs=1, out=folder / "base")
    ours, rows = timed(lambda: trainer.train_base(quiet)), trainer.task.training
    peer = MLPClassifier((128, 128), batch_size=1024, max_iter=12, n_iter_no_change=99)
    theirs = timed(
        lambda: peer.fit(
            trainer.task.samples.inputs.values[rows].float().numpy(),
            trainer.task.samples.targets[rows].numpy(),
        )
    )
    matrix = torch.randn(2048, 2048)
    peak = 2 * 2048**3 / min(timed(lambda: matrix @ matrix) for _ in range(5))
    flops = 2 * sum(weights.size for weights in peer.coefs_)
    share = f"{3 * flops * 12 * len(rows) / ours / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
    yield (
        f"| Training the base network | {ours:.1f} s, {share} | scikit-learn's MLP: "
        f"{theirs:.1f} "
        f"s | {theirs / ours:.1f} x |\n"
    )

    def their_map() -> None:
        with rasterio.open(inputs["image"][0]) as image:
            values, profile = image.read(), image.profile | {"count": 1, "dtype": "uint8", "nodata": 0}
        valid, mapped = values[0] != -9999, np.zeros(values.shape[1:], np.uint8)
        mapped[valid] = peer.predict(values[:, valid].T.astype(np.float32) / 1e4)
        with rasterio.open(folder / "theirs.tif", "w", **profile) as output:
            output.write(mapped, 1)

    ours = timed(
        lambda: api.predict(
            model=folder / "base" / "model.safetensors", image=inputs["image"], out=folder / "ours.tif"
        )
    )
    theirs = timed(their_map)
    yield f"| Mapping with it, file to file | {ours:.1f} s | scikit-learn's MLP: {theirs:.1f} s | {theirs / ours:.1f} x |\n"


def main() -> None:
    parts = {
        "job": main_job,
        "network": network,
        "chapter": lambda f: scale(f, 4096),
        "tile": lambda f: scale(f, 10_980),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    print(f"On {os.cpu_count()} cores.\n\n| work | FairSpace | peer | ratio |\n|---|---|---|---|")
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            for text in parts[name](Path(folder)):
                print(text, end="", flush=True)


if __name__ == "__main__":
    main()
