"""Extremely randomised trees (Geurts et al. 2006). scikit-learn grows them, and they are kept as arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...progress import Progress
from ..inputs.rows import Inputs
from ..training.task import Fit, Learner, Task
from .descriptive import FewSamples, TensorModel
from .interface import Model

TREES = 120
# Added to each class's share of the votes, so that no class is ruled out.
DOUBT = 0.01
PIECE = 512
STEPS_BETWEEN_DROPS = 4
LEAF = -1


@dataclass(frozen=True)
class Trees(TensorModel):
    """The nodes of all trees, end to end."""

    kind = "trees"

    width: int  # It reads so many of the first descriptors.
    classes: int
    roots: Tensor
    feature: Tensor
    threshold: Tensor
    children: Tensor  # Nodes by 2, or LEAF.
    vote: Tensor

    def infer(self, inputs: Inputs) -> Tensor:
        values = inputs.described(slice(0, self.width)).numpy()
        votes = np.empty((len(values), self.classes), np.float32)
        for start in range(0, len(values), PIECE):
            votes[start : start + PIECE] = self._count_votes(values[start : start + PIECE])
        return torch.from_numpy(np.log(votes / len(self.roots) + DOUBT))

    def _count_votes(self, values: np.ndarray) -> np.ndarray:
        """Walks every sample down every tree at once, dropping the walks that have reached a leaf."""
        feature = self.feature.numpy().astype(np.intp)
        threshold = self.threshold.numpy()
        children = self.children.numpy().astype(np.intp)
        is_leaf = children[:, 0] == LEAF
        # A leaf leads to itself, so that finished walks need not be dropped at every step.
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        flat = values.ravel()
        nodes = np.repeat(self.roots.numpy().astype(np.intp), len(values))
        starts = np.tile(np.arange(len(values)) * self.width, len(self.roots))
        ended = []
        while len(nodes):
            for _ in range(STEPS_BETWEEN_DROPS):
                goes_right = flat.take(starts + feature.take(nodes)) > threshold.take(nodes)
                nodes = children.take(2 * nodes + goes_right)
            at_leaf = is_leaf.take(nodes)
            done = np.flatnonzero(at_leaf)
            ended.append(
                starts.take(done) // self.width * self.classes + self.vote.numpy().take(nodes.take(done))
            )
            walking = np.flatnonzero(~at_leaf)
            nodes = nodes.take(walking)
            starts = starts.take(walking)
        votes = np.bincount(np.concatenate(ended), minlength=len(values) * self.classes)
        return votes.reshape(-1, self.classes)


@dataclass(frozen=True, eq=False)
class TreeLearner(Learner):
    """Grows every tree until its leaves are pure."""

    width: int

    def fit(self, task: Task, start: Model | None, seed: int, progress: Progress) -> Fit:
        # Imported late: it takes a second to load, and mapping has no need of it.
        from sklearn.ensemble import ExtraTreesClassifier

        few = FewSamples.of(task, seed)
        values = task.samples.inputs[few.rows].described(slice(0, self.width)).numpy()
        forest = ExtraTreesClassifier(TREES, random_state=seed).fit(values, few.targets, few.weights)
        trees = [estimator.tree_ for estimator in forest.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        children = [np.where(own == LEAF, LEAF, own + root) for own, root in zip(children, roots)]
        votes = [forest.classes_[tree.value[:, 0].argmax(1)] for tree in trees]
        model = Trees(
            width=self.width,
            classes=few.classes,
            roots=torch.from_numpy(roots).int(),
            feature=torch.from_numpy(np.concatenate([tree.feature for tree in trees]).clip(0)).int(),
            threshold=torch.from_numpy(np.concatenate([tree.threshold for tree in trees])).float(),
            children=torch.from_numpy(np.concatenate(children)).int(),
            vote=torch.from_numpy(np.concatenate(votes)).short(),
        )
        return Fit(model)
