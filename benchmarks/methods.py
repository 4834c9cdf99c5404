"""The method `fair` on dense labels, stage by stage, and the baselines with the neighbourhood as an input."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from fairspace import api

from . import datasets
from .timing import header, row

BASELINES = ("referee", "reg", "adl", "dro")
PARITY_BUDGET = 0.02
COLUMNS = ("overall", "worst", "spread", "unseen worst")
# Each gives the inputs of one run, from its number.
DATA_SETS: dict[str, Callable[[int], dict[str, Any]]] = {
    "North Dakota": lambda run: datasets.north_dakota("abc"[run]),
    "Raleigh": lambda _: datasets.raleigh(),
    "Slovenia": lambda _: datasets.slovenia(),
}
Figures = dict[str, tuple[float, ...]]


def train(name: str, run: int, **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return api.train(**DATA_SETS[name](run), **options, seed=run, out=folder)


def figures_of(model: dict[str, Any]) -> tuple[float, ...]:
    return model["overall"], model["worst"], model["spread"], model["unseen_grids"]["worst"]


def stages(name: str, run: int) -> Figures:
    report = train(name, run)
    found = {f"after {stage['name']}": figures_of(stage) for stage in report["stages"]}
    return found | {"without location": figures_of(report["without_location"])}


def baselines(name: str, run: int) -> Figures:
    found = {method: figures_of(train(name, run, method=method, neighbourhood="all")) for method in BASELINES}
    return found | {f"fair, alpha {PARITY_BUDGET}": figures_of(train(name, run, alpha=PARITY_BUDGET))}


def table(name: str, runs: list[Figures]) -> Iterator[str]:
    figures = pd.concat(pd.DataFrame(run, index=COLUMNS, dtype=float).T for run in runs)
    by_model = figures.groupby(level=0, sort=False)
    yield header(name, *COLUMNS)
    for model, own in by_model:
        cells = [f"{own[column].mean():.3f}" for column in COLUMNS]
        if len(own) > 1:
            for number, column in enumerate(COLUMNS[:2]):
                cells[number] += f" ({own[column].min():.3f} to {own[column].max():.3f})"
        yield row(model, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DATA_SETS), help="data sets; by default all")
    parser.add_argument("--runs", type=int, default=3, choices=(1, 2, 3))
    parser.add_argument("--baselines", action="store_true", help="the other methods, in place of the stages")
    given = parser.parse_args()
    measure = baselines if given.baselines else stages
    for name in given.names:
        print(*table(name, [measure(name, run) for run in range(given.runs)]), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
