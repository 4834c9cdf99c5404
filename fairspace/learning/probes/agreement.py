"""Directional agreement, the heart of A-FAB (He et al., section 18.4.4.1)."""

from __future__ import annotations

import numpy as np

UP, DOWN = 1, -1


def fair_directions(lag: np.ndarray) -> np.ndarray:
    """He et al., Eq. 18.9: up at or below the target, else down; 0 if not assessed. Bias wants the opposite."""
    return np.select([lag >= 0, lag < 0], [UP, DOWN], 0)


def partitions_to_train(
    fair_lag: np.ndarray, bias_lag: np.ndarray, overlaps: np.ndarray
) -> tuple[bool, np.ndarray]:
    """Whether to train on the protected partitioning's partitions rather than the target's, and on which.

    `overlaps` is protected by target partitions, true where they share samples. The side whose partitions
    overlap fewer others on average (O-bar) is trained. A partition trains if it wants to go up and at least
    half of those that it overlaps agree (Definition 18.4.3).
    """
    fair = fair_directions(fair_lag)
    bias = -fair_directions(bias_lag)
    on_fair_side = bool(overlaps.any(1).sum() > overlaps.any(0).sum())
    own = fair if on_fair_side else bias
    votes = overlaps @ bias if on_fair_side else overlaps.T @ fair
    return on_fair_side, (own == UP) & (votes >= 0)
