"""The design of a sample of points on a map: its weights, and the area that it stands for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from scipy import special

from ..assess.assessment import Assessment
from ..assess.counting import MODEL
from ..assess.design import EQUAL, OWN_SAMPLE, POST_STRATIFIED, Design
from ..fairness.overlay import OUTSIDE
from ..fairness.survey.sample import UNUSED
from ..fairness.survey.sharper import MapTraits
from ..io.labels import ClassRaster
from ..io.vectors import shapes_on
from ..options import samplefields as names
from ..progress import Progress
from .drawing.frame import WHOLE_MAP
from .extent import Extent, Scatter
from .features import Features
from .traits import MapReader, Places
from .weights import Weights, from_design, post_stratified, read_design, unsampled_classes

KEYS = ["partitioning", "partition", "code"]
SAME_AREA = 0.005
# Saving only the labelled points can lose a zone's small strata, but not more of its area than leaves this.
LEAST_KEPT = 0.8
# Areas are withheld if more of the sample than this has a class and is not scored.
MOST_LEFT_OUT = 0.02


@dataclass(frozen=True)
class PointsOnMap:
    """`points` are the answered features that lie on the map, and `pixels` a random set of the map's."""

    features: Features
    mapped: pd.DataFrame
    pixels: Places
    points: Places
    pixel_hectares: np.ndarray  # Per feature.

    @classmethod
    def read(
        cls, features: Features, mapped: pd.DataFrame, raster: ClassRaster, progress: Progress
    ) -> PointsOnMap:
        shapes = shapely.point_on_surface(shapes_on(features.frame, raster.grid, features.stated.source))
        places, feature = shapely.get_coordinates(
            np.where(features.answered, shapes, shapely.Point()), return_index=True
        )
        rows, columns = raster.grid.pixels(*places.T)
        partitionings = features.assessment.partitionings
        reader = MapReader(
            raster=raster,
            partitionings=partitionings.reported[: partitionings.with_areas],
            rows=rows,
            columns=columns,
            mapped_pixels=int(mapped.loc[mapped["partitioning"] == 0, "pixels"].sum()),
        )
        pixels, points = reader.read(progress)
        points = replace(points, point=feature[points.point])
        on_map = raster.grid.hectares(points.row, points.column)
        hectares = np.full(len(shapes), on_map.mean())
        hectares[points.point] = on_map
        return cls(features, mapped, pixels, points, hectares)

    def as_drawn(self) -> Assessment:
        """Under the design that the sample's own fields state."""
        fields = read_design(self.features.frame, self.features.stated.source)
        weights = from_design(fields, self.features.answered, self.pixel_hectares)
        note = "The labels are a probability sample, stratified by zone and map class, and are weighted as drawn."
        if unanswered := np.count_nonzero(~self.features.answered):
            note += (
                f" {unanswered:,} of its {len(fields):,} points have no class, and are taken to be like the "
                "rest of their stratum."
            )
        sampled = self._drawn_area(weights, fields[names.ZONE])
        if sampled is not self.mapped:
            note += (
                " It covers part of the map, so only the zones that it was drawn with get areas and verdicts."
            )
        design = Design(kind=OWN_SAMPLE, note=note, sampled=sampled)
        return self.apply(design, weights)

    def post_stratify(self, extent: Extent) -> Assessment:
        sampled = self.within(extent)
        codes = np.array(self.features.assessment.legend.codes)
        by_class = sampled[sampled["partitioning"] == 0].groupby("code").sum().reindex(codes, fill_value=0)
        map_class = np.full(len(self.pixel_hectares), UNUSED)
        map_class[self.points.point] = np.searchsorted(codes, self.points.code)
        hectares = by_class["hectares"].to_numpy()
        weights = post_stratified(map_class, hectares, by_class["pixels"].to_numpy())
        strata = "map class"
        if extent.by_zone:
            weights = self._raked(weights, extent)
            strata = "zone and map class"
        share = hectares.sum() / self.mapped.loc[self.mapped["partitioning"] == 0, "hectares"].sum()
        where = "the whole map" if share > 1 - SAME_AREA else f"the {share:.0%} of the map in which they lie"
        note = (
            f"The points are taken as a probability sample of {where}, and weighted by the area of their {strata}. "
            "If they were picked by hand, give --design handpicked."
        )
        design = Design(kind=POST_STRATIFIED, note=note, sampled=sampled)
        missed = unsampled_classes(hectares, np.bincount(map_class[self.points.point], minlength=len(codes)))
        if missed.any():
            listing = self.features.assessment.legend.only(codes[missed]).listing()
            design = replace(
                design, no_areas=f"No point lies on the map's class {listing}, so what that hides is unknown."
            )
        return self.apply(design, weights)

    def count_alike(self, extent: Extent) -> Assessment:
        note = "The points are stated to be a random sample, and count alike."
        design = Design(kind=EQUAL, note=note, sampled=self.within(extent))
        return self.apply(design, Weights.equal(self.features.answered), self.features.units_lie_apart)

    def fill_quotas(self) -> bool:
        """Whether there are equally many points of each true class, which no draw from the map would give."""
        tally = self.features.assessment.tallies[MODEL]
        true = pd.Series(tally.count).groupby(tally.truth).sum()
        seen = pd.Series(tally.count).groupby(tally.predicted).sum()
        if len(true) < 2 or true.nunique() > 1 or seen.nunique() == 1:
            return False
        area = self.mapped[self.mapped["partitioning"] == 0].groupby("code")["hectares"].sum()
        due = area / area.sum() * seen.sum()
        deviance = 2 * special.kl_div(seen.reindex(due.index, fill_value=0), due).sum()
        return bool(special.chdtrc(max(len(due) - 1, 1), deviance) < 1e-3)

    def apply(self, design: Design, weights: Weights, independent: bool = True) -> Assessment:
        features = self.features
        on_map = self.points.point
        left_out = np.average(~features.scored[on_map], weights=weights.weight[on_map])
        if left_out > MOST_LEFT_OUT:
            reason = f"{left_out:.0%} of the sample is labelled but left out, by --ignore, --split or the second map."
            design = replace(design, no_areas=reason)
        codes = features.assessment.legend.codes
        place_of_feature = np.zeros(len(features.frame), int)
        place_of_feature[on_map] = np.arange(len(on_map))
        traits = MapTraits(
            pixels=self.pixels.surroundings(codes),
            pixel_partition=self.pixels.partition,
            units=self.points.surroundings(codes)[features.per_unit(place_of_feature, 0)],
        )
        return features.apply(replace(design, traits=traits), weights, independent)

    def within(self, extent: Extent) -> pd.DataFrame:
        """The mapped area, each part times the share of its pixels that lie within the extent."""
        sampled = self.mapped.copy()
        if extent.inside.all():
            return sampled
        for number, rows in sampled.groupby("partitioning"):
            pixels = pd.DataFrame({"partition": self.pixels.partition[:, number], "code": self.pixels.code})
            pixels = pixels.assign(all=self.pixels.weight, inside=self.pixels.weight * extent.inside)
            share = _inside_share(pixels, rows, ["partition", "code"])
            share = share.fillna(_inside_share(pixels, rows, ["partition"])).fillna(0)
            sampled.loc[rows.index, "hectares"] *= share
            sampled.loc[rows.index, "pixels"] *= share
        return sampled

    def _raked(self, weights: Weights, extent: Extent) -> Weights:
        """For zones that were sampled at different rates."""
        _, rate = Scatter(self.pixels, self.points).rates(extent)
        zone = self.points.partition[:, 0] + 1
        main = self.mapped[self.mapped["partitioning"] == 0]
        hectares = np.bincount(main["partition"] + 1, main["hectares"])
        weight = weights.weight.copy()
        stratum = weights.stratum.copy()
        weight[self.points.point] = hectares[zone] / np.bincount(zone, 1 / rate)[zone] / rate
        stratum[self.points.point] = zone
        return Weights(weight, stratum, np.ones(len(weight)))

    def _drawn_area(self, weights: Weights, zone: pd.Series) -> pd.DataFrame:
        """The whole map; or the partitions that are zones of the sample, and what its other points stand for."""
        main = self.mapped[self.mapped["partitioning"] == 0]
        least = LEAST_KEPT if (zone == WHOLE_MAP).all() else 1 - SAME_AREA
        if weights.weight.sum() > least * main["hectares"].sum():
            return self.mapped
        points = pd.DataFrame({"partition": self.points.partition[:, 0], "code": self.points.code})
        points["hectares"] = weights.weight[self.points.point]
        points["pixels"] = points["hectares"] / self.pixel_hectares[self.points.point]
        matched = self._same_zones(points.assign(zone=zone.to_numpy()[self.points.point]), main)
        exact = main[main["partition"].isin(matched)]
        if len(exact) == len(main):
            return self.mapped
        others = points[~points["partition"].isin(matched)].assign(partitioning=0, partition=OUTSIDE)
        further = self.within(Extent(np.isin(self.pixels.partition[:, 0], matched), by_zone=False))
        parts = [exact, others.groupby(KEYS, as_index=False).sum(), further[further["partitioning"] > 0]]
        return pd.concat(parts, ignore_index=True)

    def _same_zones(self, points: pd.DataFrame, main: pd.DataFrame) -> pd.Index:
        """The partitions whose points are of one zone, which has their area, or their name and nearly that."""
        by_partition = points[points["partition"] != OUTSIDE].groupby("partition")
        found = by_partition["hectares"].sum()
        ratio = found / main.groupby("partition")["hectares"].sum().reindex(found.index)
        labels = np.array(self.features.assessment.partitionings.main.labels)
        least = np.where(by_partition["zone"].first() == labels[found.index], LEAST_KEPT, 1 - SAME_AREA)
        return found.index[(by_partition["zone"].nunique() == 1) & ratio.between(least, 1 + SAME_AREA)]


def _inside_share(pixels: pd.DataFrame, rows: pd.DataFrame, keys: list[str]) -> pd.Series:
    sums = rows[keys].join(pixels.groupby(keys)[["inside", "all"]].sum(), on=keys)
    return sums["inside"] / sums["all"]
