"""The geometry of the report's maps. The templates draw it as SVG, and escape all text."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from rasterio.io import MemoryFile

from ..assess.places.picture import Picture
from ..space.grid import PixelGrid
from .charts import svg_points

SIZE = 460
LETTER_WIDTH = 6.8  # Of a label, in the same units.
LINE_HEIGHT = 12.0
LONGEST_NAME = 22
KEYED_CLASSES = 12
MOST_COLOURS = 254  # A PNG's palette also holds one entry for no class, and one for all the others.
OTHER_CLASSES = "#bbbbbb"


@dataclass(frozen=True)
class Shape:
    """A filled shape. With no colour it is hatched, as not assessed."""

    path: str
    colour: str | None
    tip: str


@dataclass(frozen=True)
class Label:
    """Lines of text, centred on a point."""

    x: float
    y: float
    lines: Sequence[str]

    @property
    def box(self) -> shapely.Polygon:
        half_width = LETTER_WIDTH * max(map(len, self.lines)) / 2
        half_height = LINE_HEIGHT * len(self.lines) / 2
        return shapely.box(
            self.x - half_width, self.y - half_height, self.x + half_width, self.y + half_height
        )


@dataclass(frozen=True, kw_only=True)
class Map:
    """What a template draws, from the bottom up."""

    title: str
    size: tuple[float, float]
    image: str = ""  # A data address.
    ground: str = ""  # The assessed ground, in grey, where the shapes cover little of it.
    shapes: Sequence[Shape] = ()
    borders: Sequence[str] = ()
    marks: Sequence[str] = ()  # Heavy outlines.
    spots: Sequence[str] = ()  # Dashed outlines.
    labels: Sequence[Label] = ()
    key: Sequence[tuple[str, str]] = ()  # Labels with their colours.
    line_key: dict[str, str] = field(default_factory=dict)  # What "marks" and "spots" stand for.


@dataclass(frozen=True)
class Frame:
    """Fits shapes in a grid's CRS into a map of that grid's extent."""

    west: float
    north: float
    zoom: tuple[float, float]
    size: tuple[float, float]

    @classmethod
    def over(cls, grid: PixelGrid) -> Frame:
        west, south, east, north = grid.outline.bounds
        # Degrees of longitude are shorter than those of latitude.
        geographic = grid.crs is not None and grid.crs.is_geographic
        stretch = np.cos(np.radians((south + north) / 2)) if geographic else 1
        width = (east - west) * stretch
        height = north - south
        zoom = SIZE / max(width, height)
        size = (round(width * zoom, 1), round(height * zoom, 1))
        return cls(west=west, north=north, zoom=(zoom * stretch, -zoom), size=size)

    def paths(self, shapes: Iterable[shapely.Geometry]) -> list[str]:
        """Each shape as SVG path data; empty where it is off the map."""
        return [_path(shape) for shape in shapely.simplify(self._placed(shapes), 0.3)]

    def labels(self, shapes: Iterable[shapely.Geometry], texts: Iterable[Sequence[str]]) -> list[Label]:
        """As many as fit without touching, in the order given, each in the widest part of its shape."""
        placed: list[Label] = []
        boxes: list[shapely.Polygon] = []
        for shape, lines in zip(shapely.buffer(self._placed(shapes), 0), texts):
            if not shape.area:
                continue
            x, y = shapely.maximum_inscribed_circle(shape, 1).coords[0]
            label = self._inside(Label(x, y, [_shortened(line) for line in lines]))
            if not shapely.intersects(boxes, label.box).any():
                placed.append(label)
                boxes.append(label.box)
        return placed

    def _inside(self, label: Label) -> Label:
        left, top, right, bottom = label.box.bounds
        x = label.x + max(-left, 0) - max(right - self.size[0], 0)
        y = label.y + max(-top, 0) - max(bottom - self.size[1], 0)
        return Label(round(x, 1), round(y, 1), label.lines)

    def _placed(self, shapes: Iterable[shapely.Geometry]) -> np.ndarray:
        corner = np.array([self.west, self.north])
        moved = shapely.transform(np.array(list(shapes), object), lambda xy: (xy - corner) * self.zoom)
        placed: np.ndarray = shapely.clip_by_rect(moved, -2, -2, self.size[0] + 2, self.size[1] + 2)
        return placed


def image_of(picture: Picture) -> tuple[str, list[tuple[str, str]]]:
    """The picture as a PNG's data address, and the key of its commonest classes."""
    legend = picture.legend
    mapped = np.isfinite(picture.codes)
    index = np.searchsorted(legend.codes, picture.codes[mapped])
    commonest_first = np.argsort(-np.bincount(index, minlength=len(legend)), kind="stable")
    codes = [legend.codes[one] for one in commonest_first]
    entries = np.zeros(picture.codes.shape, np.uint8)
    entries[mapped] = np.minimum(np.argsort(commonest_first)[index], MOST_COLOURS) + 1
    png = _png(entries, [*(legend.colours[code] for code in codes[:MOST_COLOURS]), OTHER_CLASSES])
    key = [(legend.name(code), legend.colours[code]) for code in codes[:KEYED_CLASSES]]
    if rarer := len(codes) - len(key):
        key.append((f"and {rarer} rarer", ""))
    return "data:image/png;base64," + base64.b64encode(png).decode(), key


def _png(entries: np.ndarray, colours: Sequence[str]) -> bytes:
    """Entry 0 is clear, and the colours follow."""
    palette = {number: (*bytes.fromhex(colour[1:]), 255) for number, colour in enumerate(colours, 1)}
    height, width = entries.shape
    with MemoryFile(ext=".png") as file:
        with file.open(driver="PNG", height=height, width=width, count=1, dtype="uint8", nodata=0) as image:
            image.write(entries, 1)
            image.write_colormap(1, {0: (255, 255, 255, 0), **palette})
        return bytes(file.read())


def _path(shape: shapely.Geometry) -> str:
    rings = shapely.get_rings(shapely.get_parts(shape))
    return "".join(f"M{svg_points(shapely.get_coordinates(ring))}Z" for ring in rings)


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
