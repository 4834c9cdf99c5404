"""What a round of sampling buys, in figures and in words, and the layer that holds its points."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from ...fairness.measures import MIN_UNITS
from ...options import samplefields as names
from ...space.grid import PixelGrid
from .allocation import NO_STRATUM, planned_margins
from .frame import Census
from .rounds import Round


@dataclass(frozen=True)
class ZonePlan:
    """A zone's points in all rounds, and half the width of the interval that they should give."""

    zone: str
    points: int
    added: int
    margin: float


@dataclass(frozen=True)
class Plan:
    """The result of `fairspace sample`."""

    summary: str
    size: int
    added: int
    round: int
    margin: float  # The widest zone's.
    overall_margin: float
    zones: list[ZonePlan]

    @classmethod
    def of(cls, this: Round, labels: list[str], expected: float, written: bool) -> Plan:
        strata = this.strata
        margins, overall = planned_margins(strata, this.points, expected, this.zone_rounds)
        points = strata.by_zone(this.points)
        added = strata.by_zone(this.added)
        zones = [
            ZonePlan(labels[zone], int(points[zone]), int(added[zone]), float(margins[zone]))
            for zone in np.flatnonzero(points)
        ]
        return cls(
            summary=_summary(this.number, zones, overall, expected, written),
            size=int(points.sum()),
            added=int(added.sum()),
            round=this.number,
            margin=max(zone.margin for zone in zones),
            overall_margin=overall,
            zones=zones,
        )


def _summary(number: int, zones: list[ZonePlan], overall: float, expected: float, written: bool) -> str:
    size = sum(zone.points for zone in zones)
    added = sum(zone.added for zone in zones)
    if not added:
        return f"No zone needs more points, so the sample keeps its {size:,}."
    sentences = [f"{'Drew' if written else 'The plan has'} {added:,} points"]
    if len(zones) > 1:
        sentences[0] += f" in {sum(zone.added > 0 for zone in zones)} zone(s)"
    sentences[0] += f", as round {number}, which makes {size:,}." if number > 1 else "."
    sentences.append(f"At a score of {expected:.2f}, the 95% interval will be about ±{overall:.3f} overall")
    if len(zones) > 1:
        sentences[-1] += (
            f", and ±{max(zone.margin for zone in zones if zone.added):.3f} or less in each of them"
        )
    sentences[-1] += ". A verdict needs the score to lie that far from the threshold."
    if few := sum(zone.points < MIN_UNITS for zone in zones):
        sentences.append(f"{few} zone(s) have under {MIN_UNITS} points, and will not be assessed.")
    return " ".join(sentences)


def point_layer(
    points: pd.DataFrame, this: Round, census: Census, labels: list[str], grid: PixelGrid
) -> gpd.GeoDataFrame:
    """The new points, from their rows, columns and strata, with the fields of their design."""
    strata = this.strata
    stratum = points["stratum"].to_numpy(int)
    present = strata.table != NO_STRATUM
    hectares = np.bincount(strata.table[present], census.hectares[present])
    fields = {
        names.PURPOSE: names.FOR_REFERENCE,
        names.ROUND: this.number,
        names.ZONE: np.array(labels)[strata.zone[stratum]],
        names.STRATUM: stratum + 1,
        names.STRATUM_PIXELS: strata.pixels[stratum],
        names.STRATUM_HECTARES: hectares[stratum],
    }
    centres = gpd.points_from_xy(*grid.centres(points["row"].to_numpy(int), points["column"].to_numpy(int)))
    return with_weights(gpd.GeoDataFrame(fields, geometry=centres, crs=grid.crs), this)


def with_weights(layer: gpd.GeoDataFrame, this: Round) -> gpd.GeoDataFrame:
    """The hectares that each point stands for once all rounds so far are labelled, for use in other software."""
    points = this.points[layer[names.STRATUM].to_numpy(int) - 1]
    return layer.assign(**{names.WEIGHT: layer[names.STRATUM_HECTARES].astype(float) / points})
