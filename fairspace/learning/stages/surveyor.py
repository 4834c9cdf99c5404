"""Keeps a model from learning where the surveyor happened to drive.

Held-out labels cannot show that fault, since they lie along the same route. The pixels between the labels can.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...progress import Progress
from ..inputs.rows import Inputs
from ..models.blend import Blend
from ..models.interface import Model
from ..models.regional import RegionalShares
from .blending import BlendStage
from .stage import StageResult
from .trials import Candidate, Trial

MOST_PIXELS = 3000
FEWEST_PIXELS = 200


def contradict_position(unlabelled: Inputs, plain: Model, located: Model) -> bool:
    """Whether the pixels, as the plain model sees them, lack the regional pattern that the located one expects."""
    if not isinstance(located, Blend) or len(unlabelled) < FEWEST_PIXELS:
        return False
    pixels = unlabelled[:: -(-len(unlabelled) // MOST_PIXELS)]
    probabilities = plain.infer(pixels).cpu().softmax(1)
    regional = [member for member in located.members if isinstance(member, RegionalShares)]
    return any(member.is_contradicted(pixels, probabilities) for member in regional)


@dataclass(frozen=True, kw_only=True)
class LocationStage(BlendStage):
    """Adds models that read position to a blend, unless the imagery contradicts them."""

    unlabelled: Inputs | None  # None where there is no imagery.

    def run(self, trial: Trial, previous: Candidate, progress: Progress) -> StageResult:
        proposed = self.propose(trial, previous, progress)
        if self.unlabelled is not None and contradict_position(
            self.unlabelled, previous.model, proposed.model
        ):
            objection = "the imagery between the labels does not show their regional pattern"
            return StageResult(self.name, self.kind, best=previous, objection=objection)
        return self.judge(trial, proposed, previous)
