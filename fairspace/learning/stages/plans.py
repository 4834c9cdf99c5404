"""The stages of the method `fair`: richer inputs and a stronger model first, and then fairness training."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from ..inputs import location
from ..inputs.describer import Describer
from ..inputs.rows import Inputs
from ..models.kernel import KernelLearner, LocalKernelLearner
from ..models.linear import LinearLearner
from ..models.regional import RegionalLearner
from ..models.trees import TreeLearner
from ..strategies.weighting import AllGridWeights
from ..training.learner import NetworkLearner
from ..training.objectives import accuracy, everywhere, parity, weakest_places
from .blending import BlendStage, BlendWeightsStage
from .rule import Rule
from .smoothing import Neighbours, SmoothingStage
from .stage import Stage
from .surveyor import LocationStage
from .trade import TradeStage

# The most that a stage may cost of the overall score, unless the user gives a budget.
NEGLIGIBLE = 0.003
ANY_GAIN = Rule(everywhere, NEGLIGIBLE)
LIKELY_GAIN = Rule(everywhere, NEGLIGIBLE, confidence=0.7)
# A blend has weighed the evidence already, and few labels cannot confirm a gain of a point or two.
NO_CLEAR_LOSS = Rule(accuracy, alpha=0.05, confidence=0.02)
REGIONAL_REACHES = (0.02, 0.06, 0.18)
# Fairness training at the full rate would lose more by its noise than it gains.
FAIRNESS_RATE = 0.3


@dataclass(frozen=True)
class Fairness:
    """With no budget the weak places are lifted at no cost. With one, accuracy is traded for parity."""

    alpha: float | None
    strength: float

    @property
    def rule(self) -> Rule:
        return Rule(parity, self.alpha) if self.alpha else Rule(weakest_places, NEGLIGIBLE, confidence=0.7)


def input_stages(base: NetworkLearner, context: int, position: bool) -> list[Stage]:
    """For a network. `context` is the number of such inputs that the base model lacks."""
    stages = []
    if context:
        length = 0.75 if position else 2
        learner = base.then("neighbourhood", length=length, context=context)
        stages.append(Stage("neighbourhood", "inputs", ANY_GAIN, learners=(learner,), length=length))
    if position:
        learner = base.then("location", length=1.5, position=location.WIDTH)
        stages.append(Stage("location", "inputs", LIKELY_GAIN, learners=(learner,), length=1.5))
    return stages


def weights_stage(base: NetworkLearner, fairness: Fairness) -> Stage:
    """For a network."""
    length = 1 if fairness.alpha else 0.25
    learner = base.then("weights", length=length, strategy=partial(AllGridWeights, fairness.strength))
    if not fairness.alpha:
        learner = learner.at_rate(FAIRNESS_RATE)
    return TradeStage("weights", "fairness", fairness.rule, learners=(learner,), length=length)


def blend_stages(
    describer: Describer, fairness: Fairness, *, position: bool, unlabelled: Inputs | None
) -> list[Stage]:
    """For few labels."""
    width = describer.summaries.stop
    kernel = KernelLearner(width)
    plain = ((TreeLearner(width),), (kernel,), (LinearLearner(describer.responses),))
    stages: list[Stage] = [
        BlendStage("blend", "model", NO_CLEAR_LOSS, length=2, recipes=plain, extends=False)
    ]
    if position:
        regional = [(RegionalLearner(reach),) for reach in REGIONAL_REACHES]
        local = ((kernel, LocalKernelLearner()), *regional)
        stages.append(
            LocationStage(
                "location",
                "inputs",
                NO_CLEAR_LOSS,
                length=0.5,
                recipes=local,
                extends=True,
                unlabelled=unlabelled,
            )
        )
    stages.append(
        BlendWeightsStage("weights", "fairness", fairness.rule, length=0.2, strength=fairness.strength)
    )
    return stages


def smoothing_stage(neighbours: Neighbours) -> Stage:
    """It is tried on too few samples to tell which places are the weakest."""
    rule = Rule(accuracy, NEGLIGIBLE)
    return SmoothingStage("smoothing", "smoothing", rule, length=0.2, neighbours=neighbours)
