"""A pixel's values in the imagery: through time where the bands have dates, and else across the bands."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
)

from ...fairspace.datenames import split_dates
from ..resources import tr

NDVI = "NDVI"
# Near infrared and red. Landsat's and MODIS's numbers mean other bands, and are spelt otherwise.
NDVI_BANDS = (("nir", "red"), ("b08", "b04"))


@dataclass(frozen=True)
class Band:
    """One band of one layer."""

    layer: QgsRasterLayer
    number: int
    name: str
    day: date | None


@dataclass(frozen=True)
class Curve:
    """Values along an axis, with None where the pixel is missing."""

    name: str
    positions: list[float]
    ticks: list[str]
    values: list[float | None]


def is_raster_file(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"


def is_imagery(layer: QgsMapLayer) -> bool:
    """As opposed to a map of classes, or of anything else that would give the map's answer away."""
    if not is_raster_file(layer) or isinstance(layer.renderer(), QgsPalettedRasterRenderer):
        return False
    if layer.bandCount() > 1:
        return True
    return layer.dataProvider().dataType(1) != Qgis.DataType.Byte and bands_of([layer])[0].day is not None


def bands_of(layers: list[QgsRasterLayer]) -> list[Band]:
    """A band's date is in its own name, or else in its file's."""
    of_files = split_dates([Path(layer.source()).stem for layer in layers])
    bands = []
    for layer, (file_day, file_name) in zip(layers, of_files):
        numbers = range(1, layer.bandCount() + 1)
        described = split_dates([layer.dataProvider().bandDescription(number) for number in numbers])
        for number, (day, name) in zip(numbers, described):
            is_one_variable = day is not None or len(numbers) == 1
            unnamed = file_name if is_one_variable else f"band {number}"
            bands.append(Band(layer, number, name or unnamed or "value", day or file_day))
    return bands


def curves_at(point: QgsPointXY, crs: QgsCoordinateReferenceSystem, bands: list[Band]) -> list[Curve]:
    """One curve per variable, with any NDVI first; or curves across the bands, for imagery with no dates."""
    layers = {band.layer.id(): band.layer for band in bands}
    pixels = {key: _pixel(layer, point, crs) for key, layer in layers.items()}
    values = [pixels[band.layer.id()].get(band.number) for band in bands]
    if len({band.day for band in bands if band.day}) < 2:
        return _across_bands(bands, values)
    series: dict[str, dict[date, float | None]] = {}
    for band, value in zip(bands, values):
        if band.day:
            by_day = series.setdefault(band.name, {})
            if by_day.get(band.day) is None:  # Of tiles with one date, only one has the pixel.
                by_day[band.day] = value
    return [_through_time(name, by_day) for name, by_day in (_ndvi(series) | series).items()]


def _across_bands(bands: list[Band], values: list[float | None]) -> list[Curve]:
    """Files of one band make one spectrum. Each other file is a curve of its own, perhaps of undated periods."""
    by_file: dict[str, list[tuple[str, float | None]]] = {}
    for band, value in zip(bands, values):
        name = band.layer.name() if band.layer.bandCount() > 1 else tr("Bands")
        by_file.setdefault(name, []).append((band.name, value))
    curves = [
        Curve(
            name,
            positions=list(range(len(entries))),
            ticks=[tick for tick, _ in entries],
            values=[value for _, value in entries],
        )
        for name, entries in by_file.items()
    ]
    return sorted(curves, key=lambda curve: curve.name.upper() != NDVI)


def _pixel(layer: QgsRasterLayer, point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> dict[int, float]:
    try:
        there = QgsCoordinateTransform(crs, layer.crs(), QgsProject.instance()).transform(point)
    except QgsCsException:
        return {}
    found = layer.dataProvider().identify(there, Qgis.RasterIdentifyFormat.Value).results()
    return {band: value for band, value in found.items() if isinstance(value, float) and math.isfinite(value)}


def _ndvi(series: dict[str, dict[date, float | None]]) -> dict[str, dict[date, float | None]]:
    names = {name.lower(): name for name in series}
    if NDVI.lower() in names:
        return {names[NDVI.lower()]: {}}  # Only to put it first.
    for nir, red in NDVI_BANDS:
        if nir in names and red in names:
            reds = series[names[red]]
            return {NDVI: {day: _index(value, reds.get(day)) for day, value in series[names[nir]].items()}}
    return {}


def _index(nir: float | None, red: float | None) -> float | None:
    if nir is None or red is None or nir + red <= 0:
        return None
    return (nir - red) / (nir + red)


def _through_time(name: str, by_day: dict[date, float | None]) -> Curve:
    days = sorted(by_day)
    return Curve(
        name,
        positions=[day.toordinal() for day in days],
        ticks=[day.isoformat() for day in days],
        values=[by_day[day] for day in days],
    )
