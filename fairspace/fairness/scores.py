"""Performance measures (He et al., Definition 18.2.2), as functions of counts that add up over samples."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

TINY = 1e-12
# Twice over: the count that each sample adds to, and how much it adds, or None for 1.
Terms = tuple[tuple[Any, Any], tuple[Any, Any]]


class Score(ABC):
    """A measure computed from a vector of counts, so that any region's score is a sum away."""

    higher_is_better = True

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def width(self) -> int:
        """The length of the vector of counts."""

    @abstractmethod
    def terms(self, truth: Any, predicted: Any) -> Terms:
        """What the samples add to the counts. Takes tensors too."""

    @abstractmethod
    def value(self, counts: Any) -> Any:
        """The score of counts along the last axis. Takes a tensor too, which gives the soft score."""

    @abstractmethod
    def size(self, counts: np.ndarray) -> np.ndarray:
        """The weight of the samples behind the counts."""

    @abstractmethod
    def loss(self, counts: np.ndarray) -> np.ndarray:
        """The total error: misclassified samples, or squared errors."""

    def defined(self, counts: np.ndarray) -> np.ndarray:
        return self.size(counts) > 0

    @property
    def sign(self) -> int:
        """Multiplying by this makes higher mean better."""
        return 1 if self.higher_is_better else -1

    def influence(self, counts: np.ndarray) -> np.ndarray:
        """Each row's first-order pull on the pooled score, times the pooled size. The pulls sum to 0."""
        total = counts.sum(0)
        steps = 1e-6 * total
        nudged = self.value(total + np.diag(steps)) - self.value(total - np.diag(steps))
        pull: np.ndarray = counts @ (nudged / np.maximum(2 * steps, TINY**2)) * self.size(total)
        return pull


@dataclass(frozen=True)
class ClassScore(Score):
    """`f1` (weighted by support), `macro-f1` or `accuracy`; with `single`, that class's F1.

    The counts are the hits, then the misses, then the false alarms of each class.
    """

    classes: int
    kind: str = "f1"
    single: int | None = None
    single_name: str = ""

    @property
    def title(self) -> str:
        titles = {"f1": "weighted F1", "macro-f1": "macro F1", "accuracy": "accuracy"}
        return titles[self.kind] if self.single is None else f"F1 of {self.single_name}"

    @property
    def width(self) -> int:
        return 3 * self.classes

    def terms(self, truth: Any, predicted: Any) -> Terms:
        wrong = truth != predicted
        shift = self.classes * wrong
        return (truth + shift, None), (predicted + 2 * shift, wrong)

    def parts(self, counts: Any) -> tuple[Any, Any, Any]:
        """Hits, true samples and predicted samples of each class."""
        n = self.classes
        hits = counts[..., :n]
        return hits, hits + counts[..., n : 2 * n], hits + counts[..., 2 * n :]

    def value(self, counts: Any) -> Any:
        hits, truths, predictions = self.parts(counts)
        if self.kind == "accuracy":
            return hits.sum(-1) / truths.sum(-1).clip(TINY)
        f1 = 2 * hits / (truths + predictions).clip(TINY)
        if self.single is not None:
            return f1[..., self.single]
        weights = truths if self.kind == "f1" else (truths + predictions).clip(max=TINY) / TINY
        return (f1 * weights).sum(-1) / weights.sum(-1).clip(TINY)

    def size(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., : 2 * self.classes].sum(-1)

    def loss(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., self.classes : 2 * self.classes].sum(-1)

    def defined(self, counts: np.ndarray) -> np.ndarray:
        if self.single is None:
            return super().defined(counts)
        return self.parts(counts)[1][..., self.single] > 0


@dataclass(frozen=True)
class Rmse(Score):
    """Root mean squared error. With weights, He et al., Eq. 18.20. The counts are samples and squared error."""

    higher_is_better = False

    @property
    def title(self) -> str:
        return "RMSE"

    @property
    def width(self) -> int:
        return 2

    def terms(self, truth: Any, predicted: Any) -> Terms:
        return (0, None), (1, (predicted - truth) ** 2)

    def value(self, counts: Any) -> Any:
        return (counts[..., 1] / counts[..., 0].clip(TINY)) ** 0.5

    def size(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., 0]

    def loss(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., 1]


def count_by(
    groups: Any, size: int, score: Score, terms: Terms, weights: Any = None, bincount: Any = np.bincount
) -> Any:
    """The counts of each group, shaped (size, score.width). Tensors need torch's `bincount`."""
    starts, counts = groups * np.intp(score.width), 0
    for column, amounts in terms:
        amounts = weights if amounts is None else amounts if weights is None else amounts * weights
        counts = counts + bincount(starts + column, amounts, size * score.width).reshape(size, score.width)
    return counts
