"""Fits each zone's response to the season as a Gaussian process, in which neighbours respond alike.

Errors within a year are modelled as shared by all zones and by neighbours. So the fit learns from the contrasts
between zones, which are many, more than from the years' means, which are few and which a network memorises.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import spatial
from torch import Tensor, nn
from torch.nn import functional

from ...progress import Progress
from .response import Response, season_features, season_states

MEMBERS, FEATURES = 3, 192
SEASON_KNOTS = 7
ITERATIONS, SAMPLES_PER_ITERATION, TOP_RATE = 40, 600, 0.3
# An exact solution costs the cube of its samples, so larger problems are solved tile by tile.
MOST_SOLVED, MOST_IN_TILE = 4500, 2400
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
DECADE = 10


@dataclass(frozen=True)
class Record:
    """The training samples. Departures are in standard deviations."""

    levels: Tensor  # Samples by steps by drivers.
    zone: np.ndarray
    year: np.ndarray
    departures: np.ndarray  # From the trend.
    left_out: np.ndarray  # Samples by distinct years: from the trend fitted without that year.
    places: np.ndarray | None  # Zones by 2.
    zones: int


@dataclass(frozen=True)
class Tile:
    """Zones to solve for, and the zones whose samples are used: those and their nearest neighbours."""

    own: np.ndarray
    zones: np.ndarray


def tiles_of(places: np.ndarray, sizes: np.ndarray) -> list[Tile]:
    """Halves the zones along their longer side until each part, with a margin, can be solved."""

    def split(own: np.ndarray) -> list[Tile]:
        if sizes[own].sum() > MOST_IN_TILE / 2 and len(own) > 1:
            order = own[np.argsort(places[own, np.ptp(places[own], axis=0).argmax()], kind="stable")]
            return [tile for half in np.array_split(order, 2) for tile in split(half)]
        others = np.setdiff1d(np.arange(len(places)), own)
        others = others[np.argsort(spatial.KDTree(places[own]).query(places[others])[0], kind="stable")]
        return [Tile(own, np.append(own, others[sizes[others].cumsum() <= MOST_IN_TILE - sizes[own].sum()]))]

    everything = np.arange(len(places))
    return [Tile(everything, everything)] if sizes.sum() <= MOST_SOLVED else split(everything)


class Process(nn.Module):
    """The covariance of the departures. Its parameters are logarithms of factors on their starting values."""

    def __init__(self, record: Record, local: bool, generator: torch.Generator) -> None:
        super().__init__()
        self.record, self.local, self.states = record, local, season_states(record.levels)
        inputs = self.states.shape[2]
        deviation = self.states.std((0, 1), correction=0).clamp(min=0.1)[:, None]
        self.unscaled = torch.randn(inputs, FEATURES, generator=generator) * 1.3 / inputs**0.5 / deviation
        self.phases = 2 * torch.pi * torch.rand(FEATURES, generator=generator)
        self.relevance, self.season, self.scales = (
            nn.Parameter(torch.zeros(size)) for size in (inputs, SEASON_KNOTS, len(START))
        )
        self.decades = torch.tensor((record.year - record.year.mean()) / DECADE).float()
        # Zones with no polygons are nobody's neighbours.
        self.places = np.arange(record.zones)[:, None] * 1e3 if record.places is None else record.places
        self.tiles = tiles_of(self.places, np.bincount(record.zone, minlength=record.zones))
        widths = [np.ptp(self.places[tile.zones], axis=0).max() for tile in self.tiles]
        self.width = 1.0 if record.places is None else max(float(np.median(widths)), 1e-9)

    def waves(self) -> tuple[Tensor, Tensor, Tensor]:
        season = functional.interpolate(
            self.season[None, None], self.states.shape[1], mode="linear", align_corners=True
        )
        return (
            self.unscaled * self.relevance.exp()[:, None],
            self.phases,
            season[0].T.exp().expand(-1, FEATURES),
        )

    def samples_of(self, zones: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """The rows of some zones, and each row's place among those zones."""
        place = np.full(self.record.zones, -1)
        place[zones] = np.arange(len(zones))
        rows = np.flatnonzero(place[self.record.zone] >= 0)
        return rows, torch.from_numpy(place[self.record.zone[rows]])

    def features(self, rows: np.ndarray, place: Tensor, zones: int) -> tuple[Tensor, Tensor, Tensor]:
        """Less each zone's mean, which its trend holds already, and scaled; then those means, and the scale."""
        found = season_features(self.states[rows], *self.waves())
        counts = torch.bincount(place, minlength=zones)[:, None]
        means = found.new_zeros(zones, FEATURES).index_add(0, place, found) / counts.clamp(min=1)
        centred = found - means[place]
        scale = (centred.square().sum(1).mean() + 1e-6).rsqrt()
        return centred * scale, means, scale

    def between(self, zones: np.ndarray) -> tuple[Tensor, ...]:
        """Between zones, the covariances of response, level, slope and a year's error; then a sample's own noise."""
        of = {name: start * factor for (name, start), factor in zip(START.items(), self.scales.exp())}
        distance = torch.from_numpy(spatial.distance_matrix(*[self.places[zones]] * 2) / self.width).float()
        near, same = (-0.5 * (distance / of["reach"]) ** 2).exp() * self.local, torch.eye(len(zones))
        return (
            of["common"] + of["local"] * near,
            of["level"] + of["local_level"] * near + of["own_level"] * same,
            of["slope"] + of["local_slope"] * near + of["own_slope"] * same,
            of["year"] + of["local_year"] * (-distance / of["year_reach"]).exp(),
            of["noise"] + 1e-3,
        )

    def covariance(self, zones: np.ndarray, rows: np.ndarray, place: Tensor, features: Tensor) -> Tensor:
        *by_zone, noise = self.between(zones)
        decades = self.decades[rows]
        factors = (
            features @ features.T,
            torch.ones(()),
            decades[:, None] * decades,
            decades[:, None] == decades,
        )
        total = noise * torch.eye(len(rows))
        for between, factor in zip(by_zone, factors):
            total = total + between.index_select(0, place).index_select(1, place) * factor
        return total


