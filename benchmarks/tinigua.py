"""The audit's estimates from Tinigua's three real samples, beside those of the survey library samplics."""

from __future__ import annotations

import tempfile
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio

from fairspace import api

from .datasets import DATA

FOLDER = DATA / "tinigua"
Pair = tuple[float, float]


def both_estimates(name: str, out: Path) -> dict[str, Pair]:
    """Each figure as FairSpace gives it, and as samplics does."""
    labels = FOLDER / f"{name}.gpkg"
    report = api.audit(
        map=FOLDER / "map.tif", labels=labels, class_field="reference", score="accuracy", grids="1x2", out=out
    )
    points = _weighted_points(labels)
    hit = points["reference"] == points["mapped"]
    figures = {"overall accuracy": (report["overall"], _ratio(points, hit, hit | True)[0])}
    total = sum(row["mapped_ha"] for row in report["areas"])
    accuracies = {row["code"]: row for row in report["accuracy"]}
    for row in report["areas"]:
        code = row["code"]
        is_true = points["reference"] == code
        share, error = _ratio(points, is_true, hit | True)
        users, _ = _ratio(points, hit & is_true, points["mapped"] == code)
        producers, _ = _ratio(points, hit & is_true, is_true)
        figures[f"hectares of {code}"] = (row["reference_ha"], share * total)
        figures[f"standard error of {code}"] = (row["reference_se_ha"], error * total)
        figures[f"user's accuracy of {code}"] = (accuracies[code]["users_accuracy"], users)
        figures[f"producer's accuracy of {code}"] = (accuracies[code]["producers_accuracy"], producers)
    return figures


def _weighted_points(labels: Path) -> pd.DataFrame:
    points = gpd.read_file(labels)
    with rasterio.open(FOLDER / "map.tif") as raster:
        codes = raster.read(1)
        points["mapped"] = codes[
            rasterio.transform.rowcol(raster.transform, points.geometry.x, points.geometry.y)
        ]
    points = points[points["mapped"] > 0]
    pixels = np.bincount(codes.ravel())
    return points.assign(weight=pixels[points["mapped"]] / points.groupby("mapped")["id"].transform("size"))


def _ratio(points: pd.DataFrame, above: pd.Series, below: pd.Series) -> Pair:
    from samplics import PopParam, TaylorEstimator

    estimator = TaylorEstimator(PopParam.ratio)
    estimator.estimate(
        y=above.to_numpy(float),
        x=below.to_numpy(float),
        samp_weight=points["weight"].to_numpy(),
        stratum=points["mapped"].to_numpy(int),
    )
    return float(estimator.point_est), float(estimator.stderror)


def main() -> None:
    warnings.simplefilter("ignore")
    print("| sample | figure | FairSpace | samplics |\n|---|---|---|---|")
    for name in ("stratified", "simple", "systematic"):
        with tempfile.TemporaryDirectory() as folder:
            for figure, (ours, theirs) in both_estimates(name, Path(folder)).items():
                print(f"| {name} | {figure} | {ours:.6g} | {theirs:.6g} |")


if __name__ == "__main__":
    main()
