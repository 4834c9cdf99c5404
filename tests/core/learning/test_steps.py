from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from fairspace.bands import Band
from fairspace.learning import steps
from fairspace.learning.backprop import dense_gradients
from fairspace.learning.classifier import Pixels
from fairspace.learning.device import CPU, gains_from_bfloat16, preparing_device
from fairspace.learning.epochs import Sampler
from fairspace.learning.inputs.encoder import HALO, Encoder
from fairspace.learning.methods import stages_of
from fairspace.learning.networks import Architecture, Inputs, Network
from fairspace.learning.penalties import Adversary, Regulariser
from fairspace.learning.referee import RefereeRates
from fairspace.learning.steps import AdamW, Schedule, Stepper
from fairspace.learning.strategy import Strategy
from fairspace.progress import Progress

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no cuda device")


class StandInGraph(TorchDispatchMode):
    """As a CUDA graph does, it records operations with their tensors and numbers, and runs them only on replay."""

    def __init__(self):
        super().__init__()
        self.calls, self.replays = [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation is not torch.ops.aten._local_scalar_dense.default, "a value was read while capturing"
        kwargs = kwargs or {}
        given = dict(zip((one.name for one in operation._schema.arguments), args)) | kwargs
        written = [
            given.get(one.name)
            for one in operation._schema.arguments
            if one.alias_info and one.alias_info.is_write
        ]
        before = [(tensor, tensor.clone()) for tensor in tree_leaves(written) if tensor is not None]
        result = operation(*args, **kwargs)
        for tensor, value in before:
            tensor.data.copy_(value)
        if not operation.is_view:
            self.calls.append((operation, args, kwargs, None if before else result))
        return result

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        for operation, args, kwargs, kept in self.calls:
            result = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(kept), tree_leaves(result)):
                if isinstance(old, torch.Tensor):
                    old.data.copy_(new)


@pytest.fixture
def stand_in_cuda(monkeypatch):
    @contextmanager
    def capture(graph, stream):
        with graph:
            yield

    stand_ins = {
        "CUDAGraph": StandInGraph,
        "graph": capture,
        "stream": nullcontext,
        "Stream": Mock,
        "current_stream": Mock,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)


def trained(trainer, strategy, **settings):
    torch.manual_seed(0)
    network, sampler = (
        Network(trainer.shape).to(trainer.device),
        Sampler.of(trainer.task, np.random.default_rng(0), 64),
    )
    stepper = Stepper(network, sampler, strategy, Schedule(2, 0.01, **settings))
    for done in range(2):
        stepper.run(strategy.plan(lambda: trainer.task.referee(network), sampler), done)
    return parameters_to_vector(network.parameters()).detach().cpu().numpy(), stepper


@pytest.mark.parametrize(("rows", "inputs", "depth"), [(256, 7, 2), (257, 16, 1), (1, 3, 3), (192, 5, 0)])
def test_written_out_gradients_are_autograds(rows, inputs, depth, device):
    torch.manual_seed(rows)
    network = Network(Architecture(inputs, 5, 32, depth)).to(device)
    values, targets = torch.randn(rows, inputs).to(device), torch.randint(5, (rows,)).to(device)
    expected = torch.autograd.grad(
        torch.nn.functional.cross_entropy(network(values), targets), [*network.parameters()]
    )
    torch.testing.assert_close(dense_gradients(network, values, targets), list(expected))


def test_the_update_is_torchs_adamw_also_for_missing_and_transposed_gradients():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(3, 3)) for _ in range(2)]
    theirs = deepcopy(ours)
    update, oracle = AdamW(ours), torch.optim.AdamW(theirs, 0.1, (0.9, 0.99), weight_decay=steps.WEIGHT_DECAY)
    for step in range(5):
        gradients = [torch.randn(3, 3).T, torch.randn(3, 3) if step % 2 else None]
        update.step(gradients, 0.1, climb=step == 3)
        for parameter, gradient in zip(theirs, gradients):
            parameter.grad = None if gradient is None else gradient.contiguous() * (-1 if step == 3 else 1)
        oracle.step()
    torch.testing.assert_close(ours, theirs)


def test_an_epoch_draws_each_sample_as_often_as_its_weight_says(make_trainer, rng):
    task = make_trainer().task
    sampler, weights = Sampler.of(task, rng, 100), np.array([0, 1, 1, 6.0])
    counts = np.bincount(sampler.mixed(weights).rows, minlength=8000)
    chances = weights[task.samples.atoms[:4000]]
    assert counts[4000:].sum() == counts[:4000][chances == 0].sum() == 0
    assert np.abs(counts[:4000] - 4000 * chances / chances.sum()).max() < 2
    assert not sampler.mixed(0 * weights).sizes


