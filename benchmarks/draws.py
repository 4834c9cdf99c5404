"""A map with its dense truth, held in arrays, so that hundreds of samples can be drawn and audited in seconds.

The draws and the estimates are the product's own functions. Only the reading of files is left out.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.windows import Window

from fairspace.fairness.audit import Audit
from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore, count_by
from fairspace.fairness.survey.areas import Areas, AreaSample, estimate_areas, sum_by
from fairspace.fairness.survey.bounds import Interval
from fairspace.fairness.survey.sample import Sample
from fairspace.fairness.survey.scores import score_intervals
from fairspace.fairness.survey.sharper import Borrowing, MapTraits, Sharper
from fairspace.fairness.survey.truthmodel import NO_CLASS, Surroundings
from fairspace.fairness.tally import BlockCounts, Tally, Units
from fairspace.io.labels import ClassRaster
from fairspace.io.zones import read_zones
from fairspace.options import samplefields as names
from fairspace.sampling.drawing.balance import hilbert_index, spread_ranks
from fairspace.sampling.drawing.rounds import Round
from fairspace.sampling.traits import MARGIN, WANTED_PIXELS, neighbours_at
from fairspace.sampling.weights import Weights, from_design, post_stratified
from fairspace.space.partitionings import GridPartitioning


@dataclass(frozen=True)
class Population:
    """The pixels that have a map, a truth and a zone, in the order of the Hilbert curve. Classes are indices."""

    zone: np.ndarray
    mapped: np.ndarray
    truth: np.ndarray
    padded: np.ndarray  # The map, with a margin.
    at: np.ndarray  # Each pixel's flat index in `padded`.

    @classmethod
    def read(cls, map_path: Path, labels: Path, zones: Path | None) -> Population:
        """With no zones, the cells of a 4x4 grid."""
        raster = ClassRaster(str(map_path))
        grid = raster.grid
        whole = Window(0, 0, grid.width, grid.height)
        mapped = raster.values(whole)
        truth = ClassRaster(str(labels), grid).values(whole)
        partitioning = (
            read_zones([str(zones)], grid)[0] if zones else GridPartitioning.over(grid, whole, 4, 4)
        )
        zone = partitioning.burn(grid, whole).ravel()
        kept = np.flatnonzero(~np.isnan(mapped + truth) & (zone >= 0))
        kept = kept[np.argsort(hilbert_index(*np.divmod(kept, grid.width)))]
        codes = np.union1d(pd.unique(mapped[kept]), pd.unique(truth[kept]))
        indices = np.where(np.isin(mapped, codes), np.searchsorted(codes, mapped), NO_CLASS).astype(np.int16)
        padded = np.pad(indices.reshape(grid.shape), MARGIN, constant_values=NO_CLASS)
        rows, columns = np.divmod(kept, grid.width)
        return cls(
            zone=pd.factorize(zone[kept], sort=True)[0],
            mapped=np.searchsorted(codes, mapped[kept]),
            truth=np.searchsorted(codes, truth[kept]),
            padded=padded,
            at=(rows + MARGIN) * padded.shape[1] + columns + MARGIN,
        )

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Zones by classes."""
        return self.zone.max() + 1, max(self.mapped.max(), self.truth.max()) + 1

    @cached_property
    def pixels(self) -> np.ndarray:
        return sum_by(self.zone, self.mapped, None, self.shape)

    @cached_property
    def true_pixels(self) -> np.ndarray:
        return sum_by(self.zone, self.truth, None, self.shape)

    def true_scores(self, score: ClassScore) -> np.ndarray:
        return score.value(count_by(self.zone, self.shape[0], score, score.terms(self.truth, self.mapped)))

    @cached_property
    def background(self) -> tuple[Surroundings, np.ndarray]:
        """Random pixels, with their zones."""
        chosen = np.random.default_rng(0).permutation(len(self.at))[:WANTED_PIXELS]
        return self.surroundings(chosen), self.zone[chosen]

    def surroundings(self, chosen: np.ndarray) -> Surroundings:
        rows, columns = np.divmod(self.at[chosen], self.padded.shape[1])
        return Surroundings(rows, columns, self.mapped[chosen], neighbours_at(self.padded, self.at[chosen]))

    def members(self, first: Round) -> list[np.ndarray]:
        """The pixels of each stratum."""
        stratum = first.strata.table[self.zone, self.mapped]
        return np.split(np.argsort(stratum, kind="stable"), first.strata.pixels.cumsum()[:-1])

    def draw(
        self, members: list[np.ndarray], this: Round, rng: np.random.Generator, earlier: Draw | None = None
    ) -> Draw:
        """As `fairspace sample` does."""
        strata = this.strata
        chosen = [earlier.chosen] if earlier else []
        for stratum, pixels in enumerate(members):
            ranks = spread_ranks(len(pixels) - this.drawn[stratum], this.added[stratum], rng)
            if earlier:
                taken = np.searchsorted(pixels, np.sort(earlier.chosen[earlier.weights.stratum == stratum]))
                ranks += np.searchsorted(taken - np.arange(len(taken)), ranks, side="right")
            chosen.append(pixels[ranks])
        points = np.concatenate(chosen)
        stratum = strata.table[self.zone[points], self.mapped[points]]
        design = {
            names.ROUND: np.where(np.arange(len(points)) < this.drawn.sum(), 1, this.number),
            names.ZONE: self.zone[points],
            names.STRATUM: stratum,
            names.STRATUM_PIXELS: strata.pixels[stratum],
            names.STRATUM_HECTARES: strata.pixels[stratum],
        }
        ones = np.ones(len(points))
        return Draw(self, points, from_design(pd.DataFrame(design), ones > 0, ones))

    def draw_at_random(self, size: int, rng: np.random.Generator) -> Draw:
        """A simple random sample, as other software would draw it."""
        points = rng.choice(len(self.at), size, replace=False)
        by_class = self.pixels.sum(0)
        return Draw(self, points, post_stratified(self.mapped[points], by_class, by_class))


