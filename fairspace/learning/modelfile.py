"""The model file: one safetensors file, with everything but the tensors as JSON in its metadata."""

from __future__ import annotations

import json
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from .. import __version__
from ..bands import Band
from ..errors import InputError
from ..legend import Legend
from .classifier import Classifier
from .inputs.encoder import Encoder
from .inputs.location import Frame, Location
from .networks import Architecture, Network

MODEL_FILE = "model.safetensors"
FORMAT_VERSION = 3
# What formats 1 and 2 call the fields of a network's shape.
EARLIER_NAMES = {
    "steps": "periods",
    "before": "context",
    "after": "position",
    "step_outputs": "period_outputs",
}
Groups = dict[str, dict[str, torch.Tensor]]


def write_model(
    path: Path, kind: str, description: dict[str, Any], groups: Groups, networks: dict[str, Network]
) -> None:
    groups = groups | {name: network.state_dict() for name, network in networks.items()}
    description = description | {
        "networks": {name: asdict(network.shape) for name, network in networks.items()}
    }
    tensors = {
        f"{g}/{name}": t.detach().cpu().contiguous().clone()
        for g, group in groups.items()
        for name, t in group.items()
    }
    header = {"format_version": FORMAT_VERSION, "written_by": __version__, "kind": kind, **description}
    path.write_bytes(save(tensors, {"fairspace": json.dumps(header)}))


def read_model(
    path: str, kind: str, device: torch.device
) -> tuple[dict[str, Any], Groups, dict[str, Network]]:
    groups: Groups = {}
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["fairspace"])
            for key in file.keys():  # noqa: SIM118 (the file is no mapping)
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(
            f"Cannot read {path} as a FairSpace model ({error}). Give the whole model.safetensors of a training run."
        ) from error
    if description["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} was written by FairSpace {description['written_by']}. Upgrade FairSpace to open it."
        )
    if description["kind"] != kind:
        raise InputError(f"{path} is a {description['kind']} model, and this needs a {kind} model.")
    networks = {
        name: Network(_architecture(shape)).to(device) for name, shape in description["networks"].items()
    }
    for name, network in networks.items():
        network.load_state_dict(groups.pop(name))
    return description, groups, networks


def _architecture(stored: dict[str, int]) -> Architecture:
    return Architecture(**{EARLIER_NAMES.get(name, name): value for name, value in stored.items()})


def save_classifier(path: Path, model: Classifier) -> None:
    networks = {name: one for name, one in (("network", model.network), ("located", model.located)) if one}
    groups: Groups = {"encoder": vars(model.encoder)}
    if model.familiar is not None:
        groups["familiar"] = {"balls": model.familiar}
    if model.location:
        groups["location"] = {k: torch.from_numpy(v) for k, v in vars(model.location).items() if k != "frame"}
    legend = model.legend
    description = {
        "bands": [{**asdict(band), "day": band.day and band.day.isoformat()} for band in model.bands],
        "classes": [
            {"code": c, "name": legend.names.get(c), "colour": legend.colours[c]} for c in legend.codes
        ],
        "frame": model.frame and asdict(model.frame),
        "about": model.about,
    }
    write_model(path, "classifier", description, groups, networks)


def load_classifier(path: str, device: torch.device) -> Classifier:
    description, groups, networks = read_model(path, "classifier", device)
    classes = description["classes"]
    legend = Legend(
        tuple(one["code"] for one in classes),
        {one["code"]: one["name"] for one in classes if one["name"]},
        {one["code"]: one["colour"] for one in classes},
    )
    bands = [
        Band(b["name"], b["day"] and date.fromisoformat(b["day"]), b["declared"])
        for b in description["bands"]
    ]
    location = None
    if description["frame"]:
        arrays = {name: tensor.numpy() for name, tensor in groups["location"].items()}
        location = Location(Frame(**description["frame"]), **arrays)
    return Classifier(
        bands,
        legend,
        Encoder(**groups["encoder"]),
        networks["network"],
        networks.get("located"),
        location,
        groups.get("familiar", {}).get("balls"),
        description["about"],
    )
