"""What chance alone does to a region's score, given that errors come in patches.

Blocks' residuals are taken to have a variance of their own and a covariance that falls with distance. What the
covariance loses over short distances is patchiness, which a fair map has too. The plateau that remains is regional
bias, and is left out, or a biased map would raise its own noise floor.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import fft, optimize, sparse

from .scores import TINY
from .tally import BlockCounts

# Errors that agree over more than this share of the scene's width count as regional, not as a patch.
LONGEST_PATCH = 1 / 13
# No block has more say in the fit than one at this quantile of size. Otherwise one crowded place, which may be the
# very one that fails, would decide how patchy all errors are, and so excuse itself.
LOUDEST_BLOCK = 0.9
DRAWS_AT_ONCE = 100


@dataclass(frozen=True)
class Noise:
    """A Gaussian model of the blocks' residuals on a fair map."""

    blocks: BlockCounts
    own_variance: np.ndarray
    spectrum: np.ndarray  # Of the covariance between blocks' mean residuals, on a padded lattice.
    shape: tuple[int, int]
    reach: int  # In blocks: how far errors agree.
    freedom: float  # The degrees of freedom of the estimated variance.
    unclustered: np.ndarray  # Each block's variance, patches included.

    @classmethod
    def fit(cls, blocks: BlockCounts, residuals: np.ndarray, heard: np.ndarray | bool = True) -> Noise:
        """For all the blocks, from the residuals of those that are `heard`."""
        limit = max(round(LONGEST_PATCH * blocks.extent), 1)
        rings = _Rings.around(blocks, outer=limit + max(limit // 2, 1))
        say = heard * np.minimum(np.quantile(blocks.size, LOUDEST_BLOCK) / blocks.size, 1)
        variance = _block_variance(blocks, residuals, say)
        covariance, plateau, reach = _short_range(
            products=rings.pair_sums(say * residuals),
            pairs=rings.pair_sums(say * blocks.size),
            chance=2 * rings.pair_sums(say**2 * variance).clip(0),
            limit=limit,
        )
        spectrum = rings.spectrum(covariance, reach)
        variance = np.maximum(variance - plateau * blocks.size**2, variance / 4)
        # The centre of the kernel takes as much of each block's variance as a valid covariance needs.
        centre = min(-spectrum.min(), (say**2 @ variance) / (say**2 @ blocks.size**2))
        counted = say**2 * variance
        freedom = counted.sum() ** 2 / max(rings.pair_sums(counted)[: reach + 1].sum(), TINY)
        return cls(
            blocks=blocks,
            own_variance=(variance - centre * blocks.size**2).clip(0),
            spectrum=(spectrum + centre).clip(0),
            shape=rings.shape,
            reach=reach,
            freedom=max(freedom / 1.5, 2),
            unclustered=variance,
        )

    def draw(self, number: int, rng: np.random.Generator) -> np.ndarray:
        """Residuals of fair maps, shaped (number, blocks). Each map's sum to 0, as real ones do."""
        size = self.blocks.size.astype(np.float32)
        drawn = rng.standard_normal((number, len(size)), np.float32)
        drawn *= np.sqrt(self.own_variance, dtype=np.float32)
        if self.reach:
            for chunk in np.array_split(drawn, -(-number // DRAWS_AT_ONCE)):
                chunk += size * self._patches(len(chunk), rng)
        centred: np.ndarray = drawn - drawn.sum(1, keepdims=True) * size / size.sum()
        return centred

    def _patches(self, number: int, rng: np.random.Generator) -> np.ndarray:
        white = rng.standard_normal((number, *self.shape), np.float32)
        root = np.sqrt(self.spectrum, dtype=np.float32)
        fields: np.ndarray = fft.irfft2(fft.rfft2(white) * root, self.shape)
        return fields[:, self.blocks.row, self.blocks.column]

    def uncertainty(self, number: int, rng: np.random.Generator) -> np.ndarray:
        """Factors on the noise that allow for its being estimated, as Student's t does."""
        return np.sqrt(self.freedom / rng.chisquare(self.freedom, number))

    def region_variance(self, weights: sparse.csr_array, draws: np.ndarray) -> np.ndarray:
        """The variance of each region's score less the whole's; `weights` is regions by blocks."""
        shares = sparse.csr_array(weights / self.blocks.size)
        # Part of a block is noisier than its share of the block's total.
        cut = (shares - shares * shares) @ self.own_variance
        variance: np.ndarray = (np.square(shares @ draws.T).mean(1) + cut) / weights.sum(1).clip(TINY) ** 2
        return variance

    def inflation(self) -> float:
        """The variance of the sum over all blocks, as a multiple of what independent blocks would give."""
        if not self.reach:
            return 1.0
        sizes = self.blocks.lattice(self.blocks.size)
        smoothed = fft.irfft2(fft.rfft2(sizes, self.shape) * self.spectrum, self.shape)
        shared = self.blocks.size @ smoothed[self.blocks.row, self.blocks.column]
        return float(max((self.own_variance.sum() + shared) / max(self.unclustered.sum(), TINY), 1))


@dataclass(frozen=True)
class _Rings:
    """Distances between blocks, up to `outer`, on a lattice padded so that the FFT does not wrap round."""

    blocks: BlockCounts
    outer: int
    shape: tuple[int, int]
    distance: np.ndarray

    @classmethod
    def around(cls, blocks: BlockCounts, outer: int) -> _Rings:
        height = fft.next_fast_len(blocks.shape[0] + 2 * outer, real=True)
        width = fft.next_fast_len(blocks.shape[1] + 2 * outer, real=True)
        down = fft.fftfreq(height, 1 / height)
        across = fft.fftfreq(width, 1 / width)
        return cls(blocks, outer, (height, width), np.rint(np.hypot.outer(down, across)).astype(int))

    def pair_sums(self, values: np.ndarray) -> np.ndarray:
        """Sums of the products of all pairs of blocks, by their distance."""
        power = np.abs(fft.rfft2(self.blocks.lattice(values), self.shape)) ** 2
        products = fft.irfft2(power, self.shape)
        return np.bincount(self.distance.ravel(), products.ravel(), self.outer + 1)[: self.outer + 1]

    def spectrum(self, covariance: np.ndarray, reach: int) -> np.ndarray:
        near = (self.distance > 0) & (self.distance <= reach)
        kernel = np.where(near, covariance[self.distance.clip(max=self.outer)], 0)
        spectrum: np.ndarray = fft.rfft2(kernel).real
        return spectrum


def _block_variance(blocks: BlockCounts, residuals: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Each block's variance, as a blend of what independent samples, independent units and one patch give."""
    predictors = np.stack([blocks.sample_squared_weight, blocks.squared_weight, blocks.size**2], axis=1)
    weight = say / blocks.squared_weight
    blend, _ = optimize.nnls(predictors * weight[:, None], residuals**2 * weight, maxiter=100)
    variance = predictors @ blend
    calibrated: np.ndarray = variance * (say**2 @ residuals**2) / max(say**2 @ variance, TINY)
    return calibrated


def _short_range(
    products: np.ndarray, pairs: np.ndarray, chance: np.ndarray, limit: int
) -> tuple[np.ndarray, float, int]:
    """The covariance by distance less its plateau, the plateau, and the distance at which it is reached.

    `chance` is the variance that the sums of products would have if blocks were independent.
    """
    seen = pairs > 1e-9 * pairs[0]
    covariance = np.where(seen, products / pairs.clip(TINY), 0)
    error = np.where(seen, np.sqrt(chance) / pairs.clip(TINY), np.inf)

    def plateau_from(start: int) -> float:
        rings = slice(start, start + max(start // 2, 1) + 1)
        if not seen[rings].any():
            return 0.0
        beyond_chance = float(products[rings].sum() - np.sqrt(chance[rings].sum()))
        return max(beyond_chance / float(pairs[rings].sum()), 0.0)

    def stands_out(distance: int) -> bool:
        return bool(covariance[distance] - plateau_from(min(2 * distance, limit + 1)) > error[distance])

    reach = 0
    while reach < limit and stands_out(reach + 1):
        reach += 1
    plateau = plateau_from(reach + 1)
    return (covariance - plateau).clip(0), plateau, reach
