"""Makes a model's probabilities mean what they say, by temperature scaling (Guo et al. 2017)."""

from __future__ import annotations

import numpy as np
import torch
from scipy import optimize
from torch.nn import functional

from .stages.trials import Candidate
from .training.scorer import Scorer, at_most

LIMITS = (0.25, 8)
MOST_SAMPLES = 20_000
# The penalty on the squared log-temperature, against a log-likelihood that counts each unit once.
SHRINKAGE = 1


def temperature_of(candidate: Candidate, scorer: Scorer) -> float:
    """The divisor of the outputs under which the held-out labels are likeliest."""
    if candidate.scored is not None:
        scorer = scorer.only(candidate.scored)
    used = at_most(np.arange(len(scorer.rows)), MOST_SAMPLES)
    outputs = candidate.outputs[used]
    truth = torch.from_numpy(scorer.truth[used])
    units = len(np.unique(scorer.samples.units[scorer.rows]))

    def cost(log_temperature: float) -> float:
        losses = functional.cross_entropy(outputs / np.exp(log_temperature), truth, reduction="none")
        misfit = np.average(losses.numpy(), weights=scorer.weights[used])
        return float(units * misfit + SHRINKAGE * log_temperature**2)

    best = optimize.minimize_scalar(cost, bounds=np.log(LIMITS), method="bounded", options={"xatol": 0.005})
    return float(np.exp(best.x))
