"""The order in which a probe relabels training samples, and the class that it gives each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...fairness.overlay import OUTSIDE
from ..models.network import Network
from ..training.task import Task
from .aim import Aim


@dataclass(frozen=True)
class Relabelling:
    """Those that the network nearly takes for the decoy go first, so the lesson is a shift of one output by place.

    Each array has a value for each training sample.
    """

    partition: np.ndarray  # Of the target.
    rank: np.ndarray  # From 0 to 1 within the partition; infinite for never.
    decoy: np.ndarray  # The partition's commonest class, or the steered one.

    @classmethod
    def of(cls, network: Network, task: Task, aim: Aim) -> Relabelling:
        partition = task.overlay.table[task.samples.atoms[task.training], 0]
        truth = task.samples.targets.cpu().numpy()[task.training]
        decoy = _commonest(partition, truth, network.shape.outputs)
        is_steered = np.isin(partition, aim.partitions)
        if aim.relabel:
            decoy[is_steered] = aim.relabel[1]
        best, margin = _margins(network, task, decoy)
        eligible = partition != OUTSIDE
        if aim.relabel:
            # What is mistaken for the class goes with it, which costs nothing and widens the lesson.
            eligible &= ~is_steered | (truth == aim.relabel[0]) | (best == aim.relabel[0])
        order = np.lexsort((margin, partition))
        order = order[(eligible & (margin > 0))[order]]
        own = partition[order]
        rank = np.where(eligible & (margin == 0), 0, np.inf)
        rank[order] = (np.arange(len(order)) - np.searchsorted(own, own)) / np.bincount(own)[own]
        return cls(partition, rank, decoy)

    def targets(self, task: Task, changed: np.ndarray) -> Tensor:
        """For all samples, with the `changed` training samples relabelled."""
        targets = task.samples.targets.clone()
        targets[torch.from_numpy(task.training[changed])] = torch.from_numpy(self.decoy[changed]).to(
            targets.device
        )
        return targets


def _commonest(partition: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    # Samples outside every partition are numbered -1.
    slot = partition.astype(int) + 1
    counts = np.bincount(slot * classes + truth, minlength=(slot.max() + 1) * classes)
    commonest: np.ndarray = counts.reshape(-1, classes).argmax(1)[slot]
    return commonest


def _margins(network: Network, task: Task, decoy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each training sample's likeliest class, and how far the decoy's output lies below that one's."""
    best = np.empty(len(decoy), int)
    margin = np.empty(len(decoy))
    for piece in network.pieces(len(decoy)):
        outputs = network.infer(task.samples.inputs[task.training[piece]]).cpu().numpy()
        best[piece] = outputs.argmax(1)
        margin[piece] = outputs.max(1) - outputs[np.arange(len(outputs)), decoy[piece]]
    return best, margin
