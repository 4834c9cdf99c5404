"""The GeoTIFFs of a map: its classes, and what goes with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from ...io.geotiff import Writer, class_raster, create, value_raster
from ...legend import Legend
from ...space.grid import PixelGrid
from .predictor import CLASSES, CONFIDENCE, PROBABILITIES

FAMILIARITY = Legend(
    codes=(0, 1),
    names={0: "like the training pixels", 1: "unfamiliar"},
    colours={0: "#f0f0f0", 1: "#cc3311"},
)
NO_PERCENT = 255


@dataclass(frozen=True)
class MapFormat:
    """What all the rasters of one map share."""

    grid: PixelGrid
    legend: Legend
    tags: dict[str, str]

    @contextmanager
    def writers(self, paths: Mapping[str, Path]) -> Iterator[dict[str, Writer]]:
        """A writer for each product."""
        with ExitStack() as stack:
            yield {
                product: stack.enter_context(self.writer(product, path)) for product, path in paths.items()
            }

    def writer(self, product: str, path: Path) -> AbstractContextManager[Writer]:
        if product == CLASSES:
            return class_raster(path, self.grid, self.legend, self.tags)
        if product == CONFIDENCE:
            return value_raster(path, self.grid, np.uint8, NO_PERCENT, "confidence, percent")
        if product == PROBABILITIES:
            return self._probabilities(path)
        return class_raster(path, self.grid, FAMILIARITY)

    @contextmanager
    def _probabilities(self, path: Path) -> Iterator[Writer]:
        classes = len(self.legend)
        with create(path, self.grid, np.uint8, NO_PERCENT, count=classes) as dataset:
            dataset.descriptions = [self.legend.name(code) for code in self.legend.codes]

            def write(window: Window, pixels: np.ndarray, percents: np.ndarray) -> None:
                bands = np.full((classes, window.height * window.width), NO_PERCENT, np.uint8)
                bands[:, pixels] = percents.T
                dataset.write(bands.reshape(classes, window.height, window.width), window=window)

            yield write


def read_written(path: Path, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """A window of a raster that this run wrote, and where it has values. Each thread opens the file itself."""
    with rasterio.open(path) as dataset:
        values = dataset.read(1, window=window)
        return values, values != dataset.nodata
