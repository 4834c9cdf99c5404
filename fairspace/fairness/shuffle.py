"""The noise floor and p-values, from shuffling whole blocks between partitions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from .measures import Scores, mean_of_known, per_partitioning
from .noise import Noise
from .overlay import distinct_rows
from .scores import TINY
from .tally import BlockCounts

SHUFFLES = 499
MIN_BLOCKS = 20
LEVEL = 0.05
POWER = 0.8


@dataclass(frozen=True)
class Chance:
    """How the partitions' scores would differ from the whole's on a fair map."""

    observed: Scores
    gaps: np.ndarray  # Shuffles by partitions: the score less the whole's; NaN where not assessed.
    uncertainty: np.ndarray  # Per shuffle.
    square_side: int  # In blocks: the side of the squares that are shuffled.
    blocks: int  # How many of those there are.

    @classmethod
    def shuffle(
        cls, observed: Scores, noise: Noise, variance: np.ndarray, rng: np.random.Generator
    ) -> Chance:
        """Shuffle squares of blocks, as wide as the errors' autocorrelation.

        Neighbouring squares still agree a little, and small partitions hold only parts of squares, so each
        partition's shuffled gaps are scaled to `variance`, which allows for both.
        """
        blocks = noise.blocks
        side = noise.reach + 1
        first, square_of_block = distinct_rows([blocks.row // side, blocks.column // side])
        values, linear = _shuffled_scores(observed, blocks, square_of_block[blocks.index], rng)
        gaps = np.where(np.isfinite(observed.values), values - observed.overall, np.nan)
        centre = mean_of_known(gaps, axis=0)
        shuffled_variance = linear.var(0)
        factor = np.sqrt(variance / np.where(shuffled_variance > TINY, shuffled_variance, np.inf))
        return cls(
            observed=observed,
            gaps=centre + (gaps - centre) * factor,
            uncertainty=noise.uncertainty(SHUFFLES, rng),
            square_side=side,
            blocks=len(first),
        )

    @property
    def testable(self) -> bool:
        return self.blocks >= MIN_BLOCKS

    def noise_floor(self) -> np.ndarray:
        """The mean spread of the shuffles, per partitioning."""
        return mean_of_known(self._spreads(self.gaps), axis=0)

    def p_values(self) -> tuple[np.ndarray, float]:
        """How often a shuffle reaches the observed spread: per partitioning, and over the set."""
        spreads = self._spreads(self._widened())
        seen = self.observed.spread()
        over_the_set = self._tail(mean_of_known(spreads), mean_of_known(seen))
        return self._tail(spreads, seen), float(over_the_set)

    def weak_partitions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each partition's p-value for being worse than the whole, and the smallest gap its data could show.

        Both are corrected for the number of partitions in the partitioning, by the largest standardised gap
        of each shuffle (Westfall and Young).
        """
        observed = self.observed
        sign = observed.score.sign
        centre = mean_of_known(self.gaps, axis=0)
        deviation = np.sqrt(mean_of_known((self.gaps - centre) ** 2, axis=0)).clip(1e-9)
        shuffled = sign * (centre - self._widened()) / deviation
        seen = sign * (centre + observed.overall - observed.values) / deviation
        p_values = np.full(len(seen), np.nan)
        detectable = np.full(len(seen), np.nan)
        for part in observed.overlay.slices:
            largest = np.fmax.reduce(shuffled[:, part], axis=1, initial=0)
            p_values[part] = self._tail(largest[:, None], seen[part])
            detectable[part] = (np.quantile(largest, 1 - LEVEL) + special.ndtri(POWER)) * deviation[part]
        return p_values, detectable

    def _widened(self) -> np.ndarray:
        centre = mean_of_known(self.gaps, axis=0)
        widened: np.ndarray = centre + (self.gaps - centre) * self.uncertainty[:, None]
        return widened

    def _spreads(self, gaps: np.ndarray) -> np.ndarray:
        return per_partitioning(np.abs(gaps), self.observed.overlay)

    def _tail(self, shuffled: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(seen) & self.testable, tail_share(shuffled, seen), np.nan)


def _shuffled_scores(
    observed: Scores, blocks: BlockCounts, square: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Shuffles by partitions: the score, and its linear part. `square` has an entry per row of the tally."""
    overlay = observed.overlay
    score = observed.score
    squares = square.max() + 1
    counts = blocks.count_by(square, squares)
    row_share = (blocks.weights / score.size(counts)[square]).astype(np.float32)
    in_atom = sparse.csr_array((row_share, (blocks.tally.atom, square)), shape=(len(overlay.table), squares))
    shares = overlay.membership @ in_atom
    through_atoms = in_atom.nnz + overlay.membership.nnz < shares.nnz
    carried = np.column_stack([counts, score.influence(counts)]).astype(np.float32)
    values = np.empty((SHUFFLES, overlay.partitions))
    linear = np.empty_like(values)
    for number in range(SHUFFLES):
        moved = carried[rng.permutation(squares)]
        parts = overlay.membership @ (in_atom @ moved) if through_atoms else shares @ moved
        part_counts = parts[:, :-1]
        values[number] = np.where(score.defined(part_counts), score.value(part_counts), np.nan)
        linear[number] = parts[:, -1] / score.size(part_counts).clip(TINY)
    return values, linear


def tail_share(simulated: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A Monte Carlo p-value, over the first axis. Differences of rounding count as ties."""
    reached = simulated >= seen - 1e-6 * (1 + np.abs(seen))
    share: np.ndarray = (1 + reached.sum(0)) / (1 + len(simulated))
    return share
