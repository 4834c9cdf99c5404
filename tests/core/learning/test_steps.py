import gc
import weakref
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

from fairspace.learning.device import CPU, choose_device, preparing_device
from fairspace.learning.inputs.rows import Inputs
from fairspace.learning.models.network import Architecture, Network
from fairspace.learning.stages.baselines import baseline_stage
from fairspace.learning.strategies.penalties import Adversary, Regulariser
from fairspace.learning.strategies.referee import RefereeRates
from fairspace.learning.training import optimizer
from fairspace.learning.training.backprop import dense_gradients
from fairspace.learning.training.capture import WARM_UP_STEPS
from fairspace.learning.training.epochs import Sampler
from fairspace.learning.training.losses import cross_entropy, dice, squared_error
from fairspace.learning.training.optimizer import AdamW, Schedule
from fairspace.learning.training.steps import Stepper
from fairspace.learning.training.strategy import Strategy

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


def trained(strips, strategy, **settings):
    torch.manual_seed(0)
    network = Network(strips.learner.shape).to(strips.learner.device)
    sampler = Sampler.of(strips.task, np.random.default_rng(0), 64)
    stepper = Stepper(network, sampler, strategy, Schedule(2, 0.01, **settings))
    for done in range(2):
        stepper.run(strategy.plan(lambda: strips.task.referee(network), sampler), done)
    return parameters_to_vector(network.parameters()).detach().cpu().numpy(), stepper


TARGETS = {
    "classes": (cross_entropy, lambda rows: torch.randint(5, (rows,))),
    "a teacher's": (cross_entropy, lambda rows: torch.randn(rows, 5).softmax(1)),
    "dice": (dice, lambda rows: torch.randint(5, (rows,))),
    "numbers": (squared_error, torch.randn),
}


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize(("rows", "inputs", "depth"), [(256, 7, 2), (257, 16, 1), (1, 3, 3), (192, 5, 0)])
def test_written_out_gradients_are_autograds(monkeypatch, rows, inputs, depth, kind, device):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    torch.manual_seed(rows)
    loss, make_targets = TARGETS[kind]
    network = Network(Architecture(inputs, 5, 32, depth)).to(device)
    values = torch.randn(rows, inputs).to(device)
    targets = make_targets(rows).to(device)
    expected = torch.autograd.grad(loss(network(values), targets), [*network.parameters()])
    torch.testing.assert_close(dense_gradients(network, values, targets, loss, threads=2), list(expected))


def test_the_update_is_torchs_adamw_also_for_missing_and_transposed_gradients():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(3, 3)) for _ in range(2)]
    theirs = deepcopy(ours)
    update, oracle = (
        AdamW(ours),
        torch.optim.AdamW(theirs, 0.1, (0.9, 0.99), weight_decay=optimizer.WEIGHT_DECAY),
    )
    for step in range(5):
        gradients = [torch.randn(3, 3).T, torch.randn(3, 3) if step % 2 else None]
        update.step(gradients, 0.1, climb=step == 3)
        for parameter, gradient in zip(theirs, gradients):
            parameter.grad = None if gradient is None else gradient.contiguous() * (-1 if step == 3 else 1)
        oracle.step()
    torch.testing.assert_close(ours, theirs)


def test_an_epoch_draws_each_sample_as_often_as_its_weight_says(make_strips, rng):
    task = make_strips().task
    sampler, weights = Sampler.of(task, rng, 100), np.array([0, 1, 1, 6.0])
    counts = np.bincount(sampler.mixed(weights).rows, minlength=8000)
    chances = weights[task.samples.atoms[:4000]]
    assert counts[4000:].sum() == counts[:4000][chances == 0].sum() == 0
    assert np.abs(counts[:4000] - 4000 * chances / chances.sum()).max() < 2
    assert not sampler.mixed(0 * weights).sizes


@pytest.mark.parametrize("loss", ["cross-entropy", "dice"])
def test_replayed_steps_equal_eager_ones_on_a_stand_in_for_cuda_graphs(make_strips, stand_in_cuda, loss):
    strips = make_strips(loss=loss)
    replayed, stepper = trained(strips, Strategy(), captured=True)
    assert stepper.captured.graph.replays == 2 * 63 - WARM_UP_STEPS
    assert replayed == pytest.approx(trained(strips, Strategy())[0], abs=1e-4)


