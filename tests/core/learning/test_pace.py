import pytest
import torch
from torch.nn.utils import parameters_to_vector

from fairspace.learning.training import pace
from fairspace.learning.training.pace import ROUNDS_BETWEEN_TRIALS, Contest, Pace

IDLE = {"all": (2.0, 1.0), "one": (2.8, 1.0)}  # A step's time, and the main thread's share of it.
BUSY = {"all": (6.0, 0.4), "one": (4.2, 0.7)}
MANY_CORES_ONE_BUSY = {"all": (1.5, 0.6), "one": (2.8, 1.0)}


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def share_on_one_thread(contest, machine, rounds=100):
    alone = 0
    for _ in range(rounds):
        alone += contest.on_one_thread
        seconds, share = machine["one" if contest.on_one_thread else "all"]
        contest.record(step_seconds=seconds, running_share=share)
    return alone / rounds


def test_one_thread_is_used_only_while_it_is_faster():
    contest = Contest()
    assert share_on_one_thread(contest, IDLE) == 0
    assert share_on_one_thread(contest, BUSY) > 0.9
    share_on_one_thread(contest, IDLE, rounds=ROUNDS_BETWEEN_TRIALS)
    assert share_on_one_thread(contest, IDLE) == 0
    assert share_on_one_thread(contest, MANY_CORES_ONE_BUSY) < 0.1


@pytest.mark.parametrize(
    ("gradients", "threads"),
    [(lambda: [torch.ones(1)], 1), (lambda: [torch.tensor(torch.get_num_threads())], 2), (None, 2)],
)
def test_one_thread_takes_only_usual_steps_whose_bits_it_keeps(two_threads, gradients, threads):
    paced = Pace()
    paced.contest.on_one_thread = True
    with pytest.raises(KeyboardInterrupt), paced.epoch(), paced.step(gradients):
        assert torch.get_num_threads() == threads
        raise KeyboardInterrupt
    assert torch.get_num_threads() == 2


def test_the_load_changes_no_weight(two_threads, make_strips, monkeypatch):
    strips = make_strips(batch_size=512, epochs=3)
    monkeypatch.setattr(pace, "UNHINDERED", 0)
    idle = strips.base()
    monkeypatch.setattr(pace, "UNHINDERED", float("inf"))
    monkeypatch.setattr(pace, "ROUND_SECONDS", 0)
    busy = strips.base()
    assert torch.equal(parameters_to_vector(idle.parameters()), parameters_to_vector(busy.parameters()))
