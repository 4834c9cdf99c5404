"""Imagery, or series held in fields, as the inputs of labelled samples."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from rasterio.windows import Window

from ..bands import LONGEST_REACH_DAYS, Band, all_days, days_uncovered, resampling
from ..errors import InputError
from ..io.imagery import Imagery
from ..io.labels import FeatureLabels, Labelled, Labels, feature_labels, open_labels, read_features
from ..io.series import read_series
from ..io.spans import find_spans
from ..io.vectors import grid_over, is_vector
from ..options.labels import LabelSource
from ..progress import Progress
from ..space.grid import PixelGrid


@dataclass(frozen=True)
class ImageWindow:
    """A window's band values, with a margin."""

    grid: PixelGrid  # Of the window alone.
    values: np.ndarray
    valid: np.ndarray
    halo: int

    @classmethod
    def read(cls, imagery: Imagery, window: Window, halo: int) -> ImageWindow:
        return cls(imagery.grid.crop(window), *imagery.read(window, halo), halo)

    def inner(self, array: np.ndarray) -> np.ndarray:
        return array[..., self.halo : self.halo + self.grid.height, self.halo : self.halo + self.grid.width]

    def values_at(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels by bands."""
        rows, columns = np.divmod(pixels, self.grid.width)
        return self.inner(self.values)[:, rows, columns].T

    def as_bands(self, matrix: np.ndarray | None) -> ImageWindow:
        if matrix is None:
            return self
        values = matrix @ self.values.reshape(len(self.values), -1)
        return ImageWindow(self.grid, values.reshape(-1, *self.valid.shape), self.valid, self.halo)


@dataclass
class Scene:
    """Imagery with its labels. Labels of several years each see their own year of a time stack."""

    grid: PixelGrid
    bands: list[Band]  # The model's.
    labels: Labels
    imagery: Imagery | None
    seasons: dict[int, np.ndarray] = field(
        default_factory=dict
    )  # Years from the mapped season, to its matrix.
    season_of: np.ndarray = field(default_factory=lambda: np.empty(0))  # Per feature.
    series: np.ndarray = field(
        default_factory=lambda: np.empty(0)
    )  # Bands by features, if there is no imagery.

    @property
    def window_size(self) -> int:
        return self.imagery.window_size if self.imagery else max(self.grid.shape)

    @property
    def one_image(self) -> bool:
        """Whether every label describes the imagery that is mapped."""
        return self.imagery is not None and len(self.seasons) <= 1

    def load(
        self, labels: Labels, window: Window, halo: int, always: bool = False
    ) -> tuple[Labelled, ImageWindow | None]:
        """The labels on valid pixels and, if there are any or `always`, the imagery."""
        labelled = labels.read(window)
        if self.imagery is None:
            return labelled[~np.isnan(self.series[:, labelled.features]).any(0)], None
        if not (len(labelled) or always):
            return labelled, None
        patch = ImageWindow.read(self.imagery, window, halo)
        return labelled[patch.inner(patch.valid).ravel()[labelled.pixels]], patch

    def look(self, labels: Labels, window: Window) -> tuple[Labelled, Callable[[np.ndarray], np.ndarray]]:
        labelled, patch = self.load(labels, window, 0)
        return labelled, lambda rows: self.band_values(labelled[rows], patch)

    def band_values(self, labelled: Labelled, patch: ImageWindow | None) -> np.ndarray:
        """Samples by the model's bands."""
        if patch is None:
            return self.series[:, labelled.features].T
        values = np.empty((len(labelled), len(self.bands)), np.float32)
        for rows, season in self.by_season(labelled, patch):
            values[rows] = season.values_at(labelled.pixels[rows])
        return values

    def by_season(self, labelled: Labelled, patch: ImageWindow) -> Iterator[tuple[np.ndarray, ImageWindow]]:
        years = self.season_of[labelled.features] if self.seasons else np.zeros(len(labelled))
        for year in self.seasons or [0]:
            if len(rows := np.flatnonzero(years == year)):
                yield rows, patch.as_bands(self.seasons.get(year))


def open_scene(source: LabelSource, images: Sequence[str], dates: str | None, progress: Progress) -> Scene:
    if not images:
        if not is_vector(source.path):
            raise InputError(
                "--image (Imagery) is required, unless the labels are points whose fields hold a series."
            )
        frame, classes = read_features(source)
        frame = frame.set_geometry(frame.representative_point())
        grid = grid_over(frame)
        bands, series = read_series(frame, source.path)
        return Scene(grid, bands, feature_labels(source, frame, classes, grid), None, series=series)
    imagery = Imagery(images, dates)
    imagery.check(progress)
    scene = Scene(imagery.grid, imagery.bands, open_labels(source, imagery.grid), imagery)
    if isinstance(scene.labels, FeatureLabels):
        _apply_spans(scene, scene.labels, source, progress)
    return scene


def _apply_spans(scene: Scene, labels: FeatureLabels, source: LabelSource, progress: Progress) -> None:
    """Make the model's bands those of the latest labelled season, and give each label its own season's."""
    spans = find_spans(labels.frame, labels.source, source.start_field, source.end_field)
    if spans is None:
        return
    years, stack = np.unique(spans.years[~np.isnan(spans.years)]).astype(int), scene.bands
    if len(all_days(stack)) < 2:
        if len(years) > 1:
            raise InputError(
                f"The labels {labels.source} hold for {len(years)} different years, but the imagery has no dates. "
                "Give --dates, or filter the labels to the imagery's year."
            )
        return
    for latest in years[::-1]:
        start, stop = spans.shifted(int(latest))
        scene.bands = [band for band in stack if band.day is None or start <= band.day < stop]
        most = max(sum(a <= b.day < z for b in stack if b.day) for a, z in map(spans.shifted, years.tolist()))
        if sum(band.day is not None for band in scene.bands) >= max(0.8 * most, 1):
            break
    else:
        raise InputError(
            f"The imagery has no date within the spans of the labels {labels.source}. Check --dates."
        )
    covered = [int(y) for y in years - latest if days_uncovered(stack, scene.bands, y) <= LONGEST_REACH_DAYS]
    scene.seasons = {year: resampling(stack, scene.bands, year) for year in covered}
    scene.season_of = spans.years - latest
    usable = np.isin(scene.season_of, covered)
    codes = np.where(usable, labels.codes, np.nan)
    scene.labels = replace(labels, codes=codes, seasons=spans.years)
    progress.say(f"The labels cover {len(covered)} season(s). The map is of {start} to {stop}.")
    if not usable.all():
        progress.say(
            f"Left out {(~usable).sum():,} labels that have no dates, or whose season the imagery lacks."
        )
