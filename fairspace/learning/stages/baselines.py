"""The methods of He et al., and group DRO: each is one stage of fairness training after the base model."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..strategies.penalties import Adversary, Regulariser
from ..strategies.referee import RefereeRates
from ..strategies.weighting import GroupDro
from ..training.learner import NetworkLearner
from ..training.objectives import parity
from ..training.strategy import Strategy
from .rule import Rule
from .stage import Stage

BASELINES: dict[str, Callable[[float], Strategy]] = {
    "referee": RefereeRates,
    "reg": Regulariser,
    "adl": Adversary,
    "dro": GroupDro,
}


def baseline_stage(
    method: str, base: NetworkLearner, *, alpha: float, strength: float, length: float
) -> Stage:
    learner = base.then(method, length=length, strategy=partial(BASELINES[method], strength), alpha=alpha)
    return Stage(method, "fairness", Rule(parity, alpha), learners=(learner,), length=length)