@pytest.mark.parametrize("strategy", [Regulariser, RefereeRates])
def test_steps_that_vary_are_not_replayed(make_strips, stand_in_cuda, strategy):
    replayed, stepper = trained(make_strips(), strategy(), captured=True)
    assert stepper.captured.graph.replays == 0
    assert replayed == pytest.approx(trained(make_strips(), strategy())[0], abs=1e-4)


def test_a_graph_is_freed_with_its_stepper_and_not_during_a_later_capture(make_strips, stand_in_cuda):
    gc.disable()
    try:
        _, stepper = trained(make_strips(), Strategy(), captured=True)
        captured = weakref.ref(stepper.captured)
        del stepper
        assert captured() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("strategy", "loss"), [(Strategy, "cross-entropy"), (Strategy, "dice"), (Adversary, "cross-entropy")]
)
def test_an_epoch_never_reads_from_the_device(make_strips, monkeypatch, rng, strategy, loss):
    """Tensors on the meta device hold no values, so any wait for one fails."""
    task = make_strips(loss=loss).task
    meta = torch.device("meta")
    samples = replace(
        task.samples,
        inputs=Inputs(task.samples.inputs.values.to(meta)),
        targets=task.samples.targets.to(meta),
    )
    sampler = Sampler.of(replace(task, samples=samples), rng, 1000)
    monkeypatch.setattr(optimizer, "adamw", update := Mock())
    network = Network(Architecture(4, 2, 16)).to(meta)
    Stepper(network, sampler, strategy(), Schedule(1, 0.01, input_noise=0.1)).run(sampler.mixed(), 0)
    assert update.call_count == 40


@pytest.mark.parametrize(("periods", "loss"), [(0, "cross-entropy"), (0, "dice"), (2, "cross-entropy")])
def test_bfloat16_training_scores_as_float32_does(make_strips, periods, loss, device):
    if device.type == "mps":
        pytest.skip("older versions of macOS have no bfloat16")
    strips = make_strips(device, periods, loss, precision="float32")
    full = strips.base()
    low = make_strips(device, periods, loss, precision="bfloat16").base()
    assert low.head.weight.dtype == torch.float32
    assert torch.equal(low.head.weight, full.head.weight) == bool(periods)
    assert strips.task.validator(low).overall == pytest.approx(strips.task.validator(full).overall, abs=0.005)


def test_bfloat16_is_used_only_when_asked_for(make_strips):
    for precision in ("auto", "float32", "bfloat16"):
        learner = make_strips(CPU, 0, "cross-entropy", precision=precision).learner
        assert learner.schedule().bfloat16 == (precision == "bfloat16")


def test_only_cuda_prepares_its_own_inputs():
    assert [preparing_device(torch.device(kind)).type for kind in ("cpu", "mps", "cuda")] == [
        "cpu",
        "cpu",
        "cuda",
    ]


@needs_cuda
@pytest.mark.parametrize(("periods", "loss"), [(0, "cross-entropy"), (0, "dice"), (2, "cross-entropy")])
def test_cuda_graphs_equal_eager_steps(make_strips, periods, loss):
    strips = make_strips(choose_device("cuda"), periods, loss)
    replayed, stepper = trained(strips, Strategy(), captured=True)
    assert stepper.captured.calls == 2 * 63
    assert replayed == pytest.approx(trained(strips, Strategy())[0], abs=1e-3)


@pytest.mark.parametrize(("periods", "method"), [(0, "dro"), (0, "reg"), (2, "adl")])
def test_a_seed_gives_the_same_weights_each_time(make_strips, periods, method, device):
    def weights():
        strips = make_strips(device, periods, epochs=2)
        strips.learner = replace(strips.learner, input_noise=0.1)
        stage = baseline_stage(method, strips.learner, alpha=1, strength=1, length=1)
        return parameters_to_vector(
            strips.run(replace(stage, rule=Mock(objection=lambda *_, **__: "")))[-1].best.model.parameters()
        )

    assert torch.equal(weights(), weights())
