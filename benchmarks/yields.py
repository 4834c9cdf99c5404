"""Yield prediction against its peers on real counties, and the chapter's tables on a synthetic world."""

from __future__ import annotations

import argparse
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor

from fairspace import api
from fairspace.commands.trainyield import assessment_of
from fairspace.learning.networks import SeriesReader
from fairspace.learning.yields.trend import Trend
from fairspace.options.yields import YieldOptions
from fairspace.progress import Progress
from fairspace.yields.forecasting import forecast
from fairspace.yields.harvests import Harvests, read_harvests
from fairspace.yields.zones import Counties, open_counties

from .carbon_world import write_world
from .datasets import DATA

FOLDER = DATA / "yield"
REAL = {"Illinois and Iowa": ["modis_il_ia.csv.gz"], "Wisconsin": ["weather_wi.csv.gz", "soil_wi.csv"]}
# Physics, shift and fairness, for each row of He et al., Tables 18.1 and 18.2.
ROWS = {
    "ADL": ("none", "none", "adl"),
    "DA": ("none", "da", "none"),
    "REG": ("none", "none", "reg"),
    "REG, reweighted": ("none", "reweight", "reg"),
    "Self-training": ("none", "self-training", "referee"),
    "SIM-ptr": ("sim-ptr", "none", "none"),
    "SIM-inp": ("sim-inp", "none", "none"),
    "SIM-inp, refined": ("sim-inp", "reweight", "referee"),
    "Pre-trained with physics": ("pretrain", "reweight", "none"),
    "PG-AN, refined": ("pg-an", "reweight", "referee"),
    "PG-AN, ADL": ("pg-an", "reweight", "adl"),
    "PG-AN, REG": ("pg-an", "reweight", "reg"),
    "FairSpace's defaults": ("pg-an", "none", "fair"),
    "The defaults, one response everywhere": ("pg-an", "none", "fair", "off"),
}
# Rows that are the base model of another row's run.
BASES = {"ADL": "LSTM-Attn", "PG-AN, refined": "PG-AN", "FairSpace's defaults": "The defaults' base model"}


@cache
def prepared(*items: tuple[str, Any]) -> tuple[YieldOptions, Harvests, Counties]:
    options = YieldOptions(**dict(items), out="unused")
    harvests = read_harvests(options, Progress())
    return options, harvests, open_counties(options, harvests.ids, harvests.spellings, Progress())


def trial(inputs: dict[str, Any], settings: dict[str, Any]) -> dict[str, float]:
    torch.set_num_threads(1)
    options, harvests, counties = prepared(*inputs.items())
    began = time.perf_counter()
    found = forecast(harvests, counties, replace(options, **settings), torch.device("cpu"), Progress())
    figures = {"seconds": time.perf_counter() - began}
    errors = found.predictions["model"][harvests.known :] - harvests.observed
    for name, audit in assessment_of(harvests, counties, found, 0).audits.items():
        figures |= {
            name: audit.scores.overall,
            **dict(zip((f"{name} counties", f"{name} regions"), audit.scores.spread())),
            f"{name} worst": audit.scores.worst()[1],
        }
    return figures | {
        "coverage": np.mean(np.abs(errors[np.isfinite(errors)]) <= found.model.margin),
        "refined": any(step.kept for step in found.steps[1:]),
        **({} if options.simulation else peers(harvests)),
    }


def peers(harvests: Harvests) -> dict[str, float]:
    """Each county's trend from 2000, and gradient boosting on its residual from the same drivers."""
    panel, known, history = harvests.panel, harvests.known, harvests.history.loc[:, 2000:]
    ids, years = (history.index.get_level_values(level) for level in ("id", "year"))
    line = Trend.fit(
        harvests.ids.get_indexer(ids), np.asarray(years), history.to_numpy(), len(harvests.ids)
    ).at(harvests.zone, panel.years)
    inputs = np.hstack([panel.series.reshape(len(line), -1), panel.fixed])
    residual = history.reindex(panel.keys[:known]).to_numpy() - line[:known]
    rows = np.flatnonzero(np.isfinite(residual))
    inputs = inputs[:, np.isfinite(inputs[rows]).any(0)]
    boosted = line[known:] + HistGradientBoostingRegressor(random_state=0).fit(
        inputs[rows], residual[rows]
    ).predict(inputs[known:])
    return {
        name: float(np.sqrt(np.nanmean((p - harvests.observed) ** 2)))
        for name, p in (("trend 2000", line[known:]), ("boosting", boosted))
    }


