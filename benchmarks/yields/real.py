"""Corn in three states and wheat in Spain: accuracy, intervals, and one model against one for each date."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..datasets import DATA
from .runs import Options, Runs, by_partition, covered, half_width, header, rmse, row

FOLDER = DATA / "yield"
CORN = {
    "yields": FOLDER / "corn_yield.csv",
    "zones": FOLDER / "counties.gpkg",
    "areas": FOLDER / "quickstats_acres_2017.csv",
    "id_field": "fips",
    "yield_field": "yield_bu_acre",
    "regions": 30,
}
ILLINOIS_AND_IOWA = CORN | {"series": FOLDER / "modis_il_ia.csv.gz"}
WISCONSIN = CORN | {"series": FOLDER / "weather_wi.csv.gz", "static": FOLDER / "soil_wi.csv"}
SPAIN = {
    "series": (FOLDER / "wheat_es_fpar.csv.gz", FOLDER / "wheat_es_ndvi.csv.gz"),
    "yields": FOLDER / "wheat_es_yield.csv",
    "id_field": "adm_id",
    "yield_field": "yield",
    "calendar": FOLDER / "wheat_es_crop_calendar.csv",
    "as_of": "05-31",
}
CORN_YEARS = (2016, 2018, 2020, 2022)
WHEAT_YEARS = (2015, 2017, 2019)
CORN_DATES = ("06-30", "07-31")
DROUGHT = 2012
BASELINES = ("trend", "pooled_trend", "boosting")


def pair(inputs: Options, year: int) -> Options:
    """Two years, forecast from the earlier ones."""
    return inputs | {"test_years": f"{year}-{year + 1}", "train_years": f"1984-{year - 1}"}


def corn(runs: Runs) -> Iterator[str]:
    yield header(
        "counties",
        "years",
        "trend",
        "pooled trend",
        "boosting",
        "base",
        "fair",
        "spread, base",
        "spread, fair",
        "covered",
    )
    for name, inputs in (("Illinois and Iowa", ILLINOIS_AND_IOWA), ("Wisconsin", WISCONSIN)):
        figures = {}
        for year in CORN_YEARS:
            rows = runs(pair(inputs, year), dates=CORN_DATES).query("date == ''")
            errors = [rmse(rows, column) for column in (*BASELINES, "base", "model")]
            spreads = [by_partition(rows, column, "region")[0] for column in ("base", "model")]
            figures[f"{year}-{year + 1}"] = [*errors, *spreads, covered(rows)]
        figures["mean"] = np.mean(list(figures.values()), axis=0)
        for years, (*numbers, share) in figures.items():
            yield row(name, years, *(f"{one:.1f}" for one in numbers), f"{share:.0%}")


def wheat(runs: Runs) -> Iterator[str]:
    errors = ("trend", "pooled trend", "boosting", "base", "fair")
    yield header("season", "years", *errors, "below the trend", "below the pooled", "covered")
    for name, inputs in (("the calendar's", SPAIN), ("from the data", SPAIN | {"calendar": None})):
        figures = {}
        for year in WHEAT_YEARS:
            rows = runs(pair(inputs, year))
            figures[f"{year}-{year + 1}"] = [
                *(rmse(rows, one) for one in (*BASELINES, "base", "model")),
                covered(rows),
            ]
        figures["mean"] = np.mean(list(figures.values()), axis=0)
        for years, (*numbers, share) in figures.items():
            shares = (1 - numbers[-1] / numbers[0], 1 - numbers[-1] / numbers[1], share)
            yield row(name, years, *(f"{one:.3f}" for one in numbers), *(f"{one:.0%}" for one in shares))


def intervals(runs: Runs) -> Iterator[str]:
    rows = pd.concat(runs(ILLINOIS_AND_IOWA | {"test_years": str(year)}) for year in range(2010, 2024))
    yield header(
        "years",
        "RMSE",
        "counties covered",
        "half width",
        "states covered",
        "half width",
        "called outside experience",
    )
    groups = {
        "all": rows,
        "ordinary": rows[rows["year"] != DROUGHT],
        str(DROUGHT): rows[rows["year"] == DROUGHT],
    }
    for name, own in groups.items():
        figures = [f"{covered(own, level):.0%} | {half_width(own, level):.1f}" for level in ("zone", "state")]
        flagged = sorted(own.loc[own["beyond"].eq(True), "year"].unique())
        yield row(name, f"{rmse(own):.1f}", *figures, ", ".join(map(str, flagged)) or "none")


def dates(runs: Runs) -> Iterator[str]:
    yield header("data", "as of", "pooled trend", "a model for the date", "one model", "difference")
    cases = [("Spain", SPAIN | {"calendar": None}, WHEAT_YEARS, SPAIN["as_of"])]
    cases += [("Illinois and Iowa", ILLINOIS_AND_IOWA, CORN_YEARS, date) for date in CORN_DATES]
    cases += [("Wisconsin", WISCONSIN, CORN_YEARS, CORN_DATES[-1])]
    for name, inputs, years, date in cases:
        figures = []
        for year in years:
            if "as_of" in inputs:
                shared = runs(pair(inputs, year))
            else:
                shared = runs(pair(inputs, year), dates=CORN_DATES)
                shared = shared[shared["date"] == date]
            own = runs(pair(inputs, year), only_to=date)
            figures.append([rmse(shared, "pooled_trend"), rmse(own), rmse(shared)])
        means = np.mean(figures, axis=0)
        yield row(name, date, *(f"{one:#.3g}" for one in means), f"{means[2] / means[1] - 1:+.1%}")
