"""A yield model in the model file, and out of files of any format."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..models.file import Groups, ModelFile
from .blend import Part
from .budget import CarbonBudget
from .intervals import Intervals
from .model import Predictor, YieldModel
from .networks.ensemble import Ensemble
from .networks.guided import as_network
from .novelty import Novelty
from .regional.persistence import Persistence
from .regional.response import Response
from .regression import Regression
from .scaling import Scaling
from .trend import Trend

NETWORKS = "networks"
OF_ARRAYS: dict[str, Callable[..., Part]] = {"regression": Regression, "persistence": Persistence}
OF_TENSORS: dict[str, Callable[..., Part]] = {"budget": CarbonBudget, "response": Response}


def save_model(path: Path, model: YieldModel, about: dict[str, Any]) -> None:
    """`about` is JSON that the caller needs to make a panel."""
    predictor = model.predictor
    records = {
        "trend": predictor.trend,
        "climate": predictor.scaling,
        "intervals": model.intervals,
        "novelty": model.novelty,
        **predictor.parts,
    }
    ensemble = records.pop(NETWORKS)
    if not isinstance(ensemble, Ensemble):
        raise TypeError("A yield model needs networks.")
    networks = {f"member{number}": member for number, member in enumerate(ensemble.members)}
    if ensemble.simulator:
        networks["simulator"] = ensemble.simulator
    groups: Groups = {
        group: {name: torch.as_tensor(values) for name, values in vars(record).items()}
        for group, record in records.items()
    }
    description = {
        "parts": list(predictor.parts),
        "dates": predictor.dates.tolist(),
        "weights": predictor.weights.tolist(),
        "deviation": predictor.deviation,
        "simulated_years": model.simulated_years,
        "unsimulated_widening": model.unsimulated_widening,
        "about": about,
    }
    ModelFile(description, groups, networks).write(path, "yield")


def load_model(path: str, device: torch.device) -> tuple[YieldModel, dict[str, Any]]:
    """The model, and what was said about it."""
    file = ModelFile.read(path, "yield")
    description = file.description
    arrays = {
        group: {name: one.numpy() for name, one in named.items()} for group, named in file.groups.items()
    }
    networks = {name: as_network(one).on(device) for name, one in file.models.items()}
    simulator = networks.pop("simulator", None)
    parts: dict[str, Part] = {
        NETWORKS: Ensemble(list(networks.values()), simulator, places=arrays.get("places", {}).get("xy")),
        **{name: kind(**arrays[name]) for name, kind in OF_ARRAYS.items() if name in arrays},
        **{name: kind(**file.groups[name]) for name, kind in OF_TENSORS.items() if name in arrays},
    }
    trend = Trend(**arrays["trend"])
    scaling = Scaling(**arrays["climate"])
    if "weights" not in description:
        return _of_one_date(trend, scaling, parts, description), description["about"]
    predictor = Predictor(
        trend=trend,
        scaling=scaling,
        parts={name: parts[name] for name in description["parts"]},
        dates=np.array(description["dates"]),
        weights=np.array(description["weights"]),
        deviation=description["deviation"],
    )
    model = YieldModel(
        predictor,
        intervals=Intervals(**arrays["intervals"]),
        novelty=Novelty(**arrays["novelty"]),
        simulated_years=description["simulated_years"],
        unsimulated_widening=description["unsimulated_widening"],
    )
    return model, description["about"]


def _of_one_date(
    trend: Trend, scaling: Scaling, parts: dict[str, Part], description: dict[str, Any]
) -> YieldModel:
    """Formats 1 and 2 scale the networks' output, and hold the response in units of yield."""
    weights = [description["scale"] if name == NETWORKS else 1 for name in parts]
    predictor = Predictor(
        trend, scaling, parts, dates=np.array([0]), weights=np.array([weights]), deviation=1
    )
    return YieldModel(predictor, fixed_margin=description["margin"])
