"""He et al., Tables 18.1 and 18.2, on the synthetic world; what its physics gains; and the speed at that size."""

from __future__ import annotations

import resource
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from fairspace import api
from fairspace.learning.models.network import SeriesReader
from fairspace.learning.yields.trend import POOLING, Trend
from fairspace.yields.inputs.training import yields_at

from .carbon_world import SIMULATED_YIELDS, write_world
from .runs import Options, Runs, by_partition, covered, fit, header, prepared, rmse, row

YEARS = ("2019-2020", "2005-2006")
UNCOVERED = (2008, 2011, 2014, 2017)
# Physics, shift and method.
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
}
LSTM = {"physics": "none", "method": "none"}


def physics(runs: Runs) -> Iterator[str]:
    """With the defaults, the base model is PG-AN."""
    rows = {
        "Each county's trend": (LSTM, "trend"),
        "LSTM-attention": (LSTM, "model"),
        "PG-AN's networks alone": ({}, "networks"),
        "PG-AN's carbon budget alone": ({}, "budget"),
        "PG-AN": ({}, "base"),
        "The defaults": ({}, "model"),
    }
    yield from _table(runs, rows)


def uncovered(runs: Runs) -> Iterator[str]:
    """Pairs of years whose simulation is withheld, as that of 2019 and 2020 is."""
    world = write_world(runs.folder)
    yield header("synthetic", "LSTM-attention", "PG-AN", "below the LSTM", "the defaults")
    for year in UNCOVERED:
        simulation = runs.folder / f"synthetic_simulation_without_{year}.csv"
        if not simulation.exists():
            whole = pd.read_csv(world["simulation"])
            whole[~whole["year"].between(year, year + 1)].to_csv(simulation, index=False)
        years = f"{year}-{year + 1}"
        inputs = world | {"simulation": simulation, "test_years": years}
        plain = rmse(runs(inputs, **LSTM))
        guided = runs(inputs)
        errors = (f"{plain:.1f}", f"{rmse(guided, 'base'):.1f}")
        yield row(years, *errors, f"{1 - rmse(guided, 'base') / plain:.0%}", f"{rmse(guided):.1f}")


def ceiling(runs: Runs) -> Iterator[str]:
    """The simulator itself, run for the target years too and scaled to the training years' yields."""
    real = pd.read_csv(write_world(runs.folder)["yields"])
    simulated = pd.read_csv(runs.folder / SIMULATED_YIELDS)
    zone, ids = pd.factorize(real["fips"])
    year = real["year"].to_numpy()
    yield header("synthetic", "the simulator, one scale", "a scale for each county")
    for years in YEARS:
        past = ~np.isin(year, [int(one) for one in years.split("-")])
        departures = []
        for values in (real["yield"].to_numpy(), simulated["yield"].to_numpy()):
            trend = Trend.fit(zone[past], year[past], values[past], zones=len(ids), pooling=POOLING)
            departures.append(values - trend.at(zone, year))
        truth, physical = departures
        products = np.bincount(zone[past], (truth * physical)[past])
        squares = np.bincount(zone[past], physical[past] ** 2)
        scales = (products.sum() / squares.sum(), (products / squares)[zone])
        yield row(
            years, *(f"{np.sqrt(np.mean((scale * physical - truth)[~past] ** 2)):.1f}" for scale in scales)
        )


def chapter(runs: Runs) -> Iterator[str]:
    settings = {name: dict(zip(("physics", "shift", "method"), choices)) for name, choices in ROWS.items()}
    yield from _table(runs, {name: (one, "model") for name, one in settings.items()})


def _table(runs: Runs, rows: dict[str, tuple[Options, str]]) -> Iterator[str]:
    world = write_world(runs.folder)
    yield (
        header("synthetic", *(f"RMSE {years} | spread | worst region | covered" for years in YEARS))
        + "---|" * 6
    )
    cells: dict[str, list[str]] = {name: [] for name in rows}
    for years in YEARS:
        for name, (settings, column) in rows.items():
            found = runs(world | {"test_years": years}, **settings)
            figures = (rmse(found, column), *by_partition(found, column, "region"))
            cells[name] += [
                *(f"{one:.1f}" for one in figures),
                f"{covered(found):.0%}" if column == "model" else "",
            ]
    yield from (row(name, *own) for name, own in cells.items())


def speed(runs: Runs) -> Iterator[str]:
    """The whole default run."""
    inputs = write_world(runs.folder) | {"test_years": YEARS[0]}
    began = time.perf_counter()
    api.train_yield(**inputs, device="cpu", out=runs.folder / "run")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield f"Default run: {time.perf_counter() - began:.0f} s, {peak:.1f} GB."


def daily(runs: Runs) -> Iterator[str]:
    """The default training against one plain daily LSTM of the chapter's size, on one thread each."""
    inputs = write_world(runs.folder) | {"test_years": YEARS[0]}
    prepared(*inputs.items())
    began = time.process_time()
    read, fitted = fit(inputs, {})
    seconds = time.process_time() - began
    targets = read.panels.targets
    observed = yields_at(read.yields, read.panels.training.ids[targets.panel.zone], targets.panel.year)
    error = np.sqrt(
        np.mean((fitted.trained.model.predictor.predict(targets.panel, targets.seen) - observed) ** 2)
    )
    yield f"Default training: {seconds:.0f} s, RMSE {error:.1f}."
    predicted, seconds = _daily_lstm(inputs)
    yield f"Daily LSTM: {seconds:.0f} s, RMSE {np.sqrt(np.mean((predicted - observed) ** 2)):.1f}."


def _daily_lstm(inputs: Options, epochs: int = 30) -> tuple[np.ndarray, float]:
    """On the residual of the same trend, in batches of 64."""
    torch.manual_seed(0)
    panels = prepared(*(inputs | {"step": 1}).items())[1].panels
    past = panels.training.panel
    new = panels.targets.panel
    trend = panels.training.history.trend()
    residual = torch.tensor(panels.training.yields - trend.at(past.zone, past.year)).float()
    mean = past.series.mean((0, 1))
    deviation = past.series.std((0, 1))
    series = torch.from_numpy((past.series - mean) / deviation)
    reader = SeriesReader(series.shape[2], 64)
    head = torch.nn.Linear(64, 1)
    optimizer = torch.optim.Adam([*reader.parameters(), *head.parameters()], 3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, epochs)
    began = time.process_time()
    for _ in range(epochs):
        for rows in torch.randperm(len(past)).split(64):
            optimizer.zero_grad()
            (head(reader(series[rows])[0])[:, 0] - residual[rows] / residual.std()).square().mean().backward()
            optimizer.step()
        schedule.step()
    departures = head(reader(torch.from_numpy((new.series - mean) / deviation))[0])[:, 0] * residual.std()
    return trend.at(new.zone, new.year) + departures.detach().numpy(), time.process_time() - began
