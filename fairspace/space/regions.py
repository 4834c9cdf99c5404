"""Merges neighbouring zones into contiguous regions of like size."""

from __future__ import annotations

import heapq

import numpy as np
import shapely
from scipy import sparse, spatial
from scipy.cluster.vq import kmeans2
from scipy.sparse.csgraph import connected_components

ATTEMPTS = 8


def neighbours_of(shapes: np.ndarray) -> list[set[int]]:
    """Zones that share a stretch of border, allowing for slivers. An island is joined to the nearest zone."""
    tolerance = 1e-3 * np.sqrt(np.median(shapely.area(shapes)))
    grown = shapely.buffer(shapely.simplify(shapes, tolerance / 4), tolerance, quad_segs=1)
    one, other = shapely.STRtree(grown).query(grown, predicate="intersects")
    one, other = one[one < other], other[one < other]
    shared = shapely.area(shapely.intersection(grown[one], grown[other])) > 20 * tolerance**2
    pairs = list(zip(one[shared].tolist(), other[shared].tolist()))
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    while True:
        ends = np.array(pairs, int).reshape(-1, 2).T
        count, piece = connected_components(sparse.coo_array((np.ones(len(pairs)), ends), (len(shapes),) * 2))
        if count == 1:
            break
        island = piece == np.bincount(piece).argmin()
        distance, nearest = spatial.KDTree(centres[~island]).query(centres[island])
        pairs.append(
            (np.flatnonzero(island)[distance.argmin()], np.flatnonzero(~island)[nearest[distance.argmin()]])
        )
    neighbours: list[set[int]] = [set() for _ in shapes]
    for a, b in pairs:
        neighbours[a].add(int(b))
        neighbours[b].add(int(a))
    return neighbours


def merge_into_regions(
    neighbours: list[set[int]], centres: np.ndarray, sizes: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The region of each zone, numbered from 0 and from north to south: the most even of a few attempts."""
    attempts = [_grow(neighbours, centres, sizes, count, rng) for _ in range(ATTEMPTS)]
    for region in attempts:
        _balance(region, neighbours, centres, sizes)
    best = min(attempts, key=lambda region: np.bincount(region, sizes).var())
    northing = np.bincount(best, centres[:, 1]) / np.bincount(best)
    numbered: np.ndarray = np.argsort(np.argsort(-northing))[best]
    return numbered


def _grow(
    neighbours: list[set[int]], centres: np.ndarray, sizes: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """From well-spaced seeds, the smallest region takes its nearest free neighbour until none is left."""
    cloud = centres[rng.choice(len(sizes), 20 * count, p=sizes / sizes.sum())]
    cloud += rng.normal(0, 0.1 * centres.std(0).max() / np.sqrt(count), cloud.shape)
    means = kmeans2(cloud, cloud[:count], minit="matrix")[0]
    region = np.full(len(sizes), -1)
    frontiers: list[set[int]] = []
    for number, mean in enumerate(means):
        seed = int(np.where(region < 0, np.hypot(*(centres - mean).T), np.inf).argmin())
        region[seed] = number
        frontiers.append(set(neighbours[seed]))
    queue = sorted((float(sizes[region == number].sum()), number) for number in range(count))
    while queue:
        size, number = heapq.heappop(queue)
        free = [zone for zone in sorted(frontiers[number]) if region[zone] < 0]
        if free:
            zone = free[np.hypot(*(centres[free] - means[number]).T).argmin()]
            region[zone] = number
            frontiers[number] = {*free, *neighbours[zone]}
            heapq.heappush(queue, (size + sizes[zone], number))
    return region


def _balance(region: np.ndarray, neighbours: list[set[int]], centres: np.ndarray, sizes: np.ndarray) -> None:
    """Hand border zones to smaller neighbours, nearest first, while that evens sizes and splits no region."""
    totals = np.bincount(region, sizes)
    moved = True
    while moved:
        moved = False
        means = (
            np.stack([np.bincount(region, axis) for axis in centres.T], axis=1) / np.bincount(region)[:, None]
        )
        moves = {(zone, region[other]) for zone, near in enumerate(neighbours) for other in near}
        moves = {(zone, to) for zone, to in moves if totals[to] + sizes[zone] < totals[region[zone]]}
        for zone, to in sorted(
            moves, key=lambda move: (np.hypot(*(centres[move[0]] - means[move[1]])), move)
        ):
            evens = totals[to] + sizes[zone] < totals[region[zone]] * (1 - 1e-9)
            if (
                evens
                and any(region[n] == to for n in neighbours[zone])
                and _can_leave(zone, region, neighbours)
            ):
                totals[[region[zone], to]] += -sizes[zone], sizes[zone]
                region[zone], moved = to, True


def _can_leave(zone: int, region: np.ndarray, neighbours: list[set[int]]) -> bool:
    beside = {other for other in neighbours[zone] if region[other] == region[zone]}
    if not beside:
        return False
    reached = {zone, min(beside)}
    edge = {min(beside)}
    while edge and not beside <= reached:
        edge = {far for near in edge for far in neighbours[near] if region[far] == region[zone]} - reached
        reached |= edge
    return beside <= reached
