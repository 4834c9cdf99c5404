"""Checks and times every CUDA path on synthetic arrays. It needs torch, numpy, scipy and pytest, and no GIS library."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from fairspace.bands import Band
from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.gridspec import parse_grids
from fairspace.learning.classifier import Classifier
from fairspace.learning.classifying import classify
from fairspace.learning.device import CPU, choose_device, describe_device, preparing_device
from fairspace.learning.inputs import location
from fairspace.learning.inputs.context import HALO, RADIUS
from fairspace.learning.inputs.encoder import Encoder
from fairspace.learning.inputs.pixels import Pixels
from fairspace.learning.inputs.rows import Inputs
from fairspace.learning.models.network import Architecture, Network
from fairspace.learning.smoothing import Smoothing
from fairspace.learning.stages import plans
from fairspace.learning.stages.stage import run_stages
from fairspace.learning.stages.trials import Holdout
from fairspace.learning.training.epochs import Sampler
from fairspace.learning.training.learner import NetworkLearner
from fairspace.learning.training.samples import Samples
from fairspace.learning.training.scorer import MOST_SCORED
from fairspace.learning.training.steps import Stepper
from fairspace.learning.training.strategy import Strategy
from fairspace.learning.training.task import Task
from fairspace.legend import Legend
from fairspace.options.shared import NetworkOptions
from fairspace.progress import Progress

from .timing import header, row, timed

TESTS = Path(__file__).parents[1] / "tests" / "core" / "learning"
BANDS = 10
CLASSES = 23
BATCH = 1024
# Across the scene. Every default grid's lines fall between these squares.
SQUARES = 60
WINDOW = 512
REPEATS = 4


@dataclass(frozen=True)
class Problem:
    """Classes whose spectra drift from west to east, under the 24 default grids."""

    task: Task
    base: NetworkLearner

    @classmethod
    def make(cls, count: int, device: torch.device) -> Problem:
        rng = np.random.default_rng(0)
        total = count + min(count // 4, MOST_SCORED)
        places = rng.random((total, 2), np.float32)
        classes = rng.integers(CLASSES, size=total)
        spectra, drift = rng.normal(0, 0.8, (2, CLASSES, BANDS))
        bands = spectra[classes] + drift[classes] * places[:, :1] ** 2 + rng.normal(size=(total, BANDS))
        inputs = torch.cat([torch.from_numpy(bands).half(), location.waves(places - 0.5).half()], 1)
        atoms = (places * SQUARES).astype(int).clip(max=SQUARES - 1) @ [SQUARES, 1]
        samples = Samples(
            inputs=Inputs(inputs.to(device)),
            targets=torch.from_numpy(classes).to(device),
            atoms=atoms,
            units=atoms,
            chances=np.ones(total),
            weights=np.ones(total),
        )
        task = Task(samples, np.arange(count), np.arange(count, total), _default_grids(), ClassScore(CLASSES))
        settings = NetworkOptions(batch_size=BATCH, fast_gpu=True).training_settings()
        return cls(task, NetworkLearner(Architecture(BANDS, CLASSES), settings, device))


def _default_grids() -> Overlay:
    grids = parse_grids("up-to-5x5")
    down, across = np.divmod(np.arange(SQUARES**2), SQUARES)
    cells = [down * rows // SQUARES * columns + across * columns // SQUARES for rows, columns in grids]
    return Overlay(np.column_stack(cells), tuple(rows * columns for rows, columns in grids))


def finished(work: Callable[[], object], device: torch.device) -> float:
    """Seconds until the device has done the work too."""
    synchronize = getattr(torch, device.type).synchronize
    synchronize()
    return timed(lambda: (work(), synchronize()))


def quickest(work: Callable[[], object], device: torch.device) -> float:
    return min(finished(work, device) for _ in range(REPEATS))


def epoch_table(problem: Problem) -> Iterator[str]:
    task = problem.task
    device = problem.base.device
    sampler = Sampler.of(task, np.random.default_rng(0), BATCH, preparing_device(device))
    draws = sampler.steps * BATCH
    inputs = task.samples.inputs.values[:draws, :BANDS].float()
    classes = task.samples.targets[:draws]
    network = Network(problem.base.shape).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)

    def eager(batches: Iterable[tuple[torch.Tensor, torch.Tensor]]) -> None:
        for values, targets in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(values.to(device)), targets.to(device)).backward()
            optimizer.step()

    def resident() -> None:
        eager((inputs[rows], classes[rows]) for rows in torch.randperm(draws, device=device).split(BATCH))

    def ours(**changes: bool) -> Callable[[], None]:
        schedule = replace(problem.base.schedule(), **changes)
        stepper = Stepper(network.on(device), sampler, Strategy(), schedule)
        return lambda: stepper.run(sampler.mixed(), done=0)

    loops = {
        "FairSpace": ours(),
        "FairSpace without graphs": ours(captured=False),
        "FairSpace in bfloat16": ours(bfloat16=True),
        "An eager loop on resident tensors": resident,
        "A DataLoader loop": partial(
            eager, DataLoader(TensorDataset(inputs.cpu(), classes.cpu()), BATCH, shuffle=True)
        ),
    }
    seconds = {name: quickest(loop, device) for name, loop in loops.items()}
    yield header(f"an epoch of {draws:,} samples", "seconds", "ratio")
    for name, own in seconds.items():
        yield row(name, f"{own:.3f}", f"{own / seconds['FairSpace']:.1f} x")


def training_row(problem: Problem) -> str:
    base = problem.base
    stages = [
        *plans.input_stages(base, context=0, position=True),
        plans.weights_stage(base, plans.Fairness(None, 1)),
    ]
    results = []
    seconds = finished(
        lambda: results.extend(run_stages(Holdout(problem.task, 0), base, stages, Progress())), base.device
    )
    score = problem.task.validator(results[-1].best.model).overall
    return row(describe_device(base.device), f"{seconds:.1f}", f"{score:.4f}")


def mapping_table(devices: list[torch.device]) -> Iterator[str]:
    """With the context and smoothing, from the host's array to the host's classes."""
    halo = HALO + RADIUS
    values = (
        np.random.default_rng(0).normal(size=(BANDS, WINDOW + 2 * halo, WINDOW + 2 * halo)).astype(np.float32)
    )
    valid = np.ones(values.shape[1:], bool)
    bands = [Band(str(number)) for number in range(BANDS)]
    encoder = Encoder.fit(values.reshape(BANDS, -1).T, bands, units=10**6, as_series=False)
    network = Network(Architecture(BANDS, CLASSES, context=encoder.context_width))
    classifier = Classifier(bands, Legend().only(range(CLASSES)), encoder, network, smoothing=Smoothing(1, 1))

    def classes(placed: Classifier, own_encoder: Encoder) -> np.ndarray:
        pixels = Pixels.of_window(own_encoder, values, valid, halo=halo)
        return np.concatenate(
            [placed.codes(one) for (one,) in classify([placed], pixels, np.arange(WINDOW**2))]
        )

    yield header(f"mapping {WINDOW} x {WINDOW} pixels", "seconds", "agrees with the CPU")
    expected = classes(classifier, encoder)
    for device in devices:
        work = partial(classes, classifier.on(device), encoder.to(preparing_device(device)))
        yield row(
            describe_device(device), f"{quickest(work, device):.3f}", f"{(work() == expected).mean():.3%}"
        )


def tables(count: int, device: torch.device) -> Iterator[str]:
    problem = Problem.make(count, device)
    yield from epoch_table(problem)
    yield "\n" + header(f"base and fair, {count:,} samples", "seconds", "validation F1")
    yield training_row(problem)
    yield training_row(Problem.make(count, CPU)) + "\n"
    yield from mapping_table([device, CPU])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3_400_000)
    parser.add_argument("--device", default="cuda", help="cpu tries the benchmark itself")
    given = parser.parse_args()
    device = choose_device(given.device)
    print(f"On {describe_device(device)}, with torch {torch.__version__}.\n")
    for line in tables(given.samples, device):
        print(line, flush=True)
    raise SystemExit(
        pytest.main([str(TESTS), f"--confcutdir={TESTS}", "-q", "--tb=short", "-rf", "-k", device.type])
    )


if __name__ == "__main__":
    main()
