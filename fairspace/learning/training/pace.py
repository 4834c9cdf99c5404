"""Trains on one thread while other programs hold the cores.

A step's threads meet some forty times. On a busy machine each meeting waits for whichever thread has lost its core,
and one thread alone is faster. It is used only where it gives the same bits, so the load never changes a result.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from ..device import one_thread_each

ROUND_SECONDS = 0.2
ROUNDS_BETWEEN_TRIALS = 15
# On an idle machine, the main thread runs for more than this share of the time.
UNHINDERED = 0.8

Gradients = Callable[[], list[Tensor]]


@dataclass
class Contest:
    """Between one thread and all of them: the faster leads, and the other is tried again now and then."""

    on_one_thread: bool = False
    rival_seconds: float = 0.0  # Of a step, when the other was last tried. 0 asks for a trial.
    rounds: int = 0

    def record(self, *, step_seconds: float, running_share: float) -> None:
        if not self.on_one_thread and running_share > UNHINDERED:
            self.rival_seconds = 0.0
            return
        self.rounds += 1
        if self.rival_seconds < step_seconds or self.rounds >= ROUNDS_BETWEEN_TRIALS:
            self.on_one_thread = not self.on_one_thread
            self.rival_seconds = step_seconds
            self.rounds = 0


@dataclass
class _Round:
    steps: int = 0
    seconds: float = 0.0
    running_seconds: float = 0.0


class Pace:
    """Sets the number of threads for each of one network's steps."""

    def __init__(self) -> None:
        self.threads = torch.get_num_threads()  # The work is cut for so many, however many do it.
        self.contest = Contest()
        self._round = _Round()
        self._is_exact: bool | None = None

    @contextmanager
    def epoch(self) -> Iterator[None]:
        self.threads = torch.get_num_threads()
        try:
            yield
        finally:
            _use_threads(self.threads)

    @contextmanager
    def step(self, gradients: Gradients | None) -> Iterator[None]:
        """`gradients` computes this step's, if it has the usual shape. Any other step takes all threads."""
        if gradients is None or self.threads == 1 or self._is_exact is False:
            _use_threads(self.threads)
            yield
            return
        if self.contest.on_one_thread and self._is_exact is None:
            self._is_exact = _is_same_on_one_thread(gradients)
        _use_threads(1 if self.contest.on_one_thread and self._is_exact else self.threads)
        began = time.perf_counter()
        began_running = time.thread_time()
        yield
        self._count(seconds=time.perf_counter() - began, running_seconds=time.thread_time() - began_running)

    def _count(self, *, seconds: float, running_seconds: float) -> None:
        this = self._round
        this.steps += 1
        this.seconds += seconds
        this.running_seconds += running_seconds
        if this.seconds >= ROUND_SECONDS:
            self.contest.record(
                step_seconds=this.seconds / this.steps, running_share=this.running_seconds / this.seconds
            )
            self._round = _Round()


def _is_same_on_one_thread(gradients: Gradients) -> bool:
    on_all = gradients()
    with one_thread_each():
        return all(map(torch.equal, on_all, gradients()))


def _use_threads(count: int) -> None:
    # Setting it empties torch's caches, even to the same number.
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)
