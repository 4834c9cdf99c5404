"""Checks, by their values, bands that could be matched only by position."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .record import Levels

# Another order is believed if it is this many times nearer to the training imagery.
BETTER_FIT = 3.5
LEAST_MISFIT = 0.2  # In deviations. Nearer than this, the bands fit as they are.
FAR = 1.5
LEAST_CORRELATION = 0.4


def find_other_bands(rows_of: Sequence[np.ndarray], found: Levels, trained: Levels) -> str | None:
    """The evidence, if these variables seem to be in another order or to be others. Each has its dates' rows."""
    if len(rows_of) < 2 or len({len(rows) for rows in rows_of}) > 1:
        return None
    rows = np.array(rows_of)
    now = found[rows]
    then = trained[rows]
    # The model's variables by the imagery's.
    gaps = np.abs(then.mean[:, None] - now.mean) + np.abs(then.deviation[:, None] - now.deviation)
    misfit = gaps.mean(axis=2) / then.deviation.mean(axis=1, keepdims=True).clip(1e-9)
    as_given = np.trace(misfit) / len(misfit)
    if as_given < LEAST_MISFIT:
        return None
    from scipy.optimize import linear_sum_assignment  # Late, as it is slow to load.

    variables, order = linear_sum_assignment(misfit)
    if BETTER_FIT * misfit[variables, order].mean() < as_given:
        return f"their values fit the model's in the order {', '.join(str(band + 1) for band in order)}"
    if len(rows) > 2 and as_given > FAR and _correlation(now, then) < LEAST_CORRELATION:
        return f"they average {_listing(now)}, where the model's averaged {_listing(then)}"
    return None


def _correlation(one: Levels, other: Levels) -> float:
    """Of the two mean spectra, which keep their shape from year to year."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(one.mean.mean(axis=1), other.mean.mean(axis=1))[0, 1])


def _listing(levels: Levels) -> str:
    return ", ".join(f"{mean:.4g}" for mean in levels.mean.mean(axis=1)[:12])
