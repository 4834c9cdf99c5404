"""Imagery, or series held in fields, as the inputs of labelled samples."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from rasterio.windows import Window

from ..bands import Band
from ..errors import InputError
from ..io.imagery import Imagery
from ..io.imagewindow import ImageWindow
from ..io.labels import FeatureLabels, Labelled, Labels
from ..io.series import read_series
from ..io.vectors import is_vector
from ..options.labels import LabelSource
from ..progress import Progress
from ..space.grid import PixelGrid
from .refusals import check_no_contradictions
from .seasons import match_seasons
from .source import open_labels, open_unmapped_labels, spans_of

SPOT_CHECKS_ACROSS = 8
LARGELY_UNLABELLED = 1 / 3


@dataclass(frozen=True)
class Scene:
    """Imagery with its labels. Labels of several years each see their own year of a time stack."""

    grid: PixelGrid
    bands: list[Band]  # The model's.
    labels: Labels
    imagery: Imagery | None
    # From a season, in years after the mapped one, to the matrix that gives the model's bands in it.
    seasons: dict[int, np.ndarray] = field(default_factory=dict)
    season_of: np.ndarray = field(default_factory=lambda: np.empty(0))  # Per feature.
    # Bands by features, if there is no imagery.
    series: np.ndarray = field(default_factory=lambda: np.empty(0))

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
        """The labels on valid pixels and the imagery around them, or with `always` that of the whole window."""
        labelled = labels.read(window)
        if self.imagery is None:
            return labelled[~np.isnan(self.series[:, labelled.features]).any(0)], None
        if not (len(labelled) or always):
            return labelled, None
        is_sparse = not always and len(labelled) < window.width * window.height // 2
        image = ImageWindow.read(self.imagery, window, halo, around=labelled.pixels if is_sparse else None)
        return labelled[image.inner(image.valid).ravel()[image.own(labelled.pixels)]], image

    def look(self, labels: Labels, window: Window) -> tuple[Labelled, Callable[[np.ndarray], np.ndarray]]:
        labelled, image = self.load(labels, window, 0)
        return labelled, lambda rows: self.band_values(labelled[rows], image)

    def is_largely_unlabelled(self) -> bool:
        """Whether much of the valid imagery has no label, judged at a lattice of single pixels."""
        places = (np.arange(SPOT_CHECKS_ACROSS) + 0.5) / SPOT_CHECKS_ACROSS
        rows = (places * self.grid.height).astype(int).tolist()
        columns = (places * self.grid.width).astype(int).tolist()
        unlabelled = []
        for row, column in product(rows, columns):
            labelled, image = self.load(self.labels, Window(column, row, 1, 1), 0, always=True)
            if image is not None and image.valid.all():
                unlabelled.append(not len(labelled))
        return sum(unlabelled) > LARGELY_UNLABELLED * len(unlabelled)

    def blame(self, windows: list[Window]) -> InputError:
        """Why no label of these windows has values."""
        source = self.labels.source
        if self.imagery is None:
            return InputError(
                f"No point of {source} has a value for every variable of its series. Check the fields."
            )
        self.imagery.refuse_empty(windows)
        return InputError(
            f"The imagery {self.imagery.name} has no valid pixel under the labels {source}: some band is missing "
            "at each. Check its nodata value, its clouds and its area."
        )

    def band_values(self, labelled: Labelled, image: ImageWindow | None) -> np.ndarray:
        """Samples by the model's bands."""
        if image is None:
            return self.series[:, labelled.features].T
        values = np.empty((len(labelled), len(self.bands)), np.float32)
        for rows, season in self.by_season(labelled, image):
            values[rows] = season.values_at(labelled.pixels[rows])
        return values

    def by_season(self, labelled: Labelled, image: ImageWindow) -> Iterator[tuple[np.ndarray, ImageWindow]]:
        """The samples of each season, as their places in `labelled`, with the image as that season's bands."""
        years = self.season_of[labelled.features] if self.seasons else np.zeros(len(labelled))
        for year in self.seasons or [0]:
            if len(rows := np.flatnonzero(years == year)):
                yield rows, image.as_bands(self.seasons.get(year))


def open_scene(source: LabelSource, images: Sequence[str], dates: str | None, progress: Progress) -> Scene:
    if not images:
        return _series_scene(source, dates, progress)
    imagery = Imagery(images, dates)
    imagery.sort_by_date()
    imagery.check(progress)
    labels = open_labels(source, imagery.grid, progress)
    scene = Scene(imagery.grid, imagery.bands, labels, imagery)
    if not isinstance(labels, FeatureLabels):
        return scene
    spans = spans_of(labels, source, progress)
    seasons = match_seasons(labels, spans, imagery.bands, progress) if spans else None
    if seasons is None:
        check_no_contradictions(labels)
        return scene
    usable = np.isin(seasons.of_feature, list(seasons.matrices))
    return replace(
        scene,
        bands=seasons.bands,
        labels=replace(labels, codes=np.where(usable, labels.codes, np.nan), seasons=seasons.of_feature),
        seasons=seasons.matrices,
        season_of=seasons.of_feature,
    )


def _series_scene(source: LabelSource, dates: str | None, progress: Progress) -> Scene:
    if not is_vector(source.path):
        raise InputError(
            "--image (Imagery) is required, unless the labels are points whose fields hold a series."
        )
    labels = open_unmapped_labels(source, progress)
    bands, series = read_series(
        labels.frame, source.path, dates=dates, spans=spans_of(labels, source, progress)
    )
    return Scene(labels.grid, bands, labels, None, series=series)
