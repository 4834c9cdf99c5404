from dataclasses import dataclass

import numpy as np
import pytest
import torch

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.learning.device import CPU, choose_device
from fairspace.learning.inputs.rows import Inputs
from fairspace.learning.models.network import Architecture
from fairspace.learning.stages.stage import run_stages
from fairspace.learning.stages.trials import Holdout
from fairspace.learning.training.learner import NetworkLearner
from fairspace.learning.training.losses import CLASS_LOSSES
from fairspace.learning.training.samples import Samples
from fairspace.learning.training.task import Task
from fairspace.options.shared import NetworkOptions
from fairspace.progress import Progress

DEVICES = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


@pytest.fixture(
    params=[
        pytest.param(name, marks=pytest.mark.skipif(not there, reason=f"no {name} device"))
        for name, there in DEVICES.items()
    ]
)
def device(request):
    return choose_device(request.param)


@pytest.fixture
def rng():
    """Again here, so that this folder runs alone, on a GPU machine with no GIS library."""
    return np.random.default_rng(0)


@dataclass
class Strips:
    task: Task
    learner: NetworkLearner

    def base(self):
        return self.learner.fit(self.task, None, 0, Progress()).model

    def run(self, *stages):
        return run_stages(Holdout(self.task, 0), self.learner, stages, Progress())


@pytest.fixture
def make_strips():
    def make(device=CPU, periods=0, loss="cross-entropy", **options):
        """Four strips of a 1x4 and a 1x2 grid. In the last, the classes part at another value."""
        rng = np.random.default_rng(0)
        atoms = rng.integers(4, size=8000)
        values = rng.normal(size=(8000, 4)).astype(np.float32)
        targets = values[:, 0] + rng.normal(0, 0.3, 8000) > np.where(atoms == 3, 1, 0)
        samples = Samples(
            inputs=Inputs(torch.from_numpy(values).to(device)),
            targets=torch.from_numpy(targets).long().to(device),
            atoms=atoms,
            units=np.arange(8000),
            chances=np.ones(8000),
            weights=np.ones(8000),
        )
        overlay = Overlay(np.array([[0, 0], [1, 0], [2, 1], [3, 1]]), (4, 2))
        task = Task(
            samples, np.arange(4000), np.arange(4000, 8000), overlay, ClassScore(2), CLASS_LOSSES[loss]
        )
        settings = NetworkOptions(**{"epochs": 4} | options).training_settings()
        return Strips(task, NetworkLearner(Architecture(4, 2, 16, periods=periods), settings, device))

    return make
