from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from fairspace.fairness.scores import Rmse
from fairspace.learning.epochs import Sampler
from fairspace.learning.loop import Budget, fit
from fairspace.learning.methods import Stage, stages_of
from fairspace.learning.networks import Architecture, Network, SeriesReader
from fairspace.learning.penalties import Regulariser, reverse_gradient
from fairspace.learning.referee import RefereeRates, lagging_rates
from fairspace.learning.steps import Schedule
from fairspace.learning.strategy import Batch, FairStrategy, Strategy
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


def test_rates_reach_the_optimizer(make_trainer, rng):
    task, start = make_trainer().task, Network(Architecture(4, 2, 16))

    def moved(rates):
        after = fit(
            start, task, AtRates(rates), Schedule(1, 1e-4), np.random.default_rng(0), Progress()
        ).network
        return (
            (parameters_to_vector(after.parameters()) - parameters_to_vector(start.parameters()))
            .norm()
            .item()
        )

    assert moved([0, 0, 0, 0]) == 0
    assert moved([0, 0, 0, 0.25]) / moved([0, 0, 0, 1]) == pytest.approx(0.25, rel=0.05)


def test_the_referee_trains_only_laggards_and_visits_every_partitioning(make_trainer, rng):
    trainer = make_trainer()
    network, sampler, strategy = (
        trainer.train_base(Progress()).network,
        Sampler.of(trainer.task, rng, 64),
        RefereeRates(),
    )
    strategy.start(network, sampler)
    epochs = [strategy.plan(lambda: trainer.task.referee(network), sampler) for _ in range(2)]
    assert sorted(set(trainer.task.samples.atoms[epoch.rows].tolist()) == {3} for epoch in epochs) == [
        False,
        True,
    ]
    assert all(
        set(epoch.rates) == {0.5} and trainer.task.samples.atoms[epoch.rows].min() >= 2 for epoch in epochs
    )


def test_a_broken_budget_is_reconditioned_at_once_and_a_kept_one_waits(make_trainer, rng):
    trainer = make_trainer()
    base = trainer.train_base(Progress()).network
    budget = Budget(trainer.task.validator(base), 0.02, t_wait=3)
    result = fit(base, trainer.task, Sabotage(), Schedule(12, 0.002), rng, Progress(), budget)
    for check, following in zip(result.curve, result.curve[1:-1]):
        broken = check.overall < budget.base.overall - 0.02
        assert (following.epoch - check.epoch, following.reconditioned) == (
            (1, True) if broken else (3, False)
        )
    assert {check.reconditioned for check in result.curve} == {True, False}
    assert budget.holds(trainer.task.validator(result.network))


def test_the_budget_is_one_sided_and_relative_for_rmse(make_trainer):
    scores = make_trainer().task.validator(Network(Architecture(4, 2, 16)))
    for score, base, kept, broken in (
        (scores.score, 0.7, (0.9, 0.681), 0.679),
        (Rmse(), 10, (5, 10.19), 10.21),
    ):
        budget = Budget(replace(scores, score=score, overall=base), 0.02, 5)
        assert [budget.holds(replace(budget.base, overall=value)) for value in (*kept, broken)] == [
            True,
            True,
            False,
        ]


def test_the_base_model_is_returned_when_nothing_is_fairer(make_trainer):
    base, step = make_trainer().run([Stage("idle", RefereeRates(0), 1, 0.01)], Progress())
    assert not step.kept
    assert step.network is base.network


@pytest.mark.parametrize("method", ["referee", "dro", "fair"])
def test_methods_lift_the_weak_strip(make_trainer, method, device):
    trainer = make_trainer(device, alpha=0.05, epochs=8)
    base, last = (
        trainer.task.validator(step.fit.network)
        for step in trainer.run(stages_of(method, trainer.options, 0, False), Progress())
    )
    assert last.values[3] > base.values[3] + 0.015
    assert last.overall >= base.overall - 0.05


@pytest.mark.parametrize(
    ("steps", "dice", "method"), [(2, False, "adl"), (2, True, "reg"), (0, True, "referee")]
)
def test_any_method_runs_with_any_network_and_loss(make_trainer, steps, dice, method, device):
    trainer = make_trainer(device, steps, dice)
    base, step = trainer.run(stages_of(method, trainer.options, 0, False), Progress())
    assert step.fit.curve[-1].overall > 0.7
    assert trainer.task.validator(base.network).overall > 0.8


def test_soft_counts_of_confident_outputs_are_the_exact_counts(make_trainer, rng):
    task = make_trainer().task
    truth, predicted = rng.integers(2, size=(2, 50))
    soft = task.soft_counts(50 * torch.eye(2)[predicted], torch.from_numpy(truth)).sum(0)
    assert soft.numpy() == pytest.approx(
        task.overlay.counts(0 * truth, task.score, truth, predicted)[0], abs=1e-5
    )


def test_reg_is_ten_times_the_mean_distance_of_the_soft_scores(make_trainer, rng):
    task, network, strategy = make_trainer().task, Network(Architecture(4, 2, 16)), Regulariser()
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


@pytest.mark.parametrize("steps", [0, 2])
def test_a_widened_network_starts_where_the_old_one_was(steps):
    network, inputs = Network(Architecture(4, 3, 8, periods=steps)), torch.randn(5, 9)
    assert torch.allclose(network.widened(2, 3)(inputs), network(inputs[:, 2:6]), atol=1e-6)
