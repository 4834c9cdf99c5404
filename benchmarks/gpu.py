"""Training on a GPU, on synthetic arrays alone: it needs torch, numpy and scipy, and no GIS library."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.gridspec import parse_grids
from fairspace.learning import location
from fairspace.learning.device import CPU, describe_device, preparing_device
from fairspace.learning.epochs import Sampler
from fairspace.learning.methods import stages_of
from fairspace.learning.networks import Architecture, Inputs, Network
from fairspace.learning.steps import Stepper
from fairspace.learning.strategy import Strategy
from fairspace.learning.task import MOST_JUDGED, Samples, Task
from fairspace.learning.trainer import Trainer
from fairspace.options.shared import NetworkOptions
from fairspace.progress import Progress

from .timing import header, row, timed

BANDS, CLASSES, BATCH = 10, 23, 1024
CELLS = 60  # Across the scene. Every default grid's lines fall between cells.


def make_trainer(count: int, device: torch.device, fast: bool, seed: int = 0) -> Trainer:
    """Classes whose spectra drift from west to east, under the 24 default grids."""
    rng, total = np.random.default_rng(0), count + min(count // 4, MOST_JUDGED)
    places, classes = rng.random((total, 2), np.float32), rng.integers(CLASSES, size=total)
    spectra, drift = rng.normal(0, 0.8, (2, CLASSES, BANDS))
    bands = spectra[classes] + drift[classes] * places[:, :1] ** 2 + rng.normal(size=(total, BANDS))
    inputs = torch.cat([torch.from_numpy(bands).half(), location.waves(places - 0.5).half()], 1)
    atoms, grids = (places * CELLS).astype(int).clip(max=CELLS - 1) @ [CELLS, 1], parse_grids("up-to-5x5")
    down, across = np.divmod(np.arange(CELLS**2), CELLS)
    table = np.column_stack(
        [down * rows // CELLS * columns + across * columns // CELLS for rows, columns in grids]
    )
    ones = np.ones(total)
    samples = Samples(
        Inputs(inputs.to(device)), torch.from_numpy(classes).to(device), atoms, atoms, ones, ones
    )
    overlay = Overlay(table, tuple(rows * columns for rows, columns in grids))
    task = Task(samples, np.arange(count), np.arange(count, total), overlay, ClassScore(CLASSES))
    options = NetworkOptions(batch_size=BATCH, fast_gpu=fast)
    task = replace(task, counting_device=preparing_device(device, fast))
    return Trainer(task, Architecture(BANDS, CLASSES), options, device, seed)


def finished(work: Callable[[], object], device: torch.device) -> float:
    """Seconds until the device has done the work too."""
    synchronize = getattr(torch, device.type).synchronize
    synchronize()
    return timed(lambda: (work(), synchronize()))


def epoch_seconds(count: int, device: torch.device) -> dict[str, float]:
    """The second epoch of each kind of loop, over as many samples as one of FairSpace's."""
    trainers = {
        name: make_trainer(count, device, fast) for name, fast in (("default", False), ("--fast-gpu", True))
    }
    trainer = trainers["default"]
    draws = Sampler.of(trainer.task, np.random.default_rng(0), BATCH).steps * BATCH
    inputs, classes = (
        trainer.task.samples.inputs.values[:draws, :BANDS].float(),
        trainer.task.samples.targets[:draws],
    )
    network = Network(trainer.shape).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)

    def eager(batches: Iterable[tuple[torch.Tensor, torch.Tensor]]) -> None:
        for values, targets in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(values.to(device)), targets.to(device)).backward()
            optimizer.step()

    def ours(trainer: Trainer) -> Callable[[], None]:
        sampler = Sampler.of(trainer.task, np.random.default_rng(0), BATCH)
        stepper = Stepper(Network(trainer.shape).to(device), sampler, Strategy(), trainer.schedule(2))
        return lambda: stepper.run(sampler.mixed(), 0)

    loader = DataLoader(TensorDataset(inputs.cpu(), classes.cpu()), BATCH, shuffle=True)
    loops = {
        "DataLoader loop": lambda: eager(loader),
        "eager loop on resident tensors": lambda: eager(
            (inputs[rows], classes[rows]) for rows in torch.randperm(len(inputs), device=device).split(BATCH)
        ),
        **{name: ours(one) for name, one in trainers.items()},
    }
    return {name: [finished(loop, device) for _ in range(2)][-1] for name, loop in loops.items()}


def whole_training(trainer: Trainer) -> tuple[float, float]:
    """Seconds for the base and the fair model, and the fair one's validation score."""
    steps = []
    stages = stages_of("fair", trainer.options, 0, located=True)
    seconds = finished(lambda: steps.extend(trainer.run(stages, Progress())), trainer.device)
    return seconds, trainer.task.validator(steps[-1].network).overall


def tables(count: int, device: torch.device, seeds: int) -> Iterator[str]:
    found = epoch_seconds(count, device)
    yield header("one epoch", "seconds", "times as long as --fast-gpu")
    yield from (
        row(name, f"{seconds:.3f}", f"{seconds / found['--fast-gpu']:.1f}") for name, seconds in found.items()
    )
    yield "\n" + header(f"base and fair, {count:,} samples", "seconds", "F1 over the seeds")
    for name, where, fast in (("cpu", CPU, False), ("default", device, False), ("--fast-gpu", device, True)):
        seconds, scores = zip(
            *(whole_training(make_trainer(count, where, fast, seed)) for seed in range(seeds))
        )
        yield row(name, f"{np.median(seconds):.1f}", f"{min(scores):.4f} to {max(scores):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3_400_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cuda", help="cpu tries the benchmark itself")
    given = parser.parse_args()
    if given.device == "cuda" and not torch.cuda.is_available():
        print("Skipped: there is no CUDA device.")
        return
    device = torch.device(given.device)
    print(f"On {describe_device(device)}.\n")
    for line in tables(given.samples, device, given.seeds):
        print(line, flush=True)


if __name__ == "__main__":
    main()