def real(pool: ProcessPoolExecutor, seeds: range) -> Iterator[str]:
    yield (
        "| counties | test years | trend from 2000 | boosting | trend, 30 years | base | fair | interval covers | "
        f"refinement kept |\n{'|---' * 9}|"
    )
    for name, files in REAL.items():
        inputs = {
            "series": tuple(FOLDER / file for file in files),
            "yields": FOLDER / "corn_yield.csv",
            "zones": FOLDER / "counties.gpkg",
        }
        inputs |= {"id_field": "fips", "yield_field": "yield_bu_acre", "regions": 30}
        runs = {
            (f"{year}-{year + 1}", seed): pool.submit(
                trial,
                inputs | {"test_years": f"{year}-{year + 1}", "train_years": f"1984-{year - 1}"},
                {"seed": seed},
            )
            for year in (2016, 2018, 2020, 2022)
            for seed in seeds
        }
        table = (
            pd.DataFrame({key: run.result() for key, run in runs.items()}, dtype=float)
            .T.groupby(level=0)
            .mean()
        )
        change = table["model regions"] - table["base regions"]
        for years, row in [*table.iterrows(), ("mean", table.mean())]:
            figures = " | ".join(
                f"{row[key]:.1f}" for key in ("trend 2000", "boosting", "trend", "base", "model")
            )
            yield f"| {name} | {years} | {figures} | {row['coverage']:.0%} | {row['refined']:.0%} |"
        margin = stats.t.ppf(0.975, len(change) - 1) * change.sem()
        yield (
            f"| {name} | spread over 30 regions | | | | {table['base regions'].mean():.2f} | "
            f"{change.mean():+.2f} ± {margin:.2f} | | |"
        )


def synthetic(pool: ProcessPoolExecutor, seeds: range, world: dict[str, Any]) -> Iterator[str]:
    columns = "30 regions | 199 counties | worst region"
    yield f"| synthetic | RMSE 2019-20 | {columns} | RMSE 2005-06 | {columns} |\n{'|---' * 9}|"
    runs = {
        (name, years, seed): pool.submit(
            trial,
            world | {"test_years": years},
            dict(zip(("physics", "shift", "method", "location"), choices), seed=seed),
        )
        for name, choices in ROWS.items()
        for years in ("2019-2020", "2005-2006")
        for seed in seeds
    }
    for name in ROWS:
        table = (
            pd.DataFrame({key[1:]: run.result() for key, run in runs.items() if key[0] == name}, dtype=float)
            .T.groupby(level=0, sort=False)
            .mean()
        )
        if name in BASES:
            yield _row(BASES[name], table, "base")
        yield _row(name, table, "model")
    yield _row("Each county's trend", table, "trend")


def _row(name: str, table: pd.DataFrame, model: str) -> str:
    figures = table[[model, f"{model} regions", f"{model} counties", f"{model} worst"]].to_numpy().ravel()
    return f"| {name} | {' | '.join(f'{value:.1f}' for value in figures)} |"


def speed(world: dict[str, Any], folder: Path) -> Iterator[str]:
    """The whole default run, and its training against one plain daily LSTM of the chapter's size."""
    inputs, began = world | {"test_years": "2019-2020"}, time.perf_counter()
    api.train_yield(**inputs, device="cpu", out=folder / "run")
    yield (
        f"Default run: {time.perf_counter() - began:.0f} s, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB."
    )
    default = trial(inputs, {})
    seconds, error = daily_lstm(prepared(*(inputs | {"step": 1}).items())[1])
    yield (
        f"Default training: {default['seconds']:.0f} s, RMSE {default['model']:.1f}. Daily LSTM: "
        f"{seconds:.0f} s, RMSE {error:.1f}."
    )


def daily_lstm(harvests: Harvests, epochs: int = 30) -> tuple[float, float]:
    """On the residual of the same trend, in batches of 64."""
    torch.manual_seed(0)
    panel, known, history = harvests.panel, harvests.known, harvests.history
    ids, years = (history.index.get_level_values(level) for level in ("id", "year"))
    line = Trend.fit(
        harvests.ids.get_indexer(ids), np.asarray(years), history.to_numpy(), len(harvests.ids)
    ).at(harvests.zone, panel.years)
    residual = torch.tensor(history[panel.keys[:known]].to_numpy() - line[:known]).float()
    inputs = torch.from_numpy(panel.series)
    inputs = (inputs - inputs[:known].mean((0, 1))) / inputs[:known].std((0, 1))
    reader, head = SeriesReader(inputs.shape[2], 64), torch.nn.Linear(64, 1)
    optimizer = torch.optim.Adam([*reader.parameters(), *head.parameters()], 3e-3)
    schedule, began = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, epochs), time.perf_counter()
    for _ in range(epochs):
        for rows in torch.randperm(known).split(64):
            optimizer.zero_grad()
            (head(reader(inputs[rows])[0])[:, 0] - residual[rows] / residual.std()).square().mean().backward()
            optimizer.step()
        schedule.step()
    predicted = line[known:] + (head(reader(inputs[known:])[0])[:, 0] * residual.std()).detach().numpy()
    return time.perf_counter() - began, float(np.sqrt(np.mean((predicted - harvests.observed) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["real", "synthetic", "speed"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--folder", type=Path, help="where to keep the synthetic world between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(given.workers) as pool:
        folder, seeds = given.folder or Path(scratch), range(given.seeds)
        parts = {
            "real": lambda: real(pool, seeds),
            "synthetic": lambda: synthetic(pool, seeds, pool.submit(write_world, folder).result()),
            "speed": lambda: speed(pool.submit(write_world, folder).result(), Path(scratch)),
        }
        for part in given.parts:
            for line in parts[part]():
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
