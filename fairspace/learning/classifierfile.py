"""A classifier in a model file."""

from __future__ import annotations

from dataclasses import asdict, fields
from datetime import date
from pathlib import Path
from typing import Any

import torch

from ..bands import Band
from ..legend import Legend
from .classifier import Classifier
from .inputs.describer import Describer
from .inputs.encoder import Encoder
from .inputs.location import Frame, Location
from .models.file import Groups, ModelFile
from .smoothing import Smoothing

KIND = "classifier"


def save_classifier(path: Path, classifier: Classifier) -> None:
    legend = classifier.legend
    description = {
        "bands": [_band_entry(band) for band in classifier.bands],
        "classes": [
            {"code": code, "name": legend.names.get(code), "colour": legend.colours[code]}
            for code in legend.codes
        ],
        "frame": classifier.frame and asdict(classifier.frame),
        "smoothing": classifier.smoothing and asdict(classifier.smoothing),
        "temperature": classifier.temperature,
        "near_context": classifier.near_context,
        "about": classifier.about,
    }
    models = {"network": classifier.model}
    if classifier.located:
        models["located"] = classifier.located
    ModelFile(description, _groups(classifier), models).write(path, KIND)


def load_classifier(path: str) -> Classifier:
    """On the CPU. Formats 1 and 2 lack the describer, smoothing, temperature and near context."""
    file = ModelFile.read(path, KIND)
    description = file.description
    groups = file.groups
    smoothing = description.get("smoothing")
    return Classifier(
        bands=[_band(entry) for entry in description["bands"]],
        legend=_legend(description["classes"]),
        encoder=Encoder(**groups["encoder"]),
        model=file.models["network"],
        located=file.models.get("located"),
        location=_location(description["frame"], groups),
        describer=Describer(**groups["describer"]) if "describer" in groups else None,
        smoothing=Smoothing(**smoothing) if smoothing else None,
        temperature=description.get("temperature", 1.0),
        near_context=description.get("near_context", False),
        familiar=groups.get("familiar", {}).get("balls"),
        about=description["about"],
    )


def _groups(classifier: Classifier) -> Groups:
    groups: Groups = {"encoder": vars(classifier.encoder)}
    if classifier.describer:
        groups["describer"] = {one.name: getattr(classifier.describer, one.name) for one in fields(Describer)}
    if classifier.familiar is not None:
        groups["familiar"] = {"balls": classifier.familiar}
    if classifier.location:
        arrays = {name: array for name, array in vars(classifier.location).items() if name != "frame"}
        groups["location"] = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return groups


def _band_entry(band: Band) -> dict[str, Any]:
    return asdict(band) | {"day": band.day and band.day.isoformat()}


def _band(entry: dict[str, Any]) -> Band:
    day = date.fromisoformat(entry["day"]) if entry["day"] else None
    return Band(entry["name"], day, declared=entry["declared"], sensor=entry.get("sensor"))


def _legend(classes: list[dict[str, Any]]) -> Legend:
    return Legend(
        codes=tuple(one["code"] for one in classes),
        names={one["code"]: one["name"] for one in classes if one["name"]},
        colours={one["code"]: one["colour"] for one in classes},
    )


def _location(frame: dict[str, float] | None, groups: Groups) -> Location | None:
    if not frame:
        return None
    return Location(Frame(**frame), **{name: tensor.numpy() for name, tensor in groups["location"].items()})
