"""A stratified sample of independent units, and the variance of a total estimated from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from ..scores import TINY

ALPHA = 0.05
UNUSED = -1
# Each round spends this share of the error rate that the rounds before it left.
SPENT_SHARE = 0.8


def critical_value(rounds: np.ndarray | int) -> np.ndarray:
    """The normal quantile for a look at the data after so many rounds.

    The rounds' error rates sum to ALPHA, so the intervals hold together however often one looks and adds points.
    """
    spent = ALPHA * SPENT_SHARE * (1 - SPENT_SHARE) ** (np.asarray(rounds) - 1.0)
    quantile: np.ndarray = -special.ndtri(spent / 2)
    return quantile


@dataclass(frozen=True)
class Sample:
    """One entry per unit, by its number in the tally. The weights are the tally's."""

    stratum: np.ndarray  # From 0, or UNUSED for a unit that is no part of the sample.
    unseen: np.ndarray  # The share of the unit's stratum that is not in the sample.
    round: np.ndarray | None = None  # From 1; None for a sample that cannot grow by rounds.

    def __len__(self) -> int:
        return len(self.stratum)

    def variance(self, values: sparse.csr_array) -> np.ndarray:
        """The with-replacement variance of each row's sum, for weighted values in a column per unit.

        Cochran (1977), Eq. 5.12. A stratum of one unit has no spread of its own, so its value counts whole.
        """
        used = np.flatnonzero(self.stratum != UNUSED)
        sizes = np.bincount(self.stratum[used])
        shape = (len(self), len(sizes))
        in_stratum = sparse.csr_array((np.ones(len(used)), (used, self.stratum[used])), shape=shape)
        squares = values.power(2) @ in_stratum
        sums = values @ in_stratum
        freedom = (sizes - 1).clip(1)
        variance: np.ndarray = squares @ (sizes / freedom) - sums.power(2) @ ((sizes > 1) / freedom)
        return variance.clip(0)

    def unseen_in(self, weights: sparse.csr_array) -> np.ndarray:
        """The finite-population correction for each row of `weights`: 0 where everything is labelled."""
        squares = weights.power(2)
        unseen: np.ndarray = squares @ self.unseen / squares.sum(1).clip(TINY)
        return unseen

    def rounds_in(self, weights: sparse.csr_array) -> np.ndarray:
        """The last round that added a unit to each row of `weights`."""
        if self.round is None:
            return np.ones(weights.shape[0], int)
        last: np.ndarray = (weights > 0).multiply(self.round).max(axis=1).toarray().ravel()
        return last.clip(1)

    def quantiles(self, weights: sparse.csr_array) -> np.ndarray:
        """The number of standard errors that each row's interval reaches to either side."""
        if self.round is not None:
            return critical_value(self.rounds_in(weights))
        student: np.ndarray = special.stdtrit((np.diff(weights.indptr) - 1).clip(1), 1 - ALPHA / 2)
        return student
