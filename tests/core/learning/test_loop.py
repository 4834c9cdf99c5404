from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from fairspace.fairness.scores import Rmse
from fairspace.learning.models.network import Architecture, Network, SeriesReader
from fairspace.learning.stages.baselines import baseline_stage
from fairspace.learning.strategies.penalties import Regulariser, reverse_gradient, soft_counts
from fairspace.learning.strategies.referee import RefereeRates, lagging_rates
from fairspace.learning.training.epochs import Sampler
from fairspace.learning.training.loop import Budget, fit
from fairspace.learning.training.optimizer import Schedule
from fairspace.learning.training.strategy import Batch, FairStrategy, Strategy
from fairspace.progress import Progress


class AtRates(Strategy):
    def __init__(self, rates):
        self.rates = np.array(rates)

    def plan(self, referee, sampler):
        return sampler.by_partition(sampler.task.overlay.table[:, 0], self.rates)


class Sabotage(FairStrategy):
    """Trains on the wrong labels."""

    def plan(self, referee, sampler):
        return replace(sampler.mixed(), targets=1 - sampler.task.samples.targets)


def test_rates_follow_the_worked_example():
    assert lagging_rates(0.7 - np.array([0.5, 0.6, 0.69, 0.9])) == pytest.approx([1, 0.5, 0.05, 0])
    assert lagging_rates(np.array([-0.1, np.nan])).tolist() == [0, 0]


def test_rates_reach_the_optimizer(make_strips):
    task = make_strips().task
    start = Network(Architecture(4, 2, 16))

    def moved(rates):
        rng = np.random.default_rng(0)
        fitted = fit(
            start, task, strategy=AtRates(rates), schedule=Schedule(1, 1e-4), rng=rng, progress=Progress()
        )
        return (
            (parameters_to_vector(fitted.model.parameters()) - parameters_to_vector(start.parameters()))
            .norm()
            .item()
        )

    assert moved([0, 0, 0, 0]) == 0
    assert moved([0, 0, 0, 0.25]) / moved([0, 0, 0, 1]) == pytest.approx(0.25, rel=0.05)


def test_the_referee_trains_only_laggards_and_visits_every_partitioning(make_strips, rng):
    strips = make_strips()
    network = strips.base()
    sampler = Sampler.of(strips.task, rng, 64)
    strategy = RefereeRates()
    strategy.start(network, sampler)
    epochs = [strategy.plan(lambda: strips.task.referee(network), sampler) for _ in range(2)]
    trained = sorted(sorted(set(strips.task.samples.atoms[epoch.rows].tolist())) for epoch in epochs)
    assert trained == [[2, 3], [3]]
    assert {rate for epoch in epochs for rate in epoch.rates} == {0.5}


def test_a_broken_budget_is_reconditioned_at_once_and_a_kept_one_waits(make_strips, rng):
    strips = make_strips()
    base = strips.base()
    reference = strips.task.validator(base)
    budget = Budget(0.02, t_wait=3)
    schedule = Schedule(12, 0.002)
    result = fit(
        base, strips.task, strategy=Sabotage(), schedule=schedule, rng=rng, progress=Progress(), budget=budget
    )
    for check, following in zip(result.curve, result.curve[1:-1]):
        broken = check.overall < reference.overall - 0.02
        assert (following.epoch - check.epoch, following.reconditioned) == (
            (1, True) if broken else (3, False)
        )
    assert {check.reconditioned for check in result.curve} == {True, False}
    assert result.kept_budget
    assert budget.holds(strips.task.validator(result.model), reference)


def test_the_budget_is_one_sided_and_relative_for_rmse(make_strips):
    scores = make_strips().task.validator(Network(Architecture(4, 2, 16)))
    for score, base, tried in ((scores.score, 0.7, (0.9, 0.681, 0.679)), (Rmse(), 10, (5, 10.19, 10.21))):
        reference = replace(scores, score=score, overall=base)
        held = [Budget(0.02).holds(replace(reference, overall=value), reference) for value in tried]
        assert held == [True, True, False]


@pytest.mark.parametrize("method", ["referee", "dro"])
def test_baselines_lift_the_weak_strip(make_strips, method, device):
    strips = make_strips(device, epochs=8)
    results = strips.run(baseline_stage(method, strips.learner, alpha=0.05, strength=1, length=2))
    base, last = (strips.task.validator(result.best.model) for result in results)
    assert last.values[3] > base.values[3] + 0.015
    assert last.overall >= base.overall - 0.05


@pytest.mark.parametrize(
    ("periods", "loss", "method"), [(2, "cross-entropy", "adl"), (2, "dice", "reg"), (0, "dice", "referee")]
)
def test_any_method_runs_with_any_network_and_loss(make_strips, periods, loss, method, device):
    strips = make_strips(device, periods, loss)
    base, last = strips.run(baseline_stage(method, strips.learner, alpha=0.01, strength=1, length=2))
    assert last.curve[-1].overall > 0.7
    assert strips.task.validator(base.best.model).overall > 0.8


def test_soft_counts_of_confident_outputs_are_the_exact_counts(make_strips, rng):
    task = make_strips().task
    truth, predicted = rng.integers(2, size=(2, 50))
    soft = soft_counts(task.score, 50 * torch.eye(2)[predicted], torch.from_numpy(truth)).sum(0)
    assert soft.numpy() == pytest.approx(
        task.overlay.counts(0 * truth, task.score, truth, predicted)[0], abs=1e-5
    )


def test_reg_is_ten_times_the_mean_distance_of_the_soft_scores(make_strips, rng):
    task, network, strategy = make_strips().task, Network(Architecture(4, 2, 16)), Regulariser()
    strategy.start(network, Sampler.of(task, rng, 64))
    strategy.turns, strategy.target = iter([1]), 0.7
    rows = torch.tensor([np.argmax(task.samples.atoms == atom) for atom in (0, 3)])
    outputs = torch.tensor([[0.2, 0.8], [0.75, 0.25]]).log()
    # One sample of class 1 in each half: soft F1 is 2p / (1 + p).
    expected = 10 * (abs(1.6 / 1.8 - 0.7) + abs(0.5 / 1.25 - 0.7)) / 2
    assert strategy.penalty(Batch(rows, torch.tensor([1, 1]), outputs, outputs)).item() == pytest.approx(
        expected, rel=1e-5
    )


def test_gradient_reversal():
    values = torch.tensor([2.0], requires_grad=True)
    reversed_values = reverse_gradient(values, 0.25)
    (3 * reversed_values).backward()
    assert (reversed_values.item(), values.grad.item()) == (2, -0.75)


def test_attention_is_equations_18_10_and_18_11():
    reader = SeriesReader(3, 5)
    embedding, hidden, _ = (part.detach().numpy() for part in reader(torch.randn(2, 7, 3)))
    energy = np.exp(hidden @ reader.attention.weight.detach().numpy()[0] + reader.attention.bias.item())
    assert embedding == pytest.approx(
        np.einsum("nd,ndh->nh", energy / energy.sum(1, keepdims=True), hidden), abs=1e-6
    )


@pytest.mark.parametrize("periods", [0, 2])
def test_a_widened_network_starts_where_the_old_one_was(periods):
    network, inputs = Network(Architecture(4, 3, 8, periods=periods)), torch.randn(5, 9)
    assert torch.allclose(network.widened(2, 3)(inputs), network(inputs[:, 2:6]), atol=1e-6)
