"""Divides many zones into overlapping tiles, since an exact solution costs the cube of its samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import spatial

MOST_SOLVED = 4500
MOST_IN_TILE = 2400


@dataclass(frozen=True)
class Tile:
    """Zones to solve for, and the zones whose samples are used: those and their nearest neighbours."""

    own: np.ndarray
    zones: np.ndarray


def tiles_of(places: np.ndarray, sizes: np.ndarray) -> list[Tile]:
    """Halves the zones along their longer side until each part, with a margin, can be solved."""

    def split(own: np.ndarray) -> list[Tile]:
        if sizes[own].sum() > MOST_IN_TILE / 2 and len(own) > 1:
            longer_side = np.ptp(places[own], axis=0).argmax()
            order = own[np.argsort(places[own, longer_side], kind="stable")]
            return [tile for half in np.array_split(order, 2) for tile in split(half)]
        others = np.setdiff1d(np.arange(len(places)), own)
        distances, _ = spatial.KDTree(places[own]).query(places[others])
        others = others[np.argsort(distances, kind="stable")]
        margin = others[sizes[others].cumsum() <= MOST_IN_TILE - sizes[own].sum()]
        return [Tile(own, np.append(own, margin))]

    everything = np.arange(len(places))
    return [Tile(everything, everything)] if sizes.sum() <= MOST_SOLVED else split(everything)
