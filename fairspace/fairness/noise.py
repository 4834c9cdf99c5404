"""What chance alone does to a region's score, given that errors come in patches.

BlockCounts' residuals are taken to have a variance of their own and a covariance that falls with distance. What
the covariance loses over short distances is patchiness, which a fair map has too. The plateau that remains
is regional bias, and is left out, or a biased map would raise its own noise floor.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import fft, optimize, sparse

from .scores import TINY
from .tally import BlockCounts

# Errors that agree over more than this share of the scene's width count as regional, not as a patch.
LONGEST_PATCH = 1 / 13


@dataclass(frozen=True)
class Noise:
    """A Gaussian model of the cells' residuals on a fair map."""

    cells: BlockCounts
    own_variance: np.ndarray
    spectrum: np.ndarray  # Of the covariance between cells' mean residuals, on a padded lattice.
    shape: tuple[int, int]
    reach: int  # In cells: how far errors agree.
    freedom: float  # The degrees of freedom of the estimated variance.
    unclustered: np.ndarray  # Each cell's variance, patches included.

    @classmethod
    def fit(cls, cells: BlockCounts, residuals: np.ndarray) -> Noise:
        rows, columns = np.ptp(cells.row) + 1, np.ptp(cells.column) + 1
        limit = max(round(LONGEST_PATCH * np.sqrt(rows * columns)), 1)
        outer = limit + max(limit // 2, 1)
        height, width = cells.lattice(cells.size).shape
        shape = (fft.next_fast_len(height + 2 * outer, True), fft.next_fast_len(width + 2 * outer, True))
        ring = np.rint(np.hypot(*np.meshgrid(*(fft.fftfreq(n, 1 / n) for n in shape), indexing="ij"))).astype(
            int
        )

        def pair_sums(values: np.ndarray) -> np.ndarray:
            """Sums of the products of all pairs of cells, by their distance."""
            products = fft.irfft2(np.abs(fft.rfft2(cells.lattice(values), shape)) ** 2, shape)
            return np.bincount(ring.ravel(), products.ravel(), outer + 1)[: outer + 1]

        variance = _cell_variance(cells, residuals)
        products, pairs, chance = pair_sums(residuals), pair_sums(cells.size), pair_sums(variance).clip(0)
        covariance, plateau, reach = _short_range(products, pairs, 2 * chance, limit)
        kernel = np.where((ring > 0) & (ring <= reach), covariance[ring.clip(max=outer)], 0)
        spectrum = fft.rfft2(kernel).real
        variance = np.maximum(variance - plateau * cells.size**2, variance / 4)
        # The centre of the kernel takes as much of each cell's variance as a valid covariance needs.
        centre = min(-spectrum.min(), variance.sum() / (cells.size**2).sum())
        freedom = variance.sum() ** 2 / max(pair_sums(variance)[: reach + 1].sum(), TINY)
        own = (variance - centre * cells.size**2).clip(0)
        return cls(cells, own, (spectrum + centre).clip(0), shape, reach, max(freedom / 1.5, 2), variance)

    def draw(self, number: int, rng: np.random.Generator) -> np.ndarray:
        """Residuals of fair maps, shaped (number, cells). Each map's sum to 0, as real ones do."""
        size = self.cells.size.astype(np.float32)
        drawn = rng.standard_normal((number, len(size)), np.float32) * np.sqrt(
            self.own_variance, dtype=np.float32
        )
        root = np.sqrt(self.spectrum, dtype=np.float32)
        for chunk in np.array_split(drawn, -(-number // 100)) if self.reach else ():
            white = rng.standard_normal((len(chunk), *self.shape), np.float32)
            chunk += (
                size * fft.irfft2(fft.rfft2(white) * root, self.shape)[:, self.cells.row, self.cells.column]
            )
        centred: np.ndarray = drawn - drawn.sum(1, keepdims=True) * size / size.sum()
        return centred

    def uncertainty(self, number: int, rng: np.random.Generator) -> np.ndarray:
        """Factors on the noise that allow for its being estimated, as Student's t does."""
        return np.sqrt(self.freedom / rng.chisquare(self.freedom, number))

    def region_variance(self, weights: sparse.csr_array, draws: np.ndarray) -> np.ndarray:
        """The variance of each region's score less the whole's; `weights` is regions by cells."""
        shares = sparse.csr_array(weights / self.cells.size)
        # Part of a cell is noisier than its share of the cell's total.
        cut = (shares - shares * shares) @ self.own_variance
        variance: np.ndarray = (np.square(shares @ draws.T).mean(1) + cut) / weights.sum(1).clip(TINY) ** 2
        return variance


def _cell_variance(cells: BlockCounts, residuals: np.ndarray) -> np.ndarray:
    """Each cell's variance, as a blend of what independent samples, independent units and one patch give."""
    predictors = np.stack([cells.sample_squared_weight, cells.squared_weight, cells.size**2], axis=1)
    scale = cells.squared_weight
    blend = optimize.nnls(predictors / scale[:, None], residuals**2 / scale, maxiter=100)[0]
    variance = predictors @ blend
    calibrated: np.ndarray = variance * (residuals**2).sum() / max(variance.sum(), TINY)
    return calibrated


def _short_range(
    products: np.ndarray, pairs: np.ndarray, chance: np.ndarray, limit: int
) -> tuple[np.ndarray, float, int]:
    """The covariance by distance less its plateau, the plateau, and the distance at which it is reached.

    `chance` is the variance that the sums of products would have if cells were independent.
    """
    seen = pairs > 1e-9 * pairs[0]
    covariance = np.where(seen, products / pairs.clip(TINY), 0)
    error = np.where(seen, np.sqrt(chance) / pairs.clip(TINY), np.inf)

    def plateau_from(start: int) -> float:
        rings = slice(start, start + max(start // 2, 1) + 1)
        if not seen[rings].any():
            return 0.0
        return max(float(products[rings].sum() - np.sqrt(chance[rings].sum())) / pairs[rings].sum(), 0.0)

    reach = 0
    while (
        reach < limit
        and covariance[reach + 1] - plateau_from(min(2 * reach + 2, limit + 1)) > error[reach + 1]
    ):
        reach += 1
    plateau = plateau_from(reach + 1)
    return (covariance - plateau).clip(0), plateau, reach
