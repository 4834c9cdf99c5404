"""The covariance of the departures, as a Gaussian process in which neighbours respond alike.

Errors within a year are modelled as shared by all zones and by neighbours. So a fit learns from the contrasts
between zones, which are many, more than from the years' means, which are few and which a network memorises.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import spatial
from torch import Tensor, nn
from torch.nn import functional

from ..states import mean_by_zone
from .response import Waves
from .tiles import tiles_of

FEATURES = 192
SEASON_KNOTS = 7
DECADE = 10
FAR = 1e3
# Where the search starts. Variances are shares of the departures'; reaches are shares of a tile's width.
START = {
    "common": 0.2,
    "local": 0.05,
    "reach": 0.25,
    "level": 0.02,
    "local_level": 0.01,
    "own_level": 0.01,
    "slope": 0.02,
    "local_slope": 0.01,
    "own_slope": 0.01,
    "year": 0.1,
    "local_year": 0.08,
    "year_reach": 0.3,
    "noise": 0.1,
}


@dataclass(frozen=True)
class ZoneCovariances:
    """Zones by zones, for each thing that a zone has; and a sample's own noise."""

    response: Tensor
    level: Tensor
    slope: Tensor
    year: Tensor
    noise: Tensor


@dataclass(frozen=True)
class Subset:
    """The samples of some zones."""

    zones: np.ndarray
    rows: np.ndarray
    place: Tensor  # Of each row's zone among `zones`.
    features: Tensor  # Less each zone's mean, which its trend holds already, and times `scale`.
    means: Tensor
    scale: Tensor

    def only(self, kept: np.ndarray) -> Subset:
        return Subset(
            self.zones, self.rows[kept], self.place[kept], self.features[kept], self.means, self.scale
        )


class Process(nn.Module):
    """Its parameters are logarithms of factors on their starting values. Unless `local`, zones share one response."""

    def __init__(
        self,
        states: Tensor,
        *,
        zone: np.ndarray,
        year: np.ndarray,
        places: np.ndarray,
        local: bool,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.states = states
        self.zone = zone
        self.places = places
        self.local = local
        self.decades = torch.tensor((year - year.mean()) / DECADE).float()
        inputs = states.shape[2]
        deviation = states.std((0, 1), correction=0).clamp(min=0.1)[:, None]
        self.unscaled = torch.randn(inputs, FEATURES, generator=generator) * 1.3 / inputs**0.5 / deviation
        self.phases = 2 * torch.pi * torch.rand(FEATURES, generator=generator)
        self.relevance = nn.Parameter(torch.zeros(inputs))
        self.season = nn.Parameter(torch.zeros(SEASON_KNOTS))
        self.scales = nn.Parameter(torch.zeros(len(START)))
        seats = _with_stand_ins(places)
        self.tiles = tiles_of(seats, np.bincount(zone, minlength=len(places)))
        widths = [np.ptp(seats[tile.zones], axis=0).max() for tile in self.tiles]
        self.width = max(float(np.median(widths)), 1e-9)

    def waves(self) -> Waves:
        spans = self.states.shape[1]
        season = functional.interpolate(self.season[None, None], spans, mode="linear", align_corners=True)
        return Waves(
            directions=self.unscaled * self.relevance.exp()[:, None],
            phases=self.phases,
            span_weights=season[0].T.exp().expand(-1, FEATURES),
        )

    def subset(self, zones: np.ndarray) -> Subset:
        place_of_zone = np.full(len(self.places), -1)
        place_of_zone[zones] = np.arange(len(zones))
        rows = np.flatnonzero(place_of_zone[self.zone] >= 0)
        place = torch.from_numpy(place_of_zone[self.zone[rows]])
        features = self.waves().summed(self.states[rows])
        means = mean_by_zone(features, place, len(zones))
        centred = features - means[place]
        scale = (centred.square().sum(1).mean() + 1e-6).rsqrt()
        return Subset(zones, rows, place, features=centred * scale, means=means, scale=scale)

    def between(self, zones: np.ndarray) -> ZoneCovariances:
        of = {name: start * factor for (name, start), factor in zip(START.items(), self.scales.exp())}
        same = torch.eye(len(zones))
        apart = spatial.distance.cdist(self.places[zones], self.places[zones]) / self.width
        # A zone with no polygon is nobody's neighbour.
        distance = torch.from_numpy(apart).float().nan_to_num(FAR) * (1 - same)
        near = (-0.5 * (distance / of["reach"]) ** 2).exp() * self.local
        return ZoneCovariances(
            response=of["common"] + of["local"] * near,
            level=of["level"] + of["local_level"] * near + of["own_level"] * same,
            slope=of["slope"] + of["local_slope"] * near + of["own_slope"] * same,
            year=of["year"] + of["local_year"] * (-distance / of["year_reach"]).exp(),
            noise=of["noise"] + 1e-3,
        )

    def covariance(self, subset: Subset) -> Tensor:
        def by_sample(by_zone: Tensor) -> Tensor:
            return by_zone.index_select(0, subset.place).index_select(1, subset.place)

        between = self.between(subset.zones)
        decades = self.decades[subset.rows]
        total = by_sample(between.level)
        total.addcmul_(by_sample(between.response), subset.features @ subset.features.T)
        total.addcmul_(by_sample(between.slope), decades[:, None] * decades)
        total.addcmul_(by_sample(between.year), (decades[:, None] == decades).float())
        total.diagonal().add_(between.noise)
        return total


def _with_stand_ins(places: np.ndarray) -> np.ndarray:
    """Somewhere for every zone, to share them out among tiles."""
    known = np.isfinite(places).all(1)
    if not known.any():
        return np.arange(len(places), dtype=float)[:, None]
    return np.where(known[:, None], places, places[known].mean(0))