def fit_response(record: Record, local: bool, seed: int, progress: Progress) -> tuple[Response, np.ndarray]:
    """The response, and each sample's departure as predicted without its year, from the trend without it.

    Unless `local`, all zones share one response.
    """
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    fold = np.unique(record.year, return_inverse=True)[1] % MEMBERS
    members, held_out = [], np.zeros(len(fold))
    for held, part in progress.each(range(MEMBERS)):
        # A member is judged only on years that had no say in its covariance, which could otherwise fit their noise.
        process, predicted = Process(record, local, generator), np.zeros(len(fold))
        _maximise_likelihood(process, fold != held, rng, part.part(0, 0.5))
        coefficients, line = torch.zeros(record.zones, FEATURES), torch.zeros(record.zones, 2)
        with torch.no_grad():
            for tile in part.part(0.5, 1).track(process.tiles, len(process.tiles)):
                coefficients[tile.own], line[tile.own] = _solve(process, tile, predicted)
            members.append(Response(*process.waves(), coefficients, line, torch.tensor([record.year.mean()])))
        held_out[fold == held] = predicted[fold == held]
    return Response.mean(members), held_out


def _inverse(covariance: Tensor) -> Tensor:
    return torch.cholesky_inverse(torch.linalg.cholesky(covariance.detach().double()))


def _maximise_likelihood(
    process: Process, usable: np.ndarray, rng: np.random.Generator, progress: Progress
) -> None:
    """Each iteration takes all the usable samples of a few zones of one tile."""
    record = process.record
    sizes = np.bincount(record.zone[usable], minlength=record.zones)
    optimizer = torch.optim.Adam(process.parameters(), betas=(0.7, 0.9), weight_decay=0.5)
    for iteration in progress.track(range(ITERATIONS), ITERATIONS):
        zones = rng.permutation(process.tiles[rng.integers(len(process.tiles))].zones)
        zones = zones[sizes[zones] > 0]
        if not len(zones):
            continue
        zones = zones[sizes[zones].cumsum() - sizes[zones] < SAMPLES_PER_ITERATION]
        rows, place = process.samples_of(zones)
        features, kept = process.features(rows, place, len(zones))[0], usable[rows]
        rows = rows[kept]
        covariance = process.covariance(zones, rows, place[kept], features[kept])
        inverse = _inverse(covariance)
        weights = inverse @ torch.from_numpy(record.departures[rows])
        optimizer.param_groups[0]["lr"] = TOP_RATE * (1 - iteration / ITERATIONS)
        optimizer.zero_grad()
        # Twice the gradient of the negative log likelihood (Rasmussen and Williams 2006, Eq. 5.9).
        covariance.backward((inverse - weights[:, None] * weights).float())
        optimizer.step()


def _solve(process: Process, tile: Tile, held_out: np.ndarray) -> tuple[Tensor, Tensor]:
    """The coefficients and lines of the tile's own zones, whose samples' places in `held_out` it fills."""
    record, own = process.record, slice(len(tile.own))
    rows, place = process.samples_of(tile.zones)
    features, means, scale = process.features(rows, place, len(tile.zones))
    inverse = _inverse(process.covariance(tile.zones, rows, place, features))
    # Leaving a year out needs no new fit: only its block of the inverse.
    pulls, is_own = inverse @ torch.from_numpy(record.left_out[rows]), place.numpy() < len(tile.own)
    for column, year in enumerate(np.unique(record.year)):
        block = np.flatnonzero(record.year[rows] == year)
        errors = torch.linalg.solve(inverse[block][:, block], pulls[block, column]).numpy()
        held_out[rows[block[is_own[block]]]] = (record.left_out[rows[block], column] - errors)[is_own[block]]
    weights = inverse @ torch.from_numpy(record.departures[rows])
    response, level, slope = (one[own, place].double() * weights for one in process.between(tile.zones)[:3])
    # A zone with no samples has no mean to measure a season from.
    coefficients = response @ features.double() * scale * means[own].any(1, keepdim=True)
    line = [
        level.sum(1) - (coefficients * means[own]).sum(1),
        slope @ process.decades[rows].double() / DECADE,
    ]
    return coefficients.float(), torch.stack(line, 1).float()
