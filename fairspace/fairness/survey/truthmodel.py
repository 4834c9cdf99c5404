"""What a pixel truly is, given what the map shows there and around it: a conditional logit (McFadden 1974).

A class is likelier where the map has it nearby, where it usually hides behind the mapped class, and where the
sample has met it. Normal priors keep the many effects small, so a few hundred points can fit them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, optimize, special

from .areas import sum_by

NO_CLASS = -1
MOST_FITTED = 4000
AT_ONCE = 4000
CONTEXT_BINS = 1000
CONTEXT_WIDTHS = (1, 3)  # In bins.
BUMPS_ACROSS = 14
BUMP_HEIGHT = 0.5
LEADING_CLASSES = 12  # Only these many classes' shares may speak for other classes.
# Prior standard deviations, in log odds.
SPREADS = {
    "trust": 3.0,  # In the map's class.
    "class_trust": 0.6,
    "level": 1.5,
    "confusion": 0.8,
    "slope": 2.0,  # On a class's own shares nearby.
    "class_slope": 1.0,
    "place": 1.0,
}


@dataclass(frozen=True)
class Surroundings:
    """Pixels of the map. Classes are indices."""

    row: np.ndarray
    column: np.ndarray
    mapped: np.ndarray
    neighbours: np.ndarray  # Pixels by rings by neighbours: their classes, or NO_CLASS.

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, kept: np.ndarray | slice) -> Surroundings:
        return Surroundings(self.row[kept], self.column[kept], self.mapped[kept], self.neighbours[kept])


@dataclass(frozen=True)
class Clues:
    """What the model is given."""

    mapped: np.ndarray
    own: np.ndarray  # Pixels by classes by scales: how common the class is around the pixel.
    place: np.ndarray  # Pixels by whatever describes the place for all classes alike.

    def less_mean_of(self, other: Clues) -> Clues:
        return Clues(self.mapped, self.own - other.own.mean(0), self.place - other.place.mean(0))


@dataclass(frozen=True)
class Landscape:
    """The map's random `pixels`, which tell how common each class is around the `points`."""

    pixels: Surroundings
    points: Surroundings
    classes: int

    def clues(self, places: Surroundings) -> Clues:
        rings = [self._shares(places.neighbours[:, ring]) for ring in range(places.neighbours.shape[1])]
        rows, columns = self._bins(places)
        wide = [context[rows, columns] for context in self._context]
        own = np.stack([*rings, *(np.log(shares + 0.01) / 3 for shares in wide)], axis=2)
        leading = [shares[:, self._leading] for shares in (rings[-1], *wide)]
        return Clues(places.mapped, own, np.hstack([self._bumps(places), *leading]))

    def _shares(self, neighbours: np.ndarray) -> np.ndarray:
        pixel = np.repeat(np.arange(len(neighbours)), neighbours.shape[1])
        counts = sum_by(pixel, neighbours.ravel() + 1, None, (len(neighbours), self.classes + 1))[:, 1:]
        shares: np.ndarray = counts.astype(np.float32) / counts.sum(1, keepdims=True, dtype=np.float32).clip(
            1
        )
        return shares

    @cached_property
    def _leading(self) -> np.ndarray:
        return np.argsort(-np.bincount(self.points.mapped, minlength=self.classes))[:LEADING_CLASSES]

    def _scaled(self, places: Surroundings, across: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows and columns in steps, `across` of which span the points' bounds; and the steps along each side."""
        sides = np.array([np.ptp(self.points.row), np.ptp(self.points.column)]) + 1.0
        step = max(np.sqrt(sides.prod()) / across, sides.max() / (4 * across))
        rows = (places.row - self.points.row.min()) / step
        columns = (places.column - self.points.column.min()) / step
        return rows, columns, np.ceil(sides / step).astype(int)

    def _bins(self, places: Surroundings) -> tuple[np.ndarray, np.ndarray]:
        rows, columns, (height, width) = self._scaled(places, np.sqrt(CONTEXT_BINS))
        return rows.clip(0, height - 1).astype(int), columns.clip(0, width - 1).astype(int)

    @cached_property
    def _context(self) -> list[np.ndarray]:
        rows, columns, (height, width) = self._scaled(self.pixels, np.sqrt(CONTEXT_BINS))
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        counts = np.zeros((height, width, self.classes), np.float32)
        np.add.at(counts, (*self._bins(self.pixels[inside]), self.pixels.mapped[inside]), 1)
        smoothed = [
            ndimage.gaussian_filter(counts, (side, side, 0), mode="constant") for side in CONTEXT_WIDTHS
        ]
        return [values / values.sum(2, keepdims=True).clip(1e-9) for values in smoothed]

    def _bumps(self, places: Surroundings) -> np.ndarray:
        """Gaussian bumps on a lattice, from which each class's smooth spatial effect is made."""
        rows, columns, (height, width) = self._scaled(places, BUMPS_ACROSS)
        down = _bumps_along(rows, height)
        across = _bumps_along(columns, width)
        bumps: np.ndarray = (BUMP_HEIGHT * down[:, :, None] * across[:, None]).reshape(len(places), -1)
        return bumps


def _bumps_along(places: np.ndarray, steps: int) -> np.ndarray:
    squared = (places.clip(0, steps)[:, None] - np.arange(steps + 1)) ** 2
    # Far tails are cut, since denormal numbers are slow.
    bumps = np.where(squared < 16, np.exp(-squared), 0).astype(np.float32)
    unit: np.ndarray = bumps / np.linalg.norm(bumps, axis=1, keepdims=True)
    return unit


def true_class_chances(landscape: Landscape, truth: np.ndarray) -> Callable[[Surroundings], np.ndarray]:
    """A function that gives places' chances by class, fitted to the `truth` of the landscape's points."""
    fitted = np.random.default_rng(0).permutation(len(truth))[:MOST_FITTED]
    raw = landscape.clues(landscape.points[fitted])
    effects = _fit(raw.less_mean_of(raw), truth[fitted], landscape.classes)

    def chances(places: Surroundings) -> np.ndarray:
        parts = [np.empty((0, landscape.classes), np.float32)]
        for start in range(0, len(places), AT_ONCE):
            clues = landscape.clues(places[start : start + AT_ONCE]).less_mean_of(raw)
            parts.append(special.softmax(_log_odds(effects, clues), axis=1))
        return np.concatenate(parts)

    return chances


def _log_odds(effects: dict[str, np.ndarray], clues: Clues) -> np.ndarray:
    by_map = effects["level"] + effects["confusion"] + np.diag(effects["trust"] + effects["class_trust"])
    by_own = np.einsum("pcs,cs->pc", clues.own, effects["slope"] + effects["class_slope"])
    odds: np.ndarray = by_map[clues.mapped] + by_own + clues.place @ effects["place"]
    return odds


def _gradients(residuals: np.ndarray, clues: Clues, on_map: np.ndarray) -> dict[str, np.ndarray]:
    by_map = on_map.T @ residuals
    by_own = np.einsum("pcs,pc->cs", clues.own, residuals)
    return {
        "trust": np.trace(by_map)[None],
        "class_trust": np.diag(by_map),
        "level": by_map.sum(0),
        "confusion": by_map,
        "slope": by_own.sum(0),
        "class_slope": by_own,
        "place": clues.place.T @ residuals,
    }


def _fit(clues: Clues, truth: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    """The posterior mode. The optimizer sees each effect divided by its prior spread."""
    one_hot = np.eye(classes, dtype=np.float32)
    on_map = one_hot[clues.mapped]
    observed = one_hot[truth]
    shapes = {name: values.shape for name, values in _gradients(observed, clues, on_map).items()}
    ends = np.cumsum([np.prod(shape) for shape in shapes.values()])

    def unpacked(scaled: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(scaled.astype(np.float32), ends[:-1])
        return {name: SPREADS[name] * part.reshape(shapes[name]) for name, part in zip(shapes, parts)}

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = special.log_softmax(_log_odds(unpacked(scaled), clues), axis=1)
        gradients = _gradients(np.exp(log_chances) - observed, clues, on_map)
        flat = np.concatenate([SPREADS[name] * values.ravel() for name, values in gradients.items()])
        misfit = -log_chances[np.arange(len(truth)), truth].sum(dtype=float)
        return misfit + scaled @ scaled / 2, flat + scaled

    options = {"maxiter": 100, "ftol": 1e-5, "maxcor": 5}
    return unpacked(
        optimize.minimize(loss, np.zeros(ends[-1]), jac=True, method="L-BFGS-B", options=options).x
    )
