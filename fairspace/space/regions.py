"""Merges neighbouring zones into contiguous regions of like size."""

from __future__ import annotations

import heapq
import warnings
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import sparse, spatial
from scipy.cluster.vq import kmeans2
from scipy.sparse.csgraph import connected_components

ATTEMPTS = 8
FREE = -1


def neighbours_of(shapes: np.ndarray) -> list[set[int]]:
    """Zones that share a stretch of border, allowing for slivers. An island is joined to the nearest zone."""
    pairs = _bordering_pairs(shapes)
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    while bridge := _bridge_from_smallest_island(pairs, centres):
        pairs.append(bridge)
    neighbours: list[set[int]] = [set() for _ in shapes]
    for one, other in pairs:
        neighbours[one].add(other)
        neighbours[other].add(one)
    return neighbours


def _bordering_pairs(shapes: np.ndarray) -> list[tuple[int, int]]:
    tolerance = 1e-3 * np.sqrt(np.median(shapely.area(shapes)))
    grown = shapely.buffer(shapely.simplify(shapes, tolerance / 4), tolerance, quad_segs=1)
    touching = shapely.STRtree(grown).query(grown, predicate="intersects")
    one, other = touching[:, touching[0] < touching[1]]
    # Zones that meet at a corner share only a speck.
    has_border = shapely.area(shapely.intersection(grown[one], grown[other])) > 20 * tolerance**2
    return list(zip(one[has_border].tolist(), other[has_border].tolist()))


def _bridge_from_smallest_island(pairs: list[tuple[int, int]], centres: np.ndarray) -> tuple[int, int] | None:
    ends = np.array(pairs, int).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(pairs)), ends), shape=(len(centres), len(centres)))
    count, island_of = connected_components(graph)
    if count == 1:
        return None
    on_smallest = island_of == np.bincount(island_of).argmin()
    island = np.flatnonzero(on_smallest)
    mainland = np.flatnonzero(~on_smallest)
    distances, nearest = spatial.KDTree(centres[mainland]).query(centres[island])
    shortest = distances.argmin()
    return int(island[shortest]), int(mainland[nearest[shortest]])


def merge_into_regions(
    neighbours: list[set[int]], centres: np.ndarray, sizes: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The region of each zone, numbered from 0 and from north to south: the most even of a few attempts."""
    zones = _Zones(neighbours, centres, sizes)
    attempts = [zones.grow(zones.spaced_places(count, rng)) for _ in range(ATTEMPTS)]
    for region in attempts:
        zones.balance(region)
    best = min(attempts, key=lambda region: np.bincount(region, sizes).var())
    northings = zones.middles(best)[:, 1]
    rank: np.ndarray = np.argsort(np.argsort(-northings))
    numbered: np.ndarray = rank[best]
    return numbered


@dataclass(frozen=True)
class _Zones:
    """The zones to merge. A `region` is an array with the region of each."""

    neighbours: list[set[int]]
    centres: np.ndarray
    sizes: np.ndarray

    def spaced_places(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The k-means of a cloud of points that is dense where the zones are large."""
        drawn = rng.choice(len(self.sizes), 20 * count, p=self.sizes / self.sizes.sum())
        jitter = 0.1 * self.centres.std(axis=0).max() / np.sqrt(count)
        cloud = self.centres[drawn] + rng.normal(0, jitter, (len(drawn), 2))
        with warnings.catch_warnings():
            # A place that attracts no point stays where it began, which serves as well.
            warnings.filterwarnings("ignore", "One of the clusters is empty")
            places: np.ndarray = kmeans2(cloud, cloud[:count], minit="matrix")[0]
        return places

    def grow(self, places: np.ndarray) -> np.ndarray:
        """From a seed at each place, the smallest region takes its nearest free neighbour until none is left."""
        region = np.full(len(self.sizes), FREE)
        frontiers = []
        queue: list[tuple[float, int]] = []
        for number, place in enumerate(places):
            seed = self._nearest(np.flatnonzero(region == FREE), place)
            region[seed] = number
            frontiers.append(set(self.neighbours[seed]))
            heapq.heappush(queue, (float(self.sizes[seed]), number))
        while queue:
            size, number = heapq.heappop(queue)
            free = [zone for zone in sorted(frontiers[number]) if region[zone] == FREE]
            if free:
                zone = self._nearest(np.array(free), places[number])
                region[zone] = number
                frontiers[number] = {*free, *self.neighbours[zone]}
                heapq.heappush(queue, (size + self.sizes[zone], number))
        return region

    def balance(self, region: np.ndarray) -> None:
        """Hand border zones to smaller neighbours, nearest first, while that evens sizes and splits no region."""
        totals = np.bincount(region, self.sizes)
        moved = True
        while moved:
            moved = False
            for zone, taker in self._moves(region, totals):
                giver = region[zone]
                size = self.sizes[zone]
                evens = totals[taker] + size < totals[giver] * (1 - 1e-9)
                if evens and self._can_move(zone, taker, region):
                    totals[giver] -= size
                    totals[taker] += size
                    region[zone] = taker
                    moved = True

    def middles(self, region: np.ndarray) -> np.ndarray:
        sums = np.column_stack([np.bincount(region, axis) for axis in self.centres.T])
        middles: np.ndarray = sums / np.bincount(region)[:, None]
        return middles

    def _nearest(self, zones: np.ndarray, place: np.ndarray) -> int:
        return int(zones[np.hypot(*(self.centres[zones] - place).T).argmin()])

    def _moves(self, region: np.ndarray, totals: np.ndarray) -> list[tuple[int, int]]:
        """Each zone with a smaller region beside it, those nearest to its middle first."""
        middles = self.middles(region)
        beside = {(zone, region[other]) for zone, near in enumerate(self.neighbours) for other in near}
        ranked = sorted(
            (np.hypot(*(self.centres[zone] - middles[taker])), zone, taker)
            for zone, taker in beside
            if totals[taker] + self.sizes[zone] < totals[region[zone]]
        )
        return [(zone, taker) for _, zone, taker in ranked]

    def _can_move(self, zone: int, taker: int, region: np.ndarray) -> bool:
        """Whether the zone borders the taker, and its own region hangs together without it."""
        own = region[zone]
        beside = {other for other in self.neighbours[zone] if region[other] == own}
        if not beside or not any(region[other] == taker for other in self.neighbours[zone]):
            return False
        edge = {min(beside)}
        reached = {zone, *edge}
        while edge and not beside <= reached:
            edge = {far for near in edge for far in self.neighbours[near] if region[far] == own} - reached
            reached |= edge
        return beside <= reached
