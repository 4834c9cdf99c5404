"""Each method as a sequence of stages, any of which validation may turn down."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..options.shared import NetworkOptions
from . import location
from .penalties import Adversary, Regulariser
from .referee import RefereeRates
from .strategy import Strategy
from .weighting import AllGridWeights, GroupDro

BASELINES: dict[str, Callable[[float], Strategy]] = {
    "referee": RefereeRates,
    "reg": Regulariser,
    "adl": Adversary,
    "dro": GroupDro,
}
DEFAULT_ALPHA = 0.01


@dataclass(frozen=True)
class Stage:
    """More training under one strategy, perhaps with more inputs."""

    name: str
    strategy: Strategy
    length: float  # As a multiple of the base epochs.
    alpha: float | None = None  # None for no constraint.
    context: int = 0
    position: int = 0
    least_gain: float = 1.0  # In standard errors: what validation must show before inputs are added.


def stages_of(
    method: str, options: NetworkOptions, neighbourhood: int, located: bool, fields: bool = False
) -> list[Stage]:
    """The stages after the base model. `neighbourhood` is the number of such inputs that `fair` may add.

    Position can memorise sampled `fields`, so with those it needs stronger evidence.
    """
    if method == "base":
        return []
    if method != "fair":
        alpha = DEFAULT_ALPHA if options.alpha is None else options.alpha
        return [Stage(method, BASELINES[method](options.strength), 2, alpha)]
    weights, alpha = AllGridWeights(options.strength), options.alpha or 0
    return [
        *[Stage("neighbourhood", Strategy(), 0.5, context=neighbourhood)] * bool(neighbourhood),
        Stage("weights", weights, 0.5, alpha),
        *[Stage("location", weights, 1, alpha, position=location.WIDTH, least_gain=2 if fields else 1)]
        * located,
    ]
