"""The maps of the page, all of the same ground so that they can be compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import shapely

from ..assess.layers import style_rows
from ..assess.places.picture import Picture
from ..assess.places.zones import Zone
from ..assess.results import Results
from ..styles import Scale
from ..styles.layers import FLAG_MARK, THINLY_COVERED
from ..styles.scale import VERDICT_COLOURS
from .maps import Frame, Label, Map, Shape, image_of
from .wording.phrases import figure, known, percent

MOST_LABELS = 40  # With more zones than this, labels would hide the map, so only the weakest get one.
WEAKEST_LABELLED = 5
SLIVER = 0.2  # A label would hide an assessed part smaller than this share of its zone.


@dataclass(frozen=True)
class Atlas:
    """Draws one assessment."""

    results: Results

    def classes(self, title: str, picture: Picture, marked: Zone | None = None) -> Map:
        """A class raster, over its own ground, under the zones' borders."""
        image, key = image_of(picture)
        frame = Frame.over(picture.grid)
        zones = self.results.zones
        named = zones if self.results.zone_layers and self.results.findings.zones.partitions > 1 else []
        return Map(
            title=title,
            size=frame.size,
            image=image,
            borders=frame.paths(zone.outline for zone in zones),
            marks=frame.paths([marked.outline] if marked else []),
            labels=_labels(frame, named, [[self._name(zone)] for zone in named]),
            key=key,
        )

    def figures(self, title: str, view: str) -> Map:
        """The assessed part of each zone, coloured by a field of the zones."""
        scale = Scale.of(style_rows(self.results.layers["zones"]), view)
        colours = [scale.colour(getattr(zone, view)) for zone in self.results.assessed]
        return self._zone_map(title, view, colours, scale.entries())

    def scores(self, title: str) -> Map:
        return self._with_weak_places(self.figures(title, "score"))

    def verdicts(self, title: str) -> Map:
        colours = [VERDICT_COLOURS.get(zone.verdict) for zone in self.results.assessed]
        return self._with_weak_places(
            self._zone_map(title, "verdict", colours, list(VERDICT_COLOURS.items()))
        )

    def changes(self, title: str) -> Map:
        """With the regions where the paired scan found one of the two clearly worse."""
        spots = self.results.layers.get("worse_spots")
        return replace(
            self.figures(title, "change"),
            spots=[] if spots is None else self._frame.paths(spots.geometry),
            line_key={"spots": "where one falls furthest behind"},
        )

    def redrawn(self) -> list[Map]:
        """The least fair and the fairest grid."""
        grids = self.results.layers["redrawn"]
        scale = Scale.of(style_rows(grids), "score")
        footprint = self.results.footprint
        maps = []
        for name, cells in grids.groupby("partitioning"):
            outlines = cells.geometry.to_numpy()
            paths = self._frame.paths(
                shapely.intersection(shapely.buffer(outlines, 0), footprint.shape) if footprint else outlines
            )
            shapes = [
                Shape(path, scale.colour(score) if known(score) else None, f"{label}: {figure(score)}")
                for path, label, score in zip(paths, cells["label"], cells["score"])
            ]
            title = f"{name}: spread {figure(cells['spread'].iloc[0])}"
            maps.append(Map(title=title, size=self._frame.size, shapes=shapes, key=scale.entries()))
        return maps

    def _with_weak_places(self, drawn: Map) -> Map:
        flagged = [_without_holes(zone.drawn) for zone in self.results.zones if zone.flagged]
        return replace(
            drawn,
            marks=self._frame.paths(flagged),
            spots=self._frame.paths(self.results.layers["hot_spots"].geometry),
            line_key={"marks": f"{FLAG_MARK} significantly worse than the whole", "spots": "hot spot"},
        )

    def _zone_map(
        self, title: str, view: str, colours: Sequence[str | None], key: list[tuple[str, str]]
    ) -> Map:
        assessed = self.results.assessed
        others = [zone for zone in self.results.zones if not zone.assessed]
        values = [_value(zone, view) for zone in assessed]
        paths = self._frame.paths(zone.drawn for zone in assessed)
        shapes = [
            Shape(path, colour, f"{zone.label}: {value}")
            for zone, path, colour, value in zip(assessed, paths, colours, values)
        ]
        shapes += [
            Shape(path, None, f"{zone.label}: not assessed")
            for zone, path in zip(others, self._frame.paths(zone.outline for zone in others))
        ]
        texts = [self._lines(zone, value, view) for zone, value in zip(assessed, values)]
        footprint = self.results.footprint
        return Map(
            title=title,
            size=self._frame.size,
            ground=self._frame.paths([footprint.shape])[0] if footprint else "",
            shapes=shapes,
            borders=self._borders if footprint else (),
            labels=_labels(self._frame, assessed, texts),
            key=key,
        )

    def _lines(self, zone: Zone, value: str, view: str) -> list[str]:
        if view not in ("score", "verdict"):
            return [self._name(zone), value]
        lines = [f"{FLAG_MARK} {self._name(zone)}" if zone.flagged else self._name(zone), value]
        if zone.coverage < (THINLY_COVERED if zone.flagged else SLIVER):
            lines.append(f"{percent(zone.coverage).replace('under ', '<')} of it")
        return lines

    def _name(self, zone: Zone) -> str:
        """A lone polygon is better known by its layer, and a grid's cell has little room."""
        if self.results.findings.zones.partitions == 1:
            return self.results.findings.zones.name
        if self.results.zone_layers:
            return zone.label
        return zone.label.replace("row ", "r").replace(", column ", " c")

    @cached_property
    def _frame(self) -> Frame:
        return Frame.over(self.results.view)

    @cached_property
    def _borders(self) -> list[str]:
        return self._frame.paths(zone.outline for zone in self.results.zones)


def _value(zone: Zone, view: str) -> str:
    return zone.verdict if view == "verdict" else figure(getattr(zone, view), "+" if view == "change" else "")


def _labels(frame: Frame, zones: list[Zone], texts: list[list[str]]) -> list[Label]:
    """Flagged zones first, then the weakest, since only some may fit."""
    order = sorted(range(len(zones)), key=lambda index: not zones[index].flagged)
    if len(zones) > MOST_LABELS:
        flagged = sum(zone.flagged for zone in zones)
        order = order[: min(max(flagged, WEAKEST_LABELLED), MOST_LABELS)]
    return frame.labels((_room_for_label(zones[index]) for index in order), (texts[index] for index in order))


def _room_for_label(zone: Zone) -> shapely.Geometry:
    if zone.part is None:
        return zone.outline
    hull = zone.part.convex_hull
    return zone.outline.difference(hull) if zone.coverage < SLIVER else zone.outline.intersection(hull)


def _without_holes(shape: shapely.Geometry) -> shapely.Geometry:
    parts = [part for part in shapely.get_parts(shape) if isinstance(part, shapely.Polygon)]
    return shapely.union_all([shapely.Polygon(part.exterior) for part in parts])
