"""Forms the strata of a sample, and shares its points between them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...fairness.survey.bounds import wilson
from ...fairness.survey.sample import critical_value

# This part of a zone's points goes equally to its strata, which helps rare classes and costs the score little.
EQUAL_PART = 0.15
FEWEST_POINTS = 2  # With fewer, a stratum has no variance of its own.
NO_STRATUM = -1


@dataclass(frozen=True)
class Strata:
    """Each stratum is one map class in one zone, or all the zone's rare classes together."""

    table: np.ndarray  # Zones by classes: the stratum, or NO_STRATUM where the zone lacks the class.
    zone: np.ndarray  # Per stratum.
    pixels: np.ndarray  # Per stratum.

    @classmethod
    def of_table(cls, table: np.ndarray, pixels: np.ndarray) -> Strata:
        zones, classes = np.nonzero(table != NO_STRATUM)
        stratum = table[zones, classes]
        zone = np.zeros(stratum.max() + 1, int)
        zone[stratum] = zones
        return cls(table, zone, np.bincount(stratum, pixels[zones, classes]).astype(np.int64))

    @classmethod
    def form(cls, pixels: np.ndarray, quotas: np.ndarray) -> Strata:
        """As many as each zone's quota of points can fill; `pixels` is zones by classes."""
        table = np.full(pixels.shape, NO_STRATUM)
        first = 0
        for zone in np.flatnonzero(quotas):
            present = np.flatnonzero(pixels[zone])
            largest_first = present[np.argsort(-pixels[zone, present], kind="stable")]
            count = _affordable_strata(pixels[zone, largest_first], quotas[zone])
            table[zone, largest_first] = first + np.arange(len(present)).clip(max=count - 1)
            first += count
        return cls.of_table(table, pixels)

    def by_zone(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.zone, values, len(self.table))

    def allocate(self, quotas: np.ndarray, drawn: np.ndarray | None = None) -> np.ndarray:
        """The points of each stratum, when each zone gets its quota on top of those already drawn."""
        fewest = np.minimum(self.pixels, FEWEST_POINTS) if drawn is None else drawn
        totals = quotas if drawn is None else quotas + self.by_zone(drawn)
        points = fewest.copy()
        for zone in np.flatnonzero(quotas):
            own = np.flatnonzero(self.zone == zone)
            pixels = self.pixels[own]
            shares = _wanted_share(pixels / pixels.sum(), len(own))
            points[own] = apportion(int(totals[zone]), shares, fewest=fewest[own], most=pixels)
        return points


def _wanted_share(area_share: np.ndarray, strata: np.ndarray | int) -> np.ndarray:
    return (1 - EQUAL_PART) * area_share + EQUAL_PART / strata


def _affordable_strata(pixels: np.ndarray, quota: int) -> int:
    """How many strata classes of these sizes, largest first, can make; the last one takes the remainder."""
    strata = np.arange(2, len(pixels) + 2)
    earned = quota * _wanted_share(pixels / pixels.sum(), strata)
    on_their_own = int(np.sum(earned >= FEWEST_POINTS - 0.5))
    return int(max(min(on_their_own + 1, len(pixels), quota // FEWEST_POINTS), 1))


def apportion(total: int, shares: np.ndarray, fewest: np.ndarray | int, most: np.ndarray) -> np.ndarray:
    """Whole numbers within the limits that sum to `total`, as near the shares as the limits let them be."""
    low = 0.0
    high = total / shares.min() + 1
    for _ in range(60):
        middle = (low + high) / 2
        if np.clip(middle * shares, fewest, most).sum() > total:
            high = middle
        else:
            low = middle
    exact = np.clip(low * shares, fewest, most)
    whole: np.ndarray = np.floor(exact + 1e-6).astype(np.int64)
    largest_remainders = np.argsort(whole - exact, kind="stable")
    with_room = largest_remainders[(whole < most)[largest_remainders]]
    whole[with_room[: max(total - whole.sum(), 0)]] += 1
    return whole


def equal_quotas(size: int, room: np.ndarray) -> np.ndarray:
    """Equally many points for each zone, since each needs its own verdict, but no more than it has room for."""
    return apportion(size, np.ones(len(room)), fewest=0, most=room)


def planned_margins(
    strata: Strata, points: np.ndarray, expected: float, rounds: np.ndarray | int = 1
) -> tuple[np.ndarray, float]:
    """Half the width of each zone's interval, and of the whole map's, at the expected score."""
    squares = strata.pixels**2.0 * (1 / points - 1 / strata.pixels)
    zone_pixels = strata.by_zone(strata.pixels)
    by_zone = strata.by_zone(squares) / np.where(zone_pixels > 0, zone_pixels, np.nan) ** 2
    whole = squares.sum() / zone_pixels.sum() ** 2

    def margin(inverse_size: np.ndarray, quantile: np.ndarray) -> np.ndarray:
        low, high = wilson(np.asarray(expected), quantile**2 * inverse_size)
        return np.asarray((high - low) / 2)

    return margin(by_zone, critical_value(rounds)), float(margin(whole, critical_value(np.max(rounds))))


def quotas_for_margin(pixels: np.ndarray, margin: float, expected: float) -> np.ndarray:
    """The points that each zone needs for an interval of this half-width."""
    room = pixels.sum(1)
    # From a simple random sample's size, each zone grows until its own strata give the margin.
    binomial = max(critical_value(1) ** 2 * (expected * (1 - expected) / margin**2 - 1), 1)
    of_finite_zone = (binomial * room / (binomial + room)).astype(np.int64)
    quotas = np.minimum(of_finite_zone + FEWEST_POINTS, room)
    while True:
        strata = Strata.form(pixels, quotas)
        margins, _ = planned_margins(strata, strata.allocate(quotas), expected)
        short = margins > margin
        if not short.any():
            return np.asarray(quotas)
        growth = np.ceil(quotas * (np.nan_to_num(margins) / margin - 1)).astype(int)
        quotas = np.minimum(quotas + np.where(short, growth, 0), room)
