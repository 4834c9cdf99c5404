"""The one rule for keeping a stage."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..training.loop import Budget
from ..training.objectives import Objective, gain_with_error
from ..training.scorer import Scorer

ROUNDING = 1e-9


@dataclass(frozen=True)
class Rule:
    """A stage stays if, on held-out labels, it keeps the budget and beats the best model so far at the objective."""

    objective: Objective
    alpha: float  # The most that the overall score may fall.
    confidence: float = (
        0.5  # How sure the gain must be. At 0.5 any gain will do; below, so will a slight loss.
    )

    def objection(self, scorer: Scorer, new: np.ndarray, previous: np.ndarray) -> str:
        """Why held-out predictions turn a stage down, or nothing if they do not."""
        if not Budget(self.alpha).holds(scorer.scores(new), reference=scorer.scores(previous)):
            return "it cost too much of the overall score on held-out labels"
        gain, error, groups = gain_with_error(self.objective, scorer, new=new, previous=previous)
        if gain > special.stdtrit(max(groups - 1, 1), self.confidence) * error + ROUNDING:
            return ""
        return (
            "held-out labels showed no clear gain"
            if gain > ROUNDING
            else "it was no better on held-out labels"
        )
