import numpy as np
import pytest
import torch

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.learning.networks import Architecture, Inputs
from fairspace.learning.task import Samples, Task
from fairspace.learning.trainer import Trainer
from fairspace.options.shared import NetworkOptions

DEVICES = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


@pytest.fixture(
    params=[
        pytest.param(name, marks=pytest.mark.skipif(not there, reason=f"no {name} device"))
        for name, there in DEVICES.items()
    ]
)
def device(request):
    return torch.device(request.param)


@pytest.fixture
def rng():
    """Again here, so that this folder runs alone, on a GPU machine with no GIS library."""
    return np.random.default_rng(0)


@pytest.fixture
def make_trainer():
    def make(device=torch.device("cpu"), steps=0, dice=False, **options):  # noqa: B008
        """Four strips of a 1x4 and a 1x2 grid. In the last, the classes part at another value."""
        rng = np.random.default_rng(0)
        atoms, values = rng.integers(4, size=8000), rng.normal(size=(8000, 4)).astype(np.float32)
        targets = torch.from_numpy(
            values[:, 0] + rng.normal(0, 0.3, 8000) > np.where(atoms == 3, 1, 0)
        ).long()
        ones, inputs = np.ones(8000), Inputs(torch.from_numpy(values).to(device))
        samples = Samples(inputs, targets.to(device), atoms, np.arange(8000), ones, ones)
        overlay = Overlay(np.array([[0, 0], [1, 0], [2, 1], [3, 1]]), (4, 2))
        task = Task(samples, np.arange(4000), np.arange(4000, 8000), overlay, ClassScore(2), dice)
        return Trainer(
            task, Architecture(4, 2, 16, periods=steps), NetworkOptions(**{"epochs": 4} | options), device, 0
        )

    return make
