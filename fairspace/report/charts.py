"""The geometry of the report's maps and plots. The templates draw it as SVG, and escape all text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

MAP_SIZE = 300
PLOT_WIDTH, PLOT_HEIGHT = 400, 190
LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")


@dataclass(frozen=True)
class MapFrame:
    """Fits layers into a small map of one layer's extent."""

    crs: object
    bounds: tuple[float, float, float, float]
    stretch: float  # Degrees of longitude are shorter than those of latitude.

    @classmethod
    def around(cls, layer: gpd.GeoDataFrame) -> MapFrame:
        west, south, east, north = layer.total_bounds
        geographic = layer.crs is not None and layer.crs.is_geographic
        return cls(
            layer.crs,
            (west, south, east, north),
            math.cos(math.radians((south + north) / 2)) if geographic else 1,
        )

    @property
    def size(self) -> tuple[float, float]:
        west, south, east, north = self.bounds
        return round((east - west) * self.stretch * self._zoom, 1), round((north - south) * self._zoom, 1)

    @property
    def _zoom(self) -> float:
        west, south, east, north = self.bounds
        return MAP_SIZE / max((east - west) * self.stretch, north - south)

    def paths(self, layer: gpd.GeoDataFrame) -> list[str]:
        """Each shape as SVG path data; empty where it is off the map."""
        west, _, _, north = self.bounds
        shapes = (layer.to_crs(self.crs) if self.crs else layer).geometry.to_numpy()
        shapes = shapely.transform(shapes, lambda xy: (xy - [west, north]) * [self.stretch, -1] * self._zoom)
        shapes = shapely.simplify(
            shapely.clip_by_rect(shapes, -1, -1, self.size[0] + 1, self.size[1] + 1), 0.3
        )
        return [
            "".join(
                f"M{_points(shapely.get_coordinates(ring))}Z"
                for ring in shapely.get_rings(shapely.get_parts(shape))
            )
            for shape in shapes
        ]


@dataclass(frozen=True)
class Line:
    """A named series, with an optional band around it."""

    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    dashed: bool = False


def plot(
    lines: Sequence[Line], x_title: str, y_title: str, from_zero: bool = False
) -> dict[str, object] | None:
    """What the template needs to draw the lines, or None if they hold no value."""
    xs = np.concatenate([np.array(line.x, float) for line in lines] or [np.empty(0)])
    ys = np.concatenate(
        [np.array(v, float) for line in lines for v in (line.y, *(line.band or ()))] or [np.empty(0)]
    )
    if not np.isfinite(ys).any():
        return None
    x_ticks, y_ticks = (
        _ticks(xs.min(), xs.max(), 1),
        _ticks(min(np.nanmin(ys), 0 if from_zero else np.inf), np.nanmax(ys), 1e-3),
    )

    def place(x: Sequence[float], y: Sequence[float | None]) -> np.ndarray:
        across = np.interp(x, x_ticks[[0, -1]], [0, PLOT_WIDTH])
        at = np.column_stack([across, np.interp(np.array(y, float), y_ticks[[0, -1]], [PLOT_HEIGHT, 0])])
        return at[np.isfinite(at).all(1)]

    drawn = [
        {
            "name": line.name,
            "colour": "#666" if line.dashed else LINE_COLOURS[number % len(LINE_COLOURS)],
            "dashed": line.dashed,
            "points": _points(place(line.x, line.y)),
            "marks": place(line.x, line.y).round(1).tolist(),
            "band": line.band
            and _points(np.vstack([place(line.x, line.band[0]), place(line.x, line.band[1])[::-1]])),
        }
        for number, line in enumerate(lines)
    ]
    return {
        "width": PLOT_WIDTH,
        "height": PLOT_HEIGHT,
        "x_title": x_title,
        "y_title": y_title,
        "lines": drawn,
        "x_ticks": list(zip(np.linspace(0, PLOT_WIDTH, len(x_ticks)), (f"{tick:g}" for tick in x_ticks))),
        "y_ticks": list(zip(np.linspace(PLOT_HEIGHT, 0, len(y_ticks)), (f"{tick:g}" for tick in y_ticks))),
    }


def _ticks(low: float, high: float, finest: float) -> np.ndarray:
    least = max((high - low) / 6, finest)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    first = math.floor(low / step)
    return np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step


def _points(coordinates: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in coordinates)
