"""How near is near: the distance within which places clump far more than random ones would."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, spatial
from scipy.sparse.csgraph import minimum_spanning_tree

REACHES_PER_DOUBLING = 4
# Places are clustered where the surplus of `clustered_reaches` is this large, and this share of all the joining.
LEAST_SURPLUS = 0.1
LEAST_SURPLUS_SHARE = 0.4
FEWEST_PLACES = 8
# A triangle spans a hole if it is so many times as long as most are. Past this share of the extent, it spans a bay.
HOLE_LENGTH = 3
BAY_SPAN = 1 / 3


@dataclass(frozen=True)
class Neighbours:
    """The edges of the places' Delaunay triangulation, which hold every link that single linkage would make."""

    count: int
    pairs: np.ndarray
    lengths: np.ndarray
    hole_share: float = 0  # Of the area among the places, what lies in holes that chance would not leave.

    @classmethod
    def of(cls, places: np.ndarray) -> Neighbours:
        if len(places) < FEWEST_PLACES:
            return cls(len(places), np.empty((0, 2), int), np.empty(0))
        # Joggling lets Qhull take places that lie on one line, or on a lattice.
        triangles = spatial.Delaunay(places - places.mean(axis=0), qhull_options="QJ")
        starts, others = triangles.vertex_neighbor_vertices
        pairs = np.column_stack([np.repeat(np.arange(len(places)), np.diff(starts)), others])
        pairs = pairs[pairs[:, 0] < pairs[:, 1]]
        lengths = np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1)
        return cls(len(places), pairs, lengths, _hole_share(places[triangles.simplices]))

    def within(self, reach: float) -> np.ndarray:
        pairs: np.ndarray = self.pairs[self.lengths <= reach]
        return pairs

    def clustered_reaches(self, shortest: float, longest: float) -> list[float]:
        """The reaches at which the places are plainly clustered, the plainest first.

        Link all places within a reach, and count the clusters. For a random sample, whatever its density and
        outline, the log of that count falls as much again when the reach's area is doubled. Where the places lie
        in fields it falls far, and then stays. The surplus is the first fall less the second, less two standard
        errors.
        """
        doublings = np.log2(longest / shortest)
        reaches = shortest * 2 ** np.arange(0.5, doublings, 1 / REACHES_PER_DOUBLING)
        clusters, fewer = self._cluster_counts(np.stack([reaches, reaches * np.sqrt(2)]))
        first_fall = np.log(self.count / clusters)
        second_fall = np.log(clusters / fewer)
        error = np.sqrt((self.count - fewer + 1) / (self.count * fewer))
        surplus = first_fall - second_fall - 2 * error
        plain = surplus >= np.maximum(LEAST_SURPLUS, LEAST_SURPLUS_SHARE * first_fall)
        return [float(reaches[index]) for index in np.argsort(-surplus, kind="stable") if plain[index]]

    def _cluster_counts(self, reaches: np.ndarray) -> np.ndarray:
        # A sparse graph takes a length of 0 for no edge.
        graph = sparse.coo_array((self.lengths + 1e-9, self.pairs.T), (self.count, self.count))
        links = np.sort(minimum_spanning_tree(graph).data)
        return self.count - np.searchsorted(links, reaches, "right")


def _hole_share(triangles: np.ndarray) -> float:
    """From triangles by corners by coordinates."""
    sides = triangles - np.roll(triangles, 1, axis=1)
    lengths = np.linalg.norm(sides, axis=2).max(axis=1)
    areas = np.abs(np.linalg.det(sides[:, :2]))
    inland = lengths < BAY_SPAN * np.ptp(triangles, axis=(0, 1)).max()
    holes = inland & (lengths > HOLE_LENGTH * np.median(lengths))
    return float(areas[holes].sum() / max(areas[inland].sum(), 1))