@dataclass(frozen=True)
class Draw:
    """One labelled sample. Areas are in pixels."""

    population: Population
    chosen: np.ndarray
    weights: Weights

    @cached_property
    def sample(self) -> AreaSample:
        population = self.population
        return AreaSample(
            region=population.zone[self.chosen],
            unit=np.arange(len(self.chosen)),
            truth=population.truth[self.chosen],
            predicted=population.mapped[self.chosen],
            weight=self.weights.weight,
        )

    @cached_property
    def points(self) -> np.ndarray:
        return np.bincount(self.sample.region, minlength=self.population.shape[0])

    def scores(self, score: ClassScore) -> tuple[np.ndarray, Interval]:
        sample = self.sample
        zones, _ = self.population.shape
        ones = np.ones(len(sample.unit), int)
        tally = Tally(
            sample.unit, atom=sample.region, truth=sample.truth, predicted=sample.predicted, count=ones
        )
        units = Units(row=ones, column=ones, weight=sample.weight, stratum=self.weights.stratum)
        audit = Audit(BlockCounts(tally, units, score), Overlay(np.arange(zones)[:, None], (zones,)))
        design = Sample(self.weights.stratum, self.weights.unseen, self.weights.round)
        return audit.scores.values, score_intervals(audit, score, design)

    def areas(self) -> Areas:
        pixels = self.population.pixels
        labelled = sum_by(self.sample.region, self.sample.predicted, None, pixels.shape)
        return estimate_areas(pixels.astype(float), 1 - labelled / pixels.clip(1), self.sample)

    def sharper(self, score: ClassScore) -> tuple[Sharper, Sharper]:
        """The zones' scores, and their classes' shares."""
        population = self.population
        pixels, zones = population.background
        # Zone 0 takes the row of what lies outside all zones.
        traits = MapTraits(
            pixels, pixel_partition=zones[:, None] - 1, units=population.surroundings(self.chosen)
        )
        model = Borrowing.fit(traits, self.sample, score.classes)
        mapped = population.pixels.astype(float)
        return model.scores(mapped, 0, self.sample, score), model.shares(mapped, 0, self.sample)