@pytest.mark.parametrize("dice", [False, True])
def test_replayed_steps_equal_eager_ones_on_a_stand_in_for_cuda_graphs(make_trainer, stand_in_cuda, dice):
    trainer = make_trainer(dice=dice)
    replayed, stepper = trained(trainer, Strategy(), captured=True)
    assert stepper.captured.graph.replays == 2 * 63 - 3
    assert replayed == pytest.approx(trained(trainer, Strategy())[0], abs=1e-4)


@pytest.mark.parametrize("strategy", [Regulariser, RefereeRates])
def test_steps_that_vary_are_not_replayed(make_trainer, stand_in_cuda, strategy):
    replayed = trained(make_trainer(), strategy(), captured=True)[0]
    assert replayed == pytest.approx(trained(make_trainer(), strategy())[0], abs=1e-4)


@pytest.mark.parametrize(("strategy", "dice"), [(Strategy, False), (Strategy, True), (Adversary, False)])
def test_an_epoch_never_reads_from_the_device(make_trainer, monkeypatch, rng, strategy, dice):
    """Tensors on the meta device hold no values, so any wait for one fails."""
    task, meta = make_trainer(dice=dice).task, torch.device("meta")
    samples = replace(
        task.samples,
        inputs=Inputs(task.samples.inputs.values.to(meta)),
        targets=task.samples.targets.to(meta),
    )
    sampler = Sampler.of(replace(task, samples=samples), rng, 1000)
    monkeypatch.setattr(steps, "adamw", update := Mock())
    network = Network(Architecture(4, 2, 16)).to(meta)
    Stepper(network, sampler, strategy(), Schedule(1, 0.01, input_noise=0.1)).run(sampler.mixed(), 0)
    assert update.call_count == 40


def test_a_windows_inputs_are_made_wholly_on_the_encoders_device(rng):
    values = rng.normal(size=(3, 40, 40)).astype(np.float32)
    encoder = Encoder.fit(values.reshape(3, -1).T, [Band(name) for name in "abc"], 100, False).to(
        torch.device("meta")
    )
    pixels = Pixels.of_window(
        encoder, values, np.ones((40, 40), bool), np.arange(9), np.zeros((9, 2), np.float32), HALO
    )
    assert pixels.inputs().values.is_meta


@pytest.mark.parametrize(("series", "dice"), [(0, False), (0, True), (2, False)])
def test_bfloat16_training_scores_as_float32_does(make_trainer, series, dice):
    low, full = (
        make_trainer(steps=series, dice=dice, precision=precision).train_base(Progress())
        for precision in ("bfloat16", "float32")
    )
    assert low.network.head.weight.dtype == torch.float32
    assert torch.equal(low.network.head.weight, full.network.head.weight) == bool(series)
    assert low.fit.curve[-1].overall == pytest.approx(full.fit.curve[-1].overall, abs=0.003)


def test_fast_paths_are_taken_only_on_hardware_that_gains_and_on_a_gpu_only_if_asked(monkeypatch):
    cuda = torch.device("cuda")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (9, 0))
    for features in ({"avx2": True}, {"amx_bf16": True}):
        monkeypatch.setattr(torch.cpu, "get_capabilities", features.copy, raising=False)
        assert gains_from_bfloat16(CPU, True) == ("amx_bf16" in features)
    assert [gains_from_bfloat16(cuda, asked) for asked in (False, True)] == [False, True]
    assert [preparing_device(cuda, asked) for asked in (False, True)] == [CPU, cuda]
    assert preparing_device(torch.device("mps"), True) == CPU


@needs_cuda
@pytest.mark.parametrize(("series", "dice"), [(0, False), (0, True), (2, False)])
def test_cuda_graphs_equal_eager_steps(make_trainer, series, dice):
    trainer = make_trainer(torch.device("cuda"), series, dice)
    assert trained(trainer, Strategy(), captured=True)[0] == pytest.approx(
        trained(trainer, Strategy())[0], abs=1e-3
    )


@needs_cuda
@pytest.mark.parametrize("method", ["fair", "referee", "reg"])
def test_the_fast_cuda_path_scores_as_the_cpu_does(make_trainer, method):
    def score(device, **options):
        trainer = make_trainer(device, alpha=0.05, **options)
        trainer = replace(trainer, task=replace(trainer.task, counting_device=device))
        return trainer.run(stages_of(method, trainer.options, 0, False), Progress())[-1].fit.curve[-1].overall

    assert score(torch.device("cuda"), fast_gpu=True, precision="bfloat16") == pytest.approx(
        score(CPU), abs=0.02
    )
