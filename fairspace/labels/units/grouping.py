"""Joins pieces of labels into units: repeated, touching and near ones go together.

Only places decide, not classes, except in a region: labels so crowded that joining would chain them all.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .nearness import Neighbours

# Labels further apart than this are not in one field.
LONGEST_REACH_METRES = 1500
LONGEST_REACH_PIXELS = 3  # For pixels so coarse that this is further.
# A cluster is a region if it holds this share of the pieces, and so many fields or this share of the extent.
REGION_SHARE = 1 / 20
REGION_FIELDS = 12
REGION_SPAN = 1 / 2
# Regions that hold no more than this share of the pieces stay whole, since enough units lie outside them.
TOLERATED_REGIONS = 1 / 3
# In a region, a class that sprawls over this share of the extent is cut along a lattice of so many squares.
SPRAWL_SPAN = 1 / 4
SQUARES_ACROSS = 16
# Points in fields so crowded that they chain are told from a random sample by the holes that the other fields
# leave, and by this share of them lying in fields of so many.
LEAST_HOLE_SHARE = 0.2
FULL_FIELD_SHARE = 0.8
FEWEST_IN_FIELD = 6

NO_PAIRS = np.empty((0, 2), int)


@dataclass(frozen=True)
class Pieces:
    """The smallest parts that a unit is made of: features, or patches of one class. Pairs are rows of two."""

    centres: np.ndarray  # In pixels.
    classes: np.ndarray
    bound: (
        np.ndarray
    )  # Pairs that nothing may part: labels of the same ground, or of one of the user's groups.
    sides: np.ndarray  # Pairs that touch along a side.
    corners: np.ndarray  # Pairs that touch at a corner alone.
    grouped: np.ndarray  # Whether the user has said which group a piece is in.

    def __len__(self) -> int:
        return len(self.centres)


@dataclass(frozen=True)
class Grouping:
    """A unit bears the number of its first piece."""

    unit_of_piece: np.ndarray
    reach: float = 0  # In pixels: how far apart near pieces may be. 0 if they are not clustered.


def group_pieces(pieces: Pieces, pixel_metres: float, resolution: float = 1) -> Grouping:
    """`resolution` is the distance, in pixels, below which places are the same."""
    longest = max(LONGEST_REACH_METRES / pixel_metres, LONGEST_REACH_PIXELS * resolution)
    near, reach = _near_pairs(pieces, resolution, longest)
    links = _undecided(pieces, np.vstack([pieces.sides, near]))
    corners = _undecided(pieces, pieces.corners)
    in_region = _in_regions(pieces, np.vstack([links, corners]))
    if in_region.mean() <= TOLERATED_REGIONS:
        return Grouping(_clusters(pieces, np.vstack([links, corners])), reach)
    kept = [links[~in_region[links[:, 0]]], corners[~in_region[corners[:, 0]]]]
    kept.append(_within_fields(pieces, links[in_region[links[:, 0]]]))
    return Grouping(_clusters(pieces, np.vstack(kept)), reach)


def first_linked(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each of so many things, the first of those that a chain of pairs links it to."""
    graph = sparse.coo_array((np.ones(len(pairs), bool), pairs.T), (count, count))
    component = connected_components(graph, directed=False)[1]
    first: np.ndarray = np.unique(component, return_index=True)[1][component]
    return first


def _near_pairs(pieces: Pieces, shortest: float, longest: float) -> tuple[np.ndarray, float]:
    """Pairs that link the clumps of touching pieces, if those are clustered, and the reach of the links."""
    touching = _undecided(pieces, np.vstack([pieces.sides, pieces.corners]))
    if pieces.grouped.all() or _in_regions(pieces, touching).mean() > 0.5:
        return NO_PAIRS, 0
    firsts, clump, sizes = np.unique(_clusters(pieces, touching), return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(clump, axis) / sizes for axis in pieces.centres.T])
    neighbours = Neighbours.of(centres)
    reaches = neighbours.clustered_reaches(shortest, longest)
    for reach in reaches:
        near = firsts[neighbours.within(reach)]
        if _in_regions(pieces, np.vstack([touching, near])).mean() <= 0.5:
            return near, reach
    if reaches and neighbours.hole_share >= LEAST_HOLE_SHARE:
        near = firsts[neighbours.within(min(reaches))]
        if _fill_fields(pieces, np.vstack([touching, near])):
            return near, min(reaches)
    return NO_PAIRS, 0


def _fill_fields(pieces: Pieces, links: np.ndarray) -> bool:
    """Whether the links within classes make compact fields, each of many pieces."""
    field = _clusters(pieces, _same_class(pieces, links))
    is_full = np.bincount(field)[field] >= FEWEST_IN_FIELD
    return bool((is_full & (_spans(pieces, field) <= REGION_SPAN)).mean() >= FULL_FIELD_SHARE)


def _in_regions(pieces: Pieces, links: np.ndarray) -> np.ndarray:
    """Whether the links chain each piece into a region."""
    cluster = _clusters(pieces, links)
    field = _clusters(pieces, _same_class(pieces, links))
    fields = np.bincount(cluster[np.unique(field)], minlength=len(pieces))[cluster]
    large = np.bincount(cluster)[cluster] > REGION_SHARE * len(pieces)
    return np.asarray(large & ((fields >= REGION_FIELDS) | (_spans(pieces, cluster) > REGION_SPAN)))


def _within_fields(pieces: Pieces, links: np.ndarray) -> np.ndarray:
    """Of a region's links, those that stay inside a field."""
    links = _same_class(pieces, links)
    sprawls = _spans(pieces, _clusters(pieces, links)) > SPRAWL_SPAN
    square = (pieces.centres - pieces.centres.min(axis=0)) // (_extent(pieces) / SQUARES_ACROSS)
    same_square = (square[links[:, 0]] == square[links[:, 1]]).all(axis=1)
    kept: np.ndarray = links[same_square | ~sprawls[links[:, 0]]]
    return kept


def _clusters(pieces: Pieces, links: np.ndarray) -> np.ndarray:
    return first_linked(len(pieces), np.vstack([pieces.bound, links]))


def _same_class(pieces: Pieces, links: np.ndarray) -> np.ndarray:
    kept: np.ndarray = links[pieces.classes[links[:, 0]] == pieces.classes[links[:, 1]]]
    return kept


def _undecided(pieces: Pieces, links: np.ndarray) -> np.ndarray:
    """Between two pieces that both have a group, the user has the last word."""
    kept: np.ndarray = links[~pieces.grouped[links].all(axis=1)]
    return kept


def _spans(pieces: Pieces, cluster: np.ndarray) -> np.ndarray:
    """For each piece, the longer side of its cluster as a share of the extent of all."""
    low = pieces.centres.copy()
    high = pieces.centres.copy()
    np.minimum.at(low, cluster, pieces.centres)
    np.maximum.at(high, cluster, pieces.centres)
    return np.asarray((high - low).max(axis=1)[cluster] / _extent(pieces))


def _extent(pieces: Pieces) -> float:
    return max(float(np.ptp(pieces.centres, axis=0).max()), 1)
