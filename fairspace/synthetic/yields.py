"""Synthetic yield tables for the sample scene's zones."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from ..io.tables import write_table

YEARS = np.arange(2001, 2025)
DAYS = np.arange(97, 274, 16)
IRRIGATED = (3, 4, 7, 8)


def write_yield_tables(folder: Path, zones: int, seed: int) -> None:
    """Summer drought and heat cut the yield, but hardly in the irrigated north-east, which no driver reveals."""
    rng = np.random.default_rng([seed, 1])
    shape = (zones, len(YEARS), len(DAYS))
    wet, hot = (
        0.7 * rng.normal(size=(1, len(YEARS), 1))
        + 0.5 * rng.normal(size=shape[1:])
        + 0.5 * rng.normal(size=shape)
        for _ in range(2)
    )
    summer = np.exp(-(((DAYS - 200) / 35) ** 2))
    stress = (0.6 * hot - wet) @ summer / summer.sum()
    exposure = np.where(np.isin(np.arange(zones) + 1, IRRIGATED), 0.1, 1)[:, None]
    yields = (
        rng.normal(9, 0.6, (zones, 1))
        + 0.1 * (YEARS - 2001)
        - exposure * stress
        + rng.normal(0, 0.2, shape[:2])
    )
    keys = pd.MultiIndex.from_product([np.arange(zones) + 1, YEARS, DAYS], names=["zone_id", "year", "day"])
    weather = {
        "rain_mm": 45 * np.exp(0.4 * wet),
        "temperature_c": 12 + 12 * np.exp(-(((DAYS - 200) / 80) ** 2)) + 1.5 * hot,
    }
    write_table(
        folder / "synthetic_weather.csv",
        pd.DataFrame({k: v.ravel().round(1) for k, v in weather.items()}, keys).reset_index(),
    )
    harvests = pd.DataFrame({"yield_t_ha": yields.ravel().round(2)}, keys.droplevel("day").unique())
    write_table(folder / "synthetic_yields.csv", harvests.reset_index())
