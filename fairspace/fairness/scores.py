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
    def gradient(self, counts: np.ndarray) -> np.ndarray:
        """How the score changes with each count, along the last axis."""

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
        pull: np.ndarray = counts @ self.gradient(total) * self.size(total)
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
        if self.single is not None:
            return f"F1 of {self.single_name}"
        return {"f1": "weighted F1", "macro-f1": "macro F1", "accuracy": "accuracy"}[self.kind]

    @property
    def width(self) -> int:
        return 3 * self.classes

    def terms(self, truth: Any, predicted: Any) -> Terms:
        wrong = truth != predicted
        shift = self.classes * wrong
        return (truth + shift, None), (predicted + 2 * shift, wrong)

    def parts(self, counts: Any) -> tuple[Any, Any, Any]:
        """Hits, true samples and predicted samples of each class."""
        hits = counts[..., : self.classes]
        misses = counts[..., self.classes : 2 * self.classes]
        false_alarms = counts[..., 2 * self.classes :]
        return hits, hits + misses, hits + false_alarms

    def value(self, counts: Any) -> Any:
        hits, truths, predictions = self.parts(counts)
        if self.kind == "accuracy":
            return hits.sum(-1) / truths.sum(-1).clip(TINY)
        f1 = 2 * hits / (truths + predictions).clip(TINY)
        if self.single is not None:
            return f1[..., self.single]
        weights = truths
        if self.kind == "macro-f1":
            # 1 for each class that is present, in a form that tensors have too.
            weights = (truths + predictions).clip(max=TINY) / TINY
        return (f1 * weights).sum(-1) / weights.sum(-1).clip(TINY)

    def gradient(self, counts: np.ndarray) -> np.ndarray:
        hits, truths, predictions = self.parts(counts)
        value = np.asarray(self.value(counts))[..., None]
        size = truths.sum(-1, keepdims=True).clip(TINY)
        zeros = np.zeros(hits.shape)
        if self.kind == "accuracy":
            return np.concatenate([zeros + (1 - value) / size, zeros - value / size, zeros], axis=-1)
        both = (truths + predictions).clip(TINY)
        f1 = 2 * hits / both
        by_support = zeros
        if self.single is not None:
            weights = zeros + (np.arange(self.classes) == self.single)
        elif self.kind == "f1":
            weights = truths / size
            by_support = (f1 - value) / size
        else:
            present = both > TINY
            weights = present / present.sum(-1, keepdims=True).clip(1)
        by_hit = weights * 2 * (1 - f1) / both
        by_error = -weights * f1 / both
        return np.concatenate([by_hit + by_support, by_error + by_support, by_error], axis=-1)

    @property
    def is_share_of_all(self) -> bool:
        """Whether every sample weighs alike in the score, so that it behaves as a proportion does."""
        return self.single is None and self.kind != "macro-f1"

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

    def gradient(self, counts: np.ndarray) -> np.ndarray:
        value = np.clip(self.value(counts), TINY, None)
        size = counts[..., 0].clip(TINY)
        return np.stack([-value / (2 * size), 1 / (2 * value * size)], axis=-1)

    def size(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., 0]

    def loss(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., 1]


def count_by(
    groups: Any, size: int, score: Score, terms: Terms, weights: Any = None, bincount: Any = np.bincount
) -> Any:
    """The counts of each group, shaped (size, score.width). Tensors need torch's `bincount`."""
    starts = groups * np.intp(score.width)
    counts = 0
    for column, amounts in terms:
        added = bincount(starts + column, weighted(amounts, weights), size * score.width)
        counts = counts + added.reshape(size, score.width)
    return counts


def weighted(amounts: Any, weights: Any) -> Any:
    """The product, where None stands for ones."""
    if amounts is None:
        return weights
    return amounts if weights is None else amounts * weights
