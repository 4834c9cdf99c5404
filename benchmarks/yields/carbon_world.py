"""A synthetic world of 199 counties with a known carbon cycle, driven by two real counties' daily weather.

Its simulator is deliberately biased, its summers grow warmer, and its west is irrigated, which no driver shows.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import spatial

from ..datasets import DATA

YEARS, SIMULATED_YEARS = np.arange(2000, 2021), np.arange(2001, 2019)
WEATHER = ("Tair", "RH", "Wind", "Precipitation", "Radiation")
# The simulator's yields in all years, which no model is given: what perfect physics would know.
SIMULATED_YIELDS = "synthetic_simulated_yields.csv"
DAYS = np.arange(1, 366)


def grow(
    weather: dict[str, np.ndarray],
    capacity: np.ndarray,
    carbon: np.ndarray,
    irrigation: np.ndarray,
    biased: bool,
) -> dict[str, np.ndarray]:
    """Daily fluxes and the harvest, in gC/m2. Arrays are counties by years by days."""
    warmth, light = weather["Tair"], weather["Radiation"]
    degree_days = (warmth - 8).clip(0, 22).cumsum(2)
    canopy = np.exp(-(((degree_days - 1150) / 520) ** 2))
    demand = (0.35 + 0.9 * canopy) * light * (warmth + 8).clip(0) / 135
    water, supply = np.ones(warmth.shape[:2]) * capacity, np.empty_like(warmth)
    for day in range(len(DAYS)):
        supply[..., day] = (water / (0.55 * capacity)).clip(0, 1)
        water = (water + weather["Precipitation"][..., day] - supply[..., day] * demand[..., day]).clip(
            0, capacity
        )
    gpp = 1.15 * light * canopy * (0.45 + 0.55 * supply) * np.exp(-(((warmth - 24) / 14) ** 2))
    warming = (1.7 if biased else 2.1) ** ((warmth - 22) / 10)
    ra = gpp * (0.22 + (0.2 if biased else 0.14) * warming)
    rh = 0.16 * carbon[..., None] * warming * (0.4 + 0.6 * supply)
    flowering, filling = (
        np.exp(-(((degree_days - centre) / width) ** 2)) for centre, width in ((1000, 170), (1350, 380))
    )
    stress = ((1 - supply + (warmth - 26).clip(0) / 8) * flowering).sum(2) / flowering.sum(2)
    harvest = ((gpp - ra) * filling).sum(2) * (1 - (0.25 if biased else 0.55) * stress * (1 - irrigation))
    # Irrigation also makes up for most of what drought takes from growth over the season.
    harvest += irrigation * 0.9 * ((gpp - ra) * filling * (1 / (0.45 + 0.55 * supply) - 1)).sum(2)
    return {"GPP": gpp, "Ra": ra, "Rh": rh, "NEE": ra + rh - gpp, "yield": harvest * (1.15 if biased else 1)}


def write_world(folder: Path) -> dict[str, Any]:
    """Writes the tables once, and returns them as options for `api.train_yield`."""
    inputs = {name: folder / f"synthetic_{name}.csv" for name in ("series", "yields", "simulation")}
    inputs |= {"zones": folder / "counties.gpkg", "id_field": "fips", "yield_field": "yield"}
    if inputs["simulation"].exists():
        return inputs
    rng = np.random.default_rng(18)
    counties = gpd.read_file(DATA / "yield" / "counties.gpkg")
    counties = counties[counties["fips"].astype(str).str[:2].isin(["17", "19"])].head(199)
    counties.to_file(inputs["zones"])
    places = counties.to_crs("EPSG:5070").centroid.get_coordinates().to_numpy()
    east, north = ((places - places.min(0)) / np.ptp(places, axis=0)).T[..., None]
    mixing = np.exp(-((spatial.distance_matrix(places, places) / 120_000) ** 2))
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)

    def smooth(*shape: int) -> np.ndarray:
        return np.tensordot(mixing, rng.standard_normal((len(places), *shape)), 1)

    real = (
        pd.read_csv(DATA / "yield" / "daily_two_counties.csv.gz")
        .query("Day <= 365")
        .sort_values(["fips", "Year", "Day"])
    )
    blend = north[..., None]
    weather = {
        name: np.tensordot(
            np.stack([1 - blend, blend], -1)[:, 0, 0], real[name].to_numpy().reshape(2, len(YEARS), 365), 1
        )
        for name in WEATHER
    }
    fortnightly = [smooth(len(YEARS), 27).repeat(14, 2)[..., :365] for _ in range(3)]
    weather["Tair"] += 1.2 * fortnightly[0] + 0.06 * (YEARS - 2010)[:, None]
    weather["Precipitation"] *= np.exp(0.6 * fortnightly[1] + 0.25 * smooth(len(YEARS), 1) - 0.2)
    weather["Radiation"] *= 1 + 0.05 * fortnightly[2]
    soil = {f"soil_{number}": smooth(1) for number in range(13)}
    capacity, carbon = 170 + 25 * soil["soil_0"], 19 + 3 * soil["soil_1"]
    irrigation = 1 / (1 + np.exp((east - 0.27) / 0.03))
    truth, model = (
        grow(weather, capacity, carbon, irrigation, False),
        grow(weather, capacity, carbon, 0 * irrigation, True),
    )

    keys = pd.MultiIndex.from_product([counties["fips"], YEARS, DAYS], names=["fips", "year", "day"])

    def table(columns: dict[str, np.ndarray]) -> pd.DataFrame:
        full = {
            name: np.broadcast_to(values.reshape(*values.shape[:2], -1), truth["GPP"].shape).ravel()
            for name, values in columns.items()
        }
        return pd.DataFrame(full, keys).round(2)

    # Satellite GPP is noisy, and each county's season has an error of its own.
    observed = truth["GPP"] * (
        1
        + 0.04 * rng.standard_normal((*truth["yield"].shape, 1))
        + 0.15 * rng.standard_normal(truth["GPP"].shape)
    )
    table(weather | soil | {"GPP": observed}).to_csv(inputs["series"])
    surveyed = (
        truth["yield"] * (1 + 0.01 * (YEARS - 2010)) + 15 * smooth(1) + rng.normal(0, 8, truth["yield"].shape)
    )
    pd.DataFrame({"yield": surveyed.ravel().round(1)}, keys.droplevel("day").unique()).to_csv(
        inputs["yields"]
    )
    every_year = keys.droplevel("day").unique()
    pd.DataFrame({"yield": model["yield"].ravel().round(1)}, every_year).to_csv(folder / SIMULATED_YIELDS)
    table(model)[keys.get_level_values("year").isin(SIMULATED_YEARS)].to_csv(inputs["simulation"])
    return inputs
