"""Puts shapes in degrees on one unbroken stretch of longitudes."""

from __future__ import annotations

import numpy as np
import shapely

TURN = 360.0
# Shapes this near the antimeridian, on both its sides, belong to one area that crosses it.
NEAR_SEAM = 30.0
# A taller shape that reaches from one edge of the map to the other spans the world, and crosses nothing.
TALLEST_CROSSING = 45.0


def unbroken(shapes: np.ndarray) -> np.ndarray:
    """Longitudes of 0 to 360 become -180 to 180, but an area across the antimeridian stays whole, as 177 to 182."""
    points = shapely.get_coordinates(shapes)
    x = points[:, 0]
    if not len(x) or (np.abs(x).max() <= TURN / 2 and np.ptp(x) <= TURN / 2):
        return shapes
    parts = shapely.get_parts(shapes)
    parts = parts[~shapely.is_empty(parts)]
    sizes = shapely.get_num_coordinates(parts)
    starts = np.cumsum(sizes) - sizes
    _join_jumps(x, parts, starts, sizes)

    middles = (np.minimum.reduceat(x, starts) + np.maximum.reduceat(x, starts)) / 2
    x += np.repeat(_turns_to_common_range(middles) * TURN, sizes)
    moved: np.ndarray = shapely.set_coordinates(shapes.copy(), points)
    return moved


def _join_jumps(x: np.ndarray, parts: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> None:
    """A ring that runs from 179 to -179, or from 359 to 1, takes the short way."""
    west, south, east, north = shapely.bounds(parts).T
    for part in np.flatnonzero((east - west > TURN - 2 * NEAR_SEAM) & (north - south < TALLEST_CROSSING)):
        own = x[starts[part] : starts[part] + sizes[part]]
        joined = np.where(own < (west[part] + east[part]) / 2, own + TURN, own)
        if 0 < np.ptp(joined) < 2 * NEAR_SEAM:
            own[:] = joined


def _turns_to_common_range(longitudes: np.ndarray) -> np.ndarray:
    """The whole turns to add to each."""
    usual = (longitudes + TURN / 2) % TURN - TURN / 2
    ordered = np.sort(usual)
    gaps = np.diff(ordered, append=ordered[0] + TURN)
    if gaps[-1] < 2 * NEAR_SEAM and gaps.max() > TURN / 4:
        # The lesser side joins the greater one.
        west_of_gap = usual <= ordered[gaps.argmax()]
        if west_of_gap.mean() <= 0.5:
            usual[west_of_gap] += TURN
        else:
            usual[~west_of_gap] -= TURN
    turns: np.ndarray = np.rint((usual - longitudes) / TURN)
    return turns
