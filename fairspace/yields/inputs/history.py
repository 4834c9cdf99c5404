"""Past yields, and which of them a forecast may learn from."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...io.yieldtables.keys import list_some
from ...progress import Progress

# No weather raises a yield so far above its zone's median: this factor, and this many robust deviations.
LARGEST_FACTOR = 3
LARGEST_DEVIATIONS = 6
FEWEST_TO_JUDGE = 5
MAD_TO_DEVIATION = 1.4826


def without_absurd(yields: pd.Series, progress: Progress) -> pd.Series:
    """Leaves out yields that can only be errors, such as a slipped decimal point. A low yield may be a drought."""
    by_zone = yields.groupby("id")
    ratios = np.log(yields / by_zone.transform("median"))[by_zone.transform("size") >= FEWEST_TO_JUDGE]
    deviation = MAD_TO_DEVIATION * ratios.abs().median()
    absurd = ratios.index[ratios > max(np.log(LARGEST_FACTOR), LARGEST_DEVIATIONS * deviation)]
    list_some(
        "yield(s) are several times their zone's usual one, and are not learnt from",
        [f"{yields[zone, year]:g} in {zone} in {year}" for zone, year in absurd],
        progress,
    )
    return yields.drop(absurd)


def years_of(yields: pd.Series) -> np.ndarray:
    return np.asarray(yields.index.get_level_values("year"), int)


def usable_years(
    known: np.ndarray, targets: list[int], named: list[int] | None, is_forecast: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Of the `known` years: those that train the networks, and those that the trends may use.

    A forecast made within the season knows no later year. Naming the training years never shortens a trend.
    """
    others = np.setdiff1d(known, targets)
    earlier = others[others < min(targets)]
    if named:
        training = np.intersect1d(others, named)
        return training, np.union1d(earlier, training)
    return (earlier, earlier) if is_forecast else (others, others)
