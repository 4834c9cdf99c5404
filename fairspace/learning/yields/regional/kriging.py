"""Fits each zone's response to the season: the posterior mean of the Gaussian process."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ....progress import Progress
from ..blend import Tried
from ..states import season_states, spans_passed
from ..trainingset import TrainingSet
from .process import DECADE, FEATURES, Process, Subset
from .response import PIECE, Response
from .tiles import Tile

MEMBERS = 3
ITERATIONS = 40
SAMPLES_PER_ITERATION = 600
TOP_RATE = 0.3


def fit_response(data: TrainingSet, local: bool, seed: int, progress: Progress) -> Tried:
    """The mean of three members, each of which fits its covariance without a third of the years."""
    rng = np.random.default_rng(seed)
    generator = torch.Generator().manual_seed(seed)
    panel = data.panel
    states = season_states(panel, data.scaling)
    places = np.full((data.zones, 2), np.nan) if data.places is None else data.places
    held_out = np.zeros((len(data.dates), len(panel)), np.float32)
    members = []
    for member, part in progress.each(range(MEMBERS)):
        process = Process(
            states, zone=panel.zone, year=panel.year, places=places, local=local, generator=generator
        )
        # A member is judged only on years that had no say in its covariance, which could otherwise fit their noise.
        judged = np.arange(member, len(data.years), MEMBERS)
        _maximise_likelihood(process, data, ~np.isin(data.year_index, judged), rng, part.part(0, 0.5))
        members.append(_posterior_mean(process, data, judged, held_out, part.part(0.5, 1)))
    return Tried(Response.mean(members), held_out)


def _maximise_likelihood(
    process: Process, data: TrainingSet, usable: np.ndarray, rng: np.random.Generator, progress: Progress
) -> None:
    """Each iteration takes all the usable samples of a few zones of one tile."""
    departures = torch.from_numpy(data.departures_from_trend)
    sizes = np.bincount(process.zone[usable], minlength=data.zones)
    optimizer = torch.optim.Adam(process.parameters(), betas=(0.7, 0.9), weight_decay=0.5)
    for iteration in progress.track(range(ITERATIONS), ITERATIONS):
        zones = rng.permutation(process.tiles[rng.integers(len(process.tiles))].zones)
        zones = zones[sizes[zones] > 0]
        if not len(zones):
            continue
        subset = process.subset(zones[sizes[zones].cumsum() - sizes[zones] < SAMPLES_PER_ITERATION])
        subset = subset.only(usable[subset.rows])
        covariance = process.covariance(subset)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance.detach().double()))
        weights = inverse @ departures[subset.rows]
        optimizer.param_groups[0]["lr"] = TOP_RATE * (1 - iteration / ITERATIONS)
        optimizer.zero_grad()
        # Twice the gradient of the negative log likelihood (Rasmussen and Williams 2006, Eq. 5.9).
        covariance.backward((inverse - weights[:, None] * weights).float())
        optimizer.step()


@torch.no_grad()
def _posterior_mean(
    process: Process, data: TrainingSet, judged: np.ndarray, held_out: np.ndarray, progress: Progress
) -> Response:
    """Also fills `held_out` for the samples of the `judged` years, which are places among all years."""
    waves = process.waves()
    coefficients = torch.zeros(data.zones, FEATURES)
    line = torch.zeros(data.zones, 2)
    usual = torch.zeros(data.zones, process.states.shape[1])
    departures = torch.from_numpy(data.departures_from_trend)
    for tile in progress.track(process.tiles, len(process.tiles)):
        solved = _SolvedTile.of(process, tile)
        weights = solved.solve(departures[solved.subset.rows, None])[:, 0]
        coefficients[tile.own] = solved.coefficients(weights)
        line[tile.own] = solved.line(weights)
        usual[tile.own] = (solved.usual_waves @ coefficients[tile.own, :, None])[..., 0]
        for year in judged:
            rows, predicted = solved.without_year(year, data)
            held_out[:, rows] = predicted
    return Response(
        directions=waves.directions,
        phases=waves.phases,
        step_weights=waves.span_weights,
        coefficients=coefficients,
        line=line,
        middle_year=torch.tensor([data.panel.year.mean()]),
        usual=usual,
    )


@dataclass(frozen=True)
class _SolvedTile:
    """A tile's covariance, factorised. Results are for its own zones, which come first."""

    process: Process
    subset: Subset
    root: Tensor
    usual_waves: Tensor  # Own zones by spans by features.

    @classmethod
    def of(cls, process: Process, tile: Tile) -> _SolvedTile:
        subset = process.subset(tile.zones)
        own = subset.only(subset.place.numpy() < len(tile.own))
        sums = torch.zeros(len(tile.own), process.states.shape[1], FEATURES)
        for states, place in zip(process.states[own.rows].split(PIECE), own.place.split(PIECE)):
            sums.index_add_(0, place, process.waves().by_span(states))
        counts = torch.bincount(own.place, minlength=len(tile.own)).clamp(min=1)
        root = torch.linalg.cholesky(process.covariance(subset).double())
        return cls(process, subset, root, usual_waves=sums / counts[:, None, None])

    @property
    def own(self) -> slice:
        return slice(len(self.usual_waves))

    def solve(self, right: Tensor) -> Tensor:
        half = torch.linalg.solve_triangular(self.root, right, upper=False)
        return torch.linalg.solve_triangular(self.root.T, half, upper=True)

    def coefficients(self, weights: Tensor) -> Tensor:
        subset = self.subset
        between = self.process.between(subset.zones).response[self.own].double()
        by_zone = between.new_zeros(len(subset.zones), FEATURES)
        by_zone.index_add_(0, subset.place, weights[:, None] * subset.features)
        # A zone with no samples has no mean to measure a season from.
        has_samples = subset.means[self.own].any(1, keepdim=True)
        return (between @ by_zone * subset.scale * has_samples).float()

    def line(self, weights: Tensor) -> Tensor:
        subset = self.subset
        between = self.process.between(subset.zones)
        level = between.level[self.own, subset.place].double() @ weights
        slope = between.slope[self.own, subset.place].double() @ (weights * self.process.decades[subset.rows])
        usual_effect = (self.coefficients(weights) * subset.means[self.own]).sum(1)
        return torch.stack([level - usual_effect, slope / DECADE], 1).float()

    def without_year(self, year: int, data: TrainingSet) -> tuple[np.ndarray, np.ndarray]:
        """That year's own rows, and their predictions by date. It needs no new fit: only its block of the inverse."""
        subset = self.subset
        block = np.flatnonzero(data.year_index[subset.rows] == year)
        departures = torch.from_numpy(data.departures_without_each_year[subset.rows, year])
        chosen = departures.new_zeros(len(departures), len(block))
        chosen[block, np.arange(len(block))] = 1
        solved = self.solve(torch.column_stack([chosen, departures]))
        errors = torch.linalg.solve(solved[block, :-1], solved[block, -1])
        weights = solved[:, -1] - solved[:, :-1] @ errors

        is_own = subset.place.numpy()[block] < self.own.stop
        rows = subset.rows[block[is_own]]
        place = subset.place[block[is_own]]
        coefficients = self.coefficients(weights)[place]
        effects = self.process.waves().effects(self.process.states[rows], coefficients)
        effects -= (self.usual_waves[place] @ coefficients[..., None])[..., 0]
        to_come = ~spans_passed(data.panel.periods, data.dates)
        return rows, (departures[block] - errors).numpy()[is_own] - to_come @ effects.numpy().T
