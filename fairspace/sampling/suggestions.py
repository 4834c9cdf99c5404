"""Where to label next: pixels that the model is torn over, mostly in the zones where it is least sure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window
from scipy import ndimage, spatial

from ..errors import InputError
from ..fairness.overlay import OUTSIDE
from ..io.imagery import Imagery
from ..io.labels import Labels
from ..io.samplewindows import sample_windows
from ..options.samplefields import FOR_TRAINING, PURPOSE, ZONE
from ..parallel.windows import map_windows
from ..progress import Progress
from ..space.grid import PixelGrid
from ..space.partitionings import GridPartitioning, Partitioning

FEWEST_CANDIDATES = 100_000
CANDIDATES_PER_POINT = 50
# The weakest zone gets e to this power times the points of the strongest.
WEAK_ZONE_PULL = 6
# A pixel's appeal falls by a factor of e with each such lead of its first class over its second.
TORN_MARGIN = 0.1
# In pixels: no point is closer to another, or to a label, while there is room.
SPACING = 3
CELLS_ACROSS = 4
# A large scene is sampled in windows, of which all but the smallest tenth of the zones expect so many.
WINDOWS_PER_ZONE = 12
SMALL_ZONES = 0.1


# From a window and some of its pixels to the valid ones among them, and their probabilities by class.
AskModel = Callable[[Window, np.ndarray], tuple[np.ndarray, np.ndarray]]


def gather_candidates(
    ask: AskModel,
    imagery: Imagery,
    labels: Labels,
    zones: Partitioning,
    *,
    count: int,
    seed: int,
    progress: Progress,
) -> pd.DataFrame:
    """A random sample of the zones' valid pixels, with what the model makes of each."""
    grid = labels.grid
    shares = shapely.area(shapely.intersection(zones.shapes, grid.outline)) / grid.outline.area
    small_share = np.quantile(shares[shares > 0], SMALL_ZONES) if shares.any() else 1
    windows = sample_windows(imagery, fewest=int(WINDOWS_PER_ZONE / small_share))
    pixels_read = shares.sum() * sum(window.width * window.height for window in windows)
    rate = max(FEWEST_CANDIDATES, CANDIDATES_PER_POINT * count) / max(pixels_read, 1)
    work = partial(_candidates_in, ask, labels, zones, rate, seed)
    found = [part for _, part in map_windows(work, windows, progress) if part is not None]
    if not found:
        raise InputError("The imagery has no pixel within the zones that is valid in every band. Check both.")
    candidates = pd.concat(found, ignore_index=True)
    if not candidates["to_label"].any():
        raise InputError(
            f"The labels {labels.source} already cover all of the imagery within the zones, so nothing is left to "
            "suggest. Give the labels that the model was trained on."
        )
    return candidates


def _candidates_in(
    ask: AskModel, labels: Labels, zones: Partitioning, rate: float, seed: int, window: Window
) -> pd.DataFrame | None:
    zone = zones.burn(labels.grid, window).ravel()
    rng = np.random.default_rng([seed, window.row_off, window.col_off])
    asked = np.flatnonzero((zone != OUTSIDE) & (rng.random(len(zone)) < rate))
    if not len(asked):
        return None
    pixels, probabilities = ask(window, asked)
    if not len(pixels):
        return None
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    rows, columns = np.divmod(pixels, window.width)
    return pd.DataFrame(
        {
            "row": rows + window.row_off,
            "column": columns + window.col_off,
            "zone": zone[pixels],
            "confidence": first,
            "margin": first - second,
            "to_label": _distances_to_labels(labels, window)[rows, columns],
        }
    )


def _distances_to_labels(labels: Labels, window: Window) -> np.ndarray:
    """In pixels, up to SPACING. Labels just over the window's edge count too."""
    wide = Window(
        window.col_off - SPACING,
        window.row_off - SPACING,
        window.width + 2 * SPACING,
        window.height + 2 * SPACING,
    )
    unlabelled = np.ones((wide.height, wide.width), bool)
    unlabelled.flat[labels.read(wide).pixels] = False
    distances = np.full(unlabelled.shape, SPACING)
    if not unlabelled.all():
        distances = ndimage.distance_transform_cdt(unlabelled).clip(max=SPACING)
    return distances[SPACING:-SPACING, SPACING:-SPACING]


def choose_points(candidates: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Up to `count` unlabelled candidates, in the order to label them.

    They are drawn at random in proportion to their appeal, so that any first part of them is as well spread.
    """
    free = candidates[candidates["to_label"] > 0]
    appeal = np.exp(-free["margin"] / TORN_MARGIN)
    within_zone = appeal / appeal.groupby(free["zone"]).transform("sum")
    chances = within_zone * free["zone"].map(zone_shares(candidates))
    waits = np.random.default_rng(seed).exponential(size=len(free)) / chances
    queue = free.iloc[np.argsort(waits.to_numpy())]
    spaced = _spaced(queue, count)
    return pd.concat([queue.iloc[spaced], queue.drop(queue.index[spaced])]).head(count)


def zone_shares(candidates: pd.DataFrame) -> pd.Series:
    """Each zone's share of the points, by its rank in mean confidence. One that is a mere sliver gets fewer."""
    zones = candidates.groupby("zone")["confidence"].agg(["mean", "size"])
    sizes = zones.sort_values("mean")["size"]
    standing = np.sqrt((sizes / sizes.median()).clip(upper=1))
    rank = (standing.cumsum() - standing / 2) / standing.sum()
    weights = standing * np.exp(-WEAK_ZONE_PULL * rank)
    return weights / weights.sum()


def _spaced(queue: pd.DataFrame, count: int) -> Sequence[int]:
    """The places in the queue of its first `count` pixels that keep their distance."""
    pixels = queue[["row", "column"]].to_numpy()
    tree = spatial.KDTree(pixels)
    crowded = queue["to_label"].to_numpy() < SPACING
    chosen: list[int] = []
    for place in range(len(queue)):
        if len(chosen) == count:
            break
        if not crowded[place]:
            chosen.append(place)
            crowded[tree.query_ball_point(pixels[place], SPACING - 1, p=np.inf)] = True
    return chosen


def point_layer(points: pd.DataFrame, zones: Partitioning, grid: PixelGrid) -> gpd.GeoDataFrame:
    """The model's own class is left out, so that it cannot sway whoever labels."""
    x, y = grid.centres(points["row"].to_numpy(), points["column"].to_numpy())
    fields = {
        PURPOSE: FOR_TRAINING,
        ZONE: np.array(zones.labels)[points["zone"]],
        "confidence": points["confidence"].to_numpy(float).round(3),
    }
    return gpd.GeoDataFrame(fields, geometry=shapely.points(x, y), crs=grid.crs)


def cells_over(grid: PixelGrid) -> Partitioning:
    """What stands for the zones where the user gives none."""
    whole = Window(0, 0, grid.width, grid.height)
    return GridPartitioning.over(grid, whole, min(CELLS_ACROSS, grid.height), min(CELLS_ACROSS, grid.width))
